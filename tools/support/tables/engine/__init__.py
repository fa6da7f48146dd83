"""What runs in the child process. These modules import each other relatively, and nothing of the app."""

import duckdb

Connection = duckdb.DuckDBPyConnection


class Problem(Exception):
    """An expected failure, worded for the model and the person."""


def connect(memory: int, threads: int, spill: str = "") -> Connection:
    """An empty database that never fetches an extension, and that spills to disk only if given a folder."""
    connection = duckdb.connect(
        config={
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            "python_enable_replacements": False,
            "memory_limit": f"{memory // 2}B",  # DuckDB counts only part of what it uses.
            "threads": threads,
            "temp_directory": spill,
        }
    )
    connection.execute("SET enable_progress_bar = false")
    return connection


def literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'
