"""Reads the tables of a SQLite file."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing
from operator import methodcaller
from pathlib import Path

from . import identifier
from .sheet import Sheet, native


def read(path: Path, remarks: list[str]) -> Iterator[Sheet]:
    """Yield each table. Views and virtual tables would run code, so they are left out and named in `remarks`."""
    with closing(sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro&immutable=1", uri=True)) as database:
        database.text_factory = methodcaller("decode", "utf-8", "replace")
        database.execute("PRAGMA trusted_schema = OFF")
        listed = "SELECT name, rootpage FROM sqlite_master WHERE type IN ('table', 'view')"
        for name, stored in database.execute(listed).fetchall():
            if not stored:
                remarks.append(f"{identifier(name)} is a view or a virtual table, and was left out.")
            elif not name.startswith("sqlite_"):
                cursor = database.execute(f"SELECT * FROM {identifier(name)}")
                rows = ([value if type(value) is str else _text(value) for value in row] for row in cursor)
                yield Sheet(name, rows, header=[column[0] for column in cursor.description], keep_all=True)


def _text(value: float | bytes | None) -> str:
    if type(value) is int:
        return str(value)
    if isinstance(value, bytes):
        return f"({len(value)} bytes of binary data)"
    return "" if value is None else native(value)
