"""Counts how many of a column's cells fit each of two conventions, such as decimal point and decimal comma."""

from dataclasses import dataclass, field

from . import literal
from .grid import Grid

MISSING = (
    r"(?i)n/?a|n\.a\.|nan|null|none|nil|\\N|n/d|s/d|n\.d\.|[-–—?]+|\.{1,3}"
    r"|#[¡¿]?(n/[ad]|div/0|value|valor|ref|name|nombre|num|null|nulo|spill|calc)[!?]?"
)


@dataclass(frozen=True)
class Profile:
    """How a column reads as numbers or dates. `counts` and `firsts` give each verdict's cell count and first row.

    A verdict is the one convention that reads the cell, or "same" if both agree, "either" if they differ,
    "missing" for a mark such as n/a, or "other". Numbers add "whole", "stored" and "code".
    """

    kind: str
    conversions: dict[str, tuple[str, str]]  # For each convention, the column's SQL type and the SQL that converts it.
    counts: dict[str, int]
    firsts: dict[str, int]
    hint: str  # How to convert {name} in SQL, once the person has said which convention holds.
    notes: list[str] = field(default_factory=list)

    @property
    def proven(self) -> list[str]:
        return [convention for convention in self.conversions if convention in self.counts]

    @property
    def mostly_fits(self) -> bool:
        return self.counts.get("other", 0) * 3 <= sum(self.counts.values()) - self.counts.get("missing", 0)


def tally(grid: Grid, column: str, whens: str, source: str = "") -> tuple[dict[str, int], dict[str, int]]:
    """Return a Profile's `counts` and `firsts`. `whens` holds the branches of a CASE that gives the verdicts."""
    found = grid.sql(f"""
        SELECT CASE {whens} WHEN {matches(column, MISSING)} THEN 'missing' ELSE 'other' END, count(*), min(n)
        FROM {source or grid.only(column)} WHERE {column} IS NOT NULL GROUP BY 1""")
    return {verdict: count for verdict, count, _ in found}, {verdict: first for verdict, _, first in found}


def matches(sql: str, pattern: str) -> str:
    return f"regexp_full_match({sql}, {literal(pattern)})"
