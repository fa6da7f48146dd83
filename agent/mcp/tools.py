"""Turns the tools that a server lists into ordinary Tool objects."""

import hashlib
import json
import re
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import Any

from pydantic_core import from_json

from vitrina.agent.errors import Refused
from vitrina.agent.mcp.schemas import simplify
from vitrina.agent.mcp.validation import validate
from vitrina.agent.tool import Output, Tool, ToolContext
from vitrina.agent.transcript import Json

CALL_SECONDS = 120
DESCRIPTION_CHARACTERS = 10_000
CONTEXT = "$context"  # No listed parameter keeps a name like this.

Caller = Callable[[Tool, str, Json, ToolContext | None], Awaitable[Output]]


@dataclass(frozen=True)
class Limits:
    """How much a server may list. `guarded` marks one that a visitor chose."""

    tools: int
    characters: int
    guarded: bool

    def check(self, tools: int, characters: int) -> None:
        if tools > self.tools or characters > self.characters:
            raise Refused(f"Its list of tools is past the limit: {self.tools:,} tools, {self.characters:,} characters.")


TRUSTED = Limits(1000, 5_000_000, guarded=False)
VISITOR = Limits(100, 300_000, guarded=True)


def make_tools(server: str, listing: Sequence[Json], limits: Limits, call: Caller) -> tuple[Tool, ...]:
    """Make tools named `server__tool`. Names cannot clash, as no prefix or built-in name has a double underscore."""
    prefix = _fit(server, r"[A-Za-z](_?[A-Za-z0-9-])*", 24) + "__"
    tools: dict[str, Tool] = {}
    characters = 0
    for listed in listing:
        tool = _tool(prefix + _fit(listed["name"], r"[\w-]+", 64 - len(prefix)), listed, call)
        tools[tool.name] = tool
        characters += len(json.dumps(tool.schema))  # Inlining references makes a schema grow.
        limits.check(len(tools), characters)
    return tuple(tools.values())


def _tool(name: str, listed: Json, call: Caller) -> Tool:
    remote_name, schema = listed["name"], simplify(listed.get("inputSchema"))
    keys = {key: _fit(key, r"[\w.-]+", 64) for key in schema["properties"]}  # Anthropic refuses `$top` and `ids[]`.
    schema["properties"] = {keys[key]: value for key, value in schema["properties"].items()}
    if "required" in schema:
        schema["required"] = [keys[key] for key in schema["required"]]
    remote_keys = {ours: theirs for theirs, ours in keys.items()}

    def parse(text: str) -> Json:
        arguments: Json = from_json(text, allow_inf_nan=False)
        validate(arguments, schema)
        return arguments

    async def function(**arguments: Any) -> Output:
        context = arguments.pop(CONTEXT, None)
        renamed = {remote_keys.get(key, key): value for key, value in arguments.items()}
        return await call(tool, remote_name, renamed, context)

    texts = (listed.get("description"), listed.get("title"), remote_name)
    description = next((text.strip() for text in texts if isinstance(text, str) and text.strip()), name)
    notes = listed.get("annotations")
    read_only = isinstance(notes, dict) and notes.get("readOnlyHint") is True
    description = description[:DESCRIPTION_CHARACTERS]
    tool = Tool(
        name, description, schema, function, parse, CONTEXT, confirm=not read_only, timeout=CALL_SECONDS, computed=True
    )
    return tool


def _fit(name: str, pattern: str, length: int) -> str:
    """Return the name if it fits the pattern and length, or else a cleaned-up name with a hash that keeps it unique."""
    if len(name) <= length and re.fullmatch(pattern, name, re.ASCII):
        return name
    cleaned = "_".join(re.findall(r"[A-Za-z0-9-]+", name)).lstrip("0123456789-_")[: length - 9].rstrip("_")
    return f"{cleaned or 'mcp'}_{hashlib.sha256(name.encode()).hexdigest()[:8]}"
