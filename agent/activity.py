"""What a tool says while it runs: the values that it yields, and what it prints."""

import sys
import threading
from collections.abc import Callable, Iterable
from contextvars import ContextVar
from dataclasses import dataclass, replace
from typing import Any, Self, TextIO

from vitrina.agent.transcript import encodable

PRINTED_CHARACTERS = 10_000
EARLIER = "[Earlier output was not kept.]\n"

_listener: ContextVar[Recorder | None] = ContextVar("the recorder of prints", default=None)


@dataclass(frozen=True)
class Activity:
    progress: str = ""  # the value that it last yielded
    printed: str = ""


class Recorder:
    """Records one call's activity, and reports each change, from whichever thread made it.

    With `prints`, it hears what is printed in its `with` block, and in the tasks and threads that share that context.
    """

    def __init__(self, report: Callable[[Activity], None], prints: bool) -> None:
        self.activity = Activity()
        self.alike = 0  # how many of the last values that it yielded were records of one kind
        self._report, self._prints, self._ended = report, prints, False
        self._lock = threading.RLock()

    def __enter__(self) -> Self:
        for name in ("stdout", "stderr"):  # for each call, as pytest, notebooks and our own command swap them
            stream = getattr(sys, name)
            if self._prints and stream and not isinstance(stream, _Overheard):
                setattr(sys, name, _Overheard(stream))
        self._outer = _listener.get()
        _listener.set(self if self._prints else None)
        return self

    def __exit__(self, *_: object) -> None:
        _listener.set(self._outer)
        with self._lock:
            self._ended = True

    def ended(self) -> bool:
        """Whether the call is over. A thread cannot be killed, so one that could go on for ever asks this."""
        return self._ended

    def progress(self, text: str) -> None:
        self._change(progress=text)

    def printed(self, text: str) -> None:
        with self._lock:
            printed = self.activity.printed + encodable(text[-PRINTED_CHARACTERS - 1 :])
            if len(printed) > PRINTED_CHARACTERS:
                printed = EARLIER + printed[-PRINTED_CHARACTERS:]
            self._change(printed=printed)

    def _change(self, **changes: str) -> None:
        with self._lock:
            if not self._ended:
                self.activity = replace(self.activity, **changes)
                self._report(self.activity)


class _Overheard:
    """A stand-in for a standard stream. Text goes where it went before, and also to the call that wrote it."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def write(self, text: str) -> int:
        with _listener.set(None) as token:  # the stream may lead to another stand-in, which must not record it again
            if isinstance(token.old_value, Recorder) and isinstance(text, str) and text:
                token.old_value.printed(text)
            return self._stream.write(text)

    def writelines(self, lines: Iterable[str]) -> None:
        for line in lines:
            self.write(line)
