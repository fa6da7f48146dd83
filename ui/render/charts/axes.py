"""The range of an axis, and as many labels as it has room for."""

import math
import re
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from itertools import count
from typing import Literal

from vitrina.ui.render.charts import labels

GAP = 8  # the least space between two labels
UNITS = {12: "T", 9: "B", 6: "M"}
EPOCH = datetime(1970, 1, 1)
HOUR, DAY, MONTH = 3600, 86_400, 31 * 86_400
MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
TIME_STEPS = {  # for each way to write a time, in ECharts' notation, the steps in seconds that it suits
    "{HH}:{mm}:{ss}\n{d} {MMM}": [1, 5, 15, 30],
    "{HH}:{mm}\n{d} {MMM}": [60, 300, 900, 1800, HOUR, 3 * HOUR, 6 * HOUR, 12 * HOUR],
    "{d} {MMM}\n{yyyy}": [days * DAY for days in (1, 2, 4, 7, 14)],
    "{MMM}\n{yyyy}": [months * MONTH for months in (1, 2, 3, 6)],
    "{yyyy}": [years * 12 * MONTH for years in (1, 2, 5, 10, 20, 50, 100, 200, 500, 1000, 2000, 5000)],
}


@dataclass(frozen=True)
class Axis:
    """A position is a category's index, a number, or seconds since 1970. The labels of numbers span the axis evenly."""

    kind: Literal["category", "value", "time"]
    low: float
    high: float
    labels: dict[float, str]
    turned: bool = False  # the labels read from bottom to top
    template: str = ""  # how times are written

    def share(self, position: float) -> float:
        """How far along the axis a position is, from 0 to 1."""
        low = Decimal(self.low)  # the distance between two floats can be too large for one
        return float((Decimal(position) - low) / (Decimal(self.high) - low))

    @property
    def widest(self) -> float:
        return max(map(labels.width, self.labels.values()), default=0)

    @property
    def tallest(self) -> int:
        return max(map(labels.height, self.labels.values()), default=0)


def categories(names: Sequence[str], total: int, every: int = 1, turned: bool = False) -> Axis:
    """An axis of `total` categories, where `names` are those of every `every`th."""
    return Axis("category", -0.5, max(total, 1) - 0.5, {at * every: name for at, name in enumerate(names)}, turned)


def numbers(values: Sequence[float], most_steps: int, years: bool = False) -> Axis:
    """An axis that takes in the values, in round steps. `years` are whole, and take no thousands mark."""
    low, high = (Decimal(str(end(values, default=0))) for end in (min, max))
    if high - low <= abs(low) / 10**12:  # they are equal, but for rounding
        margin = 1 if years or not low else max(abs(low) / 10, Decimal("1e-300"))
        low, high = low - margin if low else low, high + margin
    smallest = (high - low).adjusted() - 1
    steps = (
        Decimal(digit).scaleb(power) for power in count(max(smallest, 0) if years else smallest) for digit in (1, 2, 5)
    )
    step = next(step for step in steps if math.ceil(high / step) - math.floor(low / step) <= most_steps)
    ticks = [step * at for at in range(math.floor(low / step), math.ceil(high / step) + 1)]
    size = max(map(abs, ticks)).adjusted()
    texts = {_finite(tick): f"{tick:f}" if years else _number_text(tick, size) for tick in ticks}
    return Axis("value", min(texts), max(texts), texts)


def numbers_across(values: Sequence[float], left: float, right: float, years: bool = False) -> Axis:
    """A horizontal axis of numbers between two edges. If even three labels would collide, only the ends have one."""
    for most_steps in range(8, 1, -1):
        axis = numbers(values, most_steps, years)
        room = right - max(left, axis.widest / 2) - axis.widest / 2
        if room / (len(axis.labels) - 1) >= axis.widest + 2 * GAP:
            return axis
    if room / (len(axis.labels) - 1) >= axis.widest + GAP / 2:
        return axis
    ends = [axis.high, axis.low] if room >= axis.widest + GAP / 2 else [axis.high]
    return Axis("value", axis.low, axis.high, {at: text if at in ends else "" for at, text in axis.labels.items()})


def times(seconds: Sequence[float], room: float) -> Axis:
    """An axis from the first time to the last, labelled at round times."""
    low, high = min(seconds), max(seconds)
    finest = DAY if all(each % DAY == 0 for each in seconds) else 1
    for template, steps in TIME_STEPS.items():
        needed = labels.width(_time_text(low, template)) + 3 * GAP
        for step in steps:
            if step >= finest and step / (high - low) * room >= needed:
                ticks = [tick for tick in _round_times(low, high, step) if low <= tick <= high] or [low]
                return Axis("time", low, high, {tick: _time_text(tick, template) for tick in ticks}, template=template)
    return Axis("time", low, high, {low: _time_text(low, template)}, template=template)


def seconds_of(value: object) -> float | None:
    """The position of an ISO date or time, or None for anything else. A time with a zone is taken to UTC."""
    if not (isinstance(value, str) and re.match(r"\d{4}-\d\d-\d\d", value)):
        return None
    try:
        moment = datetime.fromisoformat(value)
        return ((moment.astimezone(UTC).replace(tzinfo=None) if moment.tzinfo else moment) - EPOCH).total_seconds()
    except ValueError, OverflowError:
        return None


def moment_at(seconds: float) -> datetime:
    return EPOCH + min(timedelta(seconds=seconds), datetime.max - EPOCH)


def _round_times(low: float, high: float, step: int) -> list[float]:
    if step < MONTH:
        return list(range(math.ceil(low / step) * step, math.floor(high) + 1, step))
    first, last = (moment.year * 12 + moment.month - 1 for moment in map(moment_at, (low, high)))
    months = range(first + -first % (step // MONTH), last + 1, step // MONTH)
    return [(datetime(month // 12, month % 12 + 1, 1) - EPOCH).total_seconds() for month in months]


def _time_text(seconds: float, template: str) -> str:
    moment = moment_at(seconds)
    clock = {"HH": f"{moment:%H}", "mm": f"{moment:%M}", "ss": f"{moment:%S}"}
    return template.format(yyyy=moment.year, MMM=MONTHS[moment.month - 1], d=moment.day, **clock)


def _number_text(number: Decimal, size: int) -> str:
    """`size` is the power of ten of the largest number on the axis, so that all are written alike."""
    if not number:
        return "0"
    if not -5 < size < 15:
        return f"{number.normalize():e}".replace("+", "")
    power = next((power for power in UNITS if size >= power), 0)
    return f"{number.scaleb(-power).normalize():,f}{UNITS.get(power, '')}"


def _finite(number: Decimal) -> float:
    return max(-sys.float_info.max, min(float(number), sys.float_info.max))
