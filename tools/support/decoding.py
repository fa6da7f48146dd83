"""Turns bytes into text, for every tool that reads a file."""

import codecs
import re
from mmap import mmap

from vitrina import ToolError

WESTERN = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")
# The others are candidates only if a word has three non-ASCII bytes close together, as their languages soon do.
# Otherwise a lone € or £ would be taken for Cyrillic, and "Núñez" for the Central European "Núńez".
OTHERS = ("cp1250", "cp1251", "cp1253", "cp1255", "cp1256", "cp932", "gb18030", "big5hkscs", "cp949")
DENSE_WORD = re.compile(rb"(?:[\x80-\xff][@-~]?){3}")
# One stray byte makes chardet rule UTF-8 out, so it is shown no more than it needs: up to the 32nd non-ASCII line.
ENOUGH = re.compile(rb"(?:[\0-\x7f]*+[\x80-\xff].*+){0,32}[\0-\x7f]*")
BLOCK = 8192
# Colour codes in logs, the end mark of DOS files, and the NULs that a crash or a rotation leaves in a log would all
# count as signs of binary data.
HARMLESS = bytes.maketrans(b"\x1b\x1a", b"  ")
NULS = re.compile(rb"\0{4,}")
COLOUR_CODE = re.compile(r"\x1b\[[\d;]*[mK]")


def decode(data: bytes, name: str = "") -> tuple[str, str]:
    """Return the text without byte-order mark or NULs, and the encoding's name. Raises ToolError if it is not text."""
    name = name or encoding(data)
    return data.decode(name, errors="replace").replace("\0", ""), name


def encoding(data: bytes | mmap) -> str:
    """Detect the data's encoding, and return Python's name for it. Raises ToolError if the data is not text."""
    import chardet

    sample = _sample(data)
    enough = ENOUGH.match(sample, endpos=5 * BLOCK // 2)
    name = chardet.detect(
        sample,
        max_bytes=enough.end() if sample and enough else BLOCK,
        include_encodings=WESTERN + OTHERS if DENSE_WORD.search(sample) else WESTERN,
        empty_input_encoding=None if len(data) else "utf-8",  # A file of nothing but NULs is not text.
        compat_names=False,
    )["encoding"]
    if name is None:
        raise ToolError("The file holds binary data, not text.")
    return codecs.lookup(name).name


def _sample(data: bytes | mmap) -> bytes:
    """Return the first block that is not all NULs, and the blocks from the first non-ASCII byte on."""
    blocks = range(0, len(data), BLOCK)
    first = next((at for at in blocks if data[at : at + BLOCK] != bytes(BLOCK)), len(data))
    # Blocks of plain ASCII fit every encoding, and the first accent may come after thousands of them.
    non_ascii = next((at for at in blocks if not data[at : at + BLOCK].isascii()), first)
    sample = data[first : min(non_ascii, first + BLOCK)] + data[non_ascii : non_ascii + 3 * BLOCK]
    if not sample.strip(b"\0"):
        return b""
    return NULS.sub(lambda run: b" " * (len(run[0]) % 4), sample).translate(HARMLESS)  # UTF-16 must stay aligned.


def plain(text: str) -> str:
    """Return text as a person sees it, and so would search for it: no colour codes, NULs or non-breaking spaces."""
    text = COLOUR_CODE.sub("", text) if "\x1b" in text else text
    return text.replace("\0", "").replace("\xa0", " ")


def shortened(text: str, length: int) -> str:
    return text if len(text) <= length else text[:length] + "…"
