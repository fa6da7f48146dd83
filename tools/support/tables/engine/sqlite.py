"""Reading the tables of a SQLite file."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing
from operator import methodcaller
from pathlib import Path

from vitrina import ToolError

from . import identifier
from .sheet import Sheet, native

DAMAGED = "It is a damaged SQLite database ({}). Copy it again while no program has it open."


def read(path: Path, remarks: list[str]) -> Iterator[Sheet]:
    """Views and virtual tables are programs rather than data, so they are only named in `remarks`."""
    try:
        with closing(sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro&immutable=1", uri=True)) as database:
            database.text_factory = methodcaller("decode", "utf-8", "replace")
            database.execute("PRAGMA trusted_schema = OFF")
            listed = "SELECT name, rootpage FROM sqlite_master WHERE type IN ('table', 'view')"
            for name, stored in database.execute(listed).fetchall():
                if not stored:
                    remarks.append(f"{identifier(name)} is a view or a virtual table, and was left out.")
                elif not name.startswith("sqlite_"):
                    cursor = database.execute(f"SELECT * FROM {identifier(name)}")
                    yield Sheet(name, _rows(cursor), header=[column[0] for column in cursor.description])
    except sqlite3.Error as error:
        raise ToolError(DAMAGED.format(error)) from None


def _rows(cursor: sqlite3.Cursor) -> Iterator[list[str]]:
    try:
        for row in cursor:
            yield [value if type(value) is str else str(value) if type(value) is int else _text(value) for value in row]
    except sqlite3.Error as error:
        raise ToolError(DAMAGED.format(error)) from None


def _text(value: float | bytes | None) -> str:
    if isinstance(value, bytes):
        return f"({len(value)} bytes of binary data)"
    return "" if value is None else native(value)
