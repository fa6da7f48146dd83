"""Tools that list, read, search and write the files in a chat's workspace."""

from typing import Annotated

from pydantic import Field

from vitrina import Code, File, Output, Table, ToolContext, ToolError, tool
from vitrina.agent.displays import Cell, Display
from vitrina.agent.storage import written_files
from vitrina.tools.support import text_files, workspace
from vitrina.tools.support.decoding import shortened
from vitrina.tools.support.workspace import amount, counted

LISTED = 200


@tool
def list_directory(context: ToolContext, path: str = ".") -> Output:
    """List the chat's workspace files."""
    files = workspace.files_under(workspace.find(path, context))
    rows: list[list[Cell]] = [[workspace.title_of(f, context), amount(f.stat().st_size)] for f in files[:LISTED]]
    title = counted(len(files), "file") + (f", the first {LISTED} shown" if len(files) > LISTED else "")
    text = "\n".join([title, *(f"{name}: {size}" for name, size in rows)])
    return Output(text, Table(["File", "Size"], rows, title))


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
    name = workspace.title_of(place, context)
    lines, start, total = text_files.read_lines(place, start_line, max_lines, context)
    if not total:
        return Output(f"{name} is empty.")
    if start > total:
        raise ToolError(f"{name} has only {counted(total, 'line')}. Give a lower start_line.")
    end = start + len(lines) - 1
    title = f"{name}, lines {start} to {end} of {total}"
    more = f" (start_line={end + 1} reads on)" if end < total else ""
    body = "\n".join(lines)
    return Output(f"{title}{more}:\n{body}", Code(f"{title}\n\n{shortened(body, text_files.READ_CHARACTERS)}"))


@tool(timeout=text_files.SEARCH_SECONDS + 10)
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
    found, remarks = await text_files.search(pattern, path, max_lines, context)
    return text_files.search_report(found, remarks)


def _preview(path: str, content: str, context: ToolContext) -> list[Display]:
    """Show the change as a diff, while the call waits for approval."""
    return [text_files.diff(*text_files.plan_write(path, content, context), context)]


@tool(confirm=True, preview=_preview, computed=True)
def write_file(path: str, content: str, context: ToolContext) -> Output:
    """Save a text file for download.

    Creates or replaces the whole file.
    """
    with workspace.changing:
        place, old, content = text_files.plan_write(path, content, context)
        effect = written_files.note_write(workspace.name_of(place, context), content, context)
        workspace.write(place, content.encode(), context)
    diff, replaced = text_files.diff(place, old, content, context), old is not None
    text = f"{'Replaced' if replaced else 'Created'} {workspace.name_of(place, context)} "
    text += f"({amount(len(content.encode()))}, UTF-8). The person can download it from this step."
    if replaced and place.suffix.lower() in (".csv", ".tsv"):
        text += " A table that was loaded from the earlier file keeps the earlier data."
    return Output(text, diff, File(place.name, content), effects=[effect])
