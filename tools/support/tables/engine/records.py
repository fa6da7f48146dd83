"""Reads a JSON array of records as a sheet."""

import json
import math
import re
from collections.abc import Iterator
from pathlib import Path

from vitrina import ToolError

from . import Json
from .sheet import Sheet, native

SEPARATORS = re.compile(r"[\s,\[\ufeff]*")


def read(path: Path, encoding: str, most_columns: int) -> Iterator[Sheet]:
    """Yield one sheet, with a column for every key that any record has. The file must be valid JSON."""
    text = path.read_text(encoding, errors="replace")
    keys: dict[str, None] = {}
    for record in _records(text):
        keys |= dict.fromkeys(record)
        if len(keys) > most_columns:
            raise ToolError(f"Its records have more than the limit of {most_columns} keys. Rename it to .txt.")
    rows = ([_text(record.get(key)) for key in keys] for record in _records(text))
    notes = ["Each JSON record is a row. A nested key is a column of its own, and a list is JSON text."]
    yield Sheet("", rows, notes, header=list(keys))


def _records(text: str) -> Iterator[Json]:
    """Parse one record at a time, since all of them together take many times the file's size in memory."""
    decoder, at = json.JSONDecoder(), 0
    while (gap := SEPARATORS.match(text, at)) and text[gap.end()] != "]":
        record, at = decoder.raw_decode(text, gap.end())
        yield _flat(record)


def _flat(record: Json, prefix: str = "") -> Json:
    flat: Json = {}
    for key, value in record.items():
        if type(value) is dict:
            flat |= _flat(value, f"{prefix}{key}.")
        else:
            flat[prefix + key] = value
    return flat


def _text(value: object) -> str:
    if value is None:
        return ""
    if isinstance(value, float):
        return native(value) if math.isfinite(value) else str(value)
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return text if text.isascii() else text.encode(errors="replace").decode()  # JSON can escape half a character.
