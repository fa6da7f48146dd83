"""A long result reaches the model one part at a time, so that it cannot fill the context window."""

from dataclasses import replace
from typing import Annotated

from pydantic import Field

from vitrina.agent.errors import ToolError
from vitrina.agent.hosting.access import Access
from vitrina.agent.tool import ToolContext, tool
from vitrina.agent.transcript import Result, Setup, last_setup

PART_CHARACTERS = 20_000
KEPT_CHARACTERS = 30_000_000
VISITOR_KEPT_CHARACTERS = 400_000
NOTE_CHARACTERS = 200


def most_kept(access: Access) -> int:
    return KEPT_CHARACTERS if access.owner else VISITOR_KEPT_CHARACTERS


def kept(text: str, most: int) -> str:
    """As much of a result as a chat keeps. If that is not all, the model learns so before it starts to read."""
    if len(text) <= most:
        return text
    end = _cut(text, 0, most)
    warning = f"[This result has {len(text):,} characters, and only the first {end:,} can be read.]"
    return f"{warning}\n{text[:end]}\n\n[{len(text) - end:,} more characters were not kept. Ask the tool for less.]"


def cap(result: Result, setup: Setup | None) -> Result:
    """The result with only its first part as its text. A tool's text has been through `kept` already."""
    if len(result.text) <= _part_size(setup) + NOTE_CHARACTERS:
        return result
    full = kept(result.text, VISITOR_KEPT_CHARACTERS) if result.by_person else result.text
    return replace(result, text=_part(result.call_id, full, 0, setup), full=full)


@tool(computed=True)
def read_result(context: ToolContext, id: str, start: Annotated[int, Field(ge=0)]) -> str:
    """Read on in a tool result that ended with a [Cut] note."""
    results = (entry for entry in reversed(context.entries) if entry.kind == "result")
    full = next((result.full for result in results if result.call_id == id and result.full), "")
    if not full:
        raise ToolError("No result with that id was cut. Copy the id and start from the [Cut] note.")
    if start >= len(full):
        raise ToolError(f"That result has only {len(full)} characters.")
    return _part(id, full, start, last_setup(context.entries))


def _part(call_id: str, full: str, start: int, setup: Setup | None) -> str:
    if start + _part_size(setup) >= len(full):
        return full[start:]
    end = _cut(full, start, _part_size(setup))
    place = f"{end:,} of {len(full):,} characters"
    if full[end - 1] == "\n":
        place += f", after line {full.count('\n', 0, end):,} of {full.count('\n') + 1:,}"
    return f'{full[start:end]}\n\n[Cut at {place}. To read on: read_result(id="{call_id}", start={end})]'


def _cut(text: str, start: int, size: int) -> int:
    """Where a part ends: after a whole line if one ends near there, so that no row or number is split."""
    end = start + size
    return text.rfind("\n", end - size // 4, end) + 1 or end


def _part_size(setup: Setup | None) -> int:
    """In characters. It is about a tenth of the model's context window."""
    return min(PART_CHARACTERS, setup.window * 3 // 8) if setup else PART_CHARACTERS
