"""A conversation's current state. Each change is saved, and announced to whoever is watching."""

import threading
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from vitrina.agent.config import Config
from vitrina.agent.hosting.access import Access
from vitrina.agent.storage.state import Queued, State
from vitrina.agent.storage.store import Record
from vitrina.agent.tool import ToolContext
from vitrina.agent.transcript import Entry, Turn, last_turn


class Conversation:
    """Any thread may read it, but only the event loop changes it. `Chat` adds what a person can do."""

    def __init__(self, folder: Path, access: Access, state: State, record: Record | None) -> None:
        self.folder, self.access, self.state, self.record = folder, access, state, record
        self.watchers: set[Callable[[bool], None]] = set()  # each is called with `urgent`, as `notify` is
        self.deleted = threading.Event()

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

    def append(self, *entries: Entry) -> None:
        if entries:
            self._change(history=self.state.history.append(*entries))

    def notify(self, urgent: bool = True) -> None:
        """Tell the watchers of a change. More of the same text is not urgent, and can wait for the next frame."""
        for watcher in tuple(self.watchers):
            watcher(urgent)

    def _change(self, **changes: Any) -> None:
        self.state = replace(self.state, **changes)
        if self.record and (self.state.begun or self.record.wanted.begun) and not self.deleted.is_set():
            self.record.write(self.state)
        self.notify()
