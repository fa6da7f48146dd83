"""The search behind `search_files`. Only a child process imports this module.

A model writes the pattern, so it runs on Arrow's RE2, which never backtracks, and in a process that can be killed.
"""

import re
import struct
import sys
import unicodedata
from pathlib import Path
from typing import Any

from vitrina import ToolError
from vitrina.tools.support.decoding import plain, shortened

if Path(sys.argv[0]).name == "child.py":  # Arrow starts a third sooner without numpy, but other processes need it.
    sys.modules["numpy"] = None  # type: ignore[assignment]
import pyarrow  # type: ignore[import-untyped]
from pyarrow import compute

BLOCK_CHARACTERS = 2_000_000
LINE_CHARACTERS = 400


def run(files: dict[str, tuple[str, str]], pattern: str, keep: int) -> dict[str, Any]:
    """Search the files, each given by name with its path and encoding. They share the `keep` lines to show."""
    pattern = _searchable(pattern)
    try:
        compute.match_substring_regex(_split(""), pattern)
    except pyarrow.ArrowInvalid as error:
        raise ToolError(str(error)) from None
    results = {}
    for name, (path, encoding) in files.items():
        results[name] = _search(path, encoding, pattern, keep)
        keep = max(1, keep - len(results[name]["shown"]))
    return results


def _search(path: str, encoding: str, pattern: str, keep: int) -> dict[str, Any]:
    """Count a file's lines and matches, and keep the first `keep` matches and the last, as [number, text]."""
    shown: list[tuple[int, str]] = []
    last: list[tuple[int, str]] = []
    total = matches = literal = 0
    with Path(path).open(encoding=encoding, errors="replace") as file:
        while block := file.read(BLOCK_CHARACTERS):
            block = _searchable(block + file.readline()).removesuffix("\n")
            lines = _split(block)
            hits = compute.indices_nonzero(compute.match_substring_regex(lines, pattern, ignore_case=True))
            shown += [_excerpt(lines, at, total, pattern) for at in hits[: keep - len(shown)].to_pylist()]
            last = [_excerpt(lines, at, total, pattern) for at in hits[-1:].to_pylist()] or last
            if re.search(r"[][()$+?*]", pattern) and pattern in block:
                literal += compute.match_substring(lines, pattern, ignore_case=True).true_count
            matches += len(hits)
            total += len(lines)
    return {"lines": total, "matches": matches, "literal": literal, "shown": sorted({*shown, *last})}


def _searchable(text: str) -> str:
    """Return plain text with its accents composed. The app never does this: a run of accents takes quadratic time."""
    return unicodedata.normalize("NFC", plain(text))


def _split(block: str) -> Any:
    """Return the lines as an Arrow array, built from buffers because `pyarrow.array` would import pandas."""
    data = block.encode()
    buffers = [None, pyarrow.py_buffer(struct.pack("2i", 0, len(data))), pyarrow.py_buffer(data)]
    return compute.split_pattern(pyarrow.Array.from_buffers(pyarrow.string(), 1, buffers), "\n").values


def _excerpt(lines: Any, at: int, before: int, pattern: str) -> tuple[int, str]:
    """Return a line's number and text. A long line is cut down to the part around the match."""
    text = lines[at].as_py()
    if len(text) > LINE_CHARACTERS:
        offset = compute.find_substring_regex(lines[at : at + 1], pattern, ignore_case=True)[0].as_py()
        start = max(0, len(text.encode()[:offset].decode(errors="ignore")) - LINE_CHARACTERS // 2)
        text = shortened(text[start:], LINE_CHARACTERS)
        if start > 0:
            text = f"…{text}"
    return before + at + 1, text
