"""How formatting that carries meaning is written as plain text. Word files and web pages share this notation."""

import re
from collections import Counter
from dataclasses import dataclass

from vitrina import ToolError
from vitrina.tools.support.workspace import counted

CHARACTERS = 20_000_000
FIGURES = "0123456789+-−–=()"
SUPERSCRIPTS = str.maketrans(FIGURES, "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁻⁼⁽⁾")
SUBSCRIPTS = str.maketrans(FIGURES, "₀₁₂₃₄₅₆₇₈₉₊₋₋₋₌₍₎")
SAME_WHEN_RAISED = re.compile(r"st|nd|rd|th|[ºª°®™©*†‡]+|\[.*\]")  # Ordinals, signs, and citations such as [12].
LIKE_HEADING = re.compile("^(?=#+ )", re.MULTILINE)
ROMAN_VALUES = (1000, 900, 500, 400, 100, 90, 50, 40, 10, 9, 5, 4, 1)
ROMAN_LETTERS = ("m", "cm", "d", "cd", "c", "xc", "l", "xl", "x", "ix", "v", "iv", "i")
HIDDEN = "hidden text"
DELETED = "deleted text"


@dataclass(frozen=True, slots=True)
class Line:
    """A paragraph, a list item or a table's row."""

    text: str
    level: int = 0  # A heading's level, counting from 1.


class Budget:
    """Counts the characters written. Merged cells, links and list labels can make a small file's text enormous."""

    def __init__(self) -> None:
        self.left = CHARACTERS

    def spend(self, characters: int) -> None:
        self.left -= characters
        if self.left < 0:
            raise ToolError(f"Its text and tables come to over {CHARACTERS:,} characters. Split it.")


def markdown(line: Line) -> str:
    """Write a line with "#" before a heading. Other text that starts like a heading is escaped, except in code."""
    if line.level:
        return f"{'#' * line.level} {' '.join(line.text.split())}"
    return line.text if line.text.startswith("```") else LIKE_HEADING.sub(r"\\", line.text)


def marked(text: str, mark: str) -> str:
    """Write text that is a "superscript", a "subscript", "struck" or "hidden": 10⁶, e^(x), H₂O, V_(max), ~~50~~."""
    core = text.strip()
    if not core or not mark:
        return text
    if mark == "struck":
        written = f"~~{core.replace('~~', '')}~~"
    elif mark == "hidden":
        written = f"[hidden: {core}]"
    elif not core.strip(FIGURES):
        written = core.translate(SUPERSCRIPTS if mark == "superscript" else SUBSCRIPTS)
    elif mark == "subscript":
        written = f"_({core})"
    else:
        written = core if SAME_WHEN_RAISED.fullmatch(core) else f"^({core})"
    return text.replace(core, written, 1)


def link_target(text: str, address: str) -> str:
    """Return what to write after a link's text: its address in brackets, unless the text already shows it."""
    shown = re.sub("^(https?://|mailto:|tel:)", "", address).rstrip("/")
    return "" if shown in text else f" ({address})"


def placeholder(kind: str, description: str) -> str:
    """Return what stands in for a picture or the like, with its alternative text if it has any."""
    description = " ".join(description.split())
    return f"[{kind}: {description}]" if description else f"[{kind}]"


def checkbox(checked: bool) -> str:
    return "☒" if checked else "☐"


def roman(number: int) -> str:
    """Return a lower-case Roman numeral, or digits for a number that has none."""
    if not 0 < number < 4000:
        return str(number)
    numeral = ""
    for value, letters in zip(ROMAN_VALUES, ROMAN_LETTERS, strict=True):
        times, number = divmod(number, value)
        numeral += letters * times
    return numeral


def integer(text: str | None, default: int) -> int:
    """Return an attribute's value as a whole number, or the default if it is missing or is not one."""
    return int(text) if text and re.fullmatch(r" *-?[0-9]{1,9} *", text) else default


def listed(left_out: Counter[str]) -> str:
    """Name what was left out, as in "2 pictures, 1 chart and hidden text"."""
    uncountable = [kind for kind in (HIDDEN, DELETED) if kind in left_out]
    names = [counted(number, kind) for kind, number in left_out.items() if kind not in uncountable] + uncountable
    return f"{', '.join(names[:-1])} and {names[-1]}" if len(names) > 1 else "".join(names)
