"""A chart's values, made ready to draw."""

import math
from dataclasses import dataclass
from decimal import Decimal
from itertools import pairwise
from numbers import Real
from typing import Literal

from vitrina.agent.displays import Chart
from vitrina.ui.render.charts.axes import seconds_of
from vitrina.ui.render.displays import cell_text

MOST_MARKERS = 31


@dataclass(frozen=True)
class Data:
    """`x` holds positions on an axis of this `kind`, and each series has one finite value or None for each."""

    chart: Chart
    kind: Literal["category", "value", "time"]
    x: list[float]
    names: list[str]
    series: dict[str, list[float | None]]
    stacked: bool

    @property
    def extent(self) -> list[float]:
        """The values that the axis of values must take in."""
        values = [value for series in self.series.values() for value in series if value is not None]
        if self.stacked:
            for column in zip(*self.series.values(), strict=True):
                known = [value for value in column if value is not None]
                values += [sum(max(value, 0) for value in known), sum(min(value, 0) for value in known)]
        return [*values, 0] if self.chart.style == "bar" else values

    @property
    def bars_in_a_group(self) -> int:
        return len(self.series) if self.chart.style == "bar" and not self.stacked else 1

    @property
    def is_sequence(self) -> bool:
        """Whether x is dates in order or evenly spaced numbers, so that a reader can work out a missing label."""
        numbers = _numbers(self.chart)
        if numbers:
            return len({f"{after - before:.6g}" for before, after in pairwise(numbers)}) == 1
        dates = all(seconds_of(name) is not None or seconds_of(f"{name}-01") is not None for name in self.names)
        return dates and self.names in (sorted(self.names), sorted(self.names, reverse=True))

    def has_markers(self, name: str) -> bool:
        """A long line goes without, unless it has gaps, where a lone point would not show."""
        return self.chart.style == "scatter" or len(self.x) <= MOST_MARKERS or None in self.series[name]


def data_of(chart: Chart, stacked: bool = False) -> Data:
    total = len(chart.x)
    series = {
        name: [_finite(value) for value in values[:total]] + [None] * (total - len(values))
        for name, values in chart.series.items()
    }
    names = [cell_text(value) for value in chart.x]
    if chart.style != "bar":
        if numbers := _numbers(chart):
            return Data(chart, "value", numbers, names, series, stacked)
        seconds = [each for each in map(seconds_of, chart.x) if each is not None]
        if len(seconds) == total and len(set(seconds)) > 1:
            return Data(chart, "time", seconds, names, series, stacked)
    return Data(chart, "category", list(range(total)), names, series, stacked)


def _numbers(chart: Chart) -> list[float]:
    """The chart's x if it is all numbers, and otherwise nothing."""
    numbers = [value for value in chart.x if isinstance(value, int | float) and not isinstance(value, bool)]
    return numbers if len(numbers) == len(chart.x) and all(map(math.isfinite, numbers)) else []


def _finite(value: object) -> float | None:
    return float(value) if isinstance(value, Real | Decimal) and math.isfinite(value) else None
