"""A table as the search for totals sees it: each row's figures, and how the row differs from the others."""

import math
import re
from collections import Counter
from dataclasses import dataclass
from statistics import median

from . import labels, literal
from .amounts import COMMA, FIGURES, POINT, is_amount
from .conventions import MISSING
from .dates import is_date
from .grid import Cells, Grid
from .sheet import NATIVE, quote

SHORT = 1000  # Up to here every row is examined. In a longer table, only those that stand out are.
SAMPLE = 200
END_ROWS = 10
MAX_MARKED = 10_000
MAX_MARKED_CELLS = 80_000  # With their neighbours, these rows must fit in a visitor's memory.
MAX_GAPS = 1000  # A column with more empty cells than this is just an optional one.
MAX_FIGURES = 20
LABEL_COLUMNS = 10
USUAL, NEARLY_ALL = 0.6, 0.9


@dataclass(eq=False, slots=True)
class Row:
    """A row, or in a long table a run of `count` ordinary rows, which has their summed figures and no cells."""

    number: int
    figures: list[float]  # One for each column of numbers, with 0 for an empty cell.
    count: int = 1
    cells: Cells = ()
    suspect: bool = False  # It is compared with the sums, as every row of a short table is.
    label: str = ""  # The cell that names a statistic, if any does.
    statistic: str = ""
    gaps: tuple[int, ...] = ()  # The columns in which most rows have a number, date or name, and this one does not.
    rare_gap: bool = False
    names: int = 0  # How many cells hold a name, date or id, not counting the label.
    own_names: int = 0  # How many of those differ from both neighbours', so that they are no group's name.
    family: tuple[object, ...] = ()  # Rows that look alike have the same.

    def __str__(self) -> str:
        return f"row {self.number} {quote(*self.cells)}"


@dataclass(frozen=True)
class Scale:
    """A column of numbers. `grain` is their greatest common divisor, such as 0.01 or 50."""

    grain: float
    percent: bool


@dataclass(frozen=True)
class Outline:
    """In a `complete` outline, every row has its cells. An `overrun` one had too many labelled rows to examine."""

    rows: list[Row]
    scales: list[Scale]
    figures: list[str]  # SQL for each column of numbers.
    name_columns: list[str]
    complete: bool
    overrun: bool = False


def read_outline(grid: Grid) -> Outline:
    total, filled = grid.counts()
    complete = total <= SHORT
    sample = grid.rows("true", SHORT if complete else SAMPLE)
    columns = [[cell for cells in sample.values() if (cell := cells[at])] for at in range(grid.width)]
    kinds = list(map(_kind, columns))
    numeric = [at for at, kind in enumerate(kinds) if kind == "number"][:MAX_FIGURES]
    figures = [_figure(grid.columns[at], columns[at][:SAMPLE]) for at in numeric]
    name_columns = [grid.columns[at] for at, kind in enumerate(kinds[:LABEL_COLUMNS]) if kind == "text" and columns[at]]
    marked = [] if complete else _marked(grid, kinds)
    overrun = len(marked) > min(MAX_MARKED, MAX_MARKED_CELLS // grid.width)
    rows = _rows(grid, sample if complete else _around(grid, marked[:SAMPLE] if overrun else marked), figures)
    _describe(rows, kinds, total, filled)
    for row in rows:
        row.suspect = complete or bool(row.label or row.gaps) or row in (rows[0], rows[-1])
    if not complete:
        if not any(row.label or row.gaps for row in rows) and not _has_outsized_end(rows):
            return Outline([], [], figures, name_columns, complete)  # Adding up runs of rows would find nothing.
        rows = sorted(rows + _runs(grid, rows, figures), key=lambda row: row.number)
    ordinary = [row for row in rows[:SAMPLE] if row.cells and not row.label]
    scales = []
    for place, at in enumerate(numeric):
        grain = math.gcd(*(round(row.figures[place] * 1e6) for row in ordinary)) or 1
        scales.append(Scale(grain / 1e6, percent=sum("%" in cell for cell in columns[at]) * 2 > len(columns[at])))
    return Outline(rows, scales, figures, name_columns, complete, overrun)


def unit(figure: float) -> float:
    """Return the figure's last decimal place: 0.01 for 2.25, and 1 for any whole number."""
    return 10.0 ** -len(f"{figure:.6f}".partition(".")[2].rstrip("0"))


def _kind(cells: list[str]) -> str:
    """Return "number", "id", "date" or "text". An id counts up by one, and its sum would mean nothing."""
    cells = [cell for cell in cells[:50] if len(cell) < 50 and not re.fullmatch(MISSING, cell)]
    amounts = list(filter(is_amount, cells))
    if len(amounts) * 2 > len(cells):
        offsets = {int(cell) - at if cell.isdecimal() else None for at, cell in enumerate(amounts)}
        return "id" if len(amounts) > 2 and len(offsets) == 1 and None not in offsets else "number"
    return "date" if sum(map(is_date, cells)) * 2 > len(cells) else "text"


def _figure(column: str, sample: list[str]) -> str:
    """Return SQL for a column's numbers. Totals are found before the columns are typed, so this reading is lenient."""
    figures = (re.sub(r"[^\d.,]", "", cell) for cell in sample if not cell.startswith(NATIVE))
    readings = Counter(tuple(c for c in (POINT, COMMA) if re.fullmatch(FIGURES[c], figure)) for figure in figures)
    point, comma = readings[(POINT,)], readings[(COMMA,)]
    mark = "." if point > comma else "," if comma else ""
    digits = f"replace(regexp_replace({column}, '[^0-9{mark}]|[a-z][23]$', '', 'g'), ',', '.')"
    written = f"""if(regexp_matches({column}, '^[^0-9]*[-−–(]|-$'), -1, 1) * TRY_CAST({digits} AS DOUBLE)"""
    quick = f"TRY_CAST({column} AS DOUBLE)"
    if mark != ".":
        quick = f"TRY_CAST(replace(replace({column}, '.', ''), ',', '{'.' if mark else ''}') AS DOUBLE)"
    return f"""CASE WHEN {column} ^@ '{NATIVE}' THEN TRY_CAST(rtrim(substr({column}, 2), '%') AS DOUBLE)
        WHEN {column} < ':' THEN coalesce({quick}, {written})
        WHEN NOT regexp_matches({column}, '\\pL{{4}}') THEN {written} END"""


def _marked(grid: Grid, kinds: list[str]) -> list[int]:
    """Return the numbers of the rows that have a label, or that lack a name, date or id."""
    total, filled = grid.counts()
    # The cheap comparisons keep the pattern from running on numbers, dates and prose.
    test = "CASE WHEN ({0} >= 'A' OR {0} < '+' OR suffix({0}, 'otal')) AND strlen({0}) <= {1} THEN {2} END"
    tests = [
        test.format(column, 2 * labels.LONGEST, f"regexp_matches({column}, {literal(labels.LABEL)})")
        for column in grid.columns[:LABEL_COLUMNS]
    ]
    tests += [
        f"{column} IS NULL"
        for column, count, kind in list(zip(grid.columns, filled, kinds, strict=False))[:LABEL_COLUMNS]
        if kind != "number" and 0 < total - count <= MAX_GAPS and count >= USUAL * total
    ]
    return [n for (n,) in grid.sql(f"SELECT n FROM body WHERE {' OR '.join(tests)} LIMIT {MAX_MARKED + 1}")]


def _around(grid: Grid, numbers: list[int]) -> dict[int, Cells]:
    """Return these rows with their neighbours, and the table's first and last ones."""
    near = grid.numbered(number + step for number in numbers for step in (-1, 0, 1))
    return grid.rows("true", END_ROWS) | near | grid.last_rows(END_ROWS)


def _rows(grid: Grid, cells: dict[int, Cells], figures: list[str]) -> list[Row]:
    found = grid.sql(f"SELECT {', '.join(['rowid', *figures])} FROM raw WHERE {grid.among(cells)} ORDER BY rowid")
    return [Row(place + grid.first, _finite(values), cells=cells[place + grid.first]) for place, *values in found]


def _runs(grid: Grid, rows: list[Row], figures: list[str]) -> list[Row]:
    """Return a Row for each run of the table's other rows. A run is known by the last listed row above it."""
    listed = ",".join(str(row.number) for row in rows)
    sums = "".join(f", sum(v{at})" for at in range(len(figures)))
    values = "".join(f", {sql} AS v{at}" for at, sql in enumerate(figures))
    runs = grid.sql(f"""
        SELECT min(n), count(*) {sums} FROM (SELECT n {values} FROM body)
        ASOF JOIN (SELECT unnest(string_split('{listed}', ','))::BIGINT AS above) ON n >= above
        WHERE n > above GROUP BY above""")
    return [Row(first, _finite(values), count) for first, count, *values in runs]


def _finite(figures: list[float | None]) -> list[float]:
    return [figure if figure and abs(figure) < 1e18 else 0.0 for figure in figures]


def _has_outsized_end(rows: list[Row]) -> bool:
    """Whether the first or last row has a figure far above the usual, as the sum of a long table would be."""
    columns = ([abs(figure) for figure in column] for column in zip(*(row.figures for row in rows), strict=True))
    return any(max(column[0], column[-1]) > 10 * median(column) for column in columns)


def _describe(rows: list[Row], kinds: list[str], total: int, filled: list[int]) -> None:
    """Fill in how each row looks. `filled` counts each column's values among the table's `total` rows."""
    for row in rows:
        _find_label(row)
    labelled = [row for row in rows if row.label]
    others = max(total - len(labelled), 2)
    counts = [filled[at] - sum(bool(row.cells[at]) for row in labelled) for at in range(len(kinds))]
    usual = [at for at, count in enumerate(counts) if count >= USUAL * others]
    for row, above, below in zip(rows, [None, *rows], [*rows[1:], None], strict=False):
        row.gaps = tuple(at for at in usual if _lacks(row.cells[at], kinds[at]))
        row.rare_gap = any(counts[at] >= NEARLY_ALL * (others - 1) for at in row.gaps)
        _count_names(row, [other for other in (above, below) if other], kinds)
        place = row.cells.index(row.label) if row.label else None
        row.family = (place, labels.says_nothing_else(row.label), row.statistic, row.gaps)


def _find_label(row: Row) -> None:
    for cell in filter(None, row.cells[:LABEL_COLUMNS]):
        if statistic := labels.statistic(cell):
            row.label, row.statistic = cell, statistic
            return


def _lacks(cell: str | None, kind: str) -> bool:
    if not cell:
        return True
    return kind != "text" and not any(map(str.isdigit, cell)) and not re.fullmatch(MISSING, cell)


def _count_names(row: Row, neighbours: list[Row], kinds: list[str]) -> None:
    for at, (cell, kind) in enumerate(zip(row.cells, kinds, strict=False)):
        if cell and kind != "number" and not labels.is_filler(cell) and not (row.label and labels.statistic(cell)):
            row.names += 1
            if all(other.cells[at] != cell for other in neighbours):
                row.own_names += 1
