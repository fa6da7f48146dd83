"""One asyncio event loop, on a background thread, runs every chat. So a page's rerun cannot interrupt a turn."""

import asyncio
import atexit
import os
import threading
from collections.abc import Callable, Coroutine, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from contextvars import copy_context
from functools import wraps
from typing import Any

EXIT_SECONDS = 2


class PerProcess[T]:
    """A value that is made on first use, and again in a forked child, where the parent's threads are gone."""

    def __init__(self, make: Callable[[], T]) -> None:
        self._make = make
        self._values: dict[int, T] = {}

    def get(self) -> T:
        if (process := os.getpid()) not in self._values:
            with _making.setdefault(process, threading.RLock()):
                if process not in self._values:
                    self._values[process] = self._make()
        return self._values[process]


class _ThreadForEach(ThreadPoolExecutor):
    """For libraries that use the loop's executor. A pool's threads would stay for good."""

    def submit[**P, T](self, function: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> Future[T]:
        return _on_a_thread(function, *args, **kwargs)


def _start_loop() -> asyncio.AbstractEventLoop:
    loop = asyncio.new_event_loop()
    loop.set_default_executor(_ThreadForEach())
    threading.Thread(target=loop.run_forever, name="vitrina-loop", daemon=True).start()
    return loop


_making: dict[int, threading.RLock] = {}
_loop = PerProcess(_start_loop)
_to_cancel: PerProcess[dict[Future[None], asyncio.Task[Any]]] = PerProcess(dict)


def is_on_loop() -> bool:
    try:
        return asyncio.get_running_loop() is _loop.get()
    except RuntimeError:
        return False


def submit[T](work: Coroutine[Any, Any, T]) -> Future[T]:
    """Start a coroutine on the event loop, from any thread."""
    return asyncio.run_coroutine_threadsafe(work, _loop.get())


def on_loop[**P, T](function: Callable[P, T]) -> Callable[P, T]:
    """Make a quick function run on the event loop, whichever thread calls it, so that it needs no lock."""

    @wraps(function)
    def wrapper(*args: P.args, **kwargs: P.kwargs) -> T:
        async def run() -> T:
            return function(*args, **kwargs)

        return function(*args, **kwargs) if is_on_loop() else submit(run()).result()

    return wrapper


async def in_thread[**P, T](function: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T:
    """Run blocking code on a thread of its own. If it hangs, it holds up neither other calls nor the app's exit."""
    return await asyncio.wrap_future(_on_a_thread(function, *args, **kwargs))


def _on_a_thread[**P, T](function: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> Future[T]:
    future: Future[T] = Future()
    future.set_running_or_notify_cancel()

    def work() -> None:
        try:
            future.set_result(function(*args, **kwargs))
        except (SystemExit, StopIteration, KeyboardInterrupt) as error:  # asyncio cannot carry these
            future.set_exception(RuntimeError(repr(error)))
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=copy_context().run, args=[work], daemon=True).start()
    return future


@contextmanager
def cancelled_at_exit() -> Iterator[None]:
    """If Python exits while a task is in this block, cancel the task and give it a moment to leave the block.

    Otherwise the event loop just stops, no `finally` runs, and a child process would be left behind.
    """
    left, task = Future[None](), asyncio.current_task()
    assert task, "this is for coroutines"
    _to_cancel.get()[left] = task
    try:
        yield
    finally:
        del _to_cancel.get()[left]
        left.set_result(None)


@atexit.register
def _cancel_at_exit() -> None:
    tasks = _to_cancel.get().copy()
    for task in tasks.values():
        task.get_loop().call_soon_threadsafe(task.cancel)
    wait(tasks, EXIT_SECONDS)
