import json
import math
import re
from dataclasses import dataclass
from datetime import date, timedelta
from itertools import combinations
from xml.etree import ElementTree

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from vitrina import Chart
from vitrina.tools.support.tables.plotting import MAX_SERIES
from vitrina.ui.render import charts
from vitrina.ui.render.charts import axes, labels
from vitrina.ui.render.charts.data import data_of
from vitrina.ui.render.charts.layout import DESKTOP, PHONE, PLOT_HEIGHT, WIDTHS, lay_out
from vitrina.ui.render.charts.looks import look
from vitrina.ui.render.displays import cell_text

ROUNDING = 0.25  # coordinates are rounded, and a check may add up a few of them
NUMBERS = [1, 2.5, -4, 2027]
DATES = ["2027-01-01", "2027-01-02", "2026-06-30"]
LABELS = ["a", "<b>", "2027-13-45", "2027-01-01", None, True, 7]
REGIONS = ["Principado de Asturias", "Comunidad Foral de Navarra", "Comunitat Valenciana", "Extremadura"]
DAYS = [str(date(2026, 1, 1) + timedelta(days)) for days in range(100)]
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
    if chart.style != "bar" and all(x in DATES for x in chart.x) and len(set(chart.x)) > 1:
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
    if style == "bar":
        return [
            Mark(*(float(bar.get(name)) for name in ("x", "y", "width", "height"))) for bar in group.findall("rect")
        ]
    return [Mark(*map(float, re.findall(r"[-\d.]+", marker.get("transform")))) for marker in group.findall("path")]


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
@example(Chart("bar", REGIONS, {"s": [7.0, None, -3.0], "t": [20.0, 0.5, 0.0]}))
@example(Chart("line", DATES, {"s": [7.0, 20.0, -3.0]}))
def test_any_chart_can_be_drawn(chart):
    drawable = [
        [(place, value) for place, value in enumerate(values[: len(chart.x)]) if value is not None]
        for values in chart.series.values()
    ]
    drawing = charts.svg(chart)
    if not any(drawable):
        assert not drawing
        return
    for svg, width in zip(ElementTree.fromstring(drawing), (DESKTOP, PHONE), strict=True):
        check_picture(chart, drawable, svg, lay_out(data_of(chart), width))


def check_picture(chart, drawable, svg, layout):
    _, _, width, height = map(float, svg.get("viewBox").split())
    drawn = []
    for points, group in zip(drawable, svg.findall("g[@class='v-marks']"), strict=True):
        marks = marks_in(group, chart.style)
        drawn += [(place, value, mark) for (place, value), mark in zip(points, marks, strict=True)]
        if chart.style == "line":
            lines = [line.get("points").split() for line in group.findall("polyline")]
            assert [point for line in lines for point in line] == [f"{mark.left},{mark.top}" for mark in marks]
            assert len(lines) == len({place - at for at, (place, _) in enumerate(points)})  # a gap ends a line
    for _, _, mark in drawn:
        assert 0 <= mark.left <= mark.right <= width and 0 <= mark.top <= mark.bottom <= height
    if layout.sideways:  # turn it upright
        drawn = [(place, value, Mark(mark.top, -mark.right, mark.height, mark.width)) for place, value, mark in drawn]

    heights = [(value, -(mark.bottom if value < 0 else mark.top)) for _, value, mark in drawn]
    if chart.style == "bar":
        heights += [(0, -(mark.top if value < 0 else mark.bottom)) for _, value, mark in drawn]
    check_to_scale(heights, least_rise=20 if layout.sideways else PLOT_HEIGHT / 2)

    if chart.style == "bar":
        in_order = [mark for _, _, mark in sorted(drawn, key=lambda each: each[0])]
        assert all(mark.width > 5 for mark in in_order)
        assert all(one.right <= other.left + ROUNDING for one, other in combinations(in_order, 2))
    else:
        across = scale_of(chart) or range(len(chart.x))
        check_to_scale([(across[place], mark.left) for place, _, mark in drawn], least_rise=0)


@given(any_chart())
def test_the_echarts_option_carries_the_data(chart):
    option = json.loads(json.dumps(charts.option_and_heights(chart)[0], allow_nan=False))
    assert [(series["name"], series["type"]) for series in option["series"]] == [
        (name, chart.style) for name in chart.series
    ]
    data = [series["data"] for series in option["series"]]
    one_for_each_x = [(values + [None] * 5)[: len(chart.x)] for values in chart.series.values()]
    if not scale_of(chart):
        assert option["xAxis"]["type"] == "category" and data == one_for_each_x
        assert option["xAxis"]["data"] == [cell_text(x) for x in chart.x]
    else:
        assert option["xAxis"]["type"] == ("time" if chart.x[0] in DATES else "value")
        places = [f"{x}T00:00:00" if x in DATES else x for x in chart.x]
        assert data == [[[x, y] for x, y in zip(places, values, strict=True)] for values in one_for_each_x]


@settings(max_examples=60)
@given(st.lists(st.floats(), min_size=1, max_size=4), st.sampled_from(["bar", "line"]))
@example([-1.7e308, 1.7e308], "bar")
@example([5e-324], "line")
def test_any_float_fits_on_its_axis(values, style):
    chart = Chart(style, values, {"s": values})
    json.dumps(charts.option_and_heights(chart)[0], allow_nan=False)
    charts.svg(chart)
    layout = lay_out(data_of(chart), DESKTOP)
    axis = layout.across if layout.sideways else layout.down
    assert all(0 <= axis.share(value) <= 1 for value in values if math.isfinite(value))
    assert len(set(axis.labels.values())) == len(axis.labels) > 1


@pytest.mark.parametrize(
    ("values", "shown"),
    [
        ([0, 17000.5], "0 5,000 10,000 15,000 20,000"),
        ([-3, 7], "-5 0 5 10"),
        ([0, 1.9e9], "0 0.5B 1B 1.5B 2B"),
        ([1_000_000, 1_000_300], "1M 1.0001M 1.0002M 1.0003M"),
        ([0, 0.003], "0 0.001 0.002 0.003"),
        ([0, 3e-9], "0 1e-9 2e-9 3e-9"),
        ([0], "0 0.5 1"),
    ],
)
def test_numbers_are_labelled_in_round_steps(values, shown):
    assert " ".join(axes.numbers(values, 4).labels.values()) == shown


@pytest.mark.parametrize(
    ("x", "shown"),
    [
        ([2024, 2025, 2026], ["2024", "2025", "2026"]),
        (["2026-12-31", "2027-01-01"], ["31 Dec\n2026", "1 Jan\n2027"]),
        (["2026-01-15", "2026-12-15"], ["Apr\n2026", "Jul\n2026", "Oct\n2026"]),
        (["2026-01-01 10:00+01:00", "2026-01-01 22:00+01:00"], [f"{at:02}:00\n1 Jan" for at in range(9, 22, 3)]),
        (["0001-01-01", "9999-12-31"], ["2000", "4000", "6000", "8000"]),
    ],
)
def test_years_and_times_are_labelled_as_such(x, shown):
    assert list(lay_out(data_of(Chart("line", x, {"s": [1, 2]})), PHONE).across.labels.values()) == shown


PHRASES = ["Department of Regional Development ", "north ", "south ", "北海道札幌市", "x" * 40, "a_b-c ", "1", "2", "…"]


@given(st.lists(st.lists(st.sampled_from(PHRASES), min_size=1).map("".join).map(str.strip), min_size=1, unique=True))
@example([f"{'same ' * 40}{one}{' again' * 40} {other}" for one in "ab" for other in "cd"])
def test_every_bar_has_a_name_of_its_own_and_the_plot_keeps_its_room(names):
    for width in WIDTHS:
        layout = lay_out(data_of(Chart("bar", names, {"s": [1000] * len(names)})), width)
        axis = layout.down if layout.sideways else layout.across
        assert len(set(axis.labels.values())) == len(names)
        assert width - layout.left - layout.right > width / 3


def test_names_that_are_cut_keep_the_words_that_differ():
    names = [f"Survey {'of the whole region ' * 10}{side} side" for side in ("north", "south")]
    north, south = (" ".join(name.split()) for name in labels.distinct(names, 140, 4))
    assert north.startswith("Survey of") and north.endswith("…north side") and south.endswith("…south side")


@pytest.mark.parametrize(
    ("x", "sideways"),
    [(DAYS, False), (list(range(100)), False), (DAYS[:40], True), ([number**2 for number in range(100)], True)],
)
def test_only_a_long_sequence_of_bars_may_skip_names(x, sideways):
    layout = lay_out(data_of(Chart("bar", x, {"s": [1] * len(x)})), PHONE)
    assert layout.sideways == sideways


def test_a_stack_stays_upright_and_its_axis_takes_in_the_total():
    chart = Chart("bar", [f"Step {number}" for number in range(30)], {"s": [60] * 30, "t": [60] * 30})
    layout = lay_out(data_of(chart, stacked=True), PHONE)
    assert not layout.sideways and layout.down.high == 120


def test_no_two_series_are_alike_with_or_without_colour():
    looks = [look(number) for number in range(MAX_SERIES)]
    assert len({each.colour for each in looks}) == len({each.stripes for each in looks}) == MAX_SERIES
    assert len({(each.marker, each.dash) for each in looks}) == MAX_SERIES
