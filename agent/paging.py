"""A long result reaches the model one part at a time, so that it cannot fill the context window."""

from dataclasses import replace
from typing import Annotated

from pydantic import Field

from vitrina.agent.errors import ToolError
from vitrina.agent.tool import ToolContext, tool
from vitrina.agent.transcript import Result, Setup, last_setup

PART_CHARACTERS = 20_000
KEPT_CHARACTERS = 400_000
NOTE_CHARACTERS = 200


def cap(result: Result, setup: Setup | None) -> Result:
    if len(result.text) <= _part_size(setup) + NOTE_CHARACTERS:
        return result
    full = result.text[:KEPT_CHARACTERS]
    if dropped := len(result.text) - len(full):
        full += f"\n\n[{dropped:,} more characters were not kept. Ask the tool for less.]"
    return replace(result, text=_part(result.call_id, full, 0, setup), full=full)


@tool(computed=True)
def read_result(context: ToolContext, id: str, start: Annotated[int, Field(ge=0)]) -> str:
    """Read on in a tool result that ended with a [Cut] note."""
    full = next((entry.full for entry in context.entries if entry.kind == "result" and entry.call_id == id), "")
    if not full:
        raise ToolError("No result with that id was cut. Copy the id and start from the [Cut] note.")
    if start >= len(full):
        raise ToolError(f"That result has only {len(full)} characters.")
    return _part(id, full, start, last_setup(context.entries))


def _part(call_id: str, full: str, start: int, setup: Setup | None) -> str:
    end = start + _part_size(setup)
    if end >= len(full):
        return full[start:]
    note = f'[Cut at {end:,} of {len(full):,} characters. To read on: read_result(id="{call_id}", start={end})]'
    return f"{full[start:end]}\n\n{note}"


def _part_size(setup: Setup | None) -> int:
    """In characters. It is about a tenth of the model's context window."""
    return min(PART_CHARACTERS, setup.window * 3 // 8) if setup else PART_CHARACTERS
