"""Tells whether a zip or JSON file holds tables. That means reading all of it, so this runs in a child process."""

import json
from pathlib import Path
from typing import Any
from zipfile import ZipFile

from vitrina.tools.support.archives import check_zip

RECORD, EMPTY_RECORD = object(), object()


def run(path: str, zipped: bool) -> dict[str, Any]:
    """Return the file's `form`, which is "" for JSON that is not an array of records."""
    if not zipped:
        return {"form": "json" if _holds_records(Path(path).read_bytes()) else ""}
    check_zip(Path(path))
    with ZipFile(path) as archive:
        return {"form": "ods" if "content.xml" in archive.namelist() else "xlsx"}


def _holds_records(data: bytes) -> bool:
    try:
        text = data.decode(json.detect_encoding(data), errors="replace")
        if not text.lstrip().startswith("["):
            return False
        # Each object shrinks to a marker as soon as it is parsed, so a large file takes little memory.
        found = json.loads(text, object_pairs_hook=lambda pairs: RECORD if pairs else EMPTY_RECORD)
    except ValueError, RecursionError:
        return False
    return RECORD in found and all(each in (RECORD, EMPTY_RECORD) for each in found)
