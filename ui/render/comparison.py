"""Several turns on one question, side by side in a table."""

import json

from vitrina import Table
from vitrina.agent.displays import Cell
from vitrina.agent.draft import parsed_arguments
from vitrina.agent.prices import total_cost
from vitrina.agent.transcript import Turn
from vitrina.ui.render import displays
from vitrina.ui.render.turns import dollars


def table(turns: dict[str, Turn]) -> str:
    """Rows that differ are marked with a sign as well as a colour."""
    columns = [_measures(turn) for turn in turns.values()]
    rows: list[list[Cell]] = []
    marked = []
    for place, name in enumerate(columns[0]):
        values = [column[name] for column in columns]
        if differs := len(set(values)) > 1:
            marked.append(place)
        rows.append([f"{name} ≠" if differs else name, *values])
    return displays.table(Table(["", *turns], rows, "≠ marks a difference."), marked)


def _measures(turn: Turn) -> dict[str, str]:
    usages = [reply.usage for reply in turn.replies]
    about = "about " * any(usage.estimated for usage in usages)
    arguments = [parsed_arguments(call) or call.arguments for call in turn.calls]
    return {
        "Outcome": "answered" if not turn.halt else "failed" if turn.halt.reason == "fault" else turn.halt.reason,
        "Calls": "\n".join(call.name for call in turn.calls) or "none",
        "Arguments": "\n".join(json.dumps(each, ensure_ascii=False, sort_keys=True)[:300] for each in arguments),
        "Steps": str(turn.steps),
        "Seconds": f"{turn.seconds:.1f}",
        "Tokens in": f"{about}{sum(usage.input for usage in usages):,}",
        "Tokens out": f"{about}{sum(usage.output for usage in usages):,}",
        "Cost": dollars(total_cost(turn.replies)),
    }
