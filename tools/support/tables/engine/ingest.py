"""Reads one attached file into a DuckDB file of typed tables."""

import re
import sqlite3
from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path

from vitrina import ToolError

from . import Connection, Json, connect, delimited, identifier, literal, records, sqlite, workbook
from .columns import Column, read_columns
from .grid import Grid, tidy
from .groups import fill_groups
from .layout import Layout, find_layout
from .names import GENERIC_SHEET, first_free, keywords, sql_name
from .non_data_rows import exclude_footnotes, exclude_repeats, exclude_totals
from .query import fetch
from .sheet import NATIVE, Sheet, quote, some

MAX_TABLES = 100
MAX_COLUMNS = 500
HEAD_ROWS = 100
PREVIEW_ROWS = 5
OVERFLOW = "extra_cells"
DAMAGED_SQLITE = "It is a damaged SQLite database ({}). Copy it again while no program has it open."
TOO_MANY_TABLES = f"It has more than the limit of {MAX_TABLES} sheets or tables. Attach only those needed."


def run(memory: int, path: str, form: str, encoding: str, target: str, taken: list[str], values: int) -> Json:
    """Write the tables to `target`, under names not `taken`. Returns their `tables`, and `remarks` on the file."""
    file, scratch = Path(path), Path(target).parent
    remarks: list[str] = []
    tables: list[Json] = []
    with connect(memory, threads=2, spill=str(scratch / "spill")) as connection:
        connection.execute(f"ATTACH {literal(target)} AS store (BLOCK_SIZE 65536)")
        connection.execute("SET disabled_compression_methods = 'fsst,zstd,alprd'")  # They are slow to try.
        reserved = keywords(connection)
        try:
            for sheet in _sheets(file, form, encoding, scratch, remarks):
                if len(tables) == MAX_TABLES:
                    raise ToolError(TOO_MANY_TABLES)
                if table := _read(connection, sheet, f"__{len(tables)}", scratch, reserved, values):
                    tables.append(table)
                elif sheet.name:
                    remarks.append(" ".join([f"The sheet {quote(sheet.name)} is empty.", *sheet.warnings]))
        except sqlite3.Error as error:  # Rows are read lazily, so damage can show at any point of the loop.
            raise ToolError(DAMAGED_SQLITE.format(error)) from None
        if not tables:
            raise ToolError(" ".join(["It holds no table.", *remarks]))
        stem, names = sql_name(file.stem, reserved) or "data", set(taken)
        for at, table in enumerate(tables):
            choices = _choices(stem, table["sheet"], form in workbook.FORMATS and len(tables) == 1, reserved)
            table["name"] = first_free(names, *choices)
            names.add(table["name"])
            if table["name"] != choices[0]:
                table["notes"].insert(0, f"The name {choices[0]} was taken by another table.")
            connection.execute(f"ALTER TABLE store.__{at} RENAME TO {identifier(table['name'])}")
        connection.execute("CHECKPOINT store")
    return {"tables": tables, "remarks": remarks}


def _sheets(file: Path, form: str, encoding: str, scratch: Path, remarks: list[str]) -> Iterator[Sheet]:
    if form == "text":
        return delimited.read(file, encoding)
    if form == "json":
        return records.read(file, encoding, MAX_COLUMNS)
    return sqlite.read(file, remarks) if form == "sqlite" else workbook.read(file, form, scratch)


def _choices(stem: str, sheet: str, alone: bool, reserved: set[str]) -> list[str]:
    own, both = sql_name(sheet, reserved), sql_name(f"{stem} {sheet}", reserved)
    if alone or not own:
        return [stem]
    return [both] if GENERIC_SHEET.fullmatch(sheet) else [own, both]


def _read(connection: Connection, sheet: Sheet, name: str, scratch: Path, reserved: set[str], values: int) -> Json:
    """Store the sheet as a table, and describe it. An empty sheet gives nothing."""
    if not (found := _fill(connection, sheet, scratch)):
        return {}
    grid, layout = found
    notes, warnings = [*sheet.notes, *layout.notes], [*sheet.warnings, *layout.warnings, *grid.warnings]
    if sheet.header is None:
        warnings += exclude_repeats(grid, layout.header) + exclude_footnotes(grid)
    totals, doubts = exclude_totals(grid, sheet.keep_all)
    warnings += totals + doubts
    names = _column_names(grid, layout.header, reserved, notes, warnings)
    if sheet.header is None:
        groups = fill_groups(grid, names)
        warnings, doubts = warnings + groups, doubts + groups
    columns, reading, unread = read_columns(grid, names, sheet.delimiter)
    said = {"notes": notes + reading, "warnings": warnings + unread, "doubts": doubts, "set_aside": totals}
    return _store(grid, name, columns, values) | said | {"sheet": sheet.name}


def _fill(connection: Connection, sheet: Sheet, scratch: Path) -> tuple[Grid, Layout] | None:
    head: list[list[str]] = []
    if sheet.header is not None:
        layout, width = Layout(sheet.header, 0), len(sheet.header)
    else:
        filled = 0
        for row in sheet.rows:
            cells = [tidy(cell).strip() for cell in row] if any(row) else []
            head.append(cells)
            if any(cells):
                filled += 1
            if filled == HEAD_ROWS:
                break
        if not filled:
            return None
        layout = find_layout(head)
        # The header may lack its last names, so the usual row counts too.
        lengths = Counter(len(row) for row in head[layout.start :] if any(row))
        width = max([len(layout.header), *(length for length, count in lengths.items() if count == lengths.total())])
        if sheet.delimiter and width > len(layout.header):
            layout.warnings.append("The rows have more cells than the header, so check that each name fits its column.")
    if width > MAX_COLUMNS:
        raise ToolError(f"It has {width} columns, and the limit is {MAX_COLUMNS}. Attach only those needed.")
    grid = Grid(connection, width, first=layout.start + 1)
    grid.fill(chain(islice(head, layout.start, None), sheet.rows), scratch / "cells.csv", sheet.header is not None)
    return grid, layout


def _column_names(
    grid: Grid, header: list[str], reserved: set[str], notes: list[str], warnings: list[str]
) -> dict[str, str]:
    """Name the grid's columns, leaving out those with neither a heading nor a value."""
    _, counts = grid.counts()
    names: dict[str, str] = {}
    changed = []
    for at, column in enumerate(grid.columns[:-1]):
        label = header[at].removeprefix(NATIVE) if at < len(header) else ""
        if label or counts[at]:
            plain = sql_name(label, reserved)
            names[column] = first_free(set(names.values()), plain or f"column_{at + 1}")
            if label and (names[column] != plain or re.search(r"[^\w\s.()-]", label) or len(label) > len(plain) + 5):
                changed.append(f"{names[column]} is {quote(label)}")
    if changed:
        notes.append(f"Headings: {some(changed, 20)}.")
    if counts[-1]:
        extra = grid.columns[-1]
        names[extra] = first_free(set(names.values()), OVERFLOW)
        [(first,)] = grid.sql(f"SELECT min(n) FROM body WHERE {extra} IS NOT NULL")
        warnings.append(
            f"{counts[-1]} row(s) have more cells than the header (first: row {first}), so their values may be in "
            f"the wrong columns. The surplus is in {names[extra]}."
        )
    return names or {grid.columns[0]: "column_1"}


def _store(grid: Grid, table: str, columns: list[Column], values: int) -> Json:
    names: list[str] = []
    for column in columns:
        names.append(first_free(names, column.name))
    selected = ", ".join(f"({c.sql})::{c.type} AS {identifier(name)}" for c, name in zip(columns, names, strict=True))
    grid.sql(f"CREATE TABLE store.{table} AS SELECT {selected} FROM body")
    [(rows,)] = grid.sql(f"SELECT count(*) FROM store.{table}")
    described = [
        {"name": name, "type": column.type, "values": _first_values(grid, table, identifier(name), values)}
        for name, column in zip(names, columns, strict=True)
    ]
    preview = fetch(grid.connection.sql(f"FROM store.{table}"), PREVIEW_ROWS)["rows"]
    return {"rows": rows, "columns": described, "preview": preview}


def _first_values(grid: Grid, table: str, column: str, wanted: int) -> list[str]:
    """Return the first distinct values. Only a column that starts with few of them is searched to its end."""
    present = f"SELECT {column} AS v FROM store.{table} WHERE {column} IS NOT NULL"
    values = dict.fromkeys(value for (value,) in grid.sql(f"SELECT left(v::VARCHAR, 80) FROM ({present} LIMIT 200)"))
    if len(values) < wanted:
        rest = grid.sql(f"SELECT left(v::VARCHAR, 80) FROM (SELECT DISTINCT v FROM ({present}) LIMIT {wanted})")
        values |= dict.fromkeys(sorted(value for (value,) in rest))
    return list(values)[:wanted]
