"""The transcript: a chat's only state, as a list of frozen entries that go to JSON and back."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from time import time
from typing import Annotated, Any, Literal

from pydantic import Field

from agent.displays import Display, Image

Json = dict[str, Any]
Effort = Literal["low", "medium", "high"]
Status = Literal["done", "failed", "denied", "stopped"]
Finish = Literal["complete", "length", "refused", "broken"]


@dataclass(frozen=True)
class Attachment:
    """A file that came with a message. `summary` tells the model and the person how it was read."""

    name: str
    summary: str
    displays: tuple[Display, ...] = ()
    image: Image | None = None
    failed: bool = False


@dataclass(frozen=True)
class User:
    text: str
    attachments: tuple[Attachment, ...] = ()
    at: float = field(default_factory=time)
    kind: Literal["user"] = "user"


@dataclass(frozen=True)
class ToolSpec:
    """A tool as the model sees it."""

    name: str
    description: str
    schema: Json


@dataclass(frozen=True)
class Setup:
    """The settings in force from here on. Written only when they change; it never holds a key."""

    model: str
    system: str
    tools: tuple[ToolSpec, ...]
    max_tokens: int
    window: int
    effort: Effort | None = None
    temperature: float | None = None
    images: bool = True
    kind: Literal["setup"] = "setup"


@dataclass(frozen=True)
class Thought:
    """Reasoning. On any part, `opaque` is what only the issuing model may get back, such as a signature."""

    text: str
    opaque: Json | None = None
    kind: Literal["thought"] = "thought"


@dataclass(frozen=True)
class Text:
    text: str
    opaque: Json | None = None
    kind: Literal["text"] = "text"


@dataclass(frozen=True)
class Call:
    """`arguments` is the text that the model wrote. A call that is not `whole` was cut short and never runs.

    A call with a `gate` waits for a `Decision`; `why` and `preview` help the person to make it.
    """

    id: str
    name: str
    arguments: str = ""
    whole: bool = False
    gate: Literal["approval", "step"] | None = None
    why: str = ""
    preview: tuple[Display, ...] = ()
    opaque: Json | None = None
    kind: Literal["call"] = "call"


Part = Annotated[Thought | Text | Call, Field(discriminator="kind")]


@dataclass(frozen=True)
class Usage:
    """Tokens of one request. `input` includes the cached ones; `cost` is set if the provider reports it."""

    input: int = 0
    output: int = 0
    cache_read: int = 0
    cache_write: int = 0
    estimated: bool = False
    cost: float | None = None


@dataclass(frozen=True)
class Reply:
    """What one model request returned. `left_out` counts the oldest turns that the request omitted."""

    model: str
    parts: tuple[Part, ...]
    finish: Finish = "complete"
    usage: Usage = Usage()
    left_out: int = 0
    lesson: str = ""
    at: float = 0
    seconds: float = 0
    kind: Literal["reply"] = "reply"

    @property
    def text(self) -> str:
        return "\n\n".join(part.text for part in self.parts if part.kind == "text")

    @property
    def calls(self) -> list[Call]:
        return [part for part in self.parts if part.kind == "call" and part.whole]

    @property
    def scripted(self) -> bool:
        return self.model.startswith("tour:")


@dataclass(frozen=True)
class Decision:
    """The person let a call run, with other `arguments` if they edited them."""

    call_id: str
    arguments: str | None = None
    kind: Literal["decision"] = "decision"


@dataclass(frozen=True)
class Result:
    """`text` is exactly what the model gets. If that was capped, `full` holds the whole."""

    call_id: str
    status: Status
    text: str
    displays: tuple[Display, ...] = ()
    full: str = ""
    by_person: bool = False  # the person typed it
    edited: bool = False  # the person changed the arguments
    at: float = field(default_factory=time)
    seconds: float = 0
    kind: Literal["result"] = "result"


@dataclass(frozen=True)
class Halt:
    """The turn ended before the model had finished; `text` says why and what to do."""

    reason: Literal["stopped", "limit", "fault", "interrupted", "branched"]
    text: str
    kind: Literal["halt"] = "halt"


@dataclass(frozen=True)
class Resume:
    """The person said to go on, after a halt or at a pause. Limits count afresh from here."""

    kind: Literal["resume"] = "resume"


Entry = Annotated[User | Setup | Reply | Decision | Result | Halt | Resume, Field(discriminator="kind")]


@dataclass(frozen=True)
class Turn:
    """A person's message and all that followed it. `start` is the message's place in the transcript."""

    start: int
    user: User
    entries: Sequence[Entry]

    @cached_property
    def replies(self) -> list[Reply]:
        return [entry for entry in self.entries if entry.kind == "reply"]

    @cached_property
    def results(self) -> dict[str, Result]:
        return {entry.call_id: entry for entry in self.entries if entry.kind == "result"}

    @cached_property
    def decisions(self) -> dict[str, Decision]:
        return {entry.call_id: entry for entry in self.entries if entry.kind == "decision"}

    @property
    def calls(self) -> list[Call]:
        return [call for reply in self.replies for call in reply.calls]

    @property
    def open_calls(self) -> list[Call]:
        return [call for reply in self.replies[-1:] for call in reply.calls if call.id not in self.results]

    @property
    def halt(self) -> Halt | None:
        last = self.entries[-1]
        return last if last.kind == "halt" else None

    @property
    def over(self) -> bool:
        last = self.entries[-1]
        return last.kind == "halt" or (last.kind == "reply" and last.finish == "complete" and not last.calls)

    @property
    def answer(self) -> str:
        """What the model has said since its last call."""
        said: list[str] = []
        for reply in self.replies:
            said = [] if reply.calls else [*said, reply.text]
        return "\n\n".join(filter(None, said))

    @property
    def seconds(self) -> float:
        """Time in which the model or a tool was at work: overlaps count once, waits for the person not at all."""
        total = reached = 0.0
        for start, length in sorted((e.at, e.seconds) for e in self.entries if e.kind == "reply" or e.kind == "result"):
            total += max(0, start + length - max(start, reached))
            reached = max(reached, start + length)
        return total


def turns(entries: Sequence[Entry], since: int = 0) -> list[Turn]:
    """The turns that start at or after position `since`."""
    starts = [(at, entry) for at, entry in enumerate(entries[since:], since) if entry.kind == "user"]
    ends = [*(at for at, _ in starts[1:]), len(entries)]
    return [Turn(at, user, entries[at:end]) for (at, user), end in zip(starts, ends, strict=False)]


def last_turn(entries: Sequence[Entry]) -> Turn:
    return turns(entries, next(at for at in reversed(range(len(entries))) if entries[at].kind == "user"))[0]


def last_setup(entries: Sequence[Entry]) -> Setup | None:
    return next((entry for entry in reversed(entries) if entry.kind == "setup"), None)


def encodable(text: str) -> str:
    """The text without lone surrogates, which JSON and file names can carry but UTF-8 cannot."""
    return text if text.isascii() else text.encode(errors="replace").decode()
