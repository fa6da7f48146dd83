"""A chart as an ECharts option. The option holds the data, and a media query for each width holds its layout."""

import math

from vitrina.agent.displays import Chart
from vitrina.agent.transcript import Json
from vitrina.ui.render.charts.axes import GAP, Axis, moment_at
from vitrina.ui.render.charts.data import Data, data_of
from vitrina.ui.render.charts.labels import FONT, LINE
from vitrina.ui.render.charts.layout import (
    BAR_SHARE,
    SWATCH,
    THICKEST_BAR,
    TITLE_FONT,
    TITLE_LINE,
    WIDTHS,
    Layout,
    lay_out,
)
from vitrina.ui.render.charts.looks import STRIPE_COLOUR, STRIPE_WIDTH, look

# Streamlit's own has double quotes, which ECharts does not escape when it saves a chart as SVG.
FAMILY = "'Source Sans', sans-serif"
TEXT = {"fontFamily": FAMILY, "fontSize": FONT, "lineHeight": LINE, "fontWeight": "normal"}


def option_and_heights(chart: Chart, stacked: bool = False) -> tuple[Json, list[int]]:
    """The option, and the height that it needs at each of `WIDTHS`."""
    data = data_of(chart, stacked)
    layouts = [lay_out(data, width) for width in WIDTHS]
    queries = [{"minWidth": width} for width in (0, *WIDTHS[1:])]  # the last that matches wins
    option = {
        "animation": False,
        "tooltip": {
            "trigger": "item" if chart.style == "scatter" else "axis",
            "confine": True,
            "extraCssText": "white-space: normal; overflow-wrap: anywhere",
        },
        "xAxis": _scale(layouts[0].down if layouts[0].sideways else layouts[0].across, data),
        "yAxis": {"type": "value"},
        "series": [_series(data, name, number) for number, name in enumerate(data.series)],
        "media": [
            {"query": query, "option": _placed(layout, data)} for query, layout in zip(queries, layouts, strict=True)
        ],
    }
    return option, [layout.height for layout in layouts]


def _series(data: Data, name: str, number: int) -> Json:
    own, values = look(number), data.series[name]
    x = [_time(each) for each in data.x] if data.kind == "time" else data.x
    series: Json = {
        "name": name,
        "type": data.chart.style,
        "data": values if data.kind == "category" else [list(point) for point in zip(x, values, strict=True)],
        "itemStyle": {"color": own.colour, "borderRadius": 0},
    }
    if data.stacked:
        series["stack"] = "all"
    if data.chart.style != "bar":
        markers = {"symbol": f"path://{own.marker}", "symbolSize": 8, "showSymbol": data.has_markers(name)}
        return series | markers | {"showAllSymbol": True, "lineStyle": {"type": list(own.dash) or "solid"}}
    if own.stripes:
        angle, gap = own.stripes
        stripes = {"dashArrayX": [1, 0], "dashArrayY": [STRIPE_WIDTH, gap], "rotation": math.radians(angle)}
        series["itemStyle"]["decal"] = stripes | {"color": STRIPE_COLOUR}
    return series | {"barMaxWidth": THICKEST_BAR, "barGap": "0%", "barCategoryGap": f"{1 - BAR_SHARE:.0%}"}


def _placed(layout: Layout, data: Data) -> Json:
    """ECharts merges this over the layout of another width, so each must set all that any of them does."""
    margins = {"left": layout.left, "right": layout.right, "top": layout.top, "bottom": layout.bottom}
    heading = {"fontFamily": FAMILY, "fontSize": TITLE_FONT, "lineHeight": TITLE_LINE, "fontWeight": 600}
    titles = [
        {"text": layout.title.text, "left": 0, "top": layout.title.top, "textStyle": heading},
        {"text": layout.down_name.text, "left": 0, "top": layout.down_name.top, "textStyle": TEXT},
        {"text": layout.across_name, "right": 0, "top": "bottom", "textStyle": TEXT},
    ]
    # A legend for each series lets us place it, and wrap its name.
    legends = [
        {"data": [name], "formatter": entry.text, "left": entry.left, "top": entry.top, "textStyle": TEXT}
        | {"padding": 0, "itemWidth": SWATCH, "itemHeight": 10}
        for name, entry in zip(data.series, layout.legend, strict=False)
    ]
    on_top = _labels(layout.across, layout.sideways) | {"position": "top", "show": layout.labels_on_top}
    return {
        "grid": margins | {"outerBoundsMode": "none"},
        "title": [title | {"padding": 0} for title in titles],
        "legend": legends,
        "xAxis": [
            _scale(layout.across, data),
            _labels(layout.across, layout.sideways) | {"position": "bottom"},
            on_top,
        ],
        "yAxis": [
            _scale(layout.down, data) | {"inverse": layout.sideways},
            _labels(layout.down, not layout.sideways) | {"position": "left", "inverse": layout.sideways},
        ],
    }


def _scale(axis: Axis, data: Data) -> Json:
    """The hidden axis that the series are drawn against. It keeps the whole names, for the tooltip."""
    if axis.kind == "category":
        return {"type": "category", "show": False, "data": data.names}
    low, high = (_time(axis.low), _time(axis.high)) if axis.kind == "time" else (axis.low, axis.high)
    return {"type": axis.kind, "show": False, "min": low, "max": high}


def _labels(axis: Axis, grid_lines: bool) -> Json:
    """An axis that only shows our labels. Numbers go as categories, as JSON cannot carry a function to format them."""
    text = TEXT | {"margin": GAP, "rotate": 90 if axis.turned else 0, "hideOverlap": False}
    text |= {"showMinLabel": None, "showMaxLabel": None}
    shown = {
        "axisLine": {"show": False},
        "axisTick": {"show": False},
        "axisPointer": {"show": False},
        "splitLine": {"show": grid_lines},
    }
    if axis.kind == "time":
        text |= {"customValues": [_time(each) for each in axis.labels], "formatter": axis.template}
        return shown | {"type": "time", "min": _time(axis.low), "max": _time(axis.high), "axisLabel": text}
    names, skipped = list(axis.labels.values()), 0
    if axis.kind == "category":
        names = [axis.labels.get(at, "") for at in range(math.ceil(axis.high))]
        skipped = int(min((at for at in axis.labels if at), default=len(names))) - 1
    text["interval"] = skipped
    return shown | {"type": "category", "data": names, "boundaryGap": axis.kind == "category", "axisLabel": text}


def _time(seconds: float) -> str:
    """Without a zone, so that the browser shows it as it is written."""
    return moment_at(seconds).isoformat()
