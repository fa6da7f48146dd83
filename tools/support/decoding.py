"""Turns bytes into text, for every tool that reads a file."""

import codecs
import re
from mmap import mmap

from vitrina import ToolError

# With any other legacy encoding allowed, short Western files such as "José,Núñez" are misdetected.
LIKELY = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")
BLOCK = 8192
# Colour codes in logs, and the end mark of DOS files, would count as signs of binary data.
HARMLESS = bytes.maketrans(b"\x1b\x1a", b"  ")
COLOUR_CODE = re.compile(r"\x1b\[[\d;]*[mK]")


def decode(data: bytes, name: str = "") -> tuple[str, str]:
    """Return the text without its byte-order mark, and the encoding's name. Raises ToolError if it is not text."""
    name = name or encoding(data)
    return data.decode(name, errors="replace"), name


def encoding(data: bytes | mmap) -> str:
    """Detect the data's encoding, and return Python's name for it. Raises ToolError if the data is not text."""
    import chardet

    # Blocks of plain ASCII fit every encoding, and the first accent may come after thousands of them.
    non_ascii = next((at for at in range(0, len(data), BLOCK) if not data[at : at + BLOCK].isascii()), 0)
    sample = (data[: min(non_ascii, BLOCK)] + data[non_ascii : non_ascii + 3 * BLOCK]).translate(HARMLESS)
    name = chardet.detect(sample, max_bytes=5 * BLOCK // 2, include_encodings=LIKELY, compat_names=False)["encoding"]
    if name is None:
        raise ToolError("The file holds binary data, not text.")
    return codecs.lookup(name).name


def plain(text: str) -> str:
    """Return text as a person sees it, and so would search for it: no colour codes, NULs or non-breaking spaces."""
    text = COLOUR_CODE.sub("", text) if "\x1b" in text else text
    return text.replace("\0", "").replace("\xa0", " ")


def shortened(text: str, length: int) -> str:
    return text if len(text) <= length else text[:length] + "…"
