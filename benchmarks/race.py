"""Chat apps side by side in Chromium. Times are the milliseconds that an app adds to the scripted model's own pace."""

import uuid
from statistics import median

from benchmarks.apps import PEER_COMMANDS, launch
from benchmarks.bench import rss_mb
from benchmarks.content import plain_prose
from benchmarks.report import OURS, Figure
from benchmarks.tab import Tab, chromium
from benchmarks.targets import WITHIN_A_FRAME, ratio_at_most
from tests.scripted.model import call

HELLO = [{"text": "Hello."}]


def first_word(tab):
    yield "Enter to first word", tab.first_word(plain_prose(60)), WITHIN_A_FRAME


def tool_turn(tab):
    """Three rounds of three calls, the slowest once in each place, from Enter to the last word."""
    rounds = [(1.0, 0.5, 0.1), (0.1, 1.0, 0.5), (0.5, 0.1, 1.0)]
    steps = [
        {"calls": [call("lookup", key=uuid.uuid4().hex * 4, seconds=each) for each in order], "wait": 0.2, "rate": 80}
        for order in rounds
    ]
    walls, added = [], []
    for _ in range(2):
        marks, seen = tab.ask([*steps, {"text": plain_prose(60), "wait": 0.2, "rate": 200}])
        walls.append(marks["LAST"] - marks["enter"])
        added.append(walls[-1] - sum(request["last_chunk"] - request["received"] for request in seen))
    yield "Turn with nine tool calls (floor about 1,620)", median(added) * 1000, ratio_at_most(0.55)
    yield "The same, with the model's time", median(walls) * 1000, None


def long_answer(tab):
    late, cpu = tab.stream(plain_prose(3000), rate=400)
    yield "3,000-word answer: last word late by", late, ratio_at_most(0.5)
    yield "3,000-word answer: server CPU", cpu, ratio_at_most(0.5)


def long_chat(tab):
    for turn in range(50):
        tab.ask([{"calls": [call("lookup", key=f"{k}{turn}", seconds=0) for k in "ab"]}, {"text": plain_prose(120)}])
    yield "Turn 51: first word", tab.first_word(plain_prose(60)), WITHIN_A_FRAME
    yield "Turn 51: last word late by", tab.stream(plain_prose(600), rate=200)[0], WITHIN_A_FRAME


TIMED = {case.__name__: case for case in (first_word, tool_turn, long_answer, long_chat)}
CASES = ("launch", *TIMED)  # the launch and the memory are measured whichever is chosen
APPS = (OURS, *PEER_COMMANDS)


def jobs(bench):
    with chromium() as browser:
        for name in bench.apps(APPS):
            yield name, (Figure(row, name, value, target) for row, value, target in _race(bench, browser, name))


def _race(bench, browser, name):
    with launch(name, bench.folder()) as app:
        tab = Tab(browser, app, bench.model)
        try:
            marks, _ = tab.ask(HELLO)
            ready = tab.ready - app.launched
            yield "Launch to input box", ready * 1000, None
            yield "Launch to first answer", (ready + marks["LAST"] - marks["enter"]) * 1000, ratio_at_most(0.6)
            for case in bench.cases(TIMED):
                tab.close()
                tab = Tab(browser, app, bench.model)
                tab.ask(HELLO)
                yield from TIMED[case](tab)
            yield "Memory, MB", rss_mb(app.process), ratio_at_most(0.8)
        finally:
            tab.close()
