"""Turns a query's rows into a chart."""

import re
from collections import Counter
from typing import Literal

from vitrina import Chart, ToolError
from vitrina.agent.displays import Cell
from vitrina.tools.support.tables.results import Rows

Style = Literal["line", "bar", "scatter"]
Series = dict[str, list[float | None]]

MAX_POINTS = 2000
MAX_SERIES = 20
SHAPES = "Select x and then numeric columns, or x, a label and one number."


def chart(result: Rows, style: Style, title: str) -> Chart:
    """Build a chart with the first column as x. Raises ToolError where a chart would mislead."""
    if not result.rows:
        raise ToolError("The query returned no rows, so there is nothing to plot.")
    if len(result.columns) < 2:
        raise ToolError(f"A chart needs two columns or more. {SHAPES}")
    long = _is_long(result, style)
    if result.more or (not long and len(result.rows) * (len(result.columns) - 1) > MAX_POINTS):
        raise ToolError(f"A chart takes up to {MAX_POINTS} points. Group the rows, or add USING SAMPLE 1000.")
    values = range(2 if long else 1, len(result.columns))
    if text := [result.columns[at] for at in values if not result.numeric[at]]:
        raise ToolError(f"The column {text[0]!r} is not numeric. {SHAPES}")

    rows = _drawable(result, style)
    if style != "scatter":
        key, count = Counter(tuple(row[: values[0]]) for row in rows).most_common(1)[0]
        if count > 1:
            raise ToolError(f"{count} rows share {', '.join(map(str, key))}. Use GROUP BY, or the scatter style.")
    x, series = _by_label(rows, result.columns[1], style) if long else _by_column(rows, result.columns)
    y_label = result.columns[-1] if len(values) == 1 else ""
    lost = len(result.rows) - len(rows)
    x_label = result.columns[0] + (f" (not drawn: {lost} without a value)" if lost else "")
    return Chart(style, x, series, title, x_label, y_label)


def _is_long(result: Rows, style: Style) -> bool:
    """Whether the columns are x, label, value. A whole number, such as a year, is a label if x repeats."""
    if len(result.columns) != 3:
        return False
    repeats = len({row[0] for row in result.rows}) < len(result.rows)
    labels = {row[1] for row in result.rows}
    coded = len(labels) < len(result.rows) and all(isinstance(label, int | None) for label in labels)
    return not result.numeric[1] or (style != "scatter" and repeats and coded)


def _drawable(result: Rows, style: Style) -> list[list[Cell]]:
    """Return the rows to draw, sorted for a line. A NULL x is dropped among numbers or dates, and otherwise named."""
    known = [row for row in result.rows if row[0] is not None]
    if result.numeric[0]:
        known = [row for row in known if _number(row[0]) is not None]
        if not known:
            raise ToolError(f"The column {result.columns[0]!r} holds no values, so there is nothing to plot.")
        return sorted(known, key=lambda row: _number(row[0]) or 0) if style == "line" else known
    if known and all(re.match(r"\d{4}-\d\d", str(row[0])) for row in known):
        return sorted(known, key=lambda row: str(row[0])) if style == "line" else known
    return [[_label(row[0]), *row[1:]] for row in result.rows]


def _by_column(rows: list[list[Cell]], columns: list[str]) -> tuple[list[Cell], Series]:
    if len(set(columns[1:])) < len(columns[1:]) or len(columns[1:]) > MAX_SERIES:
        raise ToolError(f"A chart takes up to {MAX_SERIES} series, each with a name of its own (use AS).")
    series = {name: [_number(row[at]) for row in rows] for at, name in enumerate(columns[1:], 1)}
    return [row[0] for row in rows], series


def _by_label(rows: list[list[Cell]], column: str, style: Style) -> tuple[list[Cell], Series]:
    x = [row[0] for row in rows] if style == "scatter" else list(dict.fromkeys(row[0] for row in rows))
    labels = dict.fromkeys(row[1] for row in rows)
    if len(labels) > MAX_SERIES:
        raise ToolError(f"{column!r} would make {len(labels)} series, and the limit is {MAX_SERIES}. {SHAPES}")
    names = {label: _label(label) if isinstance(label, str) else f"{column} {_label(label)}" for label in labels}
    series: Series = {name: [None] * len(x) for name in names.values()}
    places = {value: at for at, value in enumerate(x)}
    for at, (value, label, number) in enumerate(rows):
        series[names[label]][at if style == "scatter" else places[value]] = _number(number)
    return x, series


def _label(cell: Cell) -> str:
    return "(none)" if cell is None else str(cell)


def _number(cell: Cell) -> float | None:
    return cell if isinstance(cell, int | float) else None
