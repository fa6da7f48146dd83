"""What tools show, as HTML. Charts are left as data, for the page and the export to draw in their own ways."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from html import escape
from itertools import groupby

from vitrina.agent.displays import Cell, Chart, Display, Figure, Link, Table
from vitrina.ui.render import html

SHOWN_ROWS = 200
NUMBER = re.compile(r"[-+]?[\d.,]+%?")


def pieces(displays: Sequence[Display]) -> Iterator[str | Chart]:
    for kind, run in groupby(displays, lambda display: display.kind):
        if kind == "figure":
            yield html.wrap("div", "v-figures", *(_html(figure) for figure in run))
        else:
            yield from (display if display.kind == "chart" else _html(display) for display in run)


def _html(display: Display) -> str:
    match display.kind:
        case "figure":
            return figure(display)
        case "table":
            return table(display)
        case "code":
            return html.code(display.text, display.language)
        case "links":
            return html.wrap("ol", "v-links", *map(_link, display.items))
        case "file":
            return html.wrap(
                "p", "v-file", html.button(f"Download {display.name}", download=display.name, text=display.text)
            )
        case "image":
            return f'<img class="v-image" alt="An image" src="{escape(display.url)}">'
    raise ValueError("a chart has no HTML of its own")


def _link(item: Link) -> str:
    site = re.match(r"https?://(?:[^/?#]*@)?(?:www\.)?([^/?#]*)", item.url)
    about = html.tag("small", "", site[1] if site else ""), html.tag("p", "v-text", item.snippet)
    return html.wrap("li", "", html.link(item.title or item.url, item.url), *about)


def figure(figure: Figure) -> str:
    parts = (
        html.tag("span", "", figure.label),
        html.tag("strong", "", figure.value),
        html.tag("small", "", figure.caption),
    )
    return html.wrap("div", "v-figure", *parts)


def table(table: Table, marked: Sequence[int] = ()) -> str:
    """`marked` are the rows to highlight."""
    rows = table.rows[:SHOWN_ROWS]
    numeric = {at for row in rows for at, cell in enumerate(row) if type(cell) in (int, float)}

    def line(name: str, cells: Sequence[Cell], classes: str = "") -> str:
        drawn = (
            html.wrap(name, "v-number" if at in numeric else "v-short" * (len(text) <= 20), escape(text))
            for at, text in enumerate(map(cell_text, cells))
        )
        return html.wrap("tr", classes, *drawn)

    body = "".join(line("td", row, "v-new" * (at in marked)) for at, row in enumerate(rows))
    grid = f'<div class="v-table" tabindex="0"><table><thead>{line("th", table.columns)}</thead>{body}</table></div>'
    more = f"The first {SHOWN_ROWS} of {len(table.rows):,} rows. " if len(table.rows) > SHOWN_ROWS else ""
    download = html.button("Download CSV", download="table.csv", text=as_csv(table))
    return grid + html.wrap("div", "v-row", html.wrap("span", "", escape(more + table.caption)), download)


def cell_text(cell: Cell) -> str:
    return "" if cell is None else f"{cell:.15g}" if isinstance(cell, float) else str(cell)


def as_csv(table: Table) -> str:
    """Text that a spreadsheet would take for a formula gets a leading apostrophe."""

    def inert(cell: Cell) -> Cell:
        risky = isinstance(cell, str) and cell.lstrip().startswith(tuple("=+-@")) and not NUMBER.fullmatch(cell)
        return f"'{cell}" if risky else cell

    text = io.StringIO()
    csv.writer(text).writerows([inert(cell) for cell in row] for row in table.lines())
    return "\ufeff" + text.getvalue()  # without the mark, Excel misreads accents


def chart_table(chart: Chart) -> Table:
    rows: list[list[Cell]] = [list(row) for row in zip(chart.x, *chart.series.values(), strict=False)]
    return Table([chart.x_label or "x", *chart.series], rows, chart.title)
