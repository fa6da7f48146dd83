"""Everything that is saved of a chat, as one immutable value, so that a page always reads a consistent snapshot."""

from dataclasses import dataclass, field, replace
from functools import cached_property

from vitrina.agent.config import Config
from vitrina.agent.storage.history import History
from vitrina.agent.transcript import User, new_id

TITLE_CHARACTERS = 80


@dataclass(frozen=True)
class Upload:
    """A file that is in the chat's inbox and has not been read yet.

    One with an `encoding` is not in the inbox: it was attached before, and is to be read again in that encoding.
    """

    name: str
    id: str = field(default_factory=new_id)
    encoding: str = ""


@dataclass(frozen=True)
class Queued:
    """A message that was accepted and is not a turn yet."""

    message: User  # Its only attachments so far are the files that were refused on the way here.
    uploads: tuple[Upload, ...] = ()


@dataclass(frozen=True)
class State:
    history: History = field(default_factory=History)
    config: Config = field(default_factory=Config)
    queue: tuple[Queued, ...] = ()
    uploads: tuple[Upload, ...] = ()  # The files of a message that was taken back. They go with the next one.
    name: str = ""  # The title, if the user gave one.
    paused: str = ""  # The position at which a turn last paused to wait for the user.

    @property
    def begun(self) -> bool:
        return bool(self.history.turns or self.queue or self.uploads)

    @cached_property
    def title(self) -> str:
        """The name that the user gave the chat, or else the start of its first message."""
        if self.name:
            return self.name
        if entries := self.history.entries:
            first = entries[0]
            assert first.kind == "user"
            text, files = first.text, [file.name for file in first.attachments]
        elif self.queue:
            text, files = self.queue[0].message.text, [file.name for file in self.queue[0].uploads]
        else:
            text, files = "", [file.name for file in self.uploads]
        title = tidy_title(text) or tidy_title(", ".join(files)) or "Untitled"
        every_version = (entry for turn in self.history.turns.values() for entry in turn)
        branched = any(entry.kind == "halt" and entry.reason == "branched" for entry in every_version)
        return tidy_title(f"What if: {title}") if branched else title

    def merged(self, base: State, theirs: State) -> State:
        """Merge with another process, which changed `base` to `theirs`, by adding the messages and replies it lacks."""
        history = theirs.history
        for id, entries in self.history.turns.items():
            other, new = history.turns.get(id, ()), entries[len(base.history.turns.get(id, ())) :]
            if other[: len(entries)] == entries:
                continue
            if entries[: len(other)] == other:
                history = History(history.turns | {id: entries}, id)
            elif any(entry.kind == "reply" for entry in new):
                version = replace(self.history.message(id), id=new_id())
                history = history.begin(version).append(*entries[1:])
        seen = {*history.turns, *(queued.message.id for queued in (*base.queue, *theirs.queue))}
        ours = [queued for queued in self.queue if queued.message.id not in seen]
        waiting = [queued for queued in theirs.queue if queued.message.id not in history.turns]
        return replace(theirs, history=history, queue=(*waiting, *ours))


def tidy_title(text: str) -> str:
    title = " ".join(text[:1000].replace("\0", " ").split())
    return title if len(title) <= TITLE_CHARACTERS else title[: TITLE_CHARACTERS - 1].rstrip() + "…"
