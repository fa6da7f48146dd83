"""All that a person can do to a conversation: send, stop, approve, retry and so on. Any thread may call these methods.

An action names what it acts on: a position, a turn, a call or a queued message. If the chat has moved on, as after a
double click or in a second tab, the action changes nothing.
"""

import asyncio
import logging
import os
import shutil
import tempfile
import weakref
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from time import time

from vitrina.agent.actions import closed_if_interrupted, closing, follow_path, in_its_place, undecided_calls
from vitrina.agent.config import Config
from vitrina.agent.conversation import Conversation
from vitrina.agent.equipment import Actor, Equipment
from vitrina.agent.errors import Refused
from vitrina.agent.event_loop import on_loop, submit
from vitrina.agent.hosting import limits
from vitrina.agent.hosting.access import OWNER, Access
from vitrina.agent.paging import cap
from vitrina.agent.run import Run
from vitrina.agent.storage import inbox, written_files
from vitrina.agent.storage.history import History
from vitrina.agent.storage.state import Queued, State, Upload, tidy_title
from vitrina.agent.storage.store import Record
from vitrina.agent.transcript import Attachment, Decision, Halt, Result, Resume, User, encodable, last_setup

busy_chats: set[Chat] = set()


class Chat(Conversation):
    def __init__(
        self, folder: Path, access: Access = OWNER, state: State | None = None, record: Record | None = None
    ) -> None:
        super().__init__(folder, access, closed_if_interrupted(state or State()), record)
        self.run: Run | None = None
        self.reading: inbox.Reading | None = None  # of the files of the first message in the queue
        self._actor: Actor | None = None  # whoever acted last, whose keys a queued message will use
        self._equipment: Equipment | None = None  # what the open turn last ran with
        self._reader: asyncio.Task[None] | None = None
        self._seconds_used = 0.0
        self._to_the_end = False  # the person pressed "Run to the end", so this turn ignores step mode

    @staticmethod
    def temporary(access: Access, state: State | None = None) -> Chat:
        """A chat that is not saved, and whose files go when it does."""
        chat = Chat(Path(tempfile.mkdtemp(prefix="vitrina-")), access, state)
        weakref.finalize(chat, _remove_folder, chat.folder, os.getpid())
        return chat

    @property
    def busy(self) -> bool:
        """Whether something will happen without the person."""
        return self in busy_chats

    @property
    def waiting(self) -> bool:
        """Whether the turn is paused until the person acts."""
        return bool(self.entries) and not self.turn.over and not self.busy

    @property
    def idle(self) -> bool:
        return not (self.busy or self.waiting)

    @property
    def stepping(self) -> bool:
        """Whether the open turn is in step mode."""
        return (self._equipment.config if self._equipment else self.config).stepping

    # What a person can do. Each raises Refused past a limit.

    def send(
        self,
        text: str,
        actor: Actor,
        files: Sequence[inbox.Incoming] = (),
        tour: str = "",
        refused: Sequence[Attachment] = (),
    ) -> None:
        """Start a turn, or queue the message behind the open one.

        `refused` tells of the files that were meant to come too, but did not arrive.
        """
        if text.strip() or files or refused:
            if files:
                self._check_limits(text, queueing=True)  # before anything is written
            uploads = inbox.put(files, self.context, len(self.state.uploads))
            try:
                self._accept(Queued(User(encodable(text), tuple(refused), tour=tour), uploads), actor)
            except Refused:
                inbox.discard(uploads, self.context)
                raise

    def keep(self, files: Sequence[inbox.Incoming]) -> None:
        """Keep files for the next message."""
        if files:
            self._keep(inbox.put(files, self.context, len(self.state.uploads)))

    @on_loop
    def reread(self, name: str, encoding: str, actor: Actor) -> None:
        """Read an attached file again in another encoding, and tell the model.

        A file of the last turn gives that turn a new version. One from an earlier turn comes in a new message.
        """
        if not self.idle:
            raise Refused("Stop this turn, or let it finish, before you have a file read again.")
        self._check_limits("", queueing=True)
        self._start(Queued(User(""), (Upload(name, encoding=encoding),)), actor)

    @on_loop
    def send_queued(self, id: str, actor: Actor) -> None:
        """Send a message that has been waiting since a stop, an error or a restart."""
        if self.idle and (queued := self._queued(id)):
            self._check_limits("")
            self._start(queued, actor)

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
    def redo(self, position: str, actor: Actor, text: str | None = None, tour: str = "") -> bool:
        """Add a version of the last turn: the same message again, or `text` instead. False if it is too late."""
        if not self.idle or not position or position != self.position:
            return False
        old = self.turn.user
        text = old.text if text is None else encodable(text)
        if not (text.strip() or old.attachments):
            raise Refused("The message is empty.")
        self._check_limits(text)
        message = User(text, old.attachments, after=old.after, tour=tour, effects=old.effects)
        self._switch_version(self.state.history.begin(message))
        self._start_run(actor, reset_clock=True)
        return True

    @on_loop
    def show_version(self, id: str) -> None:
        if id in self.state.history.turns:
            if not self.idle:
                raise Refused("Stop this turn, or let it finish, before you change to another version.")
            self._switch_version(self.state.history.showing(id))
            self._change(history=closed_if_interrupted(self.state).history)

    @on_loop
    def resume(self, position: str, actor: Actor, to_the_end: bool = False) -> None:
        """Go on after a halt, or from a pause in step mode."""
        if self.busy or not position or position != self.position or not (self.turn.halt or self.waiting):
            return
        self._check_limits("")
        paused = [call.id for call in undecided_calls(self.turn) if call.gate == "step"]
        steps = [in_its_place(Decision(path), path) for path in paused]
        self.append(*(steps if self.turn.open_calls else [Resume()]))
        self._start_run(actor, reset_clock=True, to_the_end=to_the_end)

    @on_loop
    def decide(self, outcome: Decision | Result, actor: Actor, turn: str | None = None) -> bool:
        """Let a waiting call run, or give it a result instead. False if it is not waiting any more."""
        if self.deleted.is_set() or turn not in (None, self.state.history.last):
            return False
        if outcome.call_id not in [call.id for call in undecided_calls(self.turn)]:
            return False
        path = outcome.call_id
        if outcome.kind == "result":
            nested, call_id = follow_path(self.turn, path)
            outcome = cap(replace(outcome, call_id=call_id), last_setup((*self.entries, *nested.entries)))
        self.append(in_its_place(outcome, path))
        if self.run:
            self.run.wake()
        else:
            self._start_run(actor, reset_clock=False, to_the_end=self._to_the_end)
        return True

    @on_loop
    def stop(self, id: str | None = None) -> None:
        """Stop the turn, or the reading of files, of the message with this id; by default, whichever it is."""
        if self.reading and id in (None, self.queue[0].message.id):
            self._stop_reading()
        elif self.entries and not self.turn.over and id in (None, self.turn.user.id):
            if self.run:
                self.run.stop(Halt("stopped"))
            else:
                self.append(*closing(self.turn, Halt("stopped")))
                self._run_ended()

    @on_loop
    def configure(self, change: Callable[[Config], Config]) -> None:
        if (config := change(self.config)) != self.config:
            self._change(config=config)

    @on_loop
    def rename(self, name: str) -> None:
        """With a blank name, the title follows the first message again."""
        self._change(name=tidy_title(encodable(name)))

    # What storage/chats.py needs.

    @on_loop
    def catch_up(self, old: Record, new: Record) -> None:
        """Merge in what another process has saved to this chat."""
        if self.record is old and not self.busy:
            merged = old.wanted.merged(old.saved, new.saved)
            self.record, self._equipment, self.state = new, None, closed_if_interrupted(merged)
            if merged != new.saved:
                self._change()

    @on_loop
    def close(self) -> None:
        """Mark the chat as deleted, so that nothing more happens in it."""
        self.deleted.set()
        self.stop()
        self.notify()

    @on_loop
    def _accept(self, queued: Queued, actor: Actor) -> None:
        self._check_limits(queued.message.text, queueing=bool(queued.uploads or self.state.uploads) or not self.idle)
        queued = replace(queued, uploads=self.state.uploads + queued.uploads)
        self.state = replace(self.state, uploads=())
        if self.idle:
            self._start(queued, actor)
        else:
            self._actor = actor
            self._change(queue=(*self.queue, queued))

    @on_loop
    def _keep(self, uploads: tuple[Upload, ...]) -> None:
        self._change(uploads=self.state.uploads + uploads)

    def _start(self, queued: Queued, actor: Actor) -> None:
        if not queued.uploads:
            self._begin_turn(queued, actor)
            return
        reader = actor.equip(self.config).reader
        assert reader, "an agent needs a reader to be sent files"
        self.reading = inbox.Reading(queued.uploads, reader, self.context, self.notify)
        self._reader = asyncio.create_task(self._read(queued, self.reading, self._reader))
        self._actor = actor
        self._set_busy(True)
        self._change(queue=(queued, *self._queue_without(queued)))

    async def _read(self, queued: Queued, reading: inbox.Reading, after: asyncio.Task[None] | None) -> None:
        try:
            attachments = await reading.run(after)
            if self.reading is reading and self._actor:
                self.reading = None
                self._begin_turn(queued, self._actor, attachments)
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
            self.reading.stop()
            self.reading = None
            self._set_busy(False)

    def _begin_turn(self, queued: Queued, actor: Actor, files: tuple[Attachment, ...] = ()) -> None:
        history, before = self.state.history, self.entries
        self._set_busy(True)  # first, or a page could take the new turn for a paused one
        version = self._corrected(queued, files)
        message = version or replace(
            queued.message, attachments=files + queued.message.attachments, after=history.last, at=time()
        )
        self._change(history=history.begin(message), queue=self._queue_without(queued))
        if version:
            written_files.restore(self.context, before)
        self._start_run(actor, reset_clock=True)

    def _corrected(self, queued: Queued, files: tuple[Attachment, ...]) -> User | None:
        """If all that is new is another reading of a file of the last message, return that message with it."""
        if queued.message.text or len(files) != 1 or not queued.uploads[0].encoding or files[0].failed:
            return None
        old, new = self.turn.user, files[0]
        attachments = tuple(new if file.name == new.name and not file.failed else file for file in old.attachments)
        return User(old.text, attachments, after=old.after, effects=old.effects) if new in attachments else None

    def _start_run(self, actor: Actor, reset_clock: bool, to_the_end: bool = False) -> None:
        """Start the loop with the set-up as it is now. `reset_clock` gives the turn its whole time limit again."""
        self._actor, self._to_the_end = actor, to_the_end
        self._seconds_used = 0 if reset_clock else self._seconds_used
        self.run = Run(self, lambda: self._equip(actor), self._seconds_used, self._run_ended)
        self._equipment = self.run.equipment
        self._set_busy(True)

    def _run_ended(self) -> None:
        if self.run:
            self._seconds_used = self.run.seconds_used
            self.run = None
        if self.turn.over:
            self._equipment = None
        else:
            self._change(paused=self.position)
        answered = self.turn.over and not self.turn.halt  # only an answer moves the queue on
        if answered and self.queue and self._actor and not self.why_full():
            self._start(self.queue[0], self._actor)
        else:
            self._set_busy(False)

    def _equip(self, actor: Actor) -> Equipment:
        """The equipment for the last turn, from the set-up as it is now. A tour takes the model's place."""
        config = self.config
        if tour := self.turn.tour:
            config = replace(config, model=f"tour:{tour}", max_steps=Config.max_steps)
        return actor.equip(replace(config, stepping=False) if self._to_the_end else config)

    def _switch_version(self, history: History) -> None:
        before = self.entries
        self._change(history=history)
        written_files.restore(self.context, before)

    def _queued(self, id: str) -> Queued | None:
        return next((queued for queued in self.queue if queued.message.id == id), None)

    def _queue_without(self, queued: Queued) -> tuple[Queued, ...]:
        return tuple(other for other in self.queue if other is not queued)

    def _set_busy(self, busy: bool) -> None:
        if busy:
            busy_chats.add(self)
        else:
            busy_chats.discard(self)
        self.notify()

    @on_loop
    def _check_limits(self, text: str, queueing: bool = False) -> None:
        if self.deleted.is_set():
            raise Refused("That chat has been deleted.")
        others = [chat.access for chat in busy_chats if chat is not self]
        limits.admit(self.access, len(text), len(self.queue) if queueing else 0, others)
        if why := self.why_full():
            raise Refused(why.text)


def _remove_folder(folder: Path, process: int) -> None:
    if os.getpid() == process:  # a forked child must leave its parent's files alone
        shutil.rmtree(folder, ignore_errors=True)
