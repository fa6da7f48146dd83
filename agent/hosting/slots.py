"""Only a few child processes run at once, so work waits its turn for a slot. No time limit counts that wait."""

import asyncio
import heapq
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from time import monotonic
from weakref import WeakValueDictionary

from vitrina.agent.event_loop import PerProcess
from vitrina.agent.hosting import limits
from vitrina.agent.hosting.access import Access

OVERTAKING_SECONDS = 30  # Calls are quick and files are slow, so a call goes ahead of files that have waited less.

Watcher = Callable[[bool], None]  # It is called with True when a wait begins, and with False when it ends.


@dataclass(order=True)
class _Place:
    due: float
    reached: asyncio.Future[None] = field(compare=False)


class _Slots:
    """A semaphore whose queue is ordered by when each place is due."""

    def __init__(self, count: int) -> None:
        self.free = count
        self._queue: list[_Place] = []

    async def take(self, due: float) -> None:
        place = _Place(due, asyncio.get_running_loop().create_future())
        heapq.heappush(self._queue, place)
        self._hand_out()
        try:
            await place.reached
        except asyncio.CancelledError:
            if not place.reached.cancelled():  # The slot was handed over just as the wait was stopped.
                self.give_back()
            raise

    def give_back(self) -> None:
        self.free += 1
        self._hand_out()

    def _hand_out(self) -> None:
        while self.free and self._queue:
            if not (reached := heapq.heappop(self._queue).reached).cancelled():
                self.free -= 1
                reached.set_result(None)


_owners = PerProcess(lambda: _Slots(limits.CHILDREN))
_visitors = PerProcess(lambda: _Slots(limits.ALL_VISITORS_CHILDREN))
_one_each: WeakValueDictionary[str, _Slots] = WeakValueDictionary()
_holding = ContextVar("holding a slot", default=False)
_watchers: ContextVar[tuple[Watcher, ...]] = ContextVar("watchers of waits", default=())


@asynccontextmanager
async def child_slot(access: Access, for_a_file: bool = False) -> AsyncIterator[None]:
    """Hold this while a child process works for someone. Work inside the block uses the same slot."""
    if _holding.get():
        yield
        return
    due = monotonic() + (OVERTAKING_SECONDS if for_a_file else 0)
    needed = [_owners.get()] if access.owner else [_one_each.setdefault(access.user, _Slots(1)), _visitors.get()]
    async with AsyncExitStack() as held:
        watchers = () if all(slots.free for slots in needed) else _watchers.get()
        for watcher in watchers:
            watcher(True)
        try:
            for slots in needed:
                await slots.take(max(due, monotonic()))
                held.callback(slots.give_back)
        finally:
            for watcher in watchers:
                watcher(False)
        held.callback(_holding.reset, _holding.set(True))
        yield


@contextmanager
def watching(watcher: Watcher) -> Iterator[None]:
    """Report every wait for a slot in this block, and in the tasks and threads that it starts."""
    token = _watchers.set((*_watchers.get(), watcher))
    try:
        yield
    finally:
        _watchers.reset(token)


class TimeLimit:
    """Like `asyncio.timeout`, but its clock stands still while any work in the block waits for a slot."""

    def __init__(self, seconds: float) -> None:
        self._left, self._waits = seconds, 0
        self._deadline = asyncio.timeout(None)
        self._running = False

    @property
    def expired(self) -> bool:
        return self._deadline.expired()

    @property
    def seconds_left(self) -> float:
        end = self._deadline.when()
        return self._left if end is None else end - asyncio.get_running_loop().time()

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        async with self._deadline:
            self._running = True
            self._set_clock()
            try:
                with watching(self._count):
                    yield
            finally:
                self._running = False

    def _count(self, waiting: bool) -> None:
        self._waits += 1 if waiting else -1
        self._set_clock()

    def _set_clock(self) -> None:
        if self._running and not self.expired:
            self._left = self.seconds_left
            self._deadline.reschedule(None if self._waits else asyncio.get_running_loop().time() + self._left)
