"""What every reader yields: rows of text cells, not yet a table."""

from collections.abc import Iterator
from dataclasses import dataclass, field

NATIVE = "\x02"  # Starts a number that the file stored as one, so that its point is never taken for thousands.


@dataclass
class Sheet:
    """One sheet. `rows` has the empty ones too, so that row numbers match the file's. Reading them may add notes."""

    name: str
    rows: Iterator[list[str]]
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)  # Notes that the person should not miss.
    header: list[str] | None = None  # Given if the format names its columns, and has no titles or footnotes.
    keep_all: bool = False  # A database's rows all stay, even those that are totals.
    delimiter: str = ""


def native(number: float) -> str:
    return str(int(number)) if number.is_integer() and abs(number) < 1e15 else NATIVE + repr(number)


def quote(*cells: str | None) -> str:
    """Format cells for quoting in a note."""
    text = " | ".join(" ".join(cell.removeprefix(NATIVE).split()) for cell in cells if cell)
    return f'"{text[:80]}{"…" if len(text) > 80 else ""}"'


def some(items: list[str], shown: int = 5) -> str:
    return ", ".join(items[:shown]) + (f" and {len(items) - shown} more" if len(items) > shown else "")
