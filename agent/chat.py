"""One conversation, and all that a person can do to it. Any thread may call these methods.

An action names what it acts on: a position, a turn, a call or a queued message. If the chat has moved on, as after a
double click or in a second tab, the action changes nothing.
"""

from __future__ import annotations

import asyncio
import logging
import os
import shutil
import tempfile
import threading
import weakref
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from time import monotonic, time
from typing import TYPE_CHECKING, Any

from vitrina.agent.actions import closed_if_interrupted, closing, undecided_calls
from vitrina.agent.config import Config
from vitrina.agent.errors import Refused
from vitrina.agent.event_loop import on_loop, submit
from vitrina.agent.hosting import limits
from vitrina.agent.hosting.access import OWNER, Access
from vitrina.agent.live_updates import Watcher
from vitrina.agent.loop import Run
from vitrina.agent.paging import cap
from vitrina.agent.storage import inbox, written_files
from vitrina.agent.storage.history import History
from vitrina.agent.storage.state import Queued, State, Upload, tidy_title
from vitrina.agent.tool import ToolContext
from vitrina.agent.transcript import (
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
    unrun,
)

if TYPE_CHECKING:
    from vitrina.agent.agent import Agent
    from vitrina.agent.storage.store import Record

# Makes an agent of a set-up, with the keys and tools of whoever is acting: a tab, or a script.
AgentSource = Callable[[Config], "Agent"]

_busy_chats: set[Chat] = set()


class Chat:
    def __init__(
        self, folder: Path, access: Access = OWNER, state: State | None = None, record: Record | None = None
    ) -> None:
        self.folder, self.access, self.record = folder, access, record
        self.state = closed_if_interrupted(state or State())
        self.agent: Agent | None = None  # the one that the open turn last went on with
        self.run: Run | None = None
        self.reading: inbox.Reading | None = None  # of the files of the first message in the queue
        self.watchers: set[Watcher] = set()
        self.deleted = threading.Event()
        self._source: AgentSource | None = None  # of whoever acted last
        self._reader: asyncio.Task[None] | None = None
        self._seconds_used = 0.0
        self._to_the_end = False  # the person has let this turn leave step mode

    @staticmethod
    def temporary(access: Access, state: State | None = None) -> Chat:
        """A chat that is not saved, and whose files go when it does."""
        chat = Chat(Path(tempfile.mkdtemp(prefix="vitrina-")), access, state)
        weakref.finalize(chat, _remove_folder, chat.folder, os.getpid())
        return chat

    @property
    def id(self) -> str:
        return self.folder.name

    @property
    def entries(self) -> tuple[Entry, ...]:
        return self.state.history.entries

    @property
    def config(self) -> Config:
        return self.state.config

    @property
    def queue(self) -> tuple[Queued, ...]:
        return self.state.queue

    @property
    def turn(self) -> Turn:
        return last_turn(self.entries)

    @property
    def position(self) -> str:
        """Names the last turn and how far it has got."""
        return self.turn.position if self.entries else ""

    @property
    def context(self) -> ToolContext:
        return ToolContext(self.folder, self.access, self.entries, self.deleted)

    @property
    def busy(self) -> bool:
        """Whether something will happen without the person."""
        return self in _busy_chats

    @property
    def waiting(self) -> bool:
        """Whether the turn is held for the person."""
        return bool(self.entries) and not self.turn.over and not self.busy

    @property
    def idle(self) -> bool:
        return not (self.busy or self.waiting)

    @property
    def stepping(self) -> bool:
        """Whether the open turn is in step mode."""
        return (self.agent.config if self.agent else self.config).stepping

    # What a person can do. Each raises Refused past a limit.

    def send(self, text: str, source: AgentSource, files: Sequence[tuple[str, bytes]] = (), tour: str = "") -> None:
        """Start a turn, or queue the message behind the open one. A file is its name and its bytes."""
        if text.strip() or files:
            if files:
                self._admit(text, queueing=True)  # before anything is written
            uploads = inbox.put(files, self.context)
            try:
                self._accept(Queued(User(encodable(text), tour=tour), uploads), source)
            except Refused:
                inbox.discard(uploads, self.context)
                raise

    @on_loop
    def send_queued(self, id: str, source: AgentSource) -> None:
        """Send a message that has been waiting since a stop, a fault or a restart."""
        if self.idle and (queued := self._queued(id)):
            self._admit("")
            self._start(queued, source)

    @on_loop
    def take_back(self, id: str) -> str:
        """Take a message out of the queue and return its text. Its files stay, for the next message."""
        if not (queued := self._queued(id)):
            return ""
        if queued is self.queue[0]:
            self._stop_reading()
        self._change(queue=self._queue_without(queued), uploads=self.state.uploads + queued.uploads)
        return queued.message.text

    @on_loop
    def drop_upload(self, id: str) -> None:
        inbox.discard([upload for upload in self.state.uploads if upload.id == id], self.context)
        self._change(uploads=tuple(upload for upload in self.state.uploads if upload.id != id))

    @on_loop
    def redo(self, position: str, source: AgentSource, text: str | None = None, tour: str = "") -> bool:
        """Add a version of the last turn: the same message again, or `text` instead. False if it is too late."""
        if not self.idle or not position or position != self.position:
            return False
        old = self.turn.user
        text = old.text if text is None else encodable(text)
        if not (text.strip() or old.attachments):
            raise Refused("The message is empty.")
        self._admit(text)
        message = User(text, old.attachments, after=old.after, tour=tour, effects=old.effects)
        self._switch(self.state.history.begin(message))
        self._go_on(source, afresh=True)
        return True

    @on_loop
    def show_version(self, id: str) -> None:
        if id in self.state.history.turns:
            if not self.idle:
                raise Refused("Stop this turn, or let it finish, before you change to another version.")
            self._switch(self.state.history.showing(id))
            self._change(history=closed_if_interrupted(self.state).history)

    @on_loop
    def resume(self, position: str, source: AgentSource, to_the_end: bool = False) -> None:
        """Go on after a halt, or from a pause in step mode."""
        if self.busy or not position or position != self.position or not (self.turn.halt or self.waiting):
            return
        self._admit("")
        steps = [Decision(call.id) for call in undecided_calls(self.turn) if call.gate == "step"]
        self.append(*(steps if self.turn.open_calls else [Resume()]))
        self._go_on(source, afresh=True, to_the_end=to_the_end)

    @on_loop
    def decide(self, outcome: Decision | Result, source: AgentSource, turn: str | None = None) -> bool:
        """Let a waiting call run, or give it a result instead. False if it is not waiting any more."""
        if self.deleted.is_set() or turn not in (None, self.state.history.last):
            return False
        if outcome.call_id not in [call.id for call in undecided_calls(self.turn)]:
            return False
        self.append(cap(outcome, last_setup(self.entries)) if outcome.kind == "result" else outcome)
        if self.run:
            self.run.news.set()
        else:
            self._go_on(source, afresh=False, to_the_end=self._to_the_end)
        return True

    def deny(self, call_id: str, source: AgentSource) -> None:
        self.decide(unrun(call_id, "denied"), source)

    @on_loop
    def stop(self, id: str | None = None) -> None:
        """Stop the turn, or the reading of files, of the message with this id; by default, whichever it is."""
        if self.reading and id in (None, self.queue[0].message.id):
            self._stop_reading()
        elif self.entries and not self.turn.over and id in (None, self.turn.user.id):
            if self.run:
                self.run.halt(Halt("stopped"))
            else:
                self.append(*closing(self.turn, Halt("stopped")))
            self.run_ended()

    @on_loop
    def configure(self, change: Callable[[Config], Config]) -> None:
        if (config := change(self.config)) != self.config:
            self._change(config=config)

    @on_loop
    def rename(self, name: str) -> None:
        """With a blank name, the title follows the first message again."""
        self._change(name=tidy_title(encodable(name)))

    # What the loop and the library need.

    def append(self, *entries: Entry) -> None:
        self._change(history=self.state.history.append(*entries))

    def notify(self, urgent: bool = True) -> None:
        for watcher in tuple(self.watchers):
            watcher.wake(urgent)

    def run_ended(self) -> None:
        if self.run:
            self._seconds_used += monotonic() - self.run.began
            self.run = None
        if self.turn.over:
            self.agent = None
        else:
            self._change(paused=self.position)
        if self.turn.over and not self.turn.halt and self.queue and self._source:  # only an answer moves the queue on
            self._start(self.queue[0], self._source)
        else:
            self._mark(busy=False)

    def agent_from(self, source: AgentSource) -> Agent:
        """The agent that the set-up stands for at this moment, in the last turn."""
        config = self.config
        if tour := self.turn.tour:
            config = replace(config, model=f"tour:{tour}", max_steps=Config.max_steps)
        return source(replace(config, stepping=False) if self._to_the_end else config)

    @on_loop
    def catch_up(self, old: Record, new: Record) -> None:
        """Take over what another process has saved."""
        if self.record is old and not self.busy:
            merged = old.wanted.merged(old.saved, new.saved)
            self.record, self.agent, self.state = new, None, closed_if_interrupted(merged)
            if merged != new.saved:
                self._change()

    @on_loop
    def close(self) -> None:
        """The chat has been deleted: nothing more may happen in it."""
        self.deleted.set()
        self.stop()
        self.notify()

    @on_loop
    def _accept(self, queued: Queued, source: AgentSource) -> None:
        self._admit(queued.message.text, queueing=bool(queued.uploads or self.state.uploads) or not self.idle)
        queued = replace(queued, uploads=self.state.uploads + queued.uploads)
        self.state = replace(self.state, uploads=())
        if self.idle:
            self._start(queued, source)
        else:
            self._source = source
            self._change(queue=(*self.queue, queued))

    def _start(self, queued: Queued, source: AgentSource) -> None:
        if not queued.uploads:
            self._begin_turn(queued, queued.message, source)
            return
        reader = source(self.config).reader
        assert reader, "an agent needs a reader to be sent files"
        self.reading = inbox.Reading(queued.uploads, reader, self.context)
        self._reader = asyncio.create_task(self._read(queued, self.reading, self._reader))
        self._source = source
        self._mark(busy=True)
        self._change(queue=(queued, *self._queue_without(queued)))

    async def _read(self, queued: Queued, reading: inbox.Reading, after: asyncio.Task[None] | None) -> None:
        try:
            attachments = await reading.run(after)
            if self.reading is reading and self._source:
                self.reading = None
                self._begin_turn(queued, replace(queued.message, attachments=attachments), self._source)
                submit(self._discard_once_saved(queued.uploads))
        except Exception:  # a bug of ours, which must not leave the chat stuck
            logging.exception("Reading a message's files failed")
            if self.reading is reading:
                self._stop_reading()
        if self.deleted.is_set():
            shutil.rmtree(self.folder, ignore_errors=True)

    async def _discard_once_saved(self, uploads: Sequence[Upload]) -> None:
        """Until the turn is saved, a restart would find its message in the queue, and need its files."""
        if not self.record or await self.record.settled():
            inbox.discard(uploads, self.context)

    def _stop_reading(self) -> None:
        if self.reading:
            self.reading.stopped.set()
            self.reading = None
            self._mark(busy=False)

    def _begin_turn(self, queued: Queued, message: User, source: AgentSource) -> None:
        history = self.state.history
        self._mark(busy=True)  # first, or a page could take the new turn for a paused one
        message = replace(message, after=history.last, at=time())
        self._change(history=history.begin(message), queue=self._queue_without(queued))
        self._go_on(source, afresh=True)

    def _go_on(self, source: AgentSource, afresh: bool, to_the_end: bool = False) -> None:
        """Start the loop with the set-up as it is now. `afresh` gives the turn its whole time again."""
        self._source, self._to_the_end = source, to_the_end
        self._seconds_used = 0 if afresh else self._seconds_used
        self.agent = self.agent_from(source)
        self.run = Run(self, self.agent, source, self.agent.max_seconds - self._seconds_used)
        self._mark(busy=True)

    def _switch(self, history: History) -> None:
        before = self.entries
        self._change(history=history)
        written_files.restore(self.context, before)

    def _change(self, **changes: Any) -> None:
        self.state = replace(self.state, **changes)
        if self.record and (self.state.begun or self.record.wanted.begun) and not self.deleted.is_set():
            self.record.write(self.state)
        self.notify()

    def _queued(self, id: str) -> Queued | None:
        return next((queued for queued in self.queue if queued.message.id == id), None)

    def _queue_without(self, queued: Queued) -> tuple[Queued, ...]:
        return tuple(other for other in self.queue if other is not queued)

    def _mark(self, busy: bool) -> None:
        (_busy_chats.add if busy else _busy_chats.discard)(self)
        self.notify()

    @on_loop
    def _admit(self, text: str, queueing: bool = False) -> None:
        if self.deleted.is_set():
            raise Refused("That chat has been deleted.")
        others = [chat.access for chat in _busy_chats if chat is not self]
        size = self.record.size if self.record else 0
        limits.admit(self.access, len(text), len(self.queue) if queueing else 0, size, others)


def _remove_folder(folder: Path, process: int) -> None:
    if os.getpid() == process:  # a forked child must leave its parent's files alone
        shutil.rmtree(folder, ignore_errors=True)
