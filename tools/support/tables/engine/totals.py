"""Decides which rows are totals, subtotals or averages, and which only may be.

The evidence is counted in points. Each digit that agrees with a sum is one, the row's looks add or take some, and rows
that look alike vouch for each other. With enough, a row is set aside. With less it stays, and is named as doubtful.
"""

import math
from collections import Counter, defaultdict
from dataclasses import replace
from itertools import pairwise, takewhile

from .labels import says_nothing_else
from .outline import Outline, Row
from .sums import Match, sweep

SURE, DOUBTFUL = 5, 3
LABEL = {"sum": 4, "mean": 3}
GAP = 1  # It lacks a cell that most rows have.
NO_NAME, GROUP_NAME = 3, 1  # With a gap, it has no name at all, or only its group's.
LIKE_A_NAME = -0.5  # It has no gap, and its label says more, as "Total fat" does.
ORDINARY = -2  # It has neither a label nor a gap.
OWN_NAME = -4  # For each name, date or id of its own.
WHOLE_TABLE = 1  # It stands at one end and sums all the rest.
MOST_FROM_FAMILY = 4


def find_totals(outline: Outline) -> tuple[list[Row], list[Row]]:
    """Return the rows that are totals, and those that may be, each in the table's order."""
    search = _Search(outline)
    search.add_up()
    if outline.complete and search.unmarked_subtotals():
        search.add_up()
    if search.differences():
        search.add_up()
    search.by_looks()
    if outline.overrun:  # Setting aside only some of them would leave a table that nobody could filter rightly.
        search.totals &= {row for row in (outline.rows[0], outline.rows[-1]) if row.rare_gap}
    totals = [row for row in outline.rows if row in search.totals]
    return totals, search.doubtful()


def _looks(row: Row) -> float:
    """Return the points for how a row looks. A total has no name, date or id of its own, apart from its label."""
    points: float = GAP if row.gaps else 0
    if row.statistic in LABEL:
        points = points or (0 if says_nothing_else(row.label) else LIKE_A_NAME)
        return points + LABEL[row.statistic] + OWN_NAME * row.own_names
    if row.gaps and not row.own_names:
        return points + (NO_NAME if row.rare_gap and not row.names else GROUP_NAME)
    # One name may be a label that is not known here.
    return (points or ORDINARY) + OWN_NAME * max(row.own_names - 1, 0)


class _Search:
    def __init__(self, outline: Outline) -> None:
        self.rows, self.scales = outline.rows, outline.scales
        self.with_figures = [row for row in self.rows if any(row.figures)]
        self.sizes = Counter(row.family for row in self.with_figures)
        self.totals: set[Row] = set()
        self.suspected: set[Row] = set()
        self.matches: dict[Row, Match] = {}

    def add_up(self) -> None:
        """Look for totals below their rows and above them, until the ones found reveal no more."""
        for _ in range(3):
            before = len(self.totals)
            for rows in (self.rows, self.rows[::-1]):
                self._accept(self._sweep(rows, self.totals))
            if len(self.totals) == before:
                break

    def _sweep(self, rows: list[Row], known: set[Row]) -> dict[Row, Match]:
        def believe(row: Row, match: Match) -> bool:
            return _looks(row) > 0 and row not in self.matches and _looks(row) + match.digits >= DOUBTFUL

        found = sweep(rows, self.scales, known, believe)
        last = next((row for row in reversed(rows) if any(row.figures) and row not in known), None)
        # An early subtotal starts at the edge too, but only a row at the other edge sums the whole table.
        return {row: replace(match, whole=match.whole and row is last) for row, match in found.items()}

    def _accept(self, found: dict[Row, Match]) -> None:
        for row, match in found.items():
            if row not in self.matches or self._points(row, match) > self._points(row, self.matches[row]):
                self.matches[row] = match
        families: dict[tuple[object, ...], dict[Row, float]] = defaultdict(dict)
        for row, match in self.matches.items():
            if match.digits > 0:
                families[row.family][row] = match.digits if row.label or match.count > 1 else 0
        for family, members in families.items():
            size, digits = self.sizes[family], sum(members.values())
            for row, own in members.items():
                points = self._points(row, self.matches[row])
                if row.statistic not in LABEL and not row.gaps:
                    points = points if self.matches[row].whole else 0
                elif len(members) * 2 >= size:
                    points += min(digits - own, MOST_FROM_FAMILY)
                else:  # Among many rows that look like it, one adds up by chance.
                    points -= 1 + math.log10(size)
                if points >= SURE:
                    self.totals.add(row)

    def _points(self, row: Row, match: Match) -> float:
        return match.digits + _looks(row) + (WHOLE_TABLE if match.whole else 0)

    def unmarked_subtotals(self) -> bool:
        """Find subtotals that look like any other row, as a pivot table's do. Only a series of them is evidence."""
        marked = self.totals.union(row for end in self._ends() for row in end if row.statistic in LABEL)
        plain = [row for row in self.with_figures if row not in marked]
        for rows, least in ((plain, 2), (plain[::-1], 2), (plain, 1), (plain[::-1], 1)):

            def believe(row: Row, match: Match, least: int = least) -> bool:
                return match.count >= least and row.own_names < 2

            found = {row: match for row, match in sweep(rows, self.scales, (), believe).items() if believe(row, match)}
            groups = [match.digits for match in found.values() if match.count > 1]
            if len(groups) < 2 or len(groups) * 2 < len(found):
                continue
            points = sum(digits - 1 for digits in groups)
            if rows[-1] in found:  # They cover the whole table, so a grand total can confirm them.
                checked = (self._sweep(each, self.totals | set(found)) for each in (self.rows, self.rows[::-1]))
                grand = {row for each in checked for row, match in each.items() if match.whole and match.digits > 0.5}
                if any(row.label for row in grand) or points >= DOUBTFUL:
                    self.totals.update(found, grand)
                    return True
            if points >= DOUBTFUL / 2:
                self.suspected.update(found)
        return False

    def differences(self) -> bool:
        """Find rows such as "Net profit", which follow a total and are an earlier one minus it."""
        earlier: list[Row] = []
        count = len(self.totals)
        for above, row in pairwise(self.with_figures):
            if above not in self.totals:
                continue
            if row.cells and row.own_names < 2 and any(_is_difference(row, first, above) for first in earlier[-5:]):
                self.totals.add(row)
            earlier.append(above)
        return len(self.totals) > count

    def by_looks(self) -> None:
        """Add the rows that are totals whatever their figures, which may be out of date, zero or missing."""
        proven = {row.family for row in self.totals}
        for row in self.rows:
            if row.label and row.rare_gap and not row.own_names and row.family in proven:
                self.totals.add(row)
        for end in self._ends():
            alone = [row for row in end if says_nothing_else(row.label) and not row.names]
            self.totals.update(row for row in alone if row.rare_gap and row.statistic != "other")
            if self.totals.intersection(end):
                self.totals.update(row for row in alone if row.statistic != "sum")

    def _ends(self) -> list[list[Row]]:
        """Return the rows at the top, and those at the bottom, that are totals or have a label or no name."""

        def apart(row: Row) -> bool:
            return bool(row.label or row in self.totals or (row.rare_gap and not row.names))

        ends = [list(takewhile(apart, rows)) for rows in (self.rows, self.rows[::-1])]
        return [end for end in ends if len(end) < len(self.rows)]

    def doubtful(self) -> list[Row]:
        at_an_end = {row for end in self._ends() for row in end}
        after_totals = list(takewhile(lambda row: row not in self.totals, reversed(self.with_figures)))
        totals_below = bool(self.totals) and not self.totals.intersection(self.with_figures[:1])
        # A row or two below the last total are seldom data, unless that total heads them.
        stragglers = after_totals if len(after_totals) < 3 and totals_below else []

        def may_be_total(row: Row) -> bool:
            if row in self.suspected:
                return True
            if not any(row.figures):  # It would be counted, and its cells may be times or text that SQL can add up.
                return row.statistic == "sum" and (says_nothing_else(row.label) or (row in at_an_end and not row.names))
            match = self.matches.get(row)
            if match and match.count > 1:
                simple = match.whole and (match.digits >= 1 or _looks(row) > 0)
                simple = simple and (row.own_names < 2 or match.digits > DOUBTFUL)
                points = max(self._points(row, match), match.digits if row.own_names < 2 else 0)
                if simple or points - math.log10(self.sizes[row.family]) >= DOUBTFUL:
                    return True
            if row.statistic == "sum":
                unlike = row.rare_gap or not row.own_names
                return says_nothing_else(row.label) or unlike or (row in at_an_end and row.own_names < 2)
            return row in stragglers or (row in at_an_end and not row.own_names and row.statistic != "other")

        return [row for row in self.rows if row.cells and row not in self.totals and may_be_total(row)]


def _is_difference(row: Row, first: Row, second: Row) -> bool:
    triples = [each for each in zip(row.figures, first.figures, second.figures, strict=True) if all(each)]
    agreeing = sum(math.isclose(figure, a - b, rel_tol=1e-6) for figure, a, b in triples)
    return agreeing > 0 and agreeing * 2 >= len(triples)
