"""Tables that keep every cell: a row may be longer than the header, and code or maths may hold a `|`."""

import re

from markdown_it.rules_block import StateBlock
from markdown_it.rules_core import StateCore
from markdown_it.token import Token

from vitrina.ui.render.dialect.formulas import CODE, Formula, line_text, scan

RULER = re.compile(r"(?!- )\|?(?:\s*+:?-++:?\s*+(?:\||$))+")
BAR = re.compile(r"(?<!\\)\|")
SIGN = re.compile(rf"{CODE}|\\.|[$|]")
BREAK = re.compile(r"<br ?/?>", re.IGNORECASE)
ALIGNMENTS = {(True, True): "center", (True, False): "left", (False, True): "right"}


def block_rule(state: StateBlock, first: int, end: int, silent: bool) -> bool:
    if first + 2 > end or "|" not in line_text(state, first) or state.is_code_block(first):
        return False
    ruler = line_text(state, first + 1)
    if "|" not in ruler or not RULER.fullmatch(ruler) or not _is_row(state, first + 1):
        return False
    if silent:
        return True
    marks = [mark.strip() for mark in ruler.strip("|").split("|")]
    alignments = [ALIGNMENTS.get((mark.startswith(":"), mark.endswith(":")), "") for mark in marks]
    other_blocks, last = state.md.block.ruler.getRules("blockquote"), first + 2
    parent, state.parentType = state.parentType, "table"
    while last < end and _is_row(state, last) and not any(rule(state, last, end, True) for rule in other_blocks):
        last += 1
    state.line, state.parentType = last, parent

    state.push("table_open", "table", 1).map = [first, last]
    for section, cell, lines in (("thead", "th", [first]), ("tbody", "td", range(first + 2, last))):
        state.push(f"{section}_open", section, 1)
        for line in lines:
            _push_row(state, cell, _cells(line_text(state, line), len(marks)), alignments)
        state.push(f"{section}_close", section, -1)
    state.push("table_close", "table", -1)
    return True


def breaks_rule(state: StateCore) -> None:
    """Makes `<br>` a line break in a cell, which has no other way to hold one. Elsewhere it stays text."""
    for cell in state.tokens:
        if cell.meta.get("cell") and cell.children and BREAK.search(cell.content) and not BREAK.fullmatch(cell.content):
            cell.children = [piece for child in cell.children for piece in _split_at_breaks(child)]


def _is_row(state: StateBlock, line: int) -> bool:
    return not state.isEmpty(line) and state.sCount[line] >= state.blkIndent and not state.is_code_block(line)


def _push_row(state: StateBlock, tag: str, cells: list[str], alignments: list[str]) -> None:
    state.push("tr_open", "tr", 1)
    for column, text in enumerate(cells):
        opening = state.push(f"{tag}_open", tag, 1)
        if column < len(alignments) and alignments[column]:
            opening.attrs["style"] = f"text-align:{alignments[column]}"
        inline = state.push("inline", "", 0)
        inline.content, inline.meta["cell"] = text.strip(), True
        state.push(f"{tag}_close", tag, -1)
    state.push("tr_close", "tr", -1)


def _cells(row: str, columns: int) -> list[str]:
    """A row's cells. If it has just the right number of bars, each one divides, as in `| $ | x | $ |`."""
    row = row.removeprefix("|")
    if row.endswith("|") and not row.endswith("\\|"):
        row = row[:-1]
    plain = BAR.split(row)
    if len(plain) == columns and "\\|" not in row:
        return plain
    cells = [""]
    for piece in scan(row, SIGN):
        if isinstance(piece, str):
            cells[-1] += piece
        elif isinstance(piece, Formula):
            cells[-1] += piece.source
        elif piece[0] == "|":
            cells.append("")
        else:
            cells[-1] += piece[0].replace("\\|", "|")
    return cells


def _split_at_breaks(token: Token) -> list[Token]:
    if token.type != "text":
        return [token]
    lines = [Token("text", "", 0, content=line) for line in BREAK.split(token.content)]
    return [piece for line in lines for piece in (Token("hardbreak", "br", 0), line)][1:]
