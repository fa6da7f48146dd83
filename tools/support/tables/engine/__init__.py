"""The table engine. It runs in a child process, so to start quickly it imports nothing of the app but ToolError."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import duckdb

Connection = duckdb.DuckDBPyConnection
Json = dict[str, Any]


@contextmanager
def connect(memory: int, threads: int, spill: str = "") -> Iterator[Connection]:
    """Open an empty database that never downloads an extension, and that spills to disk only if given a folder."""
    config: Json = {
        "autoinstall_known_extensions": False,
        "autoload_known_extensions": False,
        "python_enable_replacements": False,
        "memory_limit": f"{memory // 2}B",  # DuckDB counts only part of what it uses.
        "threads": threads,
        "temp_directory": spill,
    }
    try:
        with duckdb.connect(config=config) as connection:
            connection.execute("SET enable_progress_bar = false")
            yield connection
    except duckdb.OutOfMemoryException:
        raise MemoryError from None


def literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'
