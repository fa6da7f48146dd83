"""Every version of every turn of a chat. They form a tree, and the transcript is the path through it that shows."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain

from vitrina.agent.transcript import Entry, User, turns


@dataclass(frozen=True)
class History:
    """It only ever grows. A turn goes by its message's id, and turns that follow the same turn are versions."""

    turns: dict[str, tuple[Entry, ...]] = field(default_factory=dict)  # oldest first
    last: str = ""  # the turn that the transcript ends with

    @staticmethod
    def of(entries: Sequence[Entry]) -> "History":
        """The history of a transcript that has no other versions."""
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

    def begin(self, message: User) -> "History":
        return History(self.turns | {message.id: (message,)}, message.id)

    def append(self, *entries: Entry) -> "History":
        return History(self.turns | {self.last: self.turns[self.last] + entries}, self.last)

    def versions(self, id: str) -> list[str]:
        """The turn and its other versions, oldest first."""
        return self._followers[self.message(id).after]

    def onward(self, id: str) -> list[str]:
        """The turn and all that came after it, in every version."""
        found = [id]
        for each in found:
            found.extend(self._followers.get(each, ()))
        return found

    def showing(self, id: str) -> "History":
        """The same history, with the transcript running through this turn to the newest one after it."""
        onward = set(self.onward(id))
        return History(self.turns, next(each for each in reversed(self.turns) if each in onward))

    @cached_property
    def _followers(self) -> dict[str, list[str]]:
        followers: dict[str, list[str]] = {}
        for id in self.turns:
            followers.setdefault(self.message(id).after, []).append(id)
        return followers
