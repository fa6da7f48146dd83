"""Reads one document into a chat's search index. A small file can take much memory, so this runs in a child process."""

from pathlib import Path
from typing import Any

from vitrina import ToolError
from vitrina.tools.support.documents import extract, index

START_CHARACTERS = 2000


def run(path: str, name: str, encoding: str, database: str, copy: str, required: bool) -> dict[str, Any]:
    """Index the file under this name, and write its text to `copy` if given. Return how it was read and begins.

    If text is `required`, a file without any changes nothing.
    """
    sections, how = extract.sections(Path(path), encoding)
    text = "\n".join(f"[page {part.page}]\n{part.text}" if part.page else part.text for part in sections).strip()
    if not text and required:
        raise ToolError("It has no text.")
    if copy:
        Path(copy).write_bytes(text.encode())
    index.add(Path(database), name, sections)
    return {"how": how, "start": text[:START_CHARACTERS]}
