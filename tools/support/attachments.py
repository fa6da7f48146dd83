"""Saves an attached file to the workspace, and reads it as a table, a document, text or an image."""

import filecmp
import logging
import re
from dataclasses import replace
from itertools import count
from pathlib import Path

from vitrina import Code, Image, ToolContext, ToolError
from vitrina.agent import pictures
from vitrina.agent.displays import Display, Note
from vitrina.agent.errors import Refused
from vitrina.agent.event_loop import submit
from vitrina.agent.hosting.access import Access
from vitrina.agent.hosting.limits import (
    FILE_BYTES,
    LOG_BYTES,
    VISITOR_FILE_BYTES,
    image_bytes,
)
from vitrina.agent.hosting.programs import TooDemanding, run_job
from vitrina.agent.transcript import Attachment
from vitrina.tools.support import charsets, unreadable, workspace
from vitrina.tools.support.decoding import BLOCK, plain
from vitrina.tools.support.documents import attach as documents
from vitrina.tools.support.tables import attach as tables
from vitrina.tools.support.text_files import count_lines
from vitrina.tools.support.workspace import amount, counted

LOG_NAME = re.compile(r"\.(log|out|err|txt|jsonl|ndjson)([.-][\d.-]+)?$|^(syslog|messages)(\.\d+)?$|_log$", re.I)
IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg", ".gif", ".webp", ".bmp", ".tif", ".tiff", ".avif")
PREVIEW_LINES = 8
PREVIEW_CHARACTERS = 800
NON_ASCII_LINES = 3
GUESSED = "The encoding was guessed. If the text looks garbled, “Read as…” on the file's card changes it."
TEXT_TOOLS = ("read_file", "search_files")


def size_limit(name: str, access: Access) -> int:
    """Return the most bytes that an attachment of this name may have."""
    if not access.owner:
        return VISITOR_FILE_BYTES
    return LOG_BYTES if LOG_NAME.search(workspace.safe_name(name)) else FILE_BYTES


def too_large(name: str, access: Access) -> str:
    """Return why a file over its limit is refused, and what to do."""
    return f"It is over the limit of {amount(size_limit(name, access))}. Split it, or attach the part that matters."


def refused(name: str, why: str) -> Attachment:
    """Return what tells the person and the model that a file was not attached."""
    name = workspace.safe_name(name)
    return Attachment(name, f"{name} was not attached. {why}", failed=True)


def attach(name: str, source: Path, context: ToolContext, among: int = 1) -> Attachment:
    """Copy a file to the workspace and make it usable. Bad input gives a `failed` attachment, and leaves nothing.

    `among` is how many files its message has.
    """
    name = workspace.safe_name(name)
    try:
        if (size := source.stat().st_size) > size_limit(name, context.access):
            raise ToolError(too_large(name, context.access))
        if not size:
            raise ToolError("It is empty.")
        place, new = _save(name, source, context)
        try:
            file = _read(place, context, among)
        except BaseException:
            if new:
                place.unlink()
                workspace.text_copy(place, context).unlink(missing_ok=True)
            raise
    except Exception as error:  # An unexpected error from a library must not end the chat.
        return refused(name, _cause(error, context))
    renamed = f"; renamed, as the name {name} was taken" if place.name != name else ""
    return replace(file, summary=f"{place.name} ({amount(size)}{renamed}) {file.summary}")


def reread(name: str, encoding: str, context: ToolContext) -> Attachment:
    """Read an attached text file again, in an encoding that the person chose. If that fails, nothing changes."""
    place = workspace.root(context) / workspace.safe_name(name)
    try:
        if encoding not in charsets.CHOICES or not place.is_file():
            raise ToolError("Attach it again.")
        before = workspace.chosen_encoding(place, context)
        workspace.choose_encoding(place, encoding, context)
        try:
            file = _read(place, context)
        except BaseException:
            workspace.choose_encoding(place, before, context)
            raise
    except Exception as error:
        return Attachment(
            name, f"{name} could not be read as {encoding}, so it is as it was. {_cause(error, context)}", failed=True
        )
    return replace(file, summary=f"{name} ({amount(place.stat().st_size)}) {file.summary}")


def detach(name: str, context: ToolContext) -> None:
    """Undo `attach`, for a file that was new to the chat."""
    place = workspace.root(context) / name
    tables.unload(name, context)
    documents.forget(name, context)
    workspace.text_copy(place, context).unlink(missing_ok=True)
    place.unlink(missing_ok=True)


def _save(name: str, source: Path, context: ToolContext) -> tuple[Path, bool]:
    """Save the file, under a numbered name if a different file has this one. Return its path, and whether it is new."""
    with workspace.changing:
        folder, wanted = workspace.root(context), Path(name)
        taken = {entry.name.casefold(): entry for entry in folder.iterdir()}  # macOS and Windows ignore case.
        for number in count(1):
            place = folder / (name if number == 1 else f"{wanted.stem}-{number}{wanted.suffix}")
            if (earlier := taken.get(place.name.casefold())) is None:
                break
            if not earlier.is_symlink() and filecmp.cmp(earlier, source, shallow=False):
                return earlier, False
        workspace.check_room(place, source.stat().st_size, context)
        workspace.write(place, source, context)
        return place, True


def _cause(error: Exception, context: ToolContext) -> str:
    if isinstance(error, ToolError | Refused):
        return str(error)
    logging.error("Reading an attached file failed", exc_info=error)
    return f"Reading it raised {repr(error) if context.access.owner else type(error).__name__}."


def _read(place: Path, context: ToolContext, among: int = 1) -> Attachment:
    """Make a saved file usable. The summary goes on from the file's name, as in "was read as…"."""
    suffix = place.suffix.lower()
    if suffix in IMAGE_SUFFIXES:
        return _read_image(place, context, among)
    if suffix in documents.PACKED:
        return _read_document(place, "", context)
    try:
        encoding = workspace.encoding_of(place, context)
    except ToolError:
        encoding = ""
    if tables.is_table(place, context):
        loaded = tables.load(place, context)
        how = f"was read as tabular data, for query_database. {loaded.text}"
        file = Attachment(place.name, how, loaded.displays, tools=("query_database",))
    elif suffix in unreadable.BY_SUFFIX or not encoding:
        raise ToolError(unreadable.BY_SUFFIX.get(suffix, unreadable.OTHERWISE))
    elif suffix in documents.TEXT and place.stat().st_size <= documents.TEXT_BYTES:
        try:
            file = _read_document(place, encoding, context)
        except TooDemanding:
            file = _read_text(place, encoding, "It is too complex to index, so search_knowledge_base leaves it out.")
    elif suffix in documents.TEXT:
        why = f"It is over {amount(documents.TEXT_BYTES)}, so search_knowledge_base leaves it out."
        file = _read_text(place, encoding, why)
    elif suffix == ".json":
        why = "It is not an array of records in strictly valid JSON, so it is no SQL table."
        file = _read_text(place, encoding, why)
    else:
        file = _read_text(place, encoding)
    return file if encoding in ("", "ascii") else _with_encoding(file, place, encoding, context)


def _with_encoding(file: Attachment, place: Path, encoding: str, context: ToolContext) -> Attachment:
    """Add what lets the person judge the encoding: lines that depend on it, and a count of unreadable characters."""
    lines, damaged = charsets.inspect(place, encoding, NON_ASCII_LINES)
    chosen = workspace.chosen_encoding(place, context)
    if not (lines or chosen):
        return file
    preview = "".join(display.text for display in file.displays if display.kind == "code")
    remarks: list[str] = []
    displays: list[Display] = []
    if chosen:
        remarks.append(f"The encoding {encoding} was chosen on the file's card. Earlier readings no longer hold.")
    elif not encoding.startswith("utf"):
        remarks.append(GUESSED)
    if damaged and "query_database" not in file.tools:  # The table reader gives its own count.
        remarks.append(charsets.warning(damaged))
        displays.append(Note(remarks[-1]))
    if unseen := {number: text for number, text in lines.items() if text not in preview}:
        displays.append(charsets.listing(unseen))
    summary = "\n".join([file.summary, *remarks])
    return replace(file, summary=summary, displays=(*file.displays, *displays), encoding=encoding)


def _read_image(place: Path, context: ToolContext, among: int) -> Attachment:
    job = {"source": str(place.absolute()), "most_bytes": image_bytes(context.access, among)}
    image = submit(run_job(pictures.FITTER, job, context.access, pictures.FITTER_SECONDS, "Scale it down.")).result()
    how = f"was read as {image['how']}. It goes to models that take images."
    return Attachment(place.name, how, image=Image(image["media_type"], image["data"]))


def _read_document(place: Path, encoding: str, context: ToolContext) -> Attachment:
    how, text = documents.read(place, encoding, context)
    how = f"was read as {how}. search_knowledge_base finds passages in it; read_file and search_files give its lines."
    return Attachment(place.name, how, (_preview(text),), tools=("search_knowledge_base", *TEXT_TOOLS))


def _read_text(place: Path, encoding: str, remark: str = "") -> Attachment:
    with place.open(encoding=encoding, errors="replace") as file:
        start = ""
        while len(start) <= PREVIEW_CHARACTERS and (block := file.read(BLOCK)):  # A log can begin with many NULs.
            start += plain(block)
        file.seek(0)
        lines = counted(count_lines(file), "line")
    how = f"was read as {encoding} text, {lines}. search_files counts and shows matching lines; read_file reads it."
    return Attachment(place.name, f"{how} {remark}".strip(), (_preview(start),), tools=TEXT_TOOLS)


def _preview(text: str) -> Code:
    start = "\n".join(text[:PREVIEW_CHARACTERS].split("\n")[:PREVIEW_LINES]).rstrip()
    return Code(start if start == text.rstrip() else f"{start}\n…")
