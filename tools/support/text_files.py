"""What the file tools are built on: reading numbered lines, searching, and planning a write."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import TextIO

from vitrina import Code, Figure, Output, ToolContext, ToolError
from vitrina.agent.event_loop import in_thread, submit
from vitrina.agent.hosting.limits import MB
from vitrina.agent.hosting.programs import run_in_child
from vitrina.agent.storage import written_files
from vitrina.agent.transcript import Json, effects
from vitrina.tools.support import diffs, workspace
from vitrina.tools.support.decoding import BLOCK, decode, plain
from vitrina.tools.support.workspace import amount, counted

READ_CHARACTERS = 18_000
LINE_CHARACTERS = 300_000
SEARCH_SECONDS = 20
WRITE_CHARACTERS = 200_000
REPLACE_BYTES = MB
QUICK_DIFF = 100_000  # The product of two files' numbers of lines. Past it, comparing them can take seconds.
DIFF_SECONDS = 3
GREP = "vitrina.tools.support.grep"
ADVICE = "Put a backslash before ( [ * + ? to match them as text. Lookarounds and backreferences are not supported."


def read_lines(place: Path, start_line: int, max_lines: int, context: ToolContext) -> tuple[list[str], int, int]:
    """Return as many numbered lines as fit in a result, the number of the first, and how many lines the file has."""
    source, encoding = workspace.text_source(place, context)
    lines: list[str] = []
    room = READ_CHARACTERS
    with source.open(encoding=encoding, errors="replace") as file:
        total = count_lines(file)
        start = max(1, total + start_line + 1 if start_line < 0 else start_line)
        file.seek(0)
        for number, text in enumerate(islice(_lines_after(file, min(total, start - 1)), min(total, max_lines)), start):
            numbered = f"{number}: {text[:LINE_CHARACTERS].rstrip()}"
            if len(text) > LINE_CHARACTERS:
                numbered += "… [line cut: search_files reaches the rest]"
            room -= len(numbered) + 1
            if room < 0 and lines:
                break
            lines.append(numbered)
    return lines, start, total


def count_lines(file: TextIO) -> int:
    """It reads in blocks, as a single line can be as long as the file."""
    count, last = 0, "\n"
    while block := file.read(BLOCK):
        count, last = count + block.count("\n"), block[-1]
    return count + (last != "\n")


def _lines_after(file: TextIO, skipped: int) -> Iterator[str]:
    """Yield lines as plain text. Of a line that is too long to show, only a little more than can be shown is kept."""
    pieces: list[str] = []
    kept = 0
    while piece := file.readline(LINE_CHARACTERS):
        if not skipped and kept <= LINE_CHARACTERS:
            pieces.append(plain(piece))
            kept += len(pieces[-1])
        if piece.endswith("\n") and skipped:
            skipped -= 1
        elif piece.endswith("\n"):
            yield "".join(pieces)
            pieces, kept = [], 0
    if pieces:
        yield "".join(pieces)


async def search(pattern: str, path: str, max_lines: int, context: ToolContext) -> tuple[dict[str, Json], list[str]]:
    """Return what was found in each text file under the path, and remarks on the files that were left out."""
    files, remarks = await in_thread(_text_files, path, context)
    arguments = {"files": files, "pattern": pattern, "keep": max_lines}
    try:
        return await run_in_child(GREP, arguments, context.access, SEARCH_SECONDS), remarks
    except TimeoutError:
        raise ToolError(f"The search took over {SEARCH_SECONDS} seconds. Use a simpler pattern or one file.") from None
    except ChildProcessError:
        raise ToolError(f"The search ended unexpectedly. {ADVICE}") from None
    except ToolError as error:
        raise ToolError(f"{error}. {ADVICE}") from None


def search_report(files: dict[str, Json], remarks: list[str]) -> Output:
    """Put a search's results into words. The counts come first, because a long result is cut at its end."""
    lines, matches, literal = (sum(found[key] for found in files.values()) for key in ("lines", "matches", "literal"))
    matching = {name: found for name, found in files.items() if found["matches"]}
    among = f"among {counted(lines, 'line')} in {counted(len(files), 'file')}"
    if sample := next((name for name in files if name.endswith(f"({workspace.SAMPLE_MARK})")), None):
        among += f", {sample}" if len(files) == 1 else f", including {sample}"
    if len(matching) > 1:
        among += ": " + ", ".join(f"{found['matches']:,} in {name}" for name, found in matching.items())
    parts = list(remarks)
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
    """Return the path and encoding of each text file's text, by its title, and remarks on the files left out."""
    sources, skipped = {}, []
    for file in workspace.files_under(workspace.find(path, context)):
        try:
            sources[file] = workspace.text_source(file, context)
        except ToolError:
            skipped.append(workspace.name_of(file, context))
    if not sources:
        raise ToolError(f"{path!r} holds no text to search. list_directory shows what there is.")
    remarks = [f"Skipped, as not text: {', '.join(skipped)}."] if skipped else []
    sample = next((file for file in sources if workspace.is_sample(file, context)), None)
    if sample and any(file != sample and _is_attached(file, context) for file in sources):
        del sources[sample]  # Its invented lines must not be counted among the person's own.
        remarks.append(f"Left out: {workspace.title_of(sample, context)}. To search it, give it as the path.")
    titled = {workspace.title_of(file, context): (str(source), name) for file, (source, name) in sources.items()}
    return titled, remarks


def _is_attached(file: Path, context: ToolContext) -> bool:
    """Return whether a file came from the person, and was not created by `write_file`."""
    name = workspace.name_of(file, context)
    written = any(write.get("path") == name for write in effects(context.entries, written_files.WRITTEN))
    return not written or written_files.original(name, context).exists()


def plan_write(path: str, content: str, context: ToolContext) -> tuple[Path, str | None, str]:
    """Check a write, and return its path, the file's text if it exists, and the new text with the same line endings."""
    place = workspace.locate(path, context)
    name = workspace.name_of(place, context)
    if place.is_dir() or any(parent.is_file() for parent in place.parents):
        raise ToolError(f"{path!r} is a folder, or lies under a file. Choose another name.")
    portable = "/".join(map(workspace.safe_name, name.split("/")))
    if name != portable:
        raise ToolError(f"Not every system takes that name. Use {portable!r}.")
    if place.suffix.lower() in (".pdf", ".docx", ".xlsx"):
        raise ToolError(f"Only text can be written, so that would be no real {place.suffix} file. Use .md or .csv.")
    if len(content) > WRITE_CHARACTERS:
        raise ToolError(f"The limit for a written file is {WRITE_CHARACTERS:,} characters. Split it.")
    if place.exists() and place.stat().st_size > REPLACE_BYTES:
        raise ToolError(f"{name} is over {amount(REPLACE_BYTES)}, too large to replace. Choose another name.")
    old = decode(place.read_bytes(), workspace.encoding_of(place, context))[0] if place.exists() else None
    if old and "\r\n" in old:
        content = content.replace("\r\n", "\n").replace("\n", "\r\n")
    workspace.check_room(place, len(content.encode()), context)
    return place, old, content


def diff(place: Path, old: str | None, new: str, context: ToolContext) -> Code:
    before, after = (old or "").splitlines(), new.splitlines()
    if len(before) * len(after) <= QUICK_DIFF:
        changes = diffs.run(before, after)["changes"]
    else:
        try:
            job = run_in_child(diffs.__name__, {"before": before, "after": after}, context.access, DIFF_SECONDS)
            changes = submit(job).result()["changes"]
        except TimeoutError, MemoryError:
            changes = [f"-{line}" for line in before] + [f"+{line}" for line in after]
    name = workspace.name_of(place, context)
    header = [f"--- {'(new file)' if old is None else name}", f"+++ {name}"]
    return Code("\n".join(header + (changes or ["(no line changes)"])), "diff")
