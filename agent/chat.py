"""One conversation: its transcript, and all that a person can do to it. Any thread may call these methods."""

from __future__ import annotations

import asyncio
import shutil
import tempfile
import weakref
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from time import monotonic
from typing import TYPE_CHECKING

from agent import limits
from agent.access import OWNER, Access
from agent.actions import closing, ready_calls, undecided_calls
from agent.loop import Run
from agent.paging import cap
from agent.runner import in_thread, on_loop
from agent.toolkit import ToolContext
from agent.transcript import (
    Attachment,
    Decision,
    Entry,
    Halt,
    Result,
    Resume,
    Turn,
    User,
    encodable,
    last_setup,
    last_turn,
)
from agent.watch import Watcher

if TYPE_CHECKING:
    from agent.agent import Agent
    from agent.store import Record

Upload = Callable[[ToolContext], Attachment]

_busy_chats: set[Chat] = set()


@dataclass(frozen=True)
class Queued:
    user: User
    agent: Agent
    uploads: Sequence[Upload] = ()


class Chat:
    def __init__(
        self, folder: Path, access: Access = OWNER, entries: Sequence[Entry] = (), record: Record | None = None
    ) -> None:
        self.folder, self.access, self.record = folder, access, record
        self.entries = tuple(entries)
        self.queue: tuple[Queued, ...] = ()
        self.agent: Agent | None = None  # the settings that the open turn began with
        self.run: Run | None = None
        self.watchers: set[Watcher] = set()
        self._reading: asyncio.Task[None] | None = None
        self._seconds_left = 0.0
        if self.entries and not self.turn.over:
            interrupted = Halt("interrupted", "This turn was interrupted before it finished. Nothing was run again.")
            self.entries += tuple(closing(self.turn, interrupted, [call.id for call in ready_calls(self.turn)]))

    @staticmethod
    def temporary(access: Access) -> Chat:
        """A chat that is not saved, and whose files go when it does."""
        chat = Chat(Path(tempfile.mkdtemp(prefix="vitrina-")), access)
        weakref.finalize(chat, shutil.rmtree, chat.folder, ignore_errors=True)
        return chat

    @property
    def id(self) -> str:
        return self.folder.name

    @property
    def turn(self) -> Turn:
        return last_turn(self.entries)

    @property
    def context(self) -> ToolContext:
        return ToolContext(self.folder, self.access, self.entries)

    @property
    def begun(self) -> bool:
        """Whether a message has been sent, even one whose files are still being read."""
        return bool(self.entries or self.queue)

    @property
    def busy(self) -> bool:
        """Whether something will happen without the person."""
        return self in _busy_chats

    @property
    def waiting(self) -> bool:
        """Whether the turn is held for the person."""
        return self.agent is not None and not self.busy

    # What a person can do. Each is safe to repeat, as a double click does.

    @on_loop
    def send(self, text: str, agent: Agent, uploads: Sequence[Upload] = ()) -> None:
        """Start a turn, or queue it behind the open one. Raises Refused past a limit."""
        if text.strip() or uploads:
            self._admit(text)
            self.queue += (Queued(User(encodable(text)), agent, uploads),)
            self._advance()

    @on_loop
    def redo(self, agent: Agent, text: str | None = None) -> None:
        """Replace the last turn: ask the same again, or `text` instead."""
        if self.entries and not self.agent and not self.busy:
            turn = self.turn
            user = User(turn.user.text if text is None else encodable(text), turn.user.attachments)
            if user.text.strip() or user.attachments:
                self._admit(user.text)
                self.entries = (*self.entries[: turn.start], user)  # in one move, as pages may be reading
                self._go_on(agent)

    @on_loop
    def resume(self, agent: Agent) -> None:
        """Go on after a halt, or from a pause in step mode, with these settings."""
        if self.busy or not self.entries or not (self.turn.halt or self.waiting):
            return
        self._admit("")
        steps = [Decision(call.id) for call in undecided_calls(self.turn) if call.gate == "step"]
        self._go_on(agent, *(steps if self.turn.open_calls else [Resume()]))

    @on_loop
    def decide(self, outcome: Decision | Result) -> None:
        """Let a waiting call run, or give it a result instead: a denial, or one that the person typed."""
        if self.agent and any(call.id == outcome.call_id for call in undecided_calls(self.turn)):
            self.append(cap(outcome, last_setup(self.entries)) if outcome.kind == "result" else outcome)
            self._advance()

    def deny(self, call_id: str) -> None:
        self.decide(Result(call_id, "denied", "The person denied this call, so it did not run. Do not try it again."))

    @on_loop
    def stop(self) -> None:
        if not self.agent or self.turn.over:
            return
        halt = Halt("stopped", "You stopped this turn.")
        if self.run:
            self.run.halt(halt)
        else:
            self.append(*closing(self.turn, halt))
        self.run_ended()

    @on_loop
    def unqueue(self) -> None:
        """Take back the messages that are still waiting for their turn."""
        self.queue = self.queue[:1] if self._reading else ()

    # What the loop needs.

    def append(self, *entries: Entry) -> None:
        self.entries += entries
        if self.record:
            self.record.write(self.entries)
        self.notify()

    async def claim(self) -> bool:
        """Save the decision before its call runs. False if another process got there first."""
        if self.record:
            await asyncio.wrap_future(self.record.write(self.entries))
        return not (self.record and self.record.overtaken)

    def notify(self, urgent: bool = True) -> None:
        for watcher in tuple(self.watchers):
            watcher.wake(urgent)

    def run_ended(self) -> None:
        if self.run:
            self._seconds_left, self.run = self.run.deadline - monotonic(), None
        if self.turn.over:
            self.agent = None
            self._advance()
        else:
            self._mark(busy=False)

    def _go_on(self, agent: Agent, *entries: Entry) -> None:
        self.agent, self._seconds_left = agent, agent.max_seconds
        self.append(*entries)
        self._advance()

    def _advance(self) -> None:
        if self.queue and not self.agent and not self._reading:
            queued = self.queue[0]
            if queued.uploads:
                self._reading = asyncio.create_task(self._read(queued))
            else:
                self.agent, self._seconds_left = queued.agent, queued.agent.max_seconds
                self.append(queued.user)
                self.queue = self.queue[1:]
        if self.run:
            self.run.news.set()
        elif self.agent:
            self.run = Run(self, self.agent, self._seconds_left)
        self._mark(busy=bool(self.run or self._reading))

    async def _read(self, queued: Queued) -> None:
        attachments = []
        for upload in queued.uploads:
            try:
                attachments.append(await in_thread(upload, self.context))
            except Exception as error:  # the message must still be sent
                attachments.append(Attachment("A file", f"It could not be read: {error!r}", failed=True))
        self.queue = (Queued(replace(queued.user, attachments=tuple(attachments)), queued.agent), *self.queue[1:])
        self._reading = None
        self._advance()

    def _mark(self, busy: bool) -> None:
        (_busy_chats.add if busy else _busy_chats.discard)(self)
        self.notify()

    def _admit(self, text: str) -> None:
        others = [chat.access for chat in _busy_chats if chat is not self]
        size = self.record.size if self.record else 0
        limits.admit(self.access, len(text), len(self.queue), size, others)
