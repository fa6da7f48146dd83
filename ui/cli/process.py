"""How the command behaves as a process: what reaches its standard output, and how it ends when it is told to."""

import io
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout, suppress
from typing import Any, TextIO

STOP_SIGNALS = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]
BROKEN_PIPE = 13  # The number of SIGPIPE, which Python turns into an exception.
CHILD_SECONDS = 2
CLEAN_UP_SECONDS = 6


class Stopped(KeyboardInterrupt):
    """A signal told the command to stop. Its argument is the signal's number."""


def run(command: Callable[[], int]) -> int:
    """Run a command and return its exit code. A signal or a closed pipe ends it quietly, with 128 + the signal."""
    handlers = {number: signal.getsignal(number) for number in STOP_SIGNALS}
    for number, handler in handlers.items():
        if handler != signal.SIG_IGN:  # as under `nohup`
            signal.signal(number, _stop)
    try:
        try:
            return command()
        finally:
            print(end="", flush=True)  # If the pipe is closed, find out now rather than while Python exits.
    except Stopped as stop:
        code = 128 + int(stop.args[0])
    except BrokenPipeError:
        code = 128 + BROKEN_PIPE
        for descriptor in (1, 2):  # What is still buffered needs somewhere to go.
            os.dup2(os.open(os.devnull, os.O_WRONLY), descriptor)
        _exit_soon(code)
    finally:
        for number, handler in handlers.items():
            if signal.getsignal(number) is _stop:
                signal.signal(number, handler)
    _end_children()
    return code


def _stop(number: int, frame: object) -> None:
    _exit_soon(128 + number)
    raise Stopped(number)


def _exit_soon(code: int) -> None:
    """Give the clean-up a few seconds. More signals do not cut it short, and a tool that hangs cannot prolong it."""
    for number in STOP_SIGNALS:
        signal.signal(number, lambda *_: None)
    deadline = threading.Timer(CLEAN_UP_SECONDS, os._exit, [code])
    deadline.daemon = True
    deadline.start()


def _end_children() -> None:
    """End every process that the command has started, including those of a user's tool, whose thread cannot stop."""
    import psutil

    def is_alive(child: psutil.Process) -> bool:
        with suppress(psutil.Error):
            return child.is_running() and child.status() != psutil.STATUS_ZOMBIE
        return False

    children = psutil.Process().children(recursive=True)
    for end in (psutil.Process.terminate, psutil.Process.kill):
        for child in children:
            with suppress(psutil.Error):
                end(child)
        deadline = time.monotonic() + CHILD_SECONDS
        while any(map(is_alive, children)) and time.monotonic() < deadline:
            time.sleep(0.01)


def treat_hangup_as_terminate() -> None:
    """Streamlit shuts down in good order on SIGTERM, but closing its terminal would kill it outright."""
    if sys.platform != "win32" and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:
        signal.signal(signal.SIGHUP, lambda *_: signal.raise_signal(signal.SIGTERM))


@contextmanager
def reserved_stdout() -> Iterator[TextIO]:
    """Yield the real standard output, and send whatever else is written there to standard error from now on.

    The file descriptor itself is redirected, so this holds for a tool's subprocesses and C libraries too.
    """
    if not isinstance(sys.stdout, io.TextIOWrapper) or sys.stdout is not sys.__stdout__:
        yield sys.stdout  # It is closed, or the Python code that called us is capturing it.
        return
    sys.stdout.reconfigure(errors="replace", line_buffering=True)  # a Windows pipe cannot take every character
    with os.fdopen(os.dup(1), "w", encoding=sys.stdout.encoding, errors="replace") as real:
        os.dup2(2, 1)
        yield real


class _ByThread:
    """A stand-in for `sys.stdout`, which is one stream on the main thread and another on all the others."""

    def __init__(self, main: TextIO, others: TextIO) -> None:
        self._main, self._others = main, others

    def __getattr__(self, name: str) -> Any:
        return getattr(self._main if threading.current_thread() is threading.main_thread() else self._others, name)


@contextmanager
def printing_to(stream: TextIO | None) -> Iterator[None]:
    """Send the command's own `print` to the stream. Tools run on other threads, so theirs is left as it is."""
    stdout: Any = stream and _ByThread(stream, sys.stdout)
    with redirect_stdout(stdout):
        yield
