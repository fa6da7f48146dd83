"""A conversation's current state. Each change is saved, and announced to whoever is watching."""

import math
import threading
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any
from weakref import WeakSet

from vitrina.agent.config import Config
from vitrina.agent.hosting import limits
from vitrina.agent.hosting.access import Access
from vitrina.agent.problems import Problem, problem
from vitrina.agent.storage.size import Meter
from vitrina.agent.storage.state import Queued, State
from vitrina.agent.storage.store import Record
from vitrina.agent.tool import ToolContext
from vitrina.agent.transcript import Entry, Turn, last_turn

_visitors_chats: WeakSet[Conversation] = WeakSet()  # all that are in memory, saved or temporary
_listing = threading.Lock()


class Conversation:
    """Any thread may read it, but only the event loop changes it. `Chat` adds what a person can do."""

    def __init__(self, folder: Path, access: Access, state: State, record: Record | None) -> None:
        self.folder, self.access, self.state, self.record = folder, access, state, record
        self.watchers: set[Callable[[bool], None]] = set()  # each is called with `urgent`, as `notify` is
        self.deleted = threading.Event()
        self.attended_at = math.inf  # when a tab that has shown it was last there; a script's chat needs none
        self.meter = Meter()
        if not access.owner:
            self.meter.read(state.history)
            with _listing:
                _visitors_chats.add(self)

    @property
    def id(self) -> str:
        return self.folder.name

    @property
    def entries(self) -> tuple[Entry, ...]:
        """The transcript."""
        return self.state.history.entries

    @property
    def config(self) -> Config:
        return self.state.config

    @property
    def queue(self) -> tuple[Queued, ...]:
        return self.state.queue

    @property
    def turn(self) -> Turn:
        """The last turn, which is the only one that can still change."""
        return last_turn(self.entries)

    @property
    def position(self) -> str:
        return self.turn.position if self.entries else ""

    @property
    def context(self) -> ToolContext:
        return ToolContext(self.folder, self.access, self.entries, self.deleted)

    @property
    def room(self) -> float:
        """How many more bytes the transcript may take."""
        if self.access.owner:
            return math.inf
        return limits.VISITOR_CHAT_BYTES - self.meter.read(self.state.history).stored

    def why_full(self) -> Problem | None:
        """Why the chat may not grow, if it may not."""
        if self.room <= 0:
            return problem("chat full", megabytes=limits.VISITOR_CHAT_BYTES // limits.MB)
        return why_no_memory(self.access)

    def append(self, *entries: Entry) -> None:
        if entries:
            self._change(history=self.state.history.append(*entries))

    def notify(self, urgent: bool = True) -> None:
        """Tell the watchers of a change. More of the same text is not urgent, and can wait for the next frame."""
        for watcher in tuple(self.watchers):
            watcher(urgent)

    def _change(self, **changes: Any) -> None:
        self.state = replace(self.state, **changes)
        if not self.access.owner:
            self.meter.read(self.state.history)
        if self.record and (self.state.begun or self.record.wanted.begun) and not self.deleted.is_set():
            self.record.write(self.state)
        self.notify()


def why_no_memory(access: Access, more: int = 0) -> Problem | None:
    """Why a person may not have `more` bytes of chats in memory, if they may not. A small share is always granted."""
    if access.owner:
        return None
    with _listing:
        chats = list(_visitors_chats)
    sizes = [(chat.access.user, chat.meter.size.in_memory) for chat in chats if not chat.deleted.is_set()]
    own, total = more + sum(size for user, size in sizes if user == access.user), more + sum(size for _, size in sizes)
    if own > limits.VISITOR_MEMORY_BYTES:
        return problem("too much open")
    if total > limits.ALL_VISITORS_MEMORY_BYTES and own > limits.ALL_VISITORS_MEMORY_BYTES / limits.ALL_VISITORS_TABS:
        return problem("memory full")
    return None
