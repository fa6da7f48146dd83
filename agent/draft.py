"""A reply while it streams in. Providers write to it, and pages read it."""

import json
import re
import secrets
from collections.abc import Callable, Collection
from dataclasses import replace
from time import time
from typing import Literal

from agent.context import Request, part_tokens
from agent.transcript import Call, Finish, Json, Part, Reply, Result, Text, Thought, Usage, encodable

PORTABLE_ID = re.compile(r"[A-Za-z0-9_-]{1,40}")


class Draft:
    """`on_call` gets each call once its arguments are whole, and returns it as it should be kept."""

    def __init__(
        self,
        request: Request,
        used_ids: Collection[str] = (),
        on_call: Callable[[Call], Call] = lambda call: call,
        on_change: Callable[[bool], None] = lambda urgent: None,
    ) -> None:
        self.request = request
        self.parts: list[Part] = []
        self.results: dict[str, Result] = {}  # of calls that finished before the reply did
        self.finish: Finish = "broken"
        self.usage: Usage | None = None
        self.accepted = False  # the provider took the request, and so may bill it
        self.lesson = ""
        self.status = ""  # what the person is waiting for, if it is not just the model
        self.at = time()
        self._used_ids = set(used_ids)
        self._on_call, self._on_change = on_call, on_change
        self._sealed = False

    def write(self, kind: Literal["text", "thought"], delta: str) -> None:
        if not delta:
            return
        last = self.parts[-1] if self.parts and not self._sealed else None
        part = Text if kind == "text" else Thought
        if isinstance(last, part):
            self.parts[-1] = part(last.text + encodable(delta), last.opaque)
            self._on_change(False)
        else:
            self._add(part(encodable(delta)))

    def seal(self, kind: Literal["text", "thought"], opaque: Json | None) -> None:
        """End the current text or thought, which may be empty, and attach what the model wants back with it."""
        if self._sealed or not self.parts or self.parts[-1].kind != kind:
            self.parts.append(Text("") if kind == "text" else Thought(""))
        self.attach(len(self.parts) - 1, opaque)
        self._sealed = True

    def attach(self, place: int, opaque: Json | None) -> None:
        clean = json.loads(encodable(json.dumps(opaque, ensure_ascii=False))) if opaque else None
        self.parts[place] = replace(self.parts[place], opaque=clean)

    def begin_call(self, id: str | None, name: str) -> int:
        """Return the call's place. An id that is missing, repeated or unfit for some provider is replaced."""
        if not id or id in self._used_ids or not PORTABLE_ID.fullmatch(id):
            id = f"call_{secrets.token_hex(6)}"
        self._used_ids.add(id)
        self._add(Call(id, encodable(name)))
        return len(self.parts) - 1

    def call(self, place: int) -> Call:
        part = self.parts[place]
        assert part.kind == "call"
        return part

    def write_arguments(self, place: int, delta: str) -> None:
        call = self.call(place)
        if call.whole or not delta:
            return
        before = "" if call.arguments == "{}" and delta.startswith("{") else call.arguments  # a placeholder
        call = self.parts[place] = replace(call, arguments=before + encodable(delta))
        # The APIs' own "done" events also fire for arguments that were cut short. JSON that parses was not.
        if delta.rstrip().endswith("}") and parsed_arguments(call):
            self._complete(place)
        self._on_change(False)

    def end(self, finish: Finish) -> None:
        self.finish = finish
        if finish == "complete":
            for place, part in enumerate(self.parts):
                if part.kind == "call" and not part.whole:
                    self._complete(place)

    def tell(self, status: str) -> None:
        self.status = status
        self._on_change(True)

    def reply(self) -> Reply:
        parts = tuple(self.parts)
        usage = self.usage or Usage()
        if parts and not usage.output:
            usage = replace(
                usage, input=usage.input or self.request.tokens, output=sum(map(part_tokens, parts)), estimated=True
            )
        request = self.request
        return Reply(
            request.setup.model, parts, self.finish, usage, request.left_out, self.lesson, self.at, time() - self.at
        )

    def _add(self, part: Part) -> None:
        self.parts.append(part)
        self._sealed = False
        self._on_change(True)

    def _complete(self, place: int) -> None:
        self.parts[place] = self._on_call(replace(self.call(place), whole=True))


def parsed_arguments(call: Call) -> Json | None:
    """The arguments as an object, or None if they are not one that can be sent on as JSON."""
    try:
        value = json.loads(call.arguments.strip() or "{}")
        json.dumps(value, allow_nan=False, ensure_ascii=False).encode()
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) else None
