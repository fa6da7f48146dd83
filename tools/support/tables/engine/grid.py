"""A sheet's cells as text inside DuckDB, where a whole column can be judged at once."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from . import Connection, literal
from .sheet import quote

Cells = tuple[str | None, ...]

CELL, QUOTE = "\x1f", "\x1d"  # Control characters, so that hardly any cell needs quoting.
CHUNK_CELLS = 10_000
PADDED = re.compile(f" (?:[{CELL}\n]|(?<=[{CELL}\n] )|(?<=^ ))")
INVISIBLE = {"\xa0": " ", "\u202f": " ", "\u2009": " ", "\u200b": "", "\ufeff": "", "\x00": "", "\x1a": ""}


class Grid:
    """The view `cells` has each row's number `n` and its `columns`; `body` is the same without the excluded rows.

    The last column holds whatever lay beyond the header's width. An empty cell is NULL.
    """

    def __init__(self, connection: Connection, width: int, first: int) -> None:
        self.connection, self.width, self.first = connection, width, first
        self.columns = [f"c{at}" for at in range(width + 1)]
        self.warnings: list[str] = []
        self._counts: tuple[int, list[int]] | None = None

    def fill(self, rows: Iterator[list[str]], scratch: Path, keep_empty: bool) -> None:
        """Load the rows by way of a CSV file, which is by far the fastest way into DuckDB."""
        short, lost, number, longest = [], 0, self.first, 0
        with scratch.open("wb") as file:
            while chunk := list(islice(rows, CHUNK_CELLS // self.width + 1)):
                for at, row in enumerate(chunk):
                    if len(row) == self.width:
                        row.append("")
                        continue
                    if len(row) < self.width and sum(map(bool, row)) > 1:
                        short.append(number + at)
                    extra = " | ".join(cell for cell in row[self.width :] if cell.strip())
                    chunk[at] = [*row[: self.width], *[""] * (self.width - len(row)), extra]
                text = _lines(chunk)
                lost += text.count("\ufffd") if "\ufffd" in text else 0
                longest = max(longest, file.write(text.encode()))
                number += len(chunk)
        self._load(scratch, longest, keep_empty)
        if short:
            self.warnings.append(f"{len(short)} row(s) end early (first: row {short[0]}); their last cells are NULL.")
        if lost:
            self.warnings.append(f"{lost} character(s) could not be decoded, and show as \ufffd.")

    def _load(self, scratch: Path, longest: int, keep_empty: bool) -> None:
        empty = "false" if keep_empty else f"coalesce({', '.join(self.columns)}) IS NULL"
        types = ", ".join(f"{column}: 'VARCHAR'" for column in self.columns)
        self.connection.execute(f"""
            CREATE OR REPLACE TABLE raw AS SELECT *, {empty} AS excluded
            FROM read_csv({literal(str(scratch))}, columns = {{{types}}}, auto_detect = false, header = false,
                delim = '{CELL}', quote = '{QUOTE}', escape = '{QUOTE}', new_line = '\\n',
                max_line_size = {longest + 100}, buffer_size = {max(2 * longest + 200, 2**21)});
            CREATE OR REPLACE VIEW cells AS SELECT rowid + {self.first} AS n, * FROM raw;
            CREATE OR REPLACE VIEW body AS FROM cells WHERE NOT excluded""")

    def only(self, column: str) -> str:
        """Return SQL for one column of `body`, with `n`. A query on the whole view takes longer the wider it is."""
        return f"(SELECT rowid + {self.first} AS n, {column} FROM raw WHERE NOT excluded)"

    def sql(self, statement: str) -> list[tuple[Any, ...]]:
        return self.connection.execute(statement).fetchall()

    def counts(self) -> tuple[int, list[int]]:
        """Return the number of rows in `body`, and for each column how many of them have a value."""
        if self._counts is None:
            [(total, *filled)] = self.sql("SELECT count(*), count(COLUMNS('^c')) FROM body")
            self._counts = total, filled
        return self._counts

    def rows(self, condition: str, most: int) -> dict[int, Cells]:
        """Return the first rows of `body` that meet a condition, by their numbers."""
        found = self.sql(f"SELECT rowid, * FROM raw WHERE NOT excluded AND {condition} LIMIT {most}")
        return {place + self.first: tuple(cells) for place, *cells, _ in found}

    def numbered(self, numbers: Iterable[int]) -> dict[int, Cells]:
        wanted = set(numbers)
        return dict(sorted(self.rows(self.among(wanted), len(wanted)).items()))

    def last_rows(self, most: int) -> dict[int, Cells]:
        return self.numbered(n for (n,) in self.sql(f"SELECT n FROM body ORDER BY n DESC LIMIT {most}"))

    def exclude(self, numbers: Iterable[int]) -> None:
        if wanted := set(numbers):
            self.sql(f"UPDATE raw SET excluded = true WHERE {self.among(wanted)}")
            self._counts = None

    def among(self, numbers: Collection[int]) -> str:
        """Return SQL that selects these rows of `raw`. A long list is parsed far sooner as one text."""
        if not numbers:
            return "false"
        listed = ",".join(str(number - self.first) for number in numbers)
        within = f"rowid BETWEEN {min(numbers) - self.first} AND {max(numbers) - self.first}"
        return f"{within} AND rowid IN (SELECT unnest(string_split('{listed}', ','))::BIGINT)"

    def cite(self, column: str, number: int) -> str:
        [(cell,)] = self.sql(f"SELECT {column} FROM raw WHERE rowid = {number - self.first}")
        return f"{quote(cell)} in row {number}"


def tidy(text: str) -> str:
    """Make text that looks the same compare equal, by composing accents and replacing special spaces."""
    for special, plain in INVISIBLE.items():
        text = text.replace(special, plain)
    return unicodedata.normalize("NFC", text)


def _lines(chunk: list[list[str]]) -> str:
    """Join rows into lines of tidy, trimmed cells. Cleaning cell by cell is five times slower, and seldom needed."""
    text = tidy("\n".join(map(CELL.join, chunk))) + "\n"
    regular = text.count("\n") == len(chunk) and text.count(CELL) == len(chunk) * (len(chunk[0]) - 1)
    if regular and not any(char in text for char in ("\r", "\t", QUOTE)) and not PADDED.search(text):
        return text
    return "".join([CELL.join(map(_field, row)) + "\n" for row in chunk])


def _field(cell: str) -> str:
    if cell.isascii() and cell.isprintable():
        return cell.strip()
    cell = tidy(cell).replace(QUOTE, " ").replace("\r\n", "\n").replace("\r", "\n").strip()
    return f"{QUOTE}{cell}{QUOTE}" if cell else ""
