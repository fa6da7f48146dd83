"""Rows below the header that are not data: totals, footnotes and repeats of the header."""

import math
import re
from dataclasses import dataclass

from . import literal
from .amounts import is_amount
from .columns import Column
from .grid import Grid
from .sheet import quote, some

SUMS = r"(?:grand |gran |sub-? ?)?(?:totals?|totale?s|totale|totaux)|sum|suma|summe|gesamt|合計|合计|итого"
LABEL = rf"(?i:(?:{SUMS})(?: general| total)? ?:?)"
PHRASE = rf"{LABEL}|(?i:(?:{SUMS})[ :(].{{1,40}}|.{{1,40}} (?:sub)?total)"
AVERAGE = r"(?i:(?:average|mean|promedio|media|mitjana) ?:?)"  # Also everyday words, so they count only at the end.
FOOTNOTE = re.compile(
    r"(?i)```|[*#©] ?\w|\(?\d+ (rows?|filas)|(source|fuente|font|notes?|notas?)\s*:|generated|exported"
)
LAST_ROWS = 10
MAX_CANDIDATES = 20_000


@dataclass(frozen=True)
class Candidate:
    """A row that may be a total. It is `sparse` if it lacks a cell that nearly all rows have."""

    number: int
    cells: tuple[str | None, ...]
    sparse: bool
    at_end: bool

    def matches(self, pattern: str) -> bool:
        return any(re.fullmatch(pattern, cell) for cell in self.cells if cell)

    @property
    def marked(self) -> bool:
        return self.sparse and self.matches(PHRASE)

    @property
    def obvious(self) -> bool:
        """Whether it is a total whatever its numbers are: a label and figures, below the data and unlike it."""
        filled = [cell for cell in self.cells if cell]
        one_label = len(filled) > 1 and sum(not is_amount(cell) for cell in filled) == 1
        return one_label and self.sparse and self.at_end and self.matches(f"{LABEL}|{AVERAGE}")

    def __str__(self) -> str:
        return f"row {self.number} {quote(*self.cells)}"


def exclude_repeats_and_footnotes(grid: Grid, header: list[str]) -> list[str]:
    """Exclude the repeated headers and the footnotes, and return notes that say which rows they were."""
    notes = []
    same = [f"{column} = {literal(name)}" for column, name in zip(grid.columns, header, strict=False) if name]
    repeats = [n for (n,) in grid.sql(f"SELECT n FROM body WHERE {' AND '.join(same)}")] if len(same) > 1 else []
    if repeats:
        grid.exclude(repeats)
        notes.append(f"Set aside as repeats of the header: row {some(list(map(str, repeats)))}.")

    last = _last_rows(grid)
    footnotes: dict[int, str] = {}
    lone = next((at for at, (_, cells) in enumerate(last) if sum(map(bool, cells)) > 1), 0)
    for at in reversed(range(lone)):
        number, cells = last[at]
        text = next(filter(None, cells))
        apart = number > last[at + 1][0] + 1 and len(text.split()) > 3 and grid.width > 2
        if footnotes or FOOTNOTE.match(text) or apart:
            footnotes[number] = f"row {number} {quote(text)}"
    grid.exclude(footnotes)
    return notes + ([f"Set aside as footnotes: {some(list(footnotes.values()))}."] if footnotes else [])


def find_possible_totals(grid: Grid) -> list[Candidate]:
    """Find the rows that say "total", and a last row of nothing but numbers."""
    columns = ", ".join(grid.columns)
    # The cheap comparison keeps the slow pattern from running on numbers and dates.
    test = "CASE WHEN {0} >= 'A' OR suffix({0}, 'otal') THEN regexp_full_match({0}, {1}) END"
    labelled = " OR ".join(test.format(column, literal(PHRASE)) for column in grid.columns[:10])
    found = grid.sql(f"SELECT n, {columns} FROM body WHERE {labelled} LIMIT {MAX_CANDIDATES}")
    rows = {n: tuple(cells) for n, *cells in found}
    last = _last_rows(grid)
    for number, cells in last[:3]:
        if Candidate(number, cells, sparse=not all(cells[:-1]), at_end=True).obvious:
            rows[number] = cells
    if last[1:] and _is_unnamed(last[0][1], last[1][1]):
        rows.setdefault(last[0][0], last[0][1])
    if not rows:
        return []
    [(total, *filled)] = grid.sql(f"SELECT count(*), {', '.join(f'count({c})' for c in grid.columns)} FROM body")
    usual = [at for at, count in enumerate(filled) if count >= 0.9 * (total - len(rows)) > 0]
    end = next((number for number, _ in last if number not in rows), 0)
    return [Candidate(n, cells, not all(cells[at] for at in usual), n > end) for n, cells in sorted(rows.items())]


def confirm_totals(grid: Grid, candidates: list[Candidate], columns: list[Column]) -> tuple[list[int], list[str]]:
    """Return the candidates that are data after all, and so must be included again, and notes on both kinds."""
    sums = set() if all(row.obvious for row in candidates) else _adding_up(grid, candidates, columns)
    totals = {row.number: str(row) for row in candidates if row.obvious or row.number in sums}
    kept = [row for row in candidates if row.number not in totals]
    notes = [f"Set aside as totals: {some(list(totals.values()))}."] if totals else []
    if doubtful := [str(row) for row in kept if row.marked or row.matches(LABEL)]:
        notes.append(f"Kept, though they may be totals that a sum would count twice: {some(doubtful, 3)}.")
    return [candidate.number for candidate in kept], notes


def _adding_up(grid: Grid, candidates: list[Candidate], columns: list[Column]) -> set[int]:
    """Find the candidates whose numbers are the sums of all rows above, or of those since the candidate before."""
    numeric = [column.sql for column in columns if column.type in ("BIGINT", "DOUBLE")][:20]
    if not numeric:
        return set()
    values = ", ".join(f"({sql})::DOUBLE AS v{at}" for at, sql in enumerate(numeric))
    pairs = ", ".join(f"[v{at}, sum(if(excluded, 0, coalesce(v{at}, 0))) OVER up]" for at in range(len(numeric)))
    numbers = ",".join(str(candidate.number) for candidate in candidates)
    found = grid.sql(f"""
        SELECT * FROM (
            SELECT n, sum((NOT excluded)::INT) OVER up, {pairs} FROM (SELECT n, excluded, {values} FROM cells)
            WINDOW up AS (ROWS UNBOUNDED PRECEDING)
        ) WHERE n IN (SELECT unnest(string_split('{numbers}', ','))::BIGINT)
        ORDER BY n""")
    sums, start = set(), [0.0] * len(numeric)
    before, rows_before = start, 0
    for candidate, (_, rows, *cells) in zip(candidates, found, strict=True):
        if _is_sum(candidate, cells, start, rows) or _is_sum(candidate, cells, before, rows - rows_before):
            sums.add(candidate.number)
        before, rows_before = [running for _, running in cells], rows
    # Where "Total" is a category, a few of its many rows add up by chance.
    return sums if len(sums) * 2 >= len(candidates) else sums & {row.number for row in candidates if row.marked}


def _is_sum(candidate: Candidate, cells: list[list[float]], bases: list[float], rows: int) -> bool:
    """Whether the row sums the `rows` above it. `cells` pairs each number with a running sum that began at `bases`."""
    labelled = candidate.matches(LABEL)
    tolerance = 2e-3 if labelled else 1e-9  # The figures above may have been rounded.
    agree = [
        math.isclose(stated, running - base, rel_tol=tolerance)
        for (stated, running), base in zip(cells, bases, strict=True)
        if stated
    ]
    if candidate.marked:  # Beside its sums it may hold a year or a mean.
        return rows > 0 and any(agree)
    return rows > 1 and any(agree) and sum(agree) >= len(agree) / (2 if labelled else 1)


def _is_unnamed(row: tuple[str | None, ...], above: tuple[str | None, ...]) -> bool:
    """Whether the row has only numbers, and nothing where the one above has its name or id."""
    key = next(at for at, cell in enumerate(above) if cell)
    return not row[key] and all(is_amount(cell) for cell in row if cell)


def _last_rows(grid: Grid) -> list[tuple[int, tuple[str | None, ...]]]:
    """Return the last rows with their numbers, from the bottom up."""
    last = grid.sql(f"SELECT n FROM body ORDER BY n DESC LIMIT {LAST_ROWS}")
    numbers = ", ".join(str(n - grid.first) for (n,) in last)
    found = grid.sql(f"SELECT rowid, {', '.join(grid.columns)} FROM raw WHERE rowid IN ({numbers or 'NULL'})")
    return sorted(((place + grid.first, tuple(cells)) for place, *cells in found), reverse=True)
