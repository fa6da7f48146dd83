"""A chart as an ECharts option for the page, and as an SVG for exports, which run no scripts."""

import re
from datetime import UTC, datetime
from typing import Literal

from markupsafe import Markup

from vitrina.agent.displays import Chart
from vitrina.agent.transcript import Json
from vitrina.ui.render import html
from vitrina.ui.render.displays import cell_text

COLOURS = ("#0f8581", "#d9822b", "#5b6ee1", "#c2477d", "#6f9a2e", "#8b5cc7", "#77828a")
WIDTH, HEIGHT, LEFT, TOP = 580, 190, 70, 44


def echarts_option(chart: Chart, stacked: bool = False) -> Json:
    axis = _axis(chart)
    x = [cell_text(value) for value in chart.x] if axis == "category" else chart.x
    label_characters = sum(len(str(label)) + 2 for label in x)
    series = [
        {
            "name": name,
            "type": chart.style,
            "data": values if axis == "category" else [list(point) for point in zip(x, values, strict=False)],
            "showSymbol": len(x) <= 31,
            "barMaxWidth": 56,
        }
        | ({"stack": "all"} if stacked else {})
        for name, values in chart.series.items()
    ]
    x_axis: Json = {"type": axis, "name": chart.x_label, "nameLocation": "middle", "scale": axis == "value"}
    x_axis["axisLabel"] = {"hideOverlap": True}
    if axis == "category":
        x_axis["data"] = x
        if len(x) <= 16:  # every bar keeps its name
            x_axis["axisLabel"] = {"interval": 0, "rotate": 30 if label_characters > 60 else 0}
    elif axis == "time":
        x_axis["axisLabel"]["formatter"] = {"day": "{d} {MMM}"}
    elif axis == "value" and all(isinstance(value, int) and 0 <= value < 10_000 for value in x):
        x_axis |= {"minInterval": 1, "axisLabel": {"formatter": "%d"}}  # years take no thousands mark
    crowded = label_characters > 28
    narrow = {"query": {"maxWidth": 420}, "option": {"xAxis": {"axisLabel": {"rotate": 45 if crowded else 0}}}}
    return {
        "media": [narrow, {"option": {"xAxis": x_axis}}] if axis == "category" else [],
        "animation": False,
        "title": {"text": chart.title, "show": bool(chart.title)},
        "tooltip": {"trigger": "item" if chart.style == "scatter" else "axis", "confine": True},
        "legend": {"show": len(series) > 1, "type": "scroll"},
        "xAxis": x_axis,
        "yAxis": {"type": "value", "name": chart.y_label, "nameLocation": "middle", "scale": chart.style != "bar"},
        "series": series,
    }


def svg(chart: Chart) -> Markup:
    values = [value for series in chart.series.values() for value in series if value is not None]
    if not values or not chart.x:
        return html.NOTHING
    floor = [0.0] if chart.style == "bar" else []
    low, high = min(values + floor), max(values + floor)
    places, slot = _places(chart), WIDTH / len(chart.x)

    def y(value: float) -> float:
        return round(TOP + HEIGHT * (1 - (value - low) / (high - low or 1)), 1)

    shapes = [_text(0, 14, chart.title, "start")]
    for value in (low + (high - low) * quarter / 4 for quarter in range(5)):
        shapes.append(html.tag("path", "", d=f"M{LEFT} {y(value)}h{WIDTH}", stroke="#8884"))
        shapes.append(_text(LEFT - 8, y(value) + 4, f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}", "end"))
    labelled = -1000.0
    for place, label in sorted(zip(places, map(cell_text, chart.x), strict=True)):
        if place - labelled >= 70:
            shapes.append(_text(place, TOP + HEIGHT + 18, label[:12]))
            labelled = place
    for number, (name, series) in enumerate(chart.series.items()):
        points = [(place, y(value)) for place, value in zip(places, series, strict=False) if value is not None]
        colour, bar = COLOURS[number % len(COLOURS)], slot * 0.8 / len(chart.series)
        marks = [_text(LEFT + 115 * number, 34, "■ " + name[:15], "start")]
        if chart.style == "line":
            line = " ".join(f"{across},{down}" for across, down in points)
            marks.append(html.tag("polyline", "", points=line, fill="none", stroke=colour))
        for across, down in points:
            if chart.style == "bar":
                left, height = round(across - slot * 0.4 + bar * number, 1), round(abs(down - y(0)), 1)
                marks.append(html.tag("rect", "", x=left, y=min(down, y(0)), width=round(bar, 1), height=height))
            else:
                marks.append(html.tag("circle", "", cx=across, cy=down, r=2.5))
        shapes.append(html.tag("g", "", *marks, fill=colour, color=colour))
    shapes.append(_text(LEFT + WIDTH / 2, TOP + HEIGHT + 38, chart.x_label))
    box = f"0 0 {LEFT + WIDTH + 30} {TOP + HEIGHT + 46}"
    return html.tag("svg", "", *shapes, role="img", aria_label=chart.title or "Chart", viewBox=box)


def _axis(chart: Chart) -> Literal["category", "value", "time"]:
    if chart.style != "bar" and all(type(value) in (int, float) for value in chart.x):
        return "value"
    return "time" if chart.style != "bar" and None not in map(_moment, chart.x) else "category"


def _moment(value: object) -> float | None:
    try:
        is_date = isinstance(value, str) and re.match(r"\d{4}-\d\d-\d\d", value)
        return datetime.fromisoformat(str(value)).replace(tzinfo=UTC).timestamp() if is_date else None
    except ValueError:
        return None


def _places(chart: Chart) -> list[float]:
    if (axis := _axis(chart)) == "category":
        return [round(LEFT + WIDTH * (at + 0.5) / len(chart.x), 1) for at in range(len(chart.x))]
    numbers = [float((_moment(value) if axis == "time" else value) or 0) for value in chart.x]
    low, span = min(numbers), max(numbers) - min(numbers) or 1
    return [round(LEFT + WIDTH * (number - low) / span, 1) for number in numbers]


def _text(x: float, y: float, text: str, anchor: str = "middle") -> Markup:
    return html.tag("text", "", text, x=x, y=y, text_anchor=anchor, font_size=12, fill="currentColor")
