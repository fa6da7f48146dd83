"""Saves an attached file to the workspace, and reads it as a table, a document, text or an image."""

import re
from itertools import count
from pathlib import Path

from vitrina import Code, Image, ToolContext, ToolError
from vitrina.agent.displays import Display
from vitrina.agent.errors import Refused
from vitrina.agent.hosting.access import Access
from vitrina.agent.hosting.limits import FILE_BYTES, LOG_BYTES, VISITOR_FILE_BYTES
from vitrina.agent.transcript import Attachment
from vitrina.tools.support import images, workspace
from vitrina.tools.support.decoding import plain
from vitrina.tools.support.documents import extract, index
from vitrina.tools.support.tables import attach as tables
from vitrina.tools.support.workspace import amount, counted

LOG_NAME = re.compile(r"\.(log|out|err|txt|jsonl|ndjson)([.-][\d.-]+)?$|^(syslog|messages)(\.\d+)?$|_log$", re.I)
PREVIEW_LINES = 8
PREVIEW_CHARACTERS = 800

# How a file was read: a summary for the model, a preview, the image if it is one, and the tools that can read it.
Reading = tuple[str, tuple[Display, ...], Image | None, tuple[str, ...]]
TEXT_TOOLS = ("read_file", "search_files")


def size_limit(name: str, access: Access) -> int:
    """Return the most bytes that an attachment of this name may have."""
    if not access.owner:
        return VISITOR_FILE_BYTES
    return LOG_BYTES if LOG_NAME.search(workspace.safe_name(name)) else FILE_BYTES


def attach(name: str, data: bytes, context: ToolContext) -> Attachment:
    """Save a file and make it usable. Bad input gives a `failed` attachment, and leaves nothing behind."""
    name = workspace.safe_name(name)
    try:
        if len(data) > (limit := size_limit(name, context.access)):
            raise ToolError(f"It is over the limit of {amount(limit)}.")
        if not data:
            raise ToolError("It is empty.")
        place, new = _save(name, data, context)
        try:
            how, displays, image, tools = _read(place, data, context)
        except BaseException:
            if new:
                place.unlink()
                workspace.text_copy(place, context).unlink(missing_ok=True)
            raise
    except (ToolError, Refused) as error:
        return Attachment(name, f"{name} was not attached. {error}", failed=True)
    except Exception as error:  # An unexpected error from a library must not end the chat.
        return Attachment(name, f"{name} was not attached. Reading it raised {error!r}.", failed=True)
    renamed = f"; renamed, as the name {name} was taken" if place.name != name else ""
    return Attachment(place.name, f"{place.name} ({amount(len(data))}{renamed}) {how}", displays, image, tools=tools)


def detach(name: str, context: ToolContext) -> None:
    """Undo `attach`, for a file that was new to the chat."""
    place = workspace.root(context) / name
    tables.unload(name, context)
    index.remove(name, context)
    workspace.text_copy(place, context).unlink(missing_ok=True)
    place.unlink(missing_ok=True)


def _save(name: str, data: bytes, context: ToolContext) -> tuple[Path, bool]:
    """Save the file, under a numbered name if a different file has this one. Return its path, and whether it is new."""
    with workspace.changing:
        folder, wanted = workspace.root(context), Path(name)
        taken = {entry.name.casefold(): entry for entry in folder.iterdir()}  # macOS and Windows ignore case.
        for number in count(1):
            place = folder / (name if number == 1 else f"{wanted.stem}-{number}{wanted.suffix}")
            if (earlier := taken.get(place.name.casefold())) is None:
                break
            alike = earlier.is_file() and not earlier.is_symlink() and earlier.stat().st_size == len(data)
            if alike and earlier.read_bytes() == data:
                return earlier, False
        workspace.check_room(place, len(data), context)
        workspace.write(place, data, context)
        return place, True


def _read(place: Path, data: bytes, context: ToolContext) -> Reading:
    suffix = place.suffix.lower()
    if suffix in tables.SUFFIXES:
        loaded = tables.load(place, context)
        how = f"was read as tabular data, for query_database. {loaded.text}"
        return how, loaded.displays, None, ("query_database",)
    if suffix in images.SUFFIXES:
        image, how = images.prepare(data)
        return f"was read as {how}. It goes to models that take images.", (), image, ()
    if suffix in extract.PACKED or (suffix in extract.TEXT and len(data) <= extract.TEXT_BYTES):
        return _read_document(place, context)
    return _read_text(place, context)


def _read_document(place: Path, context: ToolContext) -> Reading:
    sections, how = extract.sections(place)
    text = "\n".join(f"[page {part.page}]\n{part.text}" if part.page else part.text for part in sections).strip()
    if not text:
        raise ToolError("It has no text.")
    if place.suffix.lower() in extract.PACKED:
        workspace.write(workspace.text_copy(place, context), text.encode(), context)
    index.add(place.name, sections, context)
    tools = "search_knowledge_base finds passages in it; read_file and search_files give its lines."
    return f"was read as {how}. {tools}", (_preview(text),), None, ("search_knowledge_base", *TEXT_TOOLS)


def _read_text(place: Path, context: ToolContext) -> Reading:
    try:
        _, encoding = workspace.text_source(place, context)
    except ToolError:
        kinds = ", ".join(suffix[1:] for suffix in (*sorted(tables.SUFFIXES), *extract.PACKED))
        raise ToolError(f"It is not text, an image, or a kind of file that can be read ({kinds}).") from None
    with place.open(encoding=encoding, errors="replace") as file:
        start = file.read(PREVIEW_CHARACTERS + 1)
        file.seek(0)
        lines = counted(sum(1 for _ in file), "line")
    how = f"was read as {encoding} text, {lines}. search_files counts and shows matching lines; read_file reads it."
    if place.suffix.lower() in extract.TEXT:
        how += f" It is over {amount(extract.TEXT_BYTES)}, so search_knowledge_base leaves it out."
    return how, (_preview(plain(start)),), None, TEXT_TOOLS


def _preview(text: str) -> Code:
    start = "\n".join(text[:PREVIEW_CHARACTERS].split("\n")[:PREVIEW_LINES]).rstrip()
    return Code(start if start == text.rstrip() else f"{start}\n…")
