"""A sheet's cells as text inside DuckDB, where a whole column can be judged at once."""

import unicodedata
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from . import Connection, literal
from .sheet import quote

CELL, ROW = "\x1f", "\x1e"
CHUNK_CELLS = 40_000
INVISIBLE = {"\xa0": " ", "\u202f": " ", "\u2009": " ", "\u200b": "", "\ufeff": "", "\x00": "", "\x1a": ""}


class Grid:
    """The view `cells` has each row's number `n` and its `columns`; `body` omits the rows that are set aside.

    The last column holds whatever lay beyond the header's width. An empty cell is NULL.
    """

    def __init__(self, connection: Connection, width: int, first: int) -> None:
        self.connection, self.width, self.first = connection, width, first
        self.columns = [f"c{at}" for at in range(width + 1)]
        self.notes: list[str] = []

    def fill(self, rows: Iterator[list[str]], scratch: Path, keep_empty: bool) -> None:
        """Through a regular CSV file, which is by far DuckDB's fastest way in."""
        short, lost, number, longest = [], 0, self.first, 0
        with scratch.open("wb") as file:
            while chunk := list(islice(rows, CHUNK_CELLS // self.width + 1)):
                for at in [at for at, row in enumerate(chunk) if len(row) != self.width]:
                    row = chunk[at]
                    if len(row) < self.width and sum(map(bool, row)) > 1:
                        short.append(number + at)
                    chunk[at] = [*row[: self.width], *[""] * (self.width - len(row))]
                    if extra := [cell for cell in row[self.width :] if cell.strip()]:
                        chunk[at].append(" | ".join(extra))
                text = _clean(chunk)
                lost += text.count("\ufffd")
                data = text.encode().replace(b'"', b'""').replace(b"\x1f", b'","').replace(b"\x1e", b'"\n"')
                longest = max(longest, len(data))
                file.writelines([b'"', data, b'"\n'])
                number += len(chunk)
        self._load(scratch, longest, keep_empty)
        if short:
            self.notes.append(f"{len(short)} row(s) end early (first: row {short[0]}); their last cells are NULL.")
        if lost:
            self.notes.append(f"{lost} character(s) could not be decoded, and show as \ufffd.")

    def _load(self, scratch: Path, longest: int, keep_empty: bool) -> None:
        empty = "false" if keep_empty else f"coalesce({', '.join(self.columns)}) IS NULL"
        types = ", ".join(f"{column}: 'VARCHAR'" for column in self.columns)
        self.connection.execute(f"""
            CREATE OR REPLACE TABLE raw AS SELECT *, {empty} AS aside
            FROM read_csv({literal(str(scratch))}, columns = {{{types}}}, auto_detect = false, header = false,
                delim = ',', quote = '"', escape = '"', new_line = '\\n', null_padding = true, parallel = false,
                max_line_size = {longest + 100}, buffer_size = {max(2 * longest + 200, 2**21)});
            CREATE OR REPLACE VIEW cells AS SELECT rowid + {self.first} AS n, * FROM raw;
            CREATE OR REPLACE VIEW body AS FROM cells WHERE NOT aside""")

    def ask(self, sql: str) -> list[tuple[Any, ...]]:
        return self.connection.execute(sql).fetchall()

    def set_aside(self, numbers: Iterable[int], aside: bool = True) -> None:
        if listed := ",".join(str(number - self.first) for number in numbers):
            places = f"SELECT unnest(string_split('{listed}', ','))::BIGINT"
            self.connection.execute(f"UPDATE raw SET aside = {aside} WHERE rowid IN ({places})")

    def cite(self, column: str, number: int) -> str:
        [(cell,)] = self.ask(f"SELECT {column} FROM raw WHERE rowid = {number - self.first}")
        return f"{quote(cell)} in row {number}"


def tidy(text: str) -> str:
    """Text that looks the same is made the same: accents are composed, and special spaces made plain."""
    for special, plain in INVISIBLE.items():
        text = text.replace(special, plain)
    return unicodedata.normalize("NFC", text)


def _clean(chunk: list[list[str]]) -> str:
    """The rows as one tidy string of trimmed cells. Working on all of it at once is many times faster."""
    text = tidy(ROW.join(map(CELL.join, chunk)))
    clashes = text.count(CELL) + text.count(ROW) != sum(map(len, chunk)) - 1
    probe = f"{CELL}{text}{CELL}".replace(ROW, CELL)
    padded = any(blank in probe and (blank + CELL in probe or CELL + blank in probe) for blank in " \t\r\n")
    if clashes:
        return _clean([[cell.replace(CELL, " ").replace(ROW, " ") for cell in row] for row in chunk])
    if padded:
        return ROW.join([CELL.join(map(str.strip, row.split(CELL))) for row in text.split(ROW)])
    return text
