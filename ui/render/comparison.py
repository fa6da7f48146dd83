"""Several turns on one question, side by side in a table."""

import json

from markupsafe import Markup

from vitrina import Table
from vitrina.agent.displays import Cell
from vitrina.agent.draft import parsed_arguments
from vitrina.agent.prices import total_cost
from vitrina.agent.transcript import Turn, total_usage
from vitrina.ui.render import displays
from vitrina.ui.render.turns import dollars


def table(turns: dict[str, Turn]) -> Markup:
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
    usage, ending = total_usage(turn.all_replies), turn.halt.reason if turn.halt else "answered"
    about = "about " if usage.estimated else ""
    arguments = [parsed_arguments(call) or call.arguments for call in turn.calls]
    return {
        "Outcome": "failed" if ending == "fault" else ending,
        "Calls": "\n".join(call.name for call in turn.calls) or "none",
        "Arguments": "\n".join(json.dumps(each, ensure_ascii=False, sort_keys=True)[:300] for each in arguments),
        "Steps": str(turn.steps),
        "Seconds": f"{turn.seconds:.1f}",
        "Tokens in": f"{about}{usage.input:,}",
        "Tokens out": f"{about}{usage.output:,}",
        "Cost": dollars(total_cost(turn.all_replies)),
    }
