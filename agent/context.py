"""What the model is sent. A model remembers nothing, so every request is built from the whole transcript."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import takewhile

from vitrina.agent import tool_choice
from vitrina.agent.displays import Image
from vitrina.agent.result_images import with_newest_images
from vitrina.agent.transcript import (
    CALL_AS_TEXT_FOR_MODEL,
    Entry,
    Json,
    OutputFormat,
    Part,
    Reply,
    Result,
    Setup,
    ToolSpec,
    Turn,
    User,
    last_setup,
    last_turn,
)

GO_ON = "Your last reply was cut off. Continue from the very character where it stopped, and repeat nothing."
STOPPED = "[The person stopped their previous request. Do not go on with it unless they ask you to.]"
UNANSWERED = "[The message above was never answered. The person has now sent this one.]"
MEND = "That answer does not fit the schema ({detail}). Write the whole answer again, as JSON alone."
CALL_FIRST = "[Before you answer, you must call {tool}.]"
IMAGE_TOKENS = 1600
NOTE_TOKENS = 40  # room for what Vitrina adds to a message, such as that its images were left out


@dataclass(frozen=True)
class Prompt:
    """A message from the person. `turn` counts from the start of the chat."""

    turn: int
    text: str
    images: tuple[Image, ...] = ()


@dataclass(frozen=True)
class Step:
    """An earlier reply as it is sent back, with one result for each of its calls, in order."""

    turn: int
    parts: tuple[Part, ...]
    results: tuple[Result, ...]

    @property
    def images(self) -> tuple[Image, ...]:
        return tuple(image for result in self.results for image in result.images)


Message = Prompt | Step


@dataclass(frozen=True)
class Request:
    setup: Setup
    messages: list[Message]
    left_out: int = 0
    unseen_images: bool = False  # the last message has images, and the model takes none
    images_left_out: int = 0  # how many of the tools' images
    unseen_result_images: bool = False  # some of those are from the last step
    choice: str = ""  # the tool choice that applies to this step
    mending: bool = False  # the model's answer did not fit the schema, and it is asked for another

    @property
    def model(self) -> str:
        return self.setup.model.partition(":")[2]

    @property
    def tools(self) -> tuple[ToolSpec, ...]:
        """The tools to offer. Withholding them is the way to forbid calls that works everywhere."""
        format = self.setup.output_format
        if self.choice == "none" and not self.setup.choice_enforced:
            return ()
        if format and not format.with_tools and (self.mending or self.choice == "none"):
            return ()
        return self.setup.tools

    @property
    def tool_choice(self) -> str:
        """The choice to send. Without tools, the APIs refuse any."""
        return self.choice if self.setup.choice_enforced and self.tools else ""

    @property
    def output_format(self) -> OutputFormat | None:
        format = self.setup.output_format
        return format if format and (format.with_tools or not self.tools) else None

    @property
    def images(self) -> list[Image]:
        return [image for message in self.messages for image in message.images]

    @cached_property
    def tokens(self) -> int:
        """An estimate."""
        return setup_tokens(self.setup) + sum(map(message_tokens, self.messages))


def build_request(entries: Sequence[Entry], left_out: int = 0) -> Request:
    """The request that follows these entries, without the oldest `left_out` turns."""
    setup = last_setup(entries)
    assert setup, "a turn records its setup before its first request"
    current = last_turn(entries)
    results, unsent = _results(entries, setup, current)
    images_left_out = sum(unsent.values())
    # A model's reasoning comes with a signature that covers the request before it. Once that has changed, the provider
    # would refuse the reasoning, so it is left out.
    changed = next(at for at in reversed(range(len(entries))) if _changes_request(entries[at]))
    messages: list[Message] = []
    turn, go_on = -1, GO_ON
    for at, entry in enumerate(entries):
        if entry.kind == "user":
            turn += 1
        if turn < left_out:
            continue
        if entry.kind == "user":
            prompt = _prompt(turn, entry, setup)
            if at == current.start and tool_choice.is_forced(setup.tool_choice) and not setup.choice_enforced:
                prompt = asking_for_a_call(prompt, setup.tool_choice)
            before = entries[at - 1]
            stopped = before.kind == "halt" and before.reason == "stopped"
            if messages and isinstance(unanswered := messages[-1], Prompt):  # some APIs refuse two in a row
                messages.pop()
                text = f"{unanswered.text}\n\n{STOPPED if stopped else UNANSWERED}\n\n{prompt.text}"
                prompt = Prompt(turn, text, unanswered.images + prompt.images)
            elif messages and stopped:
                prompt = replace(prompt, text=f"{STOPPED}\n\n{prompt.text}")
            messages.append(prompt)
        elif entry.kind == "reply":
            signature_holds = at > changed and (entry.left_out, entry.images_left_out) == (left_out, images_left_out)
            if parts := _sendable(entry, signature_holds):
                _ask_to_go_on(messages, turn, go_on)
                messages.append(Step(turn, parts, tuple(results[part.id] for part in parts if part.kind == "call")))
                go_on = _what_next(entry)
    _ask_to_go_on(messages, turn, go_on)
    mending = any(map(is_misfit, since_last_call(current)))
    first_step = not current.calls and (not mending or setup.tool_choice == "none")
    last_results = messages[-1].results if isinstance(messages[-1], Step) else ()
    return Request(
        setup,
        messages,
        left_out,
        unseen_images=not setup.images and any(file.image for file in current.user.attachments),
        images_left_out=images_left_out,
        unseen_result_images=any(unsent[result.call_id] for result in last_results),
        choice=setup.tool_choice if first_step else "",
        mending=mending,
    )


def asking_for_a_call(prompt: Prompt, choice: str) -> Prompt:
    return replace(prompt, text=f"{prompt.text}\n\n{CALL_FIRST.format(tool=tool_choice.wanted(choice))}")


def is_misfit(entry: Entry) -> bool:
    """Whether this is an answer that did not fit the output schema."""
    return entry.kind == "reply" and entry.problem is not None and entry.problem.code == "misfit"


def since_last_call(turn: Turn) -> list[Reply]:
    """The replies that have tried to answer, the newest first."""
    return list(takewhile(lambda reply: not reply.calls, reversed(turn.replies)))


def fit_request(entries: Sequence[Entry], at_least: int = 0) -> Request:
    """The next request, without the oldest turns if the context window is full. It may still be too large."""
    last = next(entry for entry in reversed(entries) if entry.kind in ("setup", "reply"))
    if last.kind == "reply":  # begin as its request did, so that the provider's cache still applies
        at_least = max(at_least, last.left_out)
    request = build_request(entries, at_least)
    if request.tokens <= room(request.setup):
        return request
    target = room(request.setup) * 3 // 4  # with room to spare, so that the next few requests need no new cut
    return build_request(entries, turns_to_drop(request, target))


def turns_to_drop(request: Request, target: int) -> int:
    """How many turns to leave out to come down to `target` tokens. The current turn always stays."""
    tokens = request.tokens
    for message in request.messages:
        if tokens <= target and isinstance(message, Prompt):
            return message.turn
        tokens -= message_tokens(message)
    return request.messages[-1].turn


def room(setup: Setup) -> int:
    """The tokens that a request may have, which leaves enough of the context window for the reply."""
    return setup.window - setup.max_tokens


def digest(body: Json) -> str:
    """A hash, which tells the Inspector whether a request that it builds again is the one that was sent."""
    return hashlib.sha256(json.dumps(body).encode()).hexdigest()[:16]


def estimate(text: str) -> int:
    """A rough count of a text's tokens, which errs on the high side."""
    return round((len(text) if text.isascii() else len(text.encode())) / 3.5)


def tool_tokens(spec: ToolSpec) -> int:
    return estimate(spec.name + spec.description + json.dumps(spec.schema)) + 15


def setup_tokens(setup: Setup) -> int:
    return estimate(setup.system) + sum(map(tool_tokens, setup.tools))


def part_tokens(part: Part) -> int:
    return estimate(part.name + part.arguments) + 10 if part.kind == "call" else estimate(part.text)


def message_tokens(message: Message) -> int:
    if isinstance(message, Prompt):
        words = estimate(message.text)
    else:
        words = sum(map(part_tokens, message.parts)) + sum(estimate(result.text) + 10 for result in message.results)
    return words + IMAGE_TOKENS * len(message.images) + 5


def _prompt(turn: int, user: User, setup: Setup) -> Prompt:
    if not user.attachments:
        return Prompt(turn, user.text)
    notes = [
        f"[{file.summary}]" if file.failed else f"[Attached: {file.name}. {file.summary}]" for file in user.attachments
    ]
    images = tuple(file.image for file in user.attachments if file.image)
    if images and not setup.images:
        notes.append("[This model cannot see images, so they were left out. Say so if it matters.]")
    return Prompt(turn, "\n\n".join(filter(None, [user.text, *notes])), images if setup.images else ())


def _results(entries: Sequence[Entry], setup: Setup, turn: Turn) -> tuple[dict[str, Result], dict[str, int]]:
    """Each result as it is sent, and how many of its images are not. Both are by call id."""
    whole = [_as_sent(entry) for entry in entries if entry.kind == "result"]
    most = _room_for_images(setup, turn) if any(result.images for result in whole) else 0
    sent = with_newest_images(whole, most, setup.images)
    unsent = {old.call_id: len(old.images) - len(new.images) for old, new in zip(whole, sent, strict=True)}
    return {result.call_id: result for result in sent}, unsent


def _room_for_images(setup: Setup, turn: Turn) -> int:
    """How many images fit beside the rest of this turn. Older turns can be left out, but this one cannot."""
    tokens = setup_tokens(setup) + message_tokens(_prompt(0, turn.user, setup))
    tokens += sum(part_tokens(part) for reply in turn.replies for part in reply.parts)
    tokens += sum(estimate(result.for_model) for result in turn.results.values())
    tokens += NOTE_TOKENS * len(turn.entries)
    # The output takes at most a quarter. Its real limit is not used, as a loan can lower it once the input is priced.
    return (setup.window * 3 // 4 - tokens) // IMAGE_TOKENS


def _changes_request(entry: Entry) -> bool:
    """After a misfit, some providers are offered no tools."""
    return entry.kind in ("user", "setup") or is_misfit(entry)


def _what_next(reply: Reply) -> str:
    """What to tell the model after a reply that neither called a tool nor ended the turn."""
    if reply.problem and is_misfit(reply):
        return MEND.format(detail=reply.problem.values.get("detail", ""))
    return CALL_AS_TEXT_FOR_MODEL if reply.call_as_text else GO_ON


def _as_sent(result: Result) -> Result:
    return result if result.arguments is None else replace(result, text=result.for_model)


def _sendable(reply: Reply, signed: bool) -> tuple[Part, ...]:
    """The parts that every API accepts back: no blank text, no half-written call, and no reasoning at the end."""
    if reply.finish == "refused" and not reply.calls:
        return ()
    parts: list[Part] = []
    for part in reply.parts:
        if part.kind == "thought":
            keep = signed and part.opaque is not None
        else:
            keep = part.whole if part.kind == "call" else bool(part.text.strip())
        if keep:
            # A text's extras, such as OpenAI's `phase`, are not signed and are wanted in later turns too.
            parts.append(replace(part, opaque=None) if part.kind == "call" and part.opaque and not signed else part)
    while parts and parts[-1].kind == "thought":
        parts.pop()
    return tuple(parts)


def _ask_to_go_on(messages: list[Message], turn: int, words: str) -> None:
    """Some APIs refuse a request that ends with the model's own text, so ask it to continue."""
    if messages and isinstance(messages[-1], Step) and not messages[-1].results:
        messages.append(Prompt(turn, words))
