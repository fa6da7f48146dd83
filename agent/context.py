"""What the model is sent. A model remembers nothing, so every request is built from the whole transcript."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from vitrina.agent.displays import Image
from vitrina.agent.transcript import (
    CALL_AS_TEXT_FOR_MODEL,
    Entry,
    Json,
    Part,
    Reply,
    Result,
    Setup,
    ToolSpec,
    User,
    last_setup,
    last_turn,
)

GO_ON = "Your last reply was cut off. Continue from the very character where it stopped, and repeat nothing."
STOPPED = "[The person stopped their previous request. Do not go on with it unless they ask you to.]"
UNANSWERED = "[The message above was never answered. The person has now sent this one.]"
IMAGE_TOKENS = 1600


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


Message = Prompt | Step


@dataclass(frozen=True)
class Request:
    setup: Setup
    messages: list[Message]
    left_out: int = 0
    unseen_images: bool = False  # the last message has images, and the model takes none

    @property
    def model(self) -> str:
        return self.setup.model.partition(":")[2]

    @cached_property
    def tokens(self) -> int:
        """An estimate."""
        return setup_tokens(self.setup) + sum(map(message_tokens, self.messages))


def build_request(entries: Sequence[Entry], left_out: int = 0) -> Request:
    """The request that follows these entries, without the oldest `left_out` turns."""
    setup = last_setup(entries)
    assert setup, "a turn records its setup before its first request"
    results = {entry.call_id: _as_sent(entry) for entry in entries if entry.kind == "result"}
    # A model's reasoning comes with a signature that covers the request before it. Once that has changed, the provider
    # would refuse the reasoning, so it is left out.
    changed = next(at for at in reversed(range(len(entries))) if entries[at].kind in ("user", "setup"))
    messages: list[Message] = []
    turn, go_on = -1, GO_ON
    for at, entry in enumerate(entries):
        if entry.kind == "user":
            turn += 1
        if turn < left_out:
            continue
        if entry.kind == "user":
            prompt = _prompt(turn, entry, setup)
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
            signature_holds = at > changed and entry.left_out == left_out
            if parts := _sendable(entry, signature_holds):
                _ask_to_go_on(messages, turn, go_on)
                messages.append(Step(turn, parts, tuple(results[part.id] for part in parts if part.kind == "call")))
                go_on = CALL_AS_TEXT_FOR_MODEL if entry.call_as_text else GO_ON
    _ask_to_go_on(messages, turn, go_on)
    unseen_images = not setup.images and any(file.image for file in last_turn(entries).user.attachments)
    return Request(setup, messages, left_out, unseen_images)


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
        return estimate(message.text) + IMAGE_TOKENS * len(message.images) + 5
    return sum(map(part_tokens, message.parts)) + sum(estimate(result.text) + 10 for result in message.results) + 5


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
