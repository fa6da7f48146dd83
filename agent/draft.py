"""A reply while it streams in. Providers write to it, and pages read it."""

import io
import json
import math
import re
import secrets
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace
from time import time
from typing import Literal

from vitrina.agent import tool_choice
from vitrina.agent.context import Request, part_tokens
from vitrina.agent.errors import Fault
from vitrina.agent.problems import Problem, problem
from vitrina.agent.repairs import intent
from vitrina.agent.repairs.arguments import tool_named
from vitrina.agent.transcript import Call, Finish, Json, Part, Repair, Reply, Setup, Text, Thought, Usage, encodable

PORTABLE_ID = re.compile(r"[A-Za-z0-9_-]{1,40}")
SHORT_CHARACTERS = 1000  # a longer part grows in a buffer, because copying it for each chunk takes quadratic time
PART_CHARACTERS = 1000  # what a part takes of a reply's room, besides its text

# It gets each call once its arguments are whole, with the calls before it, and returns the call as it should be kept.
OnCall = Callable[[Call, Sequence[Call]], Call]


class Draft:
    def __init__(
        self,
        request: Request,
        used_ids: Collection[str] = (),
        on_call: OnCall = lambda call, earlier: call,
        on_change: Callable[[bool], None] = lambda urgent: None,
        on_setup: Callable[[Setup], Request] | None = None,
    ) -> None:
        self.request = request
        self.finish: Finish = "broken"
        self.usage: Usage | None = None
        self.accepted = False  # the provider took the request, and so may bill it
        self.digest = self.lesson = self.status = ""
        self.if_cut: Problem | None = None  # the reason for the output limit, if the person did not choose it
        self.room = math.inf  # how many more characters the reply may hold
        self.at = time()
        self._parts: list[Part] = []
        self._buffers: dict[int, io.StringIO] = {}  # the whole text of each long part, by its place
        self._braces: dict[int, _Braces] = {}
        self._used_ids = set(used_ids)
        self._on_call, self._on_change = on_call, on_change
        self._on_setup = on_setup or (lambda setup: replace(request, setup=setup))
        self._sealed = False  # the last part has ended, so more text begins a new one
        self._call_as_text = False  # the text tries to call a tool, but could not be made into a call

    @property
    def parts(self) -> list[Part]:
        """The parts so far. Any thread may ask."""
        buffers, parts = self._buffers.copy(), self._parts.copy()
        return [_with_text(part, buffers[at].getvalue()) if at in buffers else part for at, part in enumerate(parts)]

    @property
    def has_content(self) -> bool:
        """Whether any text or any whole call has arrived. Reasoning does not count."""
        return any(part.kind == "text" or (part.kind == "call" and part.whole) for part in self._parts)

    def change_setup(self, setup: Setup) -> None:
        """Change the request before it is sent. The transcript records that, so that it can be built again."""
        self.request = self._on_setup(setup)

    def take_room(self, characters: int) -> None:
        self.room -= characters
        if self.room < 0:
            raise Fault(problem("too large"))

    def write(self, kind: Literal["text", "thought"], delta: str) -> None:
        if not delta:
            return
        if self._parts and not self._sealed and self._parts[-1].kind == kind:
            self._grow(len(self._parts) - 1, delta)
            self._on_change(False)
        else:
            self._add(Text(encodable(delta)) if kind == "text" else Thought(encodable(delta)))

    def seal(self, kind: Literal["text", "thought"], opaque: Json | None) -> None:
        """End the current text or thought, which may be empty, and attach the data that must go back with it."""
        if self._sealed or not self._parts or self._parts[-1].kind != kind:
            self._parts.append(Text("") if kind == "text" else Thought(""))
        self.attach(len(self._parts) - 1, opaque)
        self._sealed = True

    def attach(self, place: int, opaque: Json | None) -> None:
        clean = json.loads(encodable(json.dumps(opaque, ensure_ascii=False))) if opaque else None
        self._parts[place] = replace(self._parts[place], opaque=clean)

    def attach_to_thought(self, opaque: Json) -> None:
        """Attach to the first thought, or to an empty one in front. That moves the other parts, so do it last."""
        self._parts, self._buffers = self.parts, {}
        if not any(part.kind == "thought" for part in self._parts):
            self._parts.insert(0, Thought(""))
        self.attach([part.kind for part in self._parts].index("thought"), opaque)

    def text_was_thought(self, repair: Repair) -> None:
        """Make the last part, which was taken for the answer, into reasoning."""
        place, last = len(self._parts) - 1, self.parts[-1]
        assert last.kind == "text"
        self._put(place, Thought(last.text, repairs=(repair,)))
        self._sealed = True
        self._on_change(True)

    def begin_call(self, id: str | None, name: str) -> int:
        """Add a call and return its place. An id that is missing, repeated or invalid for any provider is replaced."""
        if not id or id in self._used_ids or not PORTABLE_ID.fullmatch(id):
            id = f"call_{secrets.token_hex(6)}"
        self._used_ids.add(id)
        self._braces[len(self._parts)] = _Braces()
        self._add(Call(id, encodable(name)))
        return len(self._parts) - 1

    def call(self, place: int) -> Call:
        """The call at this place. Of long arguments that are still streaming, it holds only the start."""
        part = self._parts[place]
        assert part.kind == "call"
        return part

    def write_arguments(self, place: int, delta: str) -> None:
        call = self.call(place)
        if call.whole or not delta:
            return
        if call.arguments == "{}" and delta.startswith("{"):  # that was a placeholder
            self._parts[place], self._braces[place] = replace(call, arguments=""), _Braces()
        self._grow(place, delta)
        # The APIs' own "done" events also fire for arguments that were cut short, so only valid JSON counts as whole.
        if self._braces[place].closed_by(delta) and parsed_arguments(self._whole_call(place)):
            self._complete(place)
        self._on_change(False)

    def end(self, finish: Finish) -> None:
        self.finish = finish
        if finish == "complete":
            if not any(part.kind == "call" for part in self._parts):
                self._read_calls_in_text()
            for place, part in enumerate(self._parts):
                if part.kind == "call" and not part.whole:
                    self._complete(place)

    def check(self) -> None:
        """Raise Fault if a reply that arrived without an error is of no use."""
        if self.finish == "refused":
            raise Fault(problem("declined"))
        if self.finish == "length":
            cut_in_a_call = any(part.kind == "call" and not part.whole for part in self.parts)
            raise Fault(self.if_cut or problem("call cut" if cut_in_a_call else "reply cut"))
        if self.request.choice == "none" and any(part.kind == "call" for part in self._parts):
            raise Fault(problem("called anyway"))
        if self._call_as_text:
            raise Fault(problem("call as text"))
        if not any(part.kind == "call" or (part.kind == "text" and part.text.strip()) for part in self.parts):
            raise Fault(problem("empty"))

    def tell(self, status: str) -> None:
        """Show the person what they are waiting for, such as a model that is loading."""
        self.status = status
        self._on_change(True)

    def reply(self, problem: Problem | None = None) -> Reply:
        parts, request = tuple(self.parts), self.request
        usage = self.usage or Usage()
        if parts and not usage.output:
            written = sum(map(part_tokens, parts))
            usage = replace(usage, input=usage.input or request.tokens, output=written, estimated=True)
        return Reply(
            model=request.setup.model,
            parts=parts,
            finish=self.finish,
            usage=usage,
            left_out=request.left_out,
            unseen_images=request.unseen_images,
            images_left_out=request.images_left_out,
            wants_json=bool(request.setup.output_schema),
            notes=tuple(self._notes()) if self.has_content else (),
            lesson=self.lesson,
            at=self.at,
            seconds=time() - self.at,
            problem=problem,
            digest=self.digest,
        )

    def _notes(self) -> Iterator[Problem]:
        """Where the request, or the reply, falls short of what the person set up."""
        request, setup, choice = self.request, self.request.setup, self.request.choice
        offered = [tool.name for tool in setup.tools]
        called = [tool_named(part.name, offered) or part.name for part in self._parts if part.kind == "call"]
        if request.unseen_result_images:
            yield problem("images left out")
        if choice == "none" and offered and not setup.choice_enforced:
            yield problem("tools withheld")
        if tool_choice.is_forced(choice):
            if not setup.choice_enforced:
                yield problem("choice in words", tool=tool_choice.wanted(choice))
            if self.finish == "complete" and not tool_choice.is_met(choice, called):
                yield problem("choice ignored", tool=tool_choice.wanted(choice))
        if setup.output_schema and not request.output_format and not called:
            yield problem("schema in words")

    def _read_calls_in_text(self) -> None:
        """Make calls of any that the model wrote as text. This waits for the end, as what follows can explain one."""
        texts = {place: part for place, part in enumerate(self.parts) if part.kind == "text"}
        reading = intent.read("".join(part.text for part in texts.values()), self.request)
        self._call_as_text = reading.verdict == "failed call"
        if reading.verdict == "quotation":
            self._put(max(texts), replace(texts[max(texts)], quotes_call=True))
        if reading.verdict != "call":
            return
        if any(part.opaque for part in texts.values()):  # The reasoning is tied to text that will not be sent back.
            self._parts = [replace(part, opaque=None) for part in self._parts]
        for place in texts:
            self._put(place, Text(reading.prose if place == min(texts) else ""))
        for call in reading.calls:
            place = self.begin_call(None, call.name)
            self._put(place, replace(call, id=self.call(place).id))

    def _put(self, place: int, part: Part) -> None:
        self._parts[place] = part
        self._buffers.pop(place, None)

    def _add(self, part: Part) -> None:
        self.take_room(PART_CHARACTERS)
        self._parts.append(part)
        self._sealed = False
        self._on_change(True)

    def _grow(self, place: int, delta: str) -> None:
        if place in self._buffers:
            self._buffers[place].write(encodable(delta))
            return
        part = self._parts[place]
        text = (part.arguments if part.kind == "call" else part.text) + encodable(delta)
        self._parts[place] = _with_text(part, text)
        if len(text) > SHORT_CHARACTERS:
            buffer = io.StringIO(newline="")
            buffer.write(text)
            self._buffers[place] = buffer

    def _whole_call(self, place: int) -> Call:
        call = self.call(place)
        return replace(call, arguments=self._buffers[place].getvalue()) if place in self._buffers else call

    def _complete(self, place: int) -> None:
        if self.request.choice == "none":  # A server can ignore that, and a call that is not whole never runs.
            return
        earlier = [part for part in self._parts[:place] if part.kind == "call"]
        self._put(place, self._on_call(replace(self._whole_call(place), whole=True), earlier))


class _Braces:
    """Follows JSON as it streams, so that it is parsed only once: when its outermost object closes."""

    def __init__(self) -> None:
        self._depth, self._in_string, self._closed = 0, False, False
        self._carried = ""  # a backslash whose character is still to come

    def closed_by(self, delta: str) -> bool:
        if self._closed:
            return False
        marks = re.findall(r'\\.?|["{}]', self._carried + delta, re.DOTALL)
        self._carried = "\\" if marks[-1:] == ["\\"] else ""
        for mark in marks:
            if mark == '"':
                self._in_string = not self._in_string
            elif mark in ("{", "}") and not self._in_string:
                self._depth += 1 if mark == "{" else -1
                self._closed |= self._depth == 0
        return self._closed


def _with_text(part: Part, text: str) -> Part:
    return replace(part, arguments=text) if part.kind == "call" else replace(part, text=text)


def parsed_arguments(call: Call) -> Json | None:
    """The arguments as an object, or None if they are not one that can be sent on as JSON."""
    try:
        value = json.loads(call.arguments.strip() or "{}")
        json.dumps(value, allow_nan=False, ensure_ascii=False).encode()
    except ValueError, RecursionError:
        return None
    return value if isinstance(value, dict) else None
