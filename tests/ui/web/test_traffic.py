import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from time import sleep

from vitrina.ui.web import traffic


def test_threads_pass_one_at_a_time_even_if_one_is_interrupted(monkeypatch):
    monkeypatch.setattr(traffic, "PATIENCE_SECONDS", 60)
    lane, inside = traffic.Lane(), []

    def draw(number):
        with suppress(KeyboardInterrupt), lane.turn():
            inside.append(number)
            sleep(0.001)
            seen = inside.copy()
            inside.clear()
            raise KeyboardInterrupt
        return seen

    with ThreadPoolExecutor(20) as threads:
        assert list(threads.map(draw, range(100))) == [[number] for number in range(100)]


def test_a_thread_that_is_stuck_does_not_stop_the_others():
    lane, passed = traffic.Lane(), threading.Event()

    def draw():
        with lane.turn():
            passed.set()

    with lane.turn():
        threading.Thread(target=draw, daemon=True).start()
        assert passed.wait(20)
