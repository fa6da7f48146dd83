"""A chat's workspace: which paths are inside it, which names are safe, and how much it may hold."""

import filecmp
import hashlib
import mmap
import os
import re
import shutil
import threading
import unicodedata
import uuid
from pathlib import Path, PurePosixPath, PureWindowsPath

from vitrina import ToolContext, ToolError
from vitrina.agent.hosting.limits import MB, VISITOR_INDEX_BYTES, check_disk, workspace_bytes
from vitrina.tools.support import SAMPLES
from vitrina.tools.support.decoding import encoding

SAMPLE_LOG = SAMPLES / "sample-server.log"
SAMPLE_MARK = "invented sample"
NAME_BYTES = 120
PATH_CHARACTERS = 300
DEVICE = re.compile(r"(con|conin\$|conout\$|prn|aux|nul|com[\d¹²³]|lpt[\d¹²³]) *(\.|$)", re.IGNORECASE)

changing = threading.RLock()  # Tool calls run in parallel, so hold this from checking a path until writing it.


def root(context: ToolContext) -> Path:
    """Return the workspace's resolved path, first putting the sample log there if it is missing."""
    folder = context.workspace.resolve()
    if not (folder / SAMPLE_LOG.name).exists():
        with changing:
            if not (folder / SAMPLE_LOG.name).exists():
                write(folder / SAMPLE_LOG.name, SAMPLE_LOG.read_bytes(), context)
    return folder


def locate(path: str, context: ToolContext) -> Path:
    """Resolve a path that the model gave. Raises ToolError if it, or a symlink on the way, leaves the workspace."""
    folder = root(context)
    outside = ToolError(f"{path!r} is outside this chat's workspace. Use a relative path, as list_directory shows.")
    if PureWindowsPath(path).anchor:  # Before resolving, which would make Windows contact a network share.
        raise outside
    try:
        if len(path) > PATH_CHARACTERS:
            raise ValueError
        place = (folder / unicodedata.normalize("NFC", path).replace("\\", "/")).resolve()
        place.exists()  # This raises for a name that the system cannot use.
    except OSError, RuntimeError, ValueError:
        raise ToolError(f"{path[:200]!r} is not a usable path. list_directory shows what there is.") from None
    if not place.is_relative_to(folder):
        raise outside
    return place


def find(path: str, context: ToolContext) -> Path:
    """Like `locate`, for something that must exist."""
    place = locate(path, context)
    if not (place.is_file() or place.is_dir()):
        names = ", ".join(title_of(file, context) for file in files_under(root(context))[:20])
        raise ToolError(f"There is no {path!r} in the workspace. Its files include: {names}.")
    return place


def name_of(place: Path, context: ToolContext) -> str:
    return place.relative_to(context.workspace.resolve()).as_posix()


def is_sample(place: Path, context: ToolContext) -> bool:
    """Return whether a file is the sample log. It is not, once something else has been written in its place."""
    return name_of(place, context) == SAMPLE_LOG.name and filecmp.cmp(place, SAMPLE_LOG, shallow=False)


def title_of(place: Path, context: ToolContext) -> str:
    """Return a file's name for a result, in which the sample is marked."""
    return name_of(place, context) + (f" ({SAMPLE_MARK})" if is_sample(place, context) else "")


def files_under(place: Path) -> list[Path]:
    """List every file below a folder, or just the file if given one. Symlinks are not followed."""
    found = [Path(folder, name) for folder, _, names in os.walk(place) for name in names] or [place]
    return sorted(file for file in found if file.is_file() and file.resolve() == file)


def safe_name(name: str) -> str:
    """Turn the last part of a path into a file name that Linux, macOS and Windows all accept."""
    name = unicodedata.normalize("NFC", re.split(r"[/\\]", name)[-1][-1000:])
    name = "".join(c if c.isprintable() and c not in '<>:"|?*' else "_" for c in re.sub(r"\s", " ", name))
    if len(name.encode()) > NAME_BYTES:
        suffix = PurePosixPath(name).suffix[:10]
        name = name.encode()[: NAME_BYTES - len(suffix.encode())].decode(errors="ignore") + suffix
    name = name.lstrip().rstrip(". ") or "file"
    return f"_{name}" if DEVICE.match(name) else name


def check_room(place: Path, size: int, context: ToolContext) -> None:
    """Raise ToolError unless the workspace can hold `size` bytes at `place`."""
    limit, sample = workspace_bytes(context.access), root(context) / SAMPLE_LOG.name
    used = sum(file.stat().st_size for file in files_under(root(context)) if file not in (place, sample))
    if used + size > limit:
        raise ToolError(
            f"This chat's workspace holds {amount(used)} and its limit is {amount(limit)}, so {amount(size)} more "
            "does not fit. Start a new chat."
        )
    if not context.access.owner and _index_bytes(context) > VISITOR_INDEX_BYTES:
        most = amount(VISITOR_INDEX_BYTES)
        raise ToolError(f"This chat's tables and search index have reached their limit of {most}. Start a new chat.")
    check_disk(context.access, context.folder, size)


def _index_bytes(context: ToolContext) -> int:
    return sum(file.stat().st_size for file in files_under(context.state.resolve()) if file.parent.name != "inbox")


def write(place: Path, data: bytes | Path, context: ToolContext) -> None:
    """Write bytes, or a copy of a file, atomically, so that a full disk leaves the old one as it was."""
    draft = context.state / f"{uuid.uuid4().hex}.draft"
    try:
        if isinstance(data, Path):
            shutil.copyfile(data, draft)
        else:
            draft.write_bytes(data)
        place.parent.mkdir(parents=True, exist_ok=True)
        draft.replace(place)
    except OSError as error:
        raise ToolError(f"{place.name} could not be saved: {error.strerror}.") from None
    finally:
        draft.unlink(missing_ok=True)


def text_copy(place: Path, context: ToolContext) -> Path:
    """Return the path at which the text of an attached PDF or Word file is kept."""
    return context.state / "text" / name_of(place, context)


def text_source(place: Path, context: ToolContext) -> tuple[Path, str]:
    """Return the file that holds a workspace file's text, and its encoding. Raises ToolError if it has no text."""
    if (copy := text_copy(place, context)).is_file():
        return copy, "utf-8"
    return place, encoding_of(place, context)


def encoding_of(place: Path, context: ToolContext) -> str:
    """Return the encoding in which a text file is read. Raises ToolError if it is not text."""
    if chosen := chosen_encoding(place, context):
        return chosen
    if not place.stat().st_size:
        return "utf-8"
    with place.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        return encoding(data)


def chosen_encoding(place: Path, context: ToolContext) -> str:
    """Return the encoding that the person chose for a file, or "" if they have not."""
    if (context.folder / "state" / "encodings").is_dir() and (record := _choice(place, context)).is_file():
        return record.read_text("ascii")
    return ""


def choose_encoding(place: Path, name: str, context: ToolContext) -> None:
    """Make every tool read a file in this encoding. With "", it is detected again."""
    write(_choice(place, context), name.encode("ascii"), context)


def _choice(place: Path, context: ToolContext) -> Path:
    """The choice is kept under a hash of the name and content, so it does not apply to what `write_file` puts there."""
    with place.open("rb") as file:
        key = hashlib.sha256(place.name.encode() + file.read(MB)).hexdigest()
    return context.state / "encodings" / key


def amount(size: float) -> str:
    """Format a number of bytes, as in "1.5 MB"."""
    for unit, scale in (("GB", 1000 * MB), ("MB", MB), ("kB", 1000)):
        if size >= scale:
            return f"{size / scale:,.1f}".removesuffix(".0") + f" {unit}"
    return counted(int(size), "byte")


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
