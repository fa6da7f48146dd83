"""Keeps the files that `write_file` wrote consistent with the transcript when a version or branch changes it."""

import hashlib
import shutil
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path, PureWindowsPath

from vitrina.agent.tool import ToolContext
from vitrina.agent.transcript import Effect, Entry, effects

WRITTEN = "file written"


def note_write(name: str, text: str, context: ToolContext) -> Effect:
    """Call this before a write, and return the effect with the tool's output."""
    if name not in _files(context.entries):
        _keep_original(name, context)
    return Effect(WRITTEN, {"path": name, "text": text})


def restore(context: ToolContext, before: Sequence[Entry]) -> None:
    """Change the workspace from how the transcript `before` left it to how `context.entries` leaves it."""
    old, new = _files(before), _files(context.entries)
    for name in old.keys() | new.keys():
        if old.get(name) != new.get(name):
            with suppress(OSError, ValueError):  # An imported chat can name any path.
                _restore_file(name, old.get(name), new.get(name), context)


def original(name: str, context: ToolContext) -> Path:
    """Return the path of the backup that is made when a write first replaces a file."""
    return context.state / "replaced" / hashlib.sha256(name.encode()).hexdigest()


def replaced_any(context: ToolContext) -> bool:
    return original("", context).parent.exists()


def _restore_file(name: str, old: str | None, new: str | None, context: ToolContext) -> None:
    workspace = context.workspace.resolve()
    if PureWindowsPath(name).anchor or not (place := (workspace / name).resolve()).is_relative_to(workspace):
        return
    if old is None:
        _keep_original(name, context)
    elif place.exists() and place.read_bytes() != old.encode():
        return  # Another tool has changed it since, and that change must not be lost.
    if new is not None:
        place.parent.mkdir(parents=True, exist_ok=True)
        place.write_bytes(new.encode())
    elif original(name, context).exists():
        shutil.copyfile(original(name, context), place)
    else:
        place.unlink()


def _keep_original(name: str, context: ToolContext) -> None:
    place, kept = context.workspace / name, original(name, context)
    if place.is_file():
        kept.parent.mkdir(exist_ok=True)
        shutil.copyfile(place, kept)
    else:
        kept.unlink(missing_ok=True)


def _files(entries: Sequence[Entry]) -> dict[str, str]:
    """Map each written file's path to the text that was last written to it."""
    return {write.get("path", ""): write.get("text", "") for write in effects(entries, WRITTEN)}
