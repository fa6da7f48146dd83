"""Checks a zip file, such as an XLSX or DOCX, before a library unpacks it."""

import zipfile
import zlib
from pathlib import Path

from vitrina import ToolError
from vitrina.agent.hosting.limits import MB

UNPACKED_BYTES = 500 * MB
SMALL_BYTES = 10 * MB  # Up to here any ratio is harmless.
RATIO = 100  # Office files shrink some 5 to 30 times.
MEMBERS = 10_000
OLE = b"\xd0\xcf\x11\xe0"  # Office wraps a locked file in its older container format.


def check_zip(path: Path) -> None:
    """Raise ToolError, naming the cause, unless the file is a sound zip that unpacks to a reasonable size."""
    with path.open("rb") as file:
        if file.read(len(OLE)) == OLE:
            raise ToolError(f"{path.name} is locked with a password, or in an old Office format. Save a plain copy.")
    try:
        with zipfile.ZipFile(path) as archive:
            members = archive.infolist()
            unpacked = sum(member.file_size for member in members)
            allowed = min(UNPACKED_BYTES, max(SMALL_BYTES, RATIO * path.stat().st_size))
            if unpacked > allowed or len(members) > MEMBERS:
                raise ToolError(
                    f"{path.name} looks like a zip bomb: it unpacks to {unpacked / MB:,.0f} MB in {len(members):,} "
                    f"part(s), and its limit is {allowed / MB:,.0f} MB in {MEMBERS:,}."
                )
            if any(member.flag_bits & 1 for member in members):
                raise ToolError(f"{path.name} is locked with a password. Save a copy without one.")
            if any(member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for member in members):
                raise zipfile.BadZipFile("it uses a compression that Office does not")
            for member in members:
                _check_member(archive, member)
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, OSError, ValueError) as error:
        raise ToolError(f"{path.name} is damaged ({error}). Save it again.") from None


def _check_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> None:
    """Check a member's true size. Python stops at the declared size and other readers don't, so ask for a byte more."""
    declared = member.file_size
    member.file_size += 1
    with archive.open(member) as stream:
        if sum(map(len, iter(lambda: stream.read(MB), b""))) != declared:
            raise zipfile.BadZipFile(f"{member.filename} is not the size that it claims")
