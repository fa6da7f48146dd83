"""Writes a table as a line for each row, so that every value stays in its column whichever cells are merged."""

from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from vitrina.tools.support.decoding import shortened
from vitrina.tools.support.documents.notation import Budget, Line

REPEATED_CHARACTERS = 100
CELL_COST = 20  # Even an empty cell takes time and memory, so it counts as this many characters.


@dataclass(slots=True)
class Cell:
    lines: list[Line]
    columns: int = 1
    rows: int = 1  # HTML says how many rows a cell covers.
    continues: bool = False  # Word has a cell in each of those rows, which continues the one above.


class Slot(NamedTuple):
    """The text in one row and column."""

    text: str
    is_own: bool = False  # A cell starts here, so the text is no repeat or filler.


class _Placed(NamedTuple):
    """A cell's text and its place. It covers the columns from `start` to before `end`, down to `last_row`."""

    text: str
    start: int
    end: int
    last_row: int
    repeated: bool = False


class Grid:
    """A table that is filled row by row. A merged cell's text is repeated in each row and column that it covers."""

    def __init__(self, budget: Budget) -> None:
        self.budget = budget
        self.rows: list[list[_Placed]] = []
        self.above: dict[int, _Placed] = {}  # The last row's cells, by their first column.
        self.boxes: dict[int, list[Line]] = {}  # By row, the lines of a lone cell that only frames ordinary text.

    def add_row(self, cells: list[Cell]) -> None:
        number, column = len(self.rows), 0
        row = {start: _again(cell) for start, cell in self.above.items() if cell.last_row >= number}
        for cell in cells:
            while column in row:
                column = row[column].end
            end = column + max(cell.columns, 1)
            if cell.continues and column in self.above:
                row[column] = _again(self.above[column])._replace(end=end)
            else:
                row[column] = _Placed(_one_line(cell.lines), column, end, number + cell.rows - 1)
            column = end
        if len(row) == len(cells) == 1 and (len(lines := cells[0].lines) > 1 or any(line.level for line in lines)):
            self.boxes[number] = lines
        self.budget.spend(CELL_COST * len(row))
        self.rows.append(list(row.values()))
        self.above = row

    def end_group(self) -> None:
        """End a group of rows, such as the table's head. No cell reaches past it."""
        self.above = {}

    def slots(self) -> Iterator[list[Slot]]:
        """Yield each row's text by column. A column in which no cell starts is only layout, and is skipped."""
        starts = sorted({cell.start for row in self.rows for cell in row})
        for row in self.rows:
            slots: list[Slot] = []
            for cell in sorted(row, key=lambda cell: cell.start):
                first, end = bisect_left(starts, cell.start), bisect_left(starts, cell.end)
                slots += [Slot("")] * (first - len(slots))
                slots.append(_repeat(cell.text) if cell.repeated else Slot(cell.text, is_own=True))
                if len(row) > 1 and end > len(slots):  # A cell alone in its row is a title.
                    slots += [_repeat(cell.text)] * (end - len(slots))
            self.budget.spend(sum(len(slot.text) + len(" | ") for slot in slots))
            yield slots

    def lines(self) -> list[Line]:
        lines = []
        for number, slots in enumerate(self.slots()):
            if number in self.boxes:
                lines += self.boxes[number]
            elif any(slot.text for slot in slots):
                lines.append(Line(f"| {' | '.join(slot.text for slot in slots)}".rstrip()))
        return lines


def _one_line(lines: list[Line]) -> str:
    """Join a cell's lines as Markdown does. A nested table's bars are escaped like any others."""
    return "\n".join(line.text.strip() for line in lines).replace("\n", " <br> ").replace("|", r"\|")


def _again(cell: _Placed) -> _Placed:
    return cell._replace(repeated=True)


def _repeat(text: str) -> Slot:
    """Return a merged cell's text for a further row or column. A figure is marked, or it could be added up twice."""
    text = shortened(text, REPEATED_CHARACTERS)
    return Slot(f"{text} (merged)" if any(map(str.isdigit, text)) else text)
