"""A chart as SVG. There is one picture for a desktop and one for a phone, and export.css shows the one that fits."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from markupsafe import Markup

from vitrina.agent.displays import Chart
from vitrina.ui.render import html
from vitrina.ui.render.charts import labels
from vitrina.ui.render.charts.axes import GAP
from vitrina.ui.render.charts.data import Data, data_of
from vitrina.ui.render.charts.labels import FONT, LINE
from vitrina.ui.render.charts.layout import (
    BAR_SHARE,
    DESKTOP,
    PHONE,
    SWATCH,
    THICKEST_BAR,
    TITLE_FONT,
    TITLE_LINE,
    Layout,
    lay_out,
)
from vitrina.ui.render.charts.looks import STRIPE_COLOUR, STRIPE_WIDTH, Look, look

Point = tuple[float, float]

FONTS = "Arial, Helvetica, Roboto, 'Liberation Sans', sans-serif"  # what labels.py measures


def svg(chart: Chart) -> Markup:
    data = data_of(chart)
    if all(value is None for values in data.series.values() for value in values):
        return html.NOTHING
    return html.tag("div", "v-chart", _picture(data, DESKTOP, "v-desktop"), _picture(data, PHONE, "v-phone"))


def _picture(data: Data, width: int, classes: str) -> Markup:
    layout = lay_out(data, width)
    shapes = [
        _text(layout.title.text, 0, layout.title.top, "start", TITLE_LINE, font_size=TITLE_FONT, font_weight=600),
        _text(layout.down_name.text, 0, layout.down_name.top, "start"),
        _text(layout.across_name, width, layout.height - labels.height(layout.across_name), "end"),
        *_axes(layout),
        *(_series(data, layout, name, number) for number, name in enumerate(data.series)),
    ]
    style = {"font_family": FONTS, "font_size": FONT, "fill": "currentColor"}
    name, box = data.chart.title or "Chart", f"0 0 {width} {layout.height}"
    return html.tag("svg", classes, *shapes, role="img", aria_label=name, viewBox=box, **style)


def _axes(layout: Layout) -> Iterator[Markup]:
    right, floor = layout.width - layout.right, layout.height - layout.bottom
    for position, label in layout.down.labels.items():
        y = _y(layout, position)
        yield _text(label, layout.left - GAP, y - labels.height(label) / 2, "end")
        if not layout.sideways:
            yield html.tag("path", "", d=f"M{layout.left} {y}H{right}", stroke="#8884")
    for position, label in layout.across.labels.items():
        x = _x(layout, position)
        if layout.across.turned:
            yield _text(
                label, 0, -labels.height(label) / 2, "end", transform=f"translate({x} {floor + GAP}) rotate(-90)"
            )
        else:
            yield _text(label, x, floor + GAP, "middle")
        if layout.labels_on_top:
            yield _text(label, x, layout.top - GAP - LINE, "middle")
        if layout.sideways:
            yield html.tag("path", "", d=f"M{x} {layout.top}V{floor}", stroke="#8884")


def _series(data: Data, layout: Layout, name: str, number: int) -> Markup:
    """The marks of a series, and its entry in the legend."""
    own, style = look(number), data.chart.style
    points = [
        None if value is None else _point(layout, x, value) for x, value in zip(data.x, data.series[name], strict=True)
    ]
    stripes = f"stripes-{layout.width}-{number}"  # a pattern in a hidden picture is not drawn, so each has its own
    if style == "bar":
        marks = _bars([_bar(data, layout, point, number) for point in points if point], own, stripes)
    else:
        runs = [[point for point in run if point] for known, run in groupby(points, bool) if known]
        marks = [_line(run, own) for run in runs if style == "line"]
        marks += [_marker(point, own) for point in points if point and data.has_markers(name)]
    shapes = [_stripes(stripes, *own.stripes)] if style == "bar" and own.stripes else []
    shapes.append(html.tag("g", "v-marks", *marks, fill=own.colour))
    if layout.legend:
        entry = layout.legend[number]
        left, middle = entry.left, entry.top + max(labels.height(entry.text), LINE) / 2
        if style == "bar":
            sample = _bars([(left, middle - 5, SWATCH, 10)], own, stripes)
        else:
            sample = [_line([(left, middle), (left + SWATCH, middle)], own)] if style == "line" else []
            sample.append(_marker((left + SWATCH / 2, middle), own))
        shapes += [
            html.tag("g", "", *sample, fill=own.colour),
            _text(entry.text, left + SWATCH + 5, entry.top, "start"),
        ]
    return html.join(shapes)


def _bar(data: Data, layout: Layout, tip: Point, number: int) -> tuple[float, float, float, float]:
    """The left, top, width and height of the bar that reaches from zero to `tip`."""
    length = (
        layout.height - layout.top - layout.bottom if layout.sideways else layout.width - layout.left - layout.right
    )
    thickness = min(length / len(data.x) * BAR_SHARE / len(data.series), THICKEST_BAR)
    (x, y), offset = tip, (number - len(data.series) / 2) * thickness
    if layout.sideways:
        zero = _x(layout, 0)
        return min(x, zero), y + offset, abs(x - zero), thickness
    zero = _y(layout, 0)
    return x + offset, min(y, zero), thickness, abs(y - zero)


def _bars(boxes: Sequence[tuple[float, float, float, float]], own: Look, stripes: str) -> list[Markup]:
    sizes = [
        {name: round(size, 2) for name, size in zip(("x", "y", "width", "height"), box, strict=True)} for box in boxes
    ]
    bars = [html.tag("rect", "", **size) for size in sizes]
    return [*bars, html.tag("g", "", *bars, fill=f"url(#{stripes})")] if own.stripes else bars


def _stripes(id: str, angle: int, gap: int) -> Markup:
    period = STRIPE_WIDTH + gap
    stripe = html.tag("rect", "", width=period, height=STRIPE_WIDTH, fill=STRIPE_COLOUR)
    tile = {"width": period, "height": period, "patternUnits": "userSpaceOnUse"}
    return html.tag("pattern", "", stripe, id=id, patternTransform=f"rotate({angle})", **tile)


def _line(points: Sequence[Point], own: Look) -> Markup:
    stroke = {"stroke": own.colour, "stroke_width": 2, "stroke_dasharray": " ".join(map(str, own.dash)) or "none"}
    return html.tag("polyline", "", points=" ".join(f"{x},{y}" for x, y in points), fill="none", **stroke)


def _marker(point: Point, own: Look) -> Markup:
    return html.tag("path", "", d=own.marker, transform=f"translate({point[0]} {point[1]})")


def _point(layout: Layout, x: float, value: float) -> Point:
    return (_x(layout, value), _y(layout, x)) if layout.sideways else (_x(layout, x), _y(layout, value))


def _x(layout: Layout, position: float) -> float:
    return round(layout.left + layout.across.share(position) * (layout.width - layout.left - layout.right), 2)


def _y(layout: Layout, position: float) -> float:
    share = layout.down.share(position) if layout.sideways else 1 - layout.down.share(position)
    return round(layout.top + share * (layout.height - layout.top - layout.bottom), 2)


def _text(text: str, x: float, top: float, anchor: str, line: int = LINE, **attributes: object) -> Markup:
    if not text:
        return html.NOTHING
    lines = [
        html.tag("tspan", "", each, x=x, y=round(top + line * (at + 0.78), 2))
        for at, each in enumerate(text.split("\n"))
    ]
    return html.tag("text", "", *lines, text_anchor=anchor, **attributes)
