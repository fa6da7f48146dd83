"""One asyncio loop, on a daemon thread, runs every chat. Pages only watch it, so a rerun cannot hurt a turn."""

import asyncio
import threading
from collections.abc import Callable, Coroutine
from concurrent.futures import Future
from functools import wraps
from typing import Any, ParamSpec, TypeVar

P = ParamSpec("P")
T = TypeVar("T")

_loop = asyncio.new_event_loop()
_thread = threading.Thread(target=_loop.run_forever, name="vitrina-loop", daemon=True)
_thread.start()


def submit(work: Coroutine[Any, Any, T]) -> Future[T]:
    """Start a coroutine on the loop, from any thread."""
    return asyncio.run_coroutine_threadsafe(work, _loop)


def on_loop(function: Callable[P, T]) -> Callable[P, T]:
    """Make a quick function run on the loop whoever calls it, so that what it changes needs no lock."""

    @wraps(function)
    def wrapper(*args: P.args, **kwargs: P.kwargs) -> T:
        async def run() -> T:
            return function(*args, **kwargs)

        return function(*args, **kwargs) if threading.current_thread() is _thread else submit(run()).result()

    return wrapper


async def in_thread(function: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T:
    """Run blocking code on a daemon thread of its own: if it hangs, it holds up neither a pool nor the exit."""
    future: Future[T] = Future()
    future.set_running_or_notify_cancel()

    def work() -> None:
        try:
            future.set_result(function(*args, **kwargs))
        except (SystemExit, StopIteration, KeyboardInterrupt) as error:  # asyncio cannot carry these
            future.set_exception(RuntimeError(repr(error)))
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=work, daemon=True).start()
    return await asyncio.wrap_future(future)
