"""The transcript: everything that has happened in a chat, as a list of entries that never change.

A turn is the person's message and all that follows it: User, a Reply with calls, a Result for each, and a last Reply.
"""

import secrets
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from time import time
from typing import Annotated, Any, Literal

from pydantic import Field

from vitrina.agent import continuation
from vitrina.agent.config import Config, Effort
from vitrina.agent.displays import Display, Image
from vitrina.agent.problems import Problem

Json = dict[str, Any]
Status = Literal["done", "failed", "denied", "stopped"]
Finish = Literal["complete", "length", "refused", "broken"]
Unrun = Literal["denied", "switched off", "not started", "unfinished", "no answer"]

UNRUN_FOR_MODEL: dict[Unrun, str] = {
    "denied": "The person denied this call, so it did not run. Do not try it again.",
    "switched off": "The person has switched this tool off, so the call did not run. Do not try it again.",
    "not started": "Stopped before it ran.",
    "unfinished": "Stopped before it finished; it may have had an effect.",
    "no answer": "The agent was stopped before it answered.",
}
CALL_AS_TEXT_FOR_MODEL = (
    "Your last reply held a tool call as plain text, so nothing ran. If you need a tool that you were offered, "
    "make a proper call, with whole and valid JSON arguments. Otherwise answer in words."
)


def new_id() -> str:
    return secrets.token_hex(8)


@dataclass(frozen=True)
class Attachment:
    """A file that came with a message. `summary` tells the model and the person how it was read."""

    name: str
    summary: str
    displays: tuple[Display, ...] = ()
    image: Image | None = None
    failed: bool = False
    tools: tuple[str, ...] = ()  # the tools that can read it
    encoding: str = ""  # of a text file


@dataclass(frozen=True)
class User:
    """A message from the person, which begins a turn."""

    text: str
    attachments: tuple[Attachment, ...] = ()
    at: float = field(default_factory=time)
    id: str = field(default_factory=new_id)
    after: str = ""  # the id of the message before it
    tour: str = ""  # the tour that answers it, in place of the model
    effects: tuple[Effect, ...] = ()  # only in chats from an earlier release: changes that no call explains
    from_agent: bool = False  # it is a sub-agent's task, which a model wrote
    kind: Literal["user"] = "user"


@dataclass(frozen=True)
class ToolSpec:
    """A tool as the model sees it."""

    name: str
    description: str
    schema: Json


@dataclass(frozen=True)
class OutputFormat:
    """The answer's schema as its provider enforces it."""

    schema: Json
    strict: bool  # it suits OpenAI's strict mode
    with_tools: bool  # the model can still call tools in a request that has it


@dataclass(frozen=True)
class Setup:
    """What each request carries from here on, besides the messages. A new one is added whenever that changes."""

    model: str
    system: str
    tools: tuple[ToolSpec, ...]
    max_tokens: int
    window: int
    effort: Effort | None = None
    temperature: float | None = None
    images: bool = True
    without: tuple[str, ...] = ()  # the optional parts of a request that the server has refused
    config: Config = field(default_factory=Config, compare=False)  # the person's choices that it was made from
    tool_choice: str = ""  # for a turn's first step
    choice_enforced: bool = True  # the provider takes that choice
    output_schema: str = ""  # what the answer is checked against
    output_format: OutputFormat | None = None
    kind: Literal["setup"] = "setup"


@dataclass(frozen=True)
class Repair:
    """One way in which what the model wrote was put right. `agent/repairs/` makes these."""

    code: str
    values: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Thought:
    """A model's reasoning. In any part, `opaque` is data that its provider wants sent back, such as a signature."""

    text: str
    opaque: Json | None = None
    repairs: tuple[Repair, ...] = ()
    kind: Literal["thought"] = "thought"


@dataclass(frozen=True)
class Text:
    text: str
    opaque: Json | None = None
    quotes_call: bool = False  # it holds a tool call as an example or a quotation, which did not run
    kind: Literal["text"] = "text"


@dataclass(frozen=True)
class Call:
    """A tool call. `arguments` is the JSON text that the model wrote, which need not be valid.

    A call that is not `whole` was cut short and never runs. One with a `gate` waits for the person's `Decision`,
    because of step mode or because it needs approval; `why` gives the reason for that.

    If it has `repairs`, then `name` and `arguments` are the repaired ones, which are approved, run and sent back to the
    model, and `written` is exactly what the model wrote.
    """

    id: str
    name: str
    arguments: str = ""
    whole: bool = False
    gate: Literal["approval", "step"] | None = None
    why: Literal["changes", "new address"] | None = None
    opaque: Json | None = None
    repairs: tuple[Repair, ...] = ()
    written: str = ""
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
    """What one model request returned. `left_out` counts the oldest turns that the request omitted.

    A request that failed has a `problem`. `digest` is a hash of the body that was sent.
    """

    model: str
    parts: tuple[Part, ...]
    finish: Finish = "complete"
    usage: Usage = Usage()
    left_out: int = 0
    lesson: str = ""  # a tour's "What to notice" note
    at: float = 0
    seconds: float = 0
    problem: Problem | None = None
    digest: str = ""
    unseen_images: bool = False  # the request went without the message's images
    images_left_out: int = 0  # how many of the tools' images, in the whole chat, the request went without
    notes: tuple[Problem, ...] = ()  # for the person: what they asked for, and the provider or the model did not do
    wants_json: bool = False  # the request asked for an answer that fits an output schema
    json_answer: str = ""  # the turn's whole answer, once it has been found to fit the output schema
    kind: Literal["reply"] = "reply"

    @property
    def text(self) -> str:
        return "\n\n".join(part.text for part in self.parts if part.kind == "text")

    @property
    def calls(self) -> list[Call]:
        return [part for part in self.parts if part.kind == "call" and part.whole]

    @property
    def failed(self) -> bool:
        """Whether the request went wrong. Being stopped does not count, and nor does a tour that cannot go on."""
        return self.problem is not None and self.problem.code not in ("stopped", "off script")

    @property
    def call_as_text(self) -> bool:
        """Whether its text is a tool call that could not be made into one, and so is no answer."""
        return self.problem is not None and self.problem.code == "call as text"

    @property
    def scripted(self) -> bool:
        return self.model.startswith("tour:")


@dataclass(frozen=True)
class Preview:
    """What a call that needs approval would do. It is made when the call is next in line."""

    call_id: str
    displays: tuple[Display, ...] = ()
    kind: Literal["preview"] = "preview"


@dataclass(frozen=True)
class Decision:
    """The person let a call run, with other `arguments` if they edited them."""

    call_id: str
    arguments: str | None = None
    kind: Literal["decision"] = "decision"


@dataclass(frozen=True)
class Effect:
    """A change that a tool made inside the chat. The sample shop and the written files are worked out from these."""

    code: str
    values: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Result:
    """A call's result. The model gets `text`, and the person sees `displays`. If the text was cut, `full` has all."""

    call_id: str
    status: Status
    text: str
    displays: tuple[Display, ...] = ()
    full: str = ""
    by_person: bool = False  # the person typed it
    arguments: str | None = None  # what the tool was given, if the person edited the arguments
    unrun: Unrun | None = None  # why the tool gave no result
    effects: tuple[Effect, ...] = ()
    printed: str = ""  # what the tool printed, for the person
    traceback: str = ""  # of a crash, for the owner
    at: float = field(default_factory=time)
    seconds: float = 0
    kind: Literal["result"] = "result"

    @property
    def for_model(self) -> str:
        """Exactly what the model gets."""
        if self.arguments is None:
            return self.text
        return f"[The person changed the arguments to {self.arguments}]\n{self.text}"

    @property
    def images(self) -> tuple[Image, ...]:
        """A model that takes images gets these too."""
        return tuple(display for display in self.displays if display.kind == "image")


def unrun(call_id: str, why: Unrun) -> Result:
    """The result of a call that did not run to its end. The APIs refuse a transcript in which a call has none."""
    status: Status = "denied" if why in ("denied", "switched off") else "stopped"
    return Result(call_id, status, UNRUN_FOR_MODEL[why], unrun=why)


@dataclass(frozen=True)
class Halt:
    """The turn ended without an answer. A limit, or a "fault" (a failed request), comes with a `problem`."""

    reason: Literal["stopped", "limit", "fault", "interrupted", "branched"]
    problem: Problem | None = None
    kind: Literal["halt"] = "halt"

    @property
    def cause(self) -> Problem:
        return self.problem or Problem(self.reason)

    @property
    def text(self) -> str:
        """Why, and what to do, for the person."""
        return self.cause.text


@dataclass(frozen=True)
class Resume:
    """The person said to go on, after a halt or at a pause. The step limit counts from here."""

    kind: Literal["resume"] = "resume"


@dataclass(frozen=True)
class Nested:
    """An entry in the transcript of the sub-agent that a call runs."""

    call_id: str
    entry: Entry
    kind: Literal["nested"] = "nested"


Entry = Annotated[
    User | Setup | Reply | Preview | Decision | Result | Halt | Resume | Nested, Field(discriminator="kind")
]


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

    @cached_property
    def previews(self) -> dict[str, Preview]:
        return {entry.call_id: entry for entry in self.entries if entry.kind == "preview"}

    @cached_property
    def nested(self) -> dict[str, Turn]:
        """The turn of each sub-agent, by the id of the call that runs it."""
        found: dict[str, list[Entry]] = {}
        for entry in self.entries:
            if entry.kind == "nested":
                found.setdefault(entry.call_id, []).append(entry.entry)
        return {id: last_turn(entries) for id, entries in found.items()}

    @property
    def all_replies(self) -> list[Reply]:
        """All that were paid for, which includes those of sub-agents."""
        return [entry for entry in everything(self.entries) if entry.kind == "reply"]

    @property
    def position(self) -> str:
        """The id of this turn, with how far it has got. A click carries it, so that a late one can be ignored."""
        return f"{self.user.id}.{len(self.entries)}"

    @property
    def tour(self) -> str:
        """The tour that is playing, unless it has met something that it cannot follow and left it to the model."""
        lost = any(entry.kind == "halt" and entry.cause.code == "off script" for entry in self.entries)
        return "" if lost else self.user.tour

    @property
    def steps(self) -> int:
        """Each round of calls is a step, and so is the answer. A request that failed or was cut off is not."""
        return sum(bool(reply.calls) for reply in self.replies) + bool(self.answer)

    @property
    def calls(self) -> list[Call]:
        return [call for reply in self.replies for call in reply.calls]

    @property
    def open_calls(self) -> list[Call]:
        """The calls that have no result yet."""
        return [call for reply in self.replies[-1:] for call in reply.calls if call.id not in self.results]

    @property
    def halt(self) -> Halt | None:
        last = self.entries[-1]
        return last if last.kind == "halt" else None

    @property
    def over(self) -> bool:
        last = self.entries[-1]
        answered = last.kind == "reply" and last.finish == "complete" and not (last.calls or last.problem)
        return answered or last.kind == "halt"

    @property
    def answer(self) -> str:
        """What the model has said since its last call."""
        if self.replies and self.replies[-1].json_answer:
            return self.replies[-1].json_answer
        said: list[str] = []
        for reply in joined(self.replies):
            misfit = reply.problem and reply.problem.code == "misfit"
            said = [] if reply.calls or reply.call_as_text or misfit else [*said, reply.text]
        return "\n\n".join(filter(None, said))

    @property
    def seconds(self) -> float:
        """Time in which the model or a tool was at work: overlaps count once, waits for the person not at all."""
        total = reached = 0.0
        for start, length in sorted(self._spans()):
            total += max(0, start + length - max(start, reached))
            reached = max(reached, start + length)
        return total

    def _spans(self) -> Iterator[tuple[float, float]]:
        for entry in self.entries:
            if entry.kind == "reply" or (entry.kind == "result" and entry.call_id not in self.nested):
                yield entry.at, entry.seconds
        for turn in self.nested.values():
            yield from turn._spans()


def turns(entries: Sequence[Entry], since: int = 0) -> list[Turn]:
    """The turns that start at or after position `since`."""
    starts = [(at, entry) for at, entry in enumerate(entries[since:], since) if entry.kind == "user"]
    ends = [*(at for at, _ in starts[1:]), len(entries)]
    return [Turn(at, user, entries[at:end]) for (at, user), end in zip(starts, ends, strict=False)]


def everything(entries: Sequence[Entry]) -> Iterator[Entry]:
    """The entries, with those of sub-agents taken out of their `Nested`."""
    for entry in entries:
        while entry.kind == "nested":
            entry = entry.entry
        yield entry


def joined(replies: Sequence[Reply]) -> list[Reply]:
    """The replies as the person reads them: a text that was cut off and then continued becomes one text."""
    result = list(replies)
    cut = None  # the number of an earlier reply that ends in unfinished text, if there is one
    for number, reply in enumerate(replies):
        if first := next((part for part in reply.parts if part.kind == "text" and part.text), None):
            if cut is not None and result[cut].scripted == reply.scripted:  # move the continuation to its beginning
                *earlier, last = result[cut].parts
                assert last.kind == "text"
                whole = replace(first, text=continuation.join(last.text, first.text), opaque=None)
                result[cut] = replace(result[cut], parts=(*earlier, whole))
                result[number] = replace(reply, parts=tuple(part for part in reply.parts if part is not first))
            if reply.parts[-1].kind != "text":
                cut = None
            elif any(part is reply.parts[-1] for part in result[number].parts):  # it was not moved
                cut = number
        if reply.calls or reply.finish in ("complete", "refused"):
            cut = None
    return result


def total_usage(replies: Sequence[Reply]) -> Usage:
    used = [reply.usage for reply in replies]
    sent, written = sum(each.input for each in used), sum(each.output for each in used)
    return Usage(sent, written, sum(each.cache_read for each in used), estimated=any(each.estimated for each in used))


def effects(entries: Sequence[Entry], code: str) -> list[dict[str, str]]:
    """The values of each effect of one kind, in order."""
    holders = (entry for entry in everything(entries) if entry.kind == "user" or entry.kind == "result")
    return [effect.values for entry in holders for effect in entry.effects if effect.code == code]


def last_turn(entries: Sequence[Entry]) -> Turn:
    return turns(entries, next(at for at in reversed(range(len(entries))) if entries[at].kind == "user"))[0]


def last_setup(entries: Sequence[Entry]) -> Setup | None:
    return next((entry for entry in reversed(entries) if entry.kind == "setup"), None)


def encodable(text: str) -> str:
    """The text without lone surrogates, which JSON and file names can carry but UTF-8 cannot."""
    return text if text.isascii() else text.encode(errors="replace").decode()
