"""The program behind `search_files`: a JSON request on standard input, a JSON answer on standard output.

A model writes the pattern, so it runs on Arrow's RE2, which never backtracks, and in a process that can be ended.
"""

import json
import re
import struct
import sys
import unicodedata
from collections.abc import Iterator
from typing import Any

BLOCK_CHARACTERS = 2_000_000
LINE_CHARACTERS = 400
COLOUR_CODE = re.compile(r"\x1b\[[\d;]*[mK]")


def plain(text: str) -> str:
    """Text as a person sees it, and so would search for it: no colour codes, NULs or hard spaces."""
    text = COLOUR_CODE.sub("", text) if "\x1b" in text else text
    return text.replace("\0", "").replace("\xa0", " ")


def searchable(text: str) -> str:
    """Plain text with its accents joined. For the child only: a long run of accents takes quadratic time."""
    return unicodedata.normalize("NFC", plain(text))


def search(path: str, encoding: str, pattern: str, keep: int) -> dict[str, Any]:
    """Count a file's lines and matches, and keep the first `keep` matches and the last, as [number, text]."""
    shown: list[tuple[int, str]] = []
    last: list[tuple[int, str]] = []
    total = matches = literal = 0
    for block in blocks(path, encoding):
        lines = split(block)
        hits = compute.indices_nonzero(compute.match_substring_regex(lines, pattern, ignore_case=True))
        shown += [excerpt(lines, at, total, pattern) for at in hits[: keep - len(shown)].to_pylist()]
        last = [excerpt(lines, at, total, pattern) for at in hits[-1:].to_pylist()] or last
        if re.search(r"[][()$+?*]", pattern) and pattern in block:
            literal += compute.match_substring(lines, pattern, ignore_case=True).true_count
        matches += len(hits)
        total += len(lines)
    return {"lines": total, "matches": matches, "literal": literal, "shown": sorted({*shown, *last})}


def blocks(path: str, encoding: str) -> Iterator[str]:
    with open(path, encoding=encoding, errors="replace") as file:  # noqa: PTH123
        while block := file.read(BLOCK_CHARACTERS):
            yield searchable(block + file.readline()).removesuffix("\n")


def split(block: str) -> Any:
    """The lines as an Arrow array, built from buffers because `pyarrow.array` would import pandas."""
    data = block.encode()
    buffers = [None, pyarrow.py_buffer(struct.pack("2i", 0, len(data))), pyarrow.py_buffer(data)]
    return compute.split_pattern(pyarrow.Array.from_buffers(pyarrow.string(), 1, buffers), "\n").values


def excerpt(lines: Any, at: int, before: int, pattern: str) -> tuple[int, str]:
    """A line's number and text; of a long line, the part around the match."""
    text = lines[at].as_py()
    if len(text) > LINE_CHARACTERS:
        offset = compute.find_substring_regex(lines[at : at + 1], pattern, ignore_case=True)[0].as_py()
        start = max(0, len(text.encode()[:offset].decode(errors="ignore")) - LINE_CHARACTERS // 2)
        end = start + LINE_CHARACTERS
        text = "…" * (start > 0) + text[start:end] + "…" * (end < len(text))
    return before + at + 1, text


def answer(files: list[tuple[str, str]], pattern: str, keep: int) -> dict[str, Any]:
    pattern = searchable(pattern)
    try:
        compute.match_substring_regex(split(""), pattern)
    except pyarrow.ArrowInvalid as error:
        return {"error": str(error)}
    results = []
    for path, encoding in files:
        results.append(search(path, encoding, pattern, keep))
        keep = max(1, keep - len(results[-1]["shown"]))
    return {"files": results}


if __name__ == "__main__":
    sys.modules["numpy"] = None  # type: ignore[assignment]  # Arrow starts a third sooner without it.
    import pyarrow  # type: ignore[import-untyped]
    from pyarrow import compute

    json.dump(answer(**json.load(sys.stdin)), sys.stdout)
