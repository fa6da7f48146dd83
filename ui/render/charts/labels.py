"""Fitting text into a chart. The server has no fonts, so widths are estimates that err on the wide side."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import pairwise

FONT = 12
LINE = 15
# A line may end after a space, a hyphen, a slash or an underscore, and after any Chinese or Japanese character.
WORD = re.compile(r"[^ /_\-\u2e80-\u9fff]*.? ?")


def width(text: str) -> float:
    """The width in pixels of the longest line."""
    return max(sum(map(_advance, line)) for line in text.split("\n"))


def height(text: str) -> int:
    return LINE * (text.count("\n") + 1) if text else 0


def widest_word(text: str) -> float:
    return max(width(word.strip()) for word in WORD.findall(text))


def wrapped(text: str, room: float, most_lines: int) -> str:
    """The text in lines no wider than `room`. It ends in an ellipsis if it needs more lines than it may have."""
    lines = _lines(text, room)
    if len(lines) > most_lines:
        lines[most_lines - 1 :] = [_start(" ".join(lines[most_lines - 1 :]), room - width("…")) + "…"]
    return "\n".join(lines)


def distinct(names: Sequence[str], room: float, most_lines: int) -> list[str]:
    """The names, wrapped. Those that would be cut to the same text skip what they share, or else get a number."""
    shown = {name: wrapped(name, room, most_lines) for name in names}
    alike = sorted(_alike(shown))
    shared = dict.fromkeys(alike, 0)
    for one, other in pairwise(alike):
        same = next((at for at, (a, b) in enumerate(zip(one, other, strict=False)) if a != b), len(one))
        for name in (one, other):
            shared[name] = max(shared[name], same)
    for name, length in shared.items():
        start = _start(name, room * most_lines / 3)
        word = max(name.rfind(" ", 0, length) + 1, length - 6, len(start))
        shown[name] = wrapped(f"{start}…{name[word:]}", room, most_lines)
    if _alike(shown):
        shown = {name: wrapped(f"{number}. {shown[name]}", room, most_lines) for number, name in enumerate(shown, 1)}
    return [shown[name] for name in names]


def _alike(shown: dict[str, str]) -> list[str]:
    """The names that were cut, and now read the same as another."""
    counts = Counter(shown.values())
    return [name for name, text in shown.items() if counts[text] > 1 and "…" in text]


def _lines(text: str, room: float) -> list[str]:
    lines, used = [""], 0.0
    for piece in _pieces(" ".join(text.split()), room):
        if used and used + width(piece.rstrip()) > room:
            lines.append("")
            used = 0
        lines[-1] += piece
        used += width(piece)
    return [line.strip() for line in lines if line.strip()]


def _pieces(text: str, room: float) -> Iterator[str]:
    """The words of a text. One that is wider than a line comes letter by letter."""
    for word in WORD.findall(text):
        yield from [word] if width(word.rstrip()) <= room else word


def _start(text: str, room: float) -> str:
    for at, character in enumerate(text):
        room -= _advance(character)
        if room < 0:
            return text[:at].rstrip()
    return text


@lru_cache(maxsize=4096)
def _advance(character: str) -> float:
    """A character's width in Arial, rounded up. The page's own font is narrower."""
    if unicodedata.category(character) in ("Mn", "Me", "Cf"):  # accents, and marks that are not drawn
        return 0
    if unicodedata.category(character) == "So":  # emoji
        return 1.35 * FONT
    if unicodedata.east_asian_width(character) in "WF" or character in "MW@%…—ЖШЩЮЫФæœÆŒ":
        return 1.02 * FONT
    letter = unicodedata.normalize("NFD", character)[0]
    if letter in " .,:;!'|/()[]-fijlrtI":
        return 0.34 * FONT
    if letter in "mwжшщюыф" or letter.isupper():
        return (0.84 if letter.islower() else 0.78) * FONT
    return (0.58 if letter.isascii() else 0.7) * FONT
