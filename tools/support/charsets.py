"""The encodings that a person can choose for a file, and the lines that show whether the choice is right."""

import re
from pathlib import Path

from vitrina import Code
from vitrina.tools.support.decoding import plain, shortened

CHOICES = {
    "utf-8": "Unicode (UTF-8)",
    "cp1252": "Western European (cp1252)",
    "cp1250": "Central European (cp1250)",
    "cp1257": "Baltic (cp1257)",
    "cp1254": "Turkish (cp1254)",
    "cp1251": "Cyrillic (cp1251)",
    "cp1253": "Greek (cp1253)",
    "cp1255": "Hebrew (cp1255)",
    "cp1256": "Arabic (cp1256)",
    "cp874": "Thai (cp874)",
    "cp1258": "Vietnamese (cp1258)",
    "cp932": "Japanese (cp932, Shift JIS)",
    "euc_jp": "Japanese (EUC-JP)",
    "gb18030": "Simplified Chinese (GB18030, GBK)",
    "big5hkscs": "Traditional Chinese (Big5)",
    "cp949": "Korean (cp949)",
    "iso8859-2": "Central European (ISO 8859-2)",
    "koi8-r": "Cyrillic (KOI8-R)",
    "cp866": "Cyrillic, from DOS (cp866)",
    "cp850": "Western European, from DOS (cp850)",
    "mac-roman": "Western European, from a Mac (Mac Roman)",
    "utf-16-le": "Unicode (UTF-16LE)",
    "utf-16-be": "Unicode (UTF-16BE)",
}
# A byte-order mark says what the encoding is, so a file that has one leaves nothing to choose.
MARKED = {"utf-8-sig": "Unicode (UTF-8)", "utf-16": "Unicode (UTF-16)", "utf-32": "Unicode (UTF-32)"}
UNREADABLE = "\ufffd"
NON_ASCII = re.compile(r"[^\0-\x7f]")
BLOCK_CHARACTERS = 1_000_000
LINE_CHARACTERS = 120


def label(encoding: str) -> str:
    return (CHOICES | MARKED).get(encoding, encoding)


def inspect(path: Path, encoding: str, most: int) -> tuple[dict[int, str], int]:
    """Return the first non-ASCII lines by their numbers, and how many characters of the file could not be read.

    The first line with such a character is always among the lines.
    """
    lines: dict[int, str] = {}
    unreadable, start = 0, 1
    with path.open(encoding=encoding, errors="replace") as file:
        while block := file.read(BLOCK_CHARACTERS) + file.readline():
            at = 0
            while len(lines) < most and not block.isascii() and (found := NON_ASCII.search(block, at)):
                lines[start + block.count("\n", 0, found.start())], at = _line_around(block, found.start())
            if not unreadable and (at := block.find(UNREADABLE)) >= 0:
                lines[start + block.count("\n", 0, at)], _ = _line_around(block, at)
            unreadable += block.count(UNREADABLE)
            start += block.count("\n")
    return lines, unreadable


def listing(lines: dict[int, str]) -> Code:
    return Code("\n".join(["Non-ASCII lines:", *(f"{at}: {text}" for at, text in lines.items())]))


def warning(unreadable: int) -> str:
    """Say how many characters could not be read. With none, there is nothing to say."""
    if unreadable == 1:
        return f"1 character is not valid in this encoding, and is read as {UNREADABLE}."
    return (
        f"{unreadable:,} characters are not valid in this encoding, and are read as {UNREADABLE}." if unreadable else ""
    )


def _line_around(block: str, at: int) -> tuple[str, int]:
    """Return the line that holds a position, and where it ends. A long line is cut down to the part around it."""
    start, end = block.rfind("\n", 0, at) + 1, block.find("\n", at)
    end = len(block) if end < 0 else end
    before = plain(block[start:at])
    if len(before) > LINE_CHARACTERS // 2:
        before = "…" + before[-LINE_CHARACTERS // 2 :]
    return shortened(before + plain(block[at:end]), LINE_CHARACTERS), end
