"""Every version of every turn of a chat. They form a tree, and the transcript is one path through it."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain

from vitrina.agent.transcript import Entry, User, turns


@dataclass(frozen=True)
class History:
    """A tree of turns that only grows. A turn has its message's id. Turns with the same parent are versions."""

    turns: dict[str, tuple[Entry, ...]] = field(default_factory=dict)  # oldest first
    last: str = ""  # the turn that the transcript ends with

    @staticmethod
    def of(entries: Sequence[Entry]) -> History:
        """Build the history of a transcript that has no other versions."""
        linked: dict[str, tuple[Entry, ...]] = {}
        last = ""
        for turn in turns(entries):
            linked[turn.user.id] = (replace(turn.user, after=last), *turn.entries[1:])
            last = turn.user.id
        return History(linked, last)

    @cached_property
    def entries(self) -> tuple[Entry, ...]:
        """The transcript: what the page shows and the model is sent."""
        path, id = [], self.last
        while id:
            path.append(self.turns[id])
            id = self.message(id).after
        return tuple(chain.from_iterable(reversed(path)))

    def message(self, id: str) -> User:
        first = self.turns[id][0]
        assert first.kind == "user"
        return first

    def begin(self, message: User) -> History:
        return History(self.turns | {message.id: (message,)}, message.id)

    def append(self, *entries: Entry) -> History:
        return History(self.turns | {self.last: self.turns[self.last] + entries}, self.last)

    def versions(self, id: str) -> list[str]:
        """Return the ids of the turn and its other versions, oldest first."""
        return self._children[self.message(id).after]

    def with_descendants(self, id: str) -> list[str]:
        """Return the ids of the turn and of all that came after it, in every version."""
        found = [id]
        for each in found:
            found.extend(self._children.get(each, ()))
        return found

    def showing(self, id: str) -> History:
        """Return this history with the transcript running through this turn to the newest one after it."""
        later = set(self.with_descendants(id))
        return History(self.turns, next(each for each in reversed(self.turns) if each in later))

    @cached_property
    def _children(self) -> dict[str, list[str]]:
        children: dict[str, list[str]] = {}
        for id in self.turns:
            children.setdefault(self.message(id).after, []).append(id)
        return children
