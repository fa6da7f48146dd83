"""Listing, reading, searching and writing the files in a chat's workspace."""

import difflib
from itertools import islice
from pathlib import Path
from typing import Annotated

from pydantic import Field

from vitrina import Code, Figure, File, Output, Table, ToolContext, ToolError, tool
from vitrina.agent.displays import Cell, Display
from vitrina.agent.event_loop import in_thread
from vitrina.agent.hosting.limits import MB
from vitrina.agent.storage import written_files
from vitrina.agent.transcript import Json
from vitrina.tools.support import workspace
from vitrina.tools.support.decoding import decode, plain
from vitrina.tools.support.programs import run_in_child
from vitrina.tools.support.workspace import amount, counted

LISTED = 200
READ_CHARACTERS = 18_000
LINE_CHARACTERS = 300_000
SEARCH_SECONDS = 20
WRITE_CHARACTERS = 200_000
REPLACE_BYTES = MB
GREP = "vitrina.tools.support.grep"
ADVICE = "Put a backslash before ( [ * + ? to match them as text. Lookarounds and backreferences are not supported."


@tool
def list_directory(context: ToolContext, path: str = ".") -> Output:
    """List the chat's workspace files."""
    files = workspace.files_under(workspace.find(path, context))
    rows: list[list[Cell]] = [[workspace.name_of(f, context), amount(f.stat().st_size)] for f in files[:LISTED]]
    title = counted(len(files), "file") + (f", the first {LISTED} shown" if len(files) > LISTED else "")
    return Output(
        "\n".join([title, *(f"{name} ({size})" for name, size in rows)]), Table(["File", "Size"], rows, title)
    )


@tool
def read_file(
    path: str, context: ToolContext, start_line: int = 1, max_lines: Annotated[int, Field(ge=1)] = 100
) -> Output:
    """Read lines of a file in the workspace.

    Args:
        start_line: From 1. A negative number counts from the end.
    """
    place = workspace.find(path, context)
    if place.is_dir():
        raise ToolError(f"{path!r} is a folder. Use list_directory to see its files.")
    name = workspace.name_of(place, context)
    source, encoding = workspace.text_source(place, context)
    with source.open(encoding=encoding, errors="replace") as file:
        total = sum(1 for _ in file)
        if not total:
            return Output(f"{name} is empty.")
        start = max(1, total + start_line + 1 if start_line < 0 else start_line)
        if start > total:
            raise ToolError(f"{name} has only {counted(total, 'line')}. Give a lower start_line.")
        file.seek(0)
        lines: list[str] = []
        room = READ_CHARACTERS
        for number, line in enumerate(islice(file, start - 1, min(total, start - 1 + max_lines)), start):
            cut = "… [line cut: search_files reaches the rest]" * (len(line) > LINE_CHARACTERS)
            numbered = f"{number}: {plain(line[:LINE_CHARACTERS]).rstrip()}{cut}"
            if (room := room - len(numbered) - 1) < 0 and lines:
                break
            lines.append(numbered)
    end = start + len(lines) - 1
    title = f"{name}, lines {start} to {end} of {total}"
    more = f" (start_line={end + 1} reads on)" if end < total else ""
    body = "\n".join(lines)
    shown = body[:READ_CHARACTERS] + "…" * (len(body) > READ_CHARACTERS)
    return Output(f"{title}{more}:\n{body}", Code(f"{title}\n\n{shown}"))


@tool(timeout=SEARCH_SECONDS + 25)
async def search_files(
    pattern: Annotated[str, Field(min_length=1, max_length=1000)],
    context: ToolContext,
    path: str = ".",
    max_lines: Annotated[int, Field(ge=1, le=200)] = 20,
) -> Output:
    """Count and show files' matching lines.

    Args:
        pattern: A regular expression, such as error|timeout. Case is ignored.
        path: A file or folder in the workspace.
    """
    sources, skipped = await in_thread(_text_files, path, context)
    arguments = {"files": sources, "pattern": pattern, "keep": max_lines}
    try:
        found = await run_in_child(GREP, arguments, context.access, SEARCH_SECONDS)
    except TimeoutError:
        raise ToolError(f"The search took over {SEARCH_SECONDS} seconds. Use a simpler pattern or one file.") from None
    except ChildProcessError:
        raise ToolError(f"The search ended unexpectedly. {ADVICE}") from None
    except ToolError as error:
        raise ToolError(f"{error}. {ADVICE}") from None
    return _report(found, skipped)


def _report(files: dict[str, Json], skipped: list[str]) -> Output:
    """Counts come first, since a long result is cut at its end."""
    lines, matches, literal = (sum(found[key] for found in files.values()) for key in ("lines", "matches", "literal"))
    matching = {name: found for name, found in files.items() if found["matches"]}
    among = f"among {counted(lines, 'line')} in {counted(len(files), 'file')}"
    if len(matching) > 1:
        among += ": " + ", ".join(f"{found['matches']:,} in {name}" for name, found in matching.items())
    parts = [f"Skipped, as not text: {', '.join(skipped)}."] if skipped else []
    if literal and literal != matches:
        parts.append(f"Read as plain text, the pattern is in {counted(literal, 'line')}: escape it to get just those.")
    for name, found in matching.items():
        shown = found["shown"]
        some = f" (the first {len(shown) - 1} and the last)" if len(shown) < found["matches"] else ""
        parts.append("\n".join([f"{name}{some}:", *(f"{number}: {text}" for number, text in shown)]))
    text = "\n\n".join([f"{counted(matches, 'matching line')} {among}.", *parts])
    listing = [Code("\n\n".join(parts))] if parts else []
    return Output(text, Figure("Matching lines", f"{matches:,}", among), *listing)


def _text_files(path: str, context: ToolContext) -> tuple[dict[str, tuple[str, str]], list[str]]:
    """Each text file's name, with where its text is and in which encoding; and the other files' names."""
    sources, skipped = {}, []
    files = workspace.files_under(workspace.find(path, context))
    for file in sorted(files, key=lambda file: file.name == workspace.SAMPLE_LOG.name):  # People's own files first
        try:
            source, encoding = workspace.text_source(file, context)
            sources[workspace.name_of(file, context)] = (str(source), encoding)
        except ToolError:
            skipped.append(workspace.name_of(file, context))
    if not sources:
        raise ToolError(f"{path!r} holds no text to search. list_directory shows what there is.")
    return sources, skipped


def _preview(path: str, content: str, context: ToolContext) -> list[Display]:
    return [_plan(path, content, context)[2]]


@tool(confirm=True, preview=_preview, computed=True)
def write_file(path: str, content: str, context: ToolContext) -> Output:
    """Save a text file for download.

    Creates or replaces the whole file.
    """
    with workspace.changing:
        place, content, diff = _plan(path, content, context)
        replaced = place.exists()
        effect = written_files.note_write(workspace.name_of(place, context), content, context)
        workspace.write(place, content.encode(), context)
    text = f"{'Replaced' if replaced else 'Created'} {workspace.name_of(place, context)} "
    text += f"({amount(len(content.encode()))}, UTF-8). The person can download it from this step."
    if replaced and place.suffix.lower() in (".csv", ".tsv"):
        text += " A table that was loaded from the earlier file keeps the earlier data."
    return Output(text, diff, File(place.name, content), effects=[effect])


def _plan(path: str, content: str, context: ToolContext) -> tuple[Path, str, Code]:
    """Where a write would go, the text with the line ends that the file has now, and the change."""
    place = workspace.locate(path, context)
    name = workspace.name_of(place, context)
    if place.is_dir() or any(parent.is_file() for parent in place.parents):
        raise ToolError(f"{path!r} is a folder, or lies under a file. Choose another name.")
    if name != (portable := "/".join(map(workspace.safe_name, name.split("/")))):
        raise ToolError(f"Not every system takes that name. Use {portable!r}.")
    if place.suffix.lower() in (".pdf", ".docx", ".xlsx"):
        raise ToolError(f"Only text can be written, so that would be no real {place.suffix} file. Use .md or .csv.")
    if len(content) > WRITE_CHARACTERS:
        raise ToolError(f"The limit for a written file is {WRITE_CHARACTERS:,} characters. Split it.")
    if place.exists() and place.stat().st_size > REPLACE_BYTES:
        raise ToolError(f"{name} is over {amount(REPLACE_BYTES)}, too large to replace. Choose another name.")
    old = decode(place.read_bytes())[0] if place.exists() else None
    if old and "\r\n" in old:
        content = content.replace("\r\n", "\n").replace("\n", "\r\n")
    workspace.check_room(place, len(content.encode()), context)
    return place, content, Code(_diff(name, old, content), "diff")


def _diff(name: str, old: str | None, new: str) -> str:
    before, after = (old or "").splitlines(), new.splitlines()
    if len(before) * len(after) > 25_000_000:  # difflib's time grows with this product.
        changes = [f"-{line}" for line in before] + [f"+{line}" for line in after]
    else:
        changes = list(difflib.unified_diff(before, after, lineterm=""))[2:]
    header = [f"--- {'(new file)' if old is None else name}", f"+++ {name}"]
    return "\n".join(header + (changes or ["(no line changes)"]))
