"""Finds a name whose rows add up to all the other rows, wherever they stand, as "All ages" or "World" do."""

from dataclasses import dataclass

from . import labels, literal
from .grid import Grid
from .outline import Outline, unit
from .sheet import quote
from .sums import as_sum

FIGURES = 4  # How many columns of numbers are compared.
DIGITS = 2  # If so many agree, a name like "All" is set aside, and any other is doubtful.
NEARLY = 0.03  # A total may be out of date, or include a few cells that were withheld.
LEAST_OTHERS_IF_NEARLY = 4


@dataclass(frozen=True)
class Category:
    """The rows that have this name in this column. Unless it is `sure`, they only may be totals."""

    column: str
    name: str
    count: int
    first: int
    sure: bool

    @property
    def condition(self) -> str:
        return f"{self.column} = {literal(self.name)}"

    def __str__(self) -> str:
        rows = f"row {self.first}" if self.count == 1 else f"the {self.count} rows of"
        return f"{rows} {quote(self.name)}"


def find_categories(grid: Grid, outline: Outline) -> list[Category]:
    """Return at most one for each column of names."""
    if not outline.figures:
        return []
    found = (_find(grid, column, outline.figures[:FIGURES]) for column in outline.name_columns)
    return [category for category in found if category]


def _find(grid: Grid, column: str, figures: list[str]) -> Category | None:
    """Only a name that holds about half of a column's sum can be a total."""
    sums = ", ".join(f"sum({sql}) AS own{at}" for at, sql in enumerate(figures))
    shares = ", ".join(f"own{at}, sum(own{at}) OVER () - own{at} AS rest{at}" for at in range(len(figures)))
    halves = " OR ".join(f"abs(own{at} - rest{at}) < {NEARLY} * abs(own{at})" for at in range(len(figures)))
    candidates = grid.sql(f"""
        SELECT name, rows, first, first IN (min(first) OVER (), max(last) OVER ()),
            count(*) OVER () - 1, sum(rows) OVER () - rows, {shares}
        FROM (SELECT {column} AS name, count(*) AS rows, min(n) AS first, max(n) AS last, {sums} FROM body GROUP BY 1)
        QUALIFY name IS NOT NULL AND ({halves}) LIMIT 5""")
    for name, count, first, at_an_end, other_names, other_rows, *pairs in candidates:
        if other_names < 2:  # Two halves, such as debits and credits.
            continue
        compared = [(own, rest) for own, rest in zip(pairs[::2], pairs[1::2], strict=True) if own and rest]
        digits = sum(as_sum(own, rest, other_rows, min(unit(own), unit(rest))) for own, rest in compared)
        named = labels.says_nothing_else(name) or labels.says_all(name)
        if named or digits >= DIGITS or (count == 1 and at_an_end and other_names >= LEAST_OTHERS_IF_NEARLY):
            return Category(column, name, count, first, sure=named and digits >= DIGITS)
    return None
