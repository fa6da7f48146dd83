import json
from dataclasses import dataclass
from datetime import date
from itertools import combinations
from xml.etree import ElementTree

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from vitrina import Chart
from vitrina.ui.render import charts
from vitrina.ui.render.displays import cell_text

ROUNDING = 0.25  # coordinates have one decimal, and a check may add up a few of them
NUMBERS = [1, 2.5, -4, 2027]
DATES = ["2027-01-01", "2027-01-02", "2026-06-30"]
LABELS = ["a", "<b>", "2027-13-45", "2027-01-01", None, True, 7]
VALUES = st.sampled_from([None, 0.0, -3.0, 0.5, 7.0, 20.0, 1e12])


@st.composite
def any_chart(draw):
    """A series may be longer or shorter than `x`, as tools are not held to their types."""
    kind = draw(st.sampled_from([NUMBERS, DATES, LABELS]))
    x = draw(st.lists(st.sampled_from(kind), max_size=5))
    values = st.lists(VALUES, min_size=len(x), max_size=len(x)) | st.lists(VALUES, max_size=5)
    series = draw(st.dictionaries(st.sampled_from("stu"), values, min_size=1))
    return Chart(draw(st.sampled_from(["line", "bar", "scatter"])), x, series)


def scale_of(chart):
    """The number that each x stands for, or None if they are only labels."""
    if chart.style != "bar" and all(type(x) in (int, float) for x in chart.x):
        return chart.x
    if chart.style != "bar" and all(x in DATES for x in chart.x):
        return [date.fromisoformat(x).toordinal() for x in chart.x]
    return None


@dataclass
class Mark:
    left: float
    top: float
    width: float = 0
    height: float = 0

    @property
    def right(self):
        return self.left + self.width

    @property
    def bottom(self):
        return self.top + self.height


def marks_in(group, style):
    shape, names = ("rect", ["x", "y", "width", "height"]) if style == "bar" else ("circle", ["cx", "cy"])
    return [Mark(*(float(element.get(name)) for name in names)) for element in group.iter(shape)]


def check_to_scale(pairs, least_rise):
    """Each pair is a number and its coordinate, and they must all lie on one rising line."""
    (low, start), (high, end) = min(pairs), max(pairs)
    assert low == high or end - start > least_rise
    for number, coordinate in pairs:
        share = (number - low) / (high - low or 1)
        assert coordinate == pytest.approx(start + share * (end - start), abs=ROUNDING)


@settings(max_examples=200)
@given(any_chart())
@example(Chart("bar", ["a", "<b>", None], {"s": [7.0, None, -3.0], "t": [20.0, 0.5, 0.0]}))
@example(Chart("line", DATES, {"s": [7.0, 20.0, -3.0]}))
def test_any_chart_can_be_drawn(chart):
    drawable = [
        [(place, value) for place, value in enumerate(values[: len(chart.x)]) if value is not None]
        for values in chart.series.values()
    ]
    drawing = charts.svg(chart)
    if not any(drawable):
        assert "<rect" not in drawing and "<circle" not in drawing
        return
    svg = ElementTree.fromstring(drawing)
    _, _, width, height = map(float, svg.get("viewBox").split())
    drawn = []
    for points, group in zip(drawable, svg.findall("g"), strict=True):
        marks = marks_in(group, chart.style)
        drawn += [(place, value, mark) for (place, value), mark in zip(points, marks, strict=True)]
        if chart.style == "line":
            assert group.find("polyline").get("points").split() == [f"{mark.left},{mark.top}" for mark in marks]
    for _, _, mark in drawn:
        assert 0 <= mark.left <= mark.right <= width and 0 <= mark.top <= mark.bottom <= height

    # A value that has no x gets no mark, but it stretches the axis, which can squeeze the rest.
    if all(len(values) <= len(chart.x) for values in chart.series.values()):
        heights = [(value, -(mark.bottom if value < 0 else mark.top)) for _, value, mark in drawn]
        if chart.style == "bar":
            heights += [(0, -(mark.top if value < 0 else mark.bottom)) for _, value, mark in drawn]
        check_to_scale(heights, least_rise=height / 2)

    if chart.style == "bar":
        in_order = [mark for _, _, mark in sorted(drawn, key=lambda each: each[0])]
        assert all(mark.width > 1 for mark in in_order)
        assert all(one.right <= other.left + ROUNDING for one, other in combinations(in_order, 2))
    else:
        across = scale_of(chart) or range(len(chart.x))
        check_to_scale([(across[place], mark.left) for place, _, mark in drawn], least_rise=0)


@given(any_chart())
def test_the_echarts_option_carries_the_data(chart):
    option = json.loads(json.dumps(charts.echarts_option(chart), allow_nan=False))
    assert [(series["name"], series["type"]) for series in option["series"]] == [
        (name, chart.style) for name in chart.series
    ]
    data = [series["data"] for series in option["series"]]
    if scale_of(chart) is None:
        assert option["xAxis"]["type"] == "category" and data == list(chart.series.values())
        assert option["xAxis"]["data"] == [cell_text(x) for x in chart.x]
    else:
        assert option["xAxis"]["type"] == ("time" if any(x in DATES for x in chart.x) else "value")
        assert data == [[[x, y] for x, y in zip(chart.x, values, strict=False)] for values in chart.series.values()]
