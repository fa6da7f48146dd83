"""Finds the rows whose figures are the sums or means of the rows next to them, and weighs how unlikely that is."""

import math
from collections.abc import Callable, Container
from dataclasses import dataclass

from .outline import Row, Scale, unit

REACH = 30  # How many places are tried as the start of a total's rows.
TRIES = 30_000  # With many rows the reach shrinks, so that time grows only in step with them.
MOST_ROUNDING = 0.01


@dataclass(frozen=True)
class Match:
    """A row that sums up a span of `count` rows. `digits` counts those that agree, so chance is about 10**-digits."""

    digits: float
    count: int
    whole: bool  # The span starts at the table's edge.


@dataclass(frozen=True)
class _Tally:
    """Running totals, so that any span's are a subtraction. `terms` counts each column's figures other than zero."""

    count: int
    sums: list[float]
    terms: list[int]

    def plus(self, row: Row) -> _Tally:
        sums = [total + figure for total, figure in zip(self.sums, row.figures, strict=True)]
        terms = [terms + row.count if figure else terms for terms, figure in zip(self.terms, row.figures, strict=True)]
        return _Tally(self.count + row.count, sums, terms)


def sweep(
    rows: list[Row], scales: list[Scale], known: Container[Row], believe: Callable[[Row, Match], bool]
) -> dict[Row, Match]:
    """Match each row with a span of those before it in the list. `known` totals and believed ones are not summed.

    A span starts at the edge, after a total or a heading, or with a group that the row names. A total closes the spans
    inside its own, so totals nest.
    """
    now = _Tally(0, [0.0] * len(scales), [0] * len(scales))
    starts, recent, matches = [now], [now], {}
    group, group_start = "", now
    reach = min(REACH, TRIES // (len(rows) + 1) + 2)
    for row in rows:
        if row.cells and not any(row.figures):
            starts.append(now)
            continue
        usual = [*reversed(starts[max(len(starts) - reach, 1) :]), starts[0]] if row.suspect else []
        if row.label and group and any(group in cell for cell in row.cells if cell):
            usual.append(group_start)
        match, start = _best(row, usual, now, scales)
        if row.label and not match:
            match, start = _best(row, recent, now, scales, cost=2)
        if match:
            matches[row] = match
        if row in known or (match and believe(row, match)):
            while starts[-1].count > start.count:
                starts.pop()
        else:
            if row.cells and row.cells[0] not in (None, group):
                group, group_start = row.cells[0] or "", now
            now = now.plus(row)
            recent = [*recent[-reach:], now]
            if not row.label and now.count > 1:  # The first row may be a grand total, which no other span includes.
                continue
        if starts[-1] is not now:
            starts.append(now)
    return matches


def _best(
    row: Row, starts: list[_Tally], now: _Tally, scales: list[Scale], cost: int = 0
) -> tuple[Match | None, _Tally]:
    """Return the row's best match, and where its span starts. `cost` allows for chance among many arbitrary starts."""
    best, best_start = None, now
    for start in starts:
        digits = _agreement(row, start, now, scales) if start.count < now.count else 0
        if digits > 0 and (not best or digits - cost >= best.digits):
            best, best_start = Match(digits - cost, now.count - start.count, start.count == 0), start
    return best, best_start


def _agreement(row: Row, start: _Tally, end: _Tally, scales: list[Scale]) -> float:
    """Count the digits that agree with the span's. Other columns count only a little against: they may hold ratios."""
    agreed, missed, count = 0.0, 0, end.count - start.count
    for at, figure in enumerate(row.figures):
        if not figure:
            continue
        total, terms = end.sums[at] - start.sums[at], end.terms[at] - start.terms[at]
        digits = as_sum(figure, total, terms, scales[at].grain) if terms and row.statistic != "mean" else 0
        if not digits and terms > 1 and (row.label or figure % 1):
            digits = _as_mean(row, figure, total / terms) or _as_mean(row, figure, total / count)
            digits = min(digits, (terms - 1) / 2)  # Of three ratings, one called Average often lies halfway.
        agreed += digits
        if not (digits or scales[at].percent):
            missed += 1
    if count == 1:  # Two equal rows are common, however many digits they share.
        return 0.5 if agreed and not missed else 0
    if row.label:  # Without a gap it may be a product called Total, which adds up in one column by chance.
        return agreed - missed * (0.1 if row.gaps else 1.25)
    return agreed - missed / 2


def as_sum(figure: float, total: float, terms: int, grain: float) -> float:
    """Count the digits in which a figure agrees with a total of so many terms."""
    error = abs(figure - total)
    if error > abs(figure) * MOST_ROUNDING:
        return 0
    if error < 1e-6 + abs(figure) * 1e-11:
        digits = min(_digits(figure), math.log10(1 + abs(figure) / grain) + 0.2)
    else:
        # The terms may have been rounded after they were summed, and so may the total.
        rounding = min(terms / 2, math.sqrt(terms)) * unit(grain) + unit(figure) / 2
        digits = max(math.log10(abs(figure) / rounding) - 1, 0) if error <= rounding * 1.001 else 0
    # A sum of few terms is often a real amount too, such as a payment of the last two bills.
    return min(digits, terms + 1 if terms > 1 else 0.5)


def _as_mean(row: Row, figure: float, mean: float) -> float:
    """Ordinary rows lie near the mean, so it takes the label or several decimals for one to be evidence."""
    error = abs(figure - mean)
    if error > min(abs(figure) * 5 * MOST_ROUNDING, 0.501) or error > unit(figure) * 0.501:
        return 0
    if row.statistic == "mean":
        return min(_digits(figure), 3)
    return min(-math.log10(unit(figure)) / 2, 1)


def _digits(figure: float) -> float:
    """Count significant digits. Round numbers meet by chance more often, so a trailing zero counts as a third."""
    written = f"{abs(figure):.6f}".rstrip("0").replace(".", "").lstrip("0")
    significant = len(written.rstrip("0"))
    return significant + (len(written) - significant) / 3
