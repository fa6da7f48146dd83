"""Splits a CSV or TSV file into cells."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from vitrina import ToolError

from .amounts import is_amount
from .sheet import Sheet

DELIMITERS = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas"}  # A tie goes to the rarest in prose.
NO_DELIMITER = "\x1f"
SAMPLE_CHARACTERS = 1_000_000


def read(path: Path, encoding: str) -> Iterator[Sheet]:
    csv.field_size_limit(2**31 - 1)
    with path.open(encoding=encoding, errors="replace", newline="") as file:
        lines = file.readlines(SAMPLE_CHARACTERS)[:500]
    if re.match(r"\s*(<[!?a-zA-Z]|\[\s*\{|\{\s*\")", "".join(lines[:3])):
        raise ToolError("It holds HTML, XML or JSON, not rows of cells. Export it again as CSV or XLSX.")
    delimiter = _delimiter(lines)
    layout = f"separated by {DELIMITERS[delimiter]}" if delimiter in DELIMITERS else "with one column"
    notes = [f"Read as {encoding} text, {layout}."]
    warnings: list[str] = []
    yield Sheet("", _rows(path, encoding, delimiter, warnings), notes, warnings, delimiter=delimiter)


def _delimiter(lines: list[str]) -> str:
    """Choose the delimiter that gives the most rows the same number of cells."""
    lines = [line for line in lines if line.strip() and not line.startswith(("#", "```"))] or lines
    if lines and (declared := re.match(r'"?sep=([\t;|,])', lines[0])):
        return declared[1]
    if lines and not set(lines[0]) & set(DELIMITERS) and all(is_amount(line.strip()) for line in lines[1:]):
        return NO_DELIMITER  # Its commas are decimal.

    def agreement(delimiter: str) -> float:
        widths = [len(row) for row in csv.reader(lines, delimiter=delimiter, skipinitialspace=True)]
        split = Counter(width for width in widths if width > 1)
        # Rows that lost their last, empty cells still count for something.
        agreeing = max(split.values(), default=0) + split.total()
        return agreeing / len(widths) if split and (widths[0] > 1 or split.total() > 1) else 0

    best = max(DELIMITERS, key=agreement)
    return best if agreement(best) >= 0.4 else NO_DELIMITER


def _rows(path: Path, encoding: str, delimiter: str, warnings: list[str]) -> Iterator[list[str]]:
    """Parse strictly if possible. A lenient parser lets a stray quote swallow later rows, so it gets one line a row."""
    with path.open(encoding=encoding, errors="replace", newline="") as file:
        strict = csv.reader(file, delimiter=delimiter, skipinitialspace=True, strict=True)
        line = 0
        try:
            for row in strict:
                line = strict.line_num
                yield row
            return
        except csv.Error:
            warnings.append(f"Line {line + 1} has irregular quotation marks, so cells from there on may lack some.")
        file.seek(0)
        lenient = csv.reader(islice(file, line, None), delimiter=delimiter, skipinitialspace=True)
        for count, row in enumerate(lenient, 1):
            if lenient.line_num != count:
                raise ToolError(
                    f"Line {line + count} opens a quotation mark and does not close it, so its rows cannot be told "
                    "apart. Close or remove that mark, or save the file as XLSX."
                )
            yield row
