"""Sets aside the rows below the header that are not data: repeats of the header, footnotes and totals."""

import re
from itertools import takewhile

from . import labels, literal
from .amounts import is_amount
from .categories import Category, find_categories
from .conventions import MISSING
from .dates import is_date
from .grid import Cells, Grid
from .outline import Row, read_outline
from .sheet import quote, some
from .totals import find_totals

FOOTNOTE = re.compile(
    r"(?i)```|[*#©†] ?\w|\(?\d+ (rows?|filas)|\(\w\) |(source|fuente|font|quelle|notes?|notas?)\s*:|generated|exported"
    r"|total( \w+)?:? \d"
)
LAST_ROWS = 40


def exclude_repeats(grid: Grid, header: list[str]) -> list[str]:
    """Exclude the repeats of the header, and return a warning that says which rows they were."""
    same = [f"{column} = {literal(name)}" for column, name in zip(grid.columns, header, strict=False) if name]
    repeats = [n for (n,) in grid.sql(f"SELECT n FROM body WHERE {' AND '.join(same)}")] if len(same) > 1 else []
    grid.exclude(repeats)
    return [f"Set aside as repeats of the header: row {some(list(map(str, repeats)))}."] if repeats else []


def exclude_footnotes(grid: Grid) -> list[str]:
    """Exclude the notes below the table, and return a warning that quotes them.

    The last rows with few cells are either notes or unfinished data. Notes start at the first block that shows itself.
    """
    last = grid.last_rows(LAST_ROWS)
    tail = sorted(takewhile(lambda number: _is_slight(last[number], grid.width), reversed(last)))
    data = [cells for number, cells in last.items() if number not in tail]
    if not (tail and data):
        return []
    first = block = None
    for number in tail:
        apart = number - 1 not in last
        block = number if apart or block is None else block
        if _is_misplaced(last[number], data):
            first = block
        elif _reads_as_note(last[number], data, apart):
            first = number
        if first:
            break
    notes = [number for number in tail if first and number >= first]
    grid.exclude(notes)
    return [f"Set aside as footnotes: {some([f'row {n} {quote(*last[n])}' for n in notes])}."] if notes else []


def exclude_totals(grid: Grid, keep_all: bool) -> tuple[list[str], list[str]]:
    """Exclude the totals, unless told to keep all rows. Return warnings on those, and on doubtful rows that stay."""
    outline = read_outline(grid)
    totals, doubtful = find_totals(outline)
    if keep_all:
        totals, doubtful = [], totals + doubtful
    grid.exclude(row.number for row in totals)
    aside: list[Row | Category] = [*totals]
    kept: list[Row | Category] = []
    for category in find_categories(grid, outline):
        its_rows = {number for (number,) in grid.sql(f"SELECT n FROM body WHERE {category.condition}")}
        if category.sure and not keep_all:
            grid.exclude(its_rows)
            aside.append(category)
            doubtful = [row for row in doubtful if row.number not in its_rows]
        elif not its_rows <= {row.number for row in doubtful}:
            kept.append(category)
    listed = some(list(map(str, kept + doubtful)))
    if outline.overrun and doubtful:
        listed = f"{', '.join(map(str, doubtful[:3]))} and many more, too many to check"
    doubt = f"Kept, though they may be totals that a sum would count twice: {listed}."
    return [f"Set aside as totals: {some(list(map(str, aside)), 10)}."] if aside else [], [doubt] if listed else []


def _is_slight(cells: Cells, width: int) -> bool:
    """Whether the row is slight enough for a note: one cell, a few words, or a pair such as "Printed: | 1/2/26"."""
    filled = [cell for cell in cells if cell]
    if len(filled) == 2 and (filled[0].endswith(":") or FOOTNOTE.match(filled[0])) and width > 2:
        return not labels.statistic(filled[0]) and not is_amount(filled[1])
    return len(filled) * 2 <= width and not any(map(_is_value, filled))


def _is_value(cell: str) -> bool:
    return len(cell) < 50 and (is_amount(cell) or is_date(cell))


def _is_misplaced(cells: Cells, data: list[Cells]) -> bool:
    """Whether the row lacks its name, and either all the data has one or the row has words among numbers or dates."""
    columns = [[cell for cell in column if cell] for column in zip(*data, strict=True)]
    key = next(at for at, column in enumerate(columns) if column)
    if cells[key]:
        return False
    among_values = (
        cell and not re.fullmatch(MISSING, cell) and all(map(_is_value, column))
        for cell, column in zip(cells, columns, strict=True)
    )
    return len(columns[key]) == len(data) > 2 or any(among_values)


def _reads_as_note(cells: Cells, data: list[Cells], apart: bool) -> bool:
    at, text = next((at, cell) for at, cell in enumerate(cells) if cell)
    above = [cell for row in data if (cell := row[at])]
    if FOOTNOTE.match(text) or text.endswith(":"):
        return True
    words, longest = len(text.split()), max((len(cell.split()) for cell in above), default=0)
    among_values = sum(map(_is_value, above)) * 2 > len(above) and not labels.statistic(text)
    return words > longest + 3 or (words > 1 and among_values) or (apart and words > 3 and len(cells) > 3)
