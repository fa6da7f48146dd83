"""How plain data shows on a card: as a table or a tree, which stays small however large the data is."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import Any

from vitrina.agent.displays import Branch, Cell, Display, Table, Tree
from vitrina.agent.values import Data, as_text, compact

UNPACKED_CHARACTERS = 250_000
UNPACKED_ROWS = 1000
PREVIEW_ROWS = 200
PREVIEW_CELLS = 4000
PREVIEW_CHARACTERS = 100_000
TREE_LINES = 400
TREE_LEVELS = 12
TREE_ITEMS = 50  # of one list or object
TREE_TABLES = 5
TEXT_CHARACTERS = 500  # of one value in a tree or a preview
SUMMARY_CHARACTERS = 80


def of(data: Data) -> list[Display]:
    """How data shows. Text, a number or an empty list needs no display, as the card then shows the model's text."""
    if table := _as_table(data) or _records(data):
        return [table]
    if not (data and isinstance(data, list | dict)):
        return []
    tables: list[Table] = []
    return [Tree(tuple(_branches(data, TREE_LINES, (), tables))), *tables]


def _as_table(data: Any) -> Table | None:
    """The table, if the data has the form in which values.py writes one and holds nothing else."""
    match data:
        case {"row_count": int(), "columns": [*columns], "rows": [*rows], **rest} if rest.keys() <= {
            "caption",
            "column_levels",
        } and all(type(row) is list for row in rows):
            caption = as_text(data.get("caption", ""))
            return Table([*map(as_text, columns)], [*map(_cells, rows)], caption)
    return None


def _records(data: Any) -> Table | None:
    """A list of objects as a table, if they have enough keys in common to fill half of it."""
    if not (isinstance(data, list) and all(isinstance(record, dict) for record in data)):
        return None
    columns = list(dict.fromkeys(key for record in data for key in record))
    if not columns or 2 * sum(map(len, data)) < len(columns) * len(data):
        return None
    return Table(columns, [_cells([record.get(key) for key in columns]) for record in data])


def _cells(row: list[Data]) -> list[Cell]:
    return [compact(cell) if isinstance(cell, (list, dict)) else cell for cell in row]


def _branches(
    data: list[Data] | dict[str, Data], lines: int, path: tuple[str, ...], tables: list[Table]
) -> Iterator[Branch]:
    """About `lines` lines of a tree, shared out among the items. A table inside it is added to `tables`."""
    pairs = data.items() if isinstance(data, dict) else enumerate(data)
    shown = list(islice(pairs, min(TREE_ITEMS, lines)))
    share = (lines - len(shown)) // max(1, sum(isinstance(value, list | dict) for _, value in shown))
    for key, value in shown:
        name = shortened(str(key), SUMMARY_CHARACTERS)
        if not (value and isinstance(value, list | dict)):
            text = '""' if value == "" else as_text(value)
            yield Branch(name, shortened(text, TEXT_CHARACTERS))
        elif len(tables) < TREE_TABLES and (table := _as_table(value)):
            tables.append(replace(table, caption=table.caption or " › ".join([*path, name])))
            yield Branch(name, "(the table below)")
        else:
            inside = _branches(value, share, (*path, name), tables) if share and len(path) < TREE_LEVELS else ()
            yield Branch(name, _summary(value), tuple(inside))
    if len(data) > len(shown):
        yield Branch("", f"… and {len(data) - len(shown):,} more")


def _summary(data: list[Data] | dict[str, Data]) -> str:
    if isinstance(data, list):
        return "[1 item]" if len(data) == 1 else f"[{len(data):,} items]"
    firsts = islice(data.items(), 5)
    pairs = [key if isinstance(value, list | dict) else f"{key}: {as_text(value)}" for key, value in firsts]
    return "{" + shortened(", ".join(pairs) + (", …" if len(data) > len(pairs) else ""), SUMMARY_CHARACTERS) + "}"


def packed(table: Table, most: int) -> Table:
    """A large table as a preview, with its rows packed for a download unless they are too large to keep."""
    everything = compact(table.rows)
    if len(everything) <= UNPACKED_CHARACTERS and len(table.rows) <= UNPACKED_ROWS:
        return table
    rows = table.rows[: max(1, min(PREVIEW_ROWS, PREVIEW_CELLS // max(1, len(table.columns))))]
    preview: list[list[Cell]] = []
    size = 0
    for row in rows:
        preview.append([shortened(cell, TEXT_CHARACTERS) if isinstance(cell, str) else cell for cell in row])
        size += len(compact(preview[-1]))
        if size > PREVIEW_CHARACTERS:
            break
    partial = table.partial or len(everything) > most
    return replace(
        table, rows=preview, partial=partial, row_count=len(table.rows), packed="" if partial else everything
    )


def shortened(text: str, most: int) -> str:
    return text if len(text) <= most else text[:most] + " …"
