"""In a crowd, tabs take turns to draw.

Python runs one thread at a time. If a hundred tabs' threads compete, switching among them takes as long as their work,
and the two event loops, which carry every word, get a hundredth of the time each.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

PATIENCE_SECONDS = 0.2


class Lane:
    """Lets one thread through at a time, in order. One that is slow or stuck holds up the next only briefly."""

    def __init__(self) -> None:
        self._last = _Passage()
        self._last.end()
        self._joining = threading.Lock()

    @contextmanager
    def turn(self) -> Iterator[None]:
        mine = _Passage()
        with self._joining:
            ahead, self._last = self._last, mine
        try:
            ahead.begun.wait()
            ahead.ended.wait(PATIENCE_SECONDS)
            mine.begun.set()
            yield
        finally:
            mine.end()


class _Passage:
    def __init__(self) -> None:
        self.begun, self.ended = threading.Event(), threading.Event()

    def end(self) -> None:
        self.ended.set()
        self.begun.set()


frames, pages = Lane(), Lane()
