"""Finds the header among a sheet's first rows."""

import re
from collections import Counter
from dataclasses import dataclass, field
from itertools import pairwise, zip_longest

from .amounts import UNIT, is_amount
from .conventions import MISSING
from .dates import MONTHS, is_date
from .sheet import quote, some

Row = list[str]

MAX_TITLES = 30
MAX_HEADER_ROWS = 5
TITLE = re.compile(rf"(?i)\d{{4}}|:$|\b(report|informe|bericht|rapport|{'|'.join(' '.join(MONTHS).split())})\b")
NO_VALUE = re.compile(f"{MISSING}|pending|unknown|absent|tb[acd]|pendiente|pendent|ausente|np|fehlt|offen")
UNIT_LABEL = re.compile(rf"[(\[].*[)\]]|{UNIT}|[-#]|\w{{1,3}}/\w{{1,3}}|(?i:units?|unidad(es)?|uds?\.?|pcs|years|años)")


@dataclass(frozen=True)
class Layout:
    """A sheet's header, in which a name may be empty. `start` is the number of rows above the data."""

    header: Row
    start: int
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def find_layout(head: list[Row]) -> Layout:
    """Find the header and where the data starts. `head` holds the first rows, trimmed; at least one is not empty."""
    places = [at for at, row in enumerate(head) if any(row)]
    rows = [head[at] for at in places]
    at = _header_place(rows, places)
    header, first, last, notes, warnings = rows[at], at, at, [], []

    def adjoins(upper: int) -> bool:
        return upper >= 0 and places[upper] + 1 == places[upper + 1] and last - first + 1 < MAX_HEADER_ROWS

    if _is_data(header, rows[at + 1 :]):
        warnings.append(f"Row {places[at] + 1} looks like data rather than a header, so the columns are numbered.")
        header, last = [""] * len(header), at - 1
    else:
        while rows[last + 2 :] and adjoins(last) and _continues(rows[last], rows[last + 1], rows[last + 2 :]):
            last += 1
        while adjoins(first - 1) and _groups(rows[first - 1], _join(rows[first : last + 1])):
            first -= 1
        header = _join(rows[first : last + 1])
        if first < last:
            notes.append(f"Rows {places[first] + 1} to {places[last] + 1} together name the columns.")
        if rows[last + 2 :] and _is_units(rows[last + 1], rows[last + 2 :]):
            last += 1
            units = [f"{quote(name)} in {unit}" for name, unit in zip(header, rows[last], strict=False) if unit]
            warnings.append(f"Set aside row {places[last] + 1} as units: {some(units, 20)}.")
    if titles := [f"row {place + 1} {quote(*head[place])}" for place in places[:first]]:
        warnings.insert(0, f"Set aside as titles: {some(titles)}.")
    return Layout(header, places[last] + 1 if last >= at else places[at], notes, warnings)


def _header_place(rows: list[Row], places: list[int]) -> int:
    """Pick the first row that is as wide as the table, unless a fuller row of names follows soon after it."""
    typical = sorted(map(_filled, rows))[len(rows) * 3 // 4]
    start = next(at for at, row in enumerate(rows) if _filled(row) * 2 > typical)
    if any(len(row) == len(rows[-1]) > 1 for row in rows[:start]) and _only_names_some(rows[start - 1], rows[start:]):
        return start - 1
    while start + 1 < len(rows) and _is_comment(rows[start], rows[start + 1 :]):
        start += 1
    for at in range(start + 1, min(len(rows) - 1, start + MAX_TITLES)):
        row, above, apart = rows[at], rows[start:at], places[at] > places[at - 1] + 1
        if _has_values(row):
            continue
        kinds = _column_kinds(rows[at + 1 :])
        if any(_fits(other, kinds) and _filled(other) > 2 for other in above):
            break
        fuller = all(_breadth(other) < _breadth(row) for other in above)
        details = all(map(_is_detail, above)) and not (above[1:] and _fits(above[-1], kinds))
        typed = _names_typed_column(row, kinds)
        titled = (
            all(map(_is_title, above)) and _fits(rows[at + 1], kinds) and _names_all_typed_columns(row, rows[at + 1 :])
        )
        if (fuller and (apart or typed)) or (details and apart and typed) or titled:
            return at
    return start


def _has_values(row: Row) -> bool:
    return any(_kind(cell) and not _is_year(cell) for cell in row)


def _is_detail(row: Row) -> bool:
    """Whether it is like the lines that open a bank statement: "Account | 123", "From: | 1/2/26 | To: | 9/2/26"."""
    return _filled(row) <= 2 or _has_values(row) or any(cell.endswith(":") for cell in row)


def _is_title(row: Row) -> bool:
    """Whether it is like "Sales report | January 2026", rather than like the names of columns."""
    cells = [cell for cell in row if cell]
    return len(cells) <= 3 and sum(bool(TITLE.search(cell)) or len(cell.split()) > 2 for cell in cells) * 2 >= len(
        cells
    )


def _names_all_typed_columns(row: Row, below: list[Row]) -> bool:
    """Whether the row has a word above each column of numbers or dates, and not one such as "pending" or "n/a"."""
    cells = [_cell(row, at) for at in _column_kinds(below)]
    words = all(cell and not _kind(cell) and not NO_VALUE.fullmatch(cell) for cell in cells)
    return bool(cells) and words and not set(cells) & {cell for other in below for cell in other}


def _only_names_some(row: Row, below: list[Row]) -> bool:
    """Whether a row with few cells is still the header, as no other stands above the data."""
    return _is_data(below[0], below[1:]) and any(row[1:])


def _is_comment(row: Row, below: list[Row]) -> bool:
    return bool(re.match(r"```|sep=|# ", row[0])) and not _is_data(below[0], below[1:])


def _is_data(row: Row, below: list[Row]) -> bool:
    """Whether the row has numbers or dates like those below. Years, or numbers that count up, name periods instead."""
    kinds = _column_kinds(below)
    if not _fits(row, kinds):
        return False
    alike = [(cell, at) for at, cell in enumerate(row) if at in kinds and _kind(cell) == kinds[at]]
    years = all(_is_year(cell) and not _is_year(_cell(below[0], at)) for cell, at in alike)
    counting = len(alike) > 2 and all(
        a.isdecimal() and b.isdecimal() and int(a) + 1 == int(b) for (a, _), (b, _) in pairwise(alike)
    )
    return not (years or counting)


def _is_units(row: Row, below: list[Row]) -> bool:
    """Whether the row gives each column's unit. Above a column of text, "m" and "L" are sizes and not units."""
    kinds = _column_kinds(below)
    return _names_typed_column(row, kinds) and all(
        UNIT_LABEL.fullmatch(cell) and (at in kinds or not cell.isalpha()) for at, cell in enumerate(row) if cell
    )


def _continues(upper: Row, row: Row, below: list[Row]) -> bool:
    """Whether the row is more of the header: it names the columns of figures, and starts with no name of its own."""
    if _is_units(row, below) or (upper[0] and row[0] not in ("", upper[0])):
        return False
    periods = [cell for cell in row[1:] if cell]
    by_year = len(periods) > 1 and all(map(_is_year, periods)) and not _is_data(row, below)
    return by_year or (_filled(row) > 1 and _names_all_typed_columns(row, below[-20:]) and not _has_values(row))


def _groups(upper: Row, header: Row) -> bool:
    """Whether the header's names repeat or are missing, and the row above tells them apart."""
    names = [name for name in header if name]
    lacking = any(top and not name for top, name in zip(upper, header, strict=False))
    return _filled(upper) > 1 and (lacking or len(set(names)) < len(names))


def _join(rows: list[Row]) -> Row:
    """Join a header's rows. A name in an upper row holds for the columns to its right, within the group above it."""
    names, path = [], [""] * len(rows)
    for at in range(len(rows[-1])):
        cells = [_cell(row, at) for row in rows]
        start = next((level for level, cell in enumerate(cells) if cell), 0)
        path = path[:start] + cells[start:]
        names.append(" ".join(dict.fromkeys(filter(None, path))))
    return names


def _column_kinds(rows: list[Row]) -> dict[int, str]:
    """Map each column that mostly holds numbers or dates to "number" or "date"."""
    columns = zip_longest(*rows[:20], fillvalue="")
    counts = (Counter(_kind(cell) for cell in column if cell).most_common(1) for column in columns)
    return {at: count[0][0] for at, count in enumerate(counts) if count and count[0][0]}


def _fits(row: Row, kinds: dict[int, str]) -> bool:
    """Whether the row has numbers and dates where the columns do, and no words there."""
    matches = [_kind(cell) == kind for at, kind in kinds.items() if (cell := _cell(row, at))]
    return bool(matches) and all(matches)


def _names_typed_column(row: Row, kinds: dict[int, str]) -> bool:
    return any(_cell(row, at) for at in kinds)


def _kind(cell: str) -> str:
    if len(cell) > 50:
        return ""
    if is_amount(cell):
        return "number"
    return "date" if is_date(cell) else ""


def _is_year(cell: str) -> bool:
    return bool(re.fullmatch(r"(19|20)\d\d", cell))


def _cell(row: Row, at: int) -> str:
    return row[at] if at < len(row) else ""


def _filled(row: Row) -> int:
    return sum(map(bool, row))


def _breadth(row: Row) -> tuple[int, int]:
    return _filled(row), len(set(row) - {""})
