"""What tools show, as plain text, for the terminal and for Markdown."""

import re
from collections.abc import Iterator, Sequence

from vitrina.agent.displays import Branch, Display, Table
from vitrina.ui.render.displays import cell_text, chart_table

SHOWN_ROWS = 20
COLOUR_CODES = re.compile(r"\x1b\[[\d;?]*[A-Za-z]")
CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def display_text(display: Display, most_rows: int = SHOWN_ROWS) -> str:
    match display.kind:
        case "figure":
            return f"{display.label}: {display.value}" + (f" ({display.caption})" if display.caption else "")
        case "table":
            return _grid(display, most_rows)
        case "chart":
            return f"[{display.style} chart]\n{_grid(chart_table(display), most_rows)}"
        case "code" | "note":
            return display.text
        case "links":
            return "\n".join(f"- {item.title} {item.url}\n  {item.snippet}".rstrip() for item in display.items)
        case "file":
            return f"[file {display.name}, {len(display.text):,} characters]"
        case "image":
            return "[image]"
        case "tree":
            return "\n".join(_outline(display.branches))


def printed_text(printed: str) -> str:
    """What a tool printed, as a terminal would leave it: without colour codes, and with a progress bar's last state."""
    lines = COLOUR_CODES.sub("", printed).split("\n")
    return for_terminal("\n".join(line.rstrip("\r").rpartition("\r")[2] for line in lines)).rstrip()


def for_terminal(text: str) -> str:
    """Control characters made visible, so that a web page cannot move the cursor or retitle the window."""
    return CONTROL_CHARACTERS.sub(lambda match: repr(match[0])[1:-1], text.replace("\r\n", "\n"))


def _outline(branches: Sequence[Branch], indent: str = "") -> Iterator[str]:
    for branch in branches:
        yield indent + (f"{branch.name}: {branch.text}" if branch.name else branch.text)
        yield from _outline(branch.branches, indent + "  ")


def _grid(table: Table, most_rows: int) -> str:
    rows = [[" ".join(cell_text(cell).split()) for cell in row] for row in table.lines(most_rows)]
    widths = [max(len(row[at]) for row in rows if at < len(row)) for at in range(max(map(len, rows)))]
    lines = [
        "  ".join(cell.ljust(min(width, 40)) for cell, width in zip(row, widths, strict=False)).rstrip() for row in rows
    ]
    if more := table.length - len(table.rows[:most_rows]):
        lines.append(f"… and {more:,} more rows")
    return "\n".join([*lines, table.caption]).rstrip()
