"""What tools show, as HTML. Charts are left as data, for the page and the export to draw in their own ways."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from itertools import groupby

from markupsafe import Markup

from vitrina.agent.displays import Branch, Cell, Chart, Display, Figure, Link, Table
from vitrina.ui.render import html

SHOWN_ROWS = 200
OPEN_BRANCHES = 12
FORMULA_SIGNS = ("=", "+", "-", "@")
NUMBER = re.compile(r"[-+]?[\d.,]+%?")


def pieces(displays: Sequence[Display], call_id: str = "") -> Iterator[Markup | Chart]:
    """`call_id` names their result in the open chat, if it is there, from which a large table can be fetched."""
    for kind, neighbours in groupby(enumerate(displays), lambda numbered: numbered[1].kind):
        if kind == "figure":
            yield figures([display for _, display in neighbours if display.kind == "figure"])
        else:
            yield from (_piece(display, f"{number} {call_id}" if call_id else "") for number, display in neighbours)


def _piece(display: Display, source: str) -> Markup | Chart:
    match display.kind:
        case "chart":
            return display
        case "figure":
            return figures([display])
        case "table":
            return table(display, source=source)
        case "tree":
            return html.tag("div", "v-tree v-scroll", *_branches(display.branches, OPEN_BRANCHES), tabindex=0)
        case "code":
            return html.code(display.text, display.language)
        case "note":
            return html.note(display.text, "warning")
        case "links":
            return html.tag("ol", "v-links", *map(_link, display.items))
        case "file":
            download = html.button(f"Download {display.name}", download=display.name, text=display.text)
            return html.tag("p", "v-file", download)
        case "image":
            return Markup('<img class="v-image" alt="An image" src="{}">').format(display.url)


def _branches(branches: Sequence[Branch], room: int) -> Iterator[Markup]:
    """Branches start open, from the first on, for as long as they fit in `room` lines."""
    room -= len(branches)
    for branch in branches:
        name = html.optional("em", "", branch.name)
        if not branch.branches:
            yield html.tag("div", "v-text", name, branch.text)
            continue
        fits = len(branch.branches) <= room
        if fits:
            room -= len(branch.branches)
        yield html.details(name + html.tag("span", "", branch.text), *_branches(branch.branches, 0), open=fits)


def _link(item: Link) -> Markup:
    site = re.match(r"https?://(?:[^/?#]*@)?(?:www\.)?([^/?#]*)", item.url)
    about = html.optional("small", "", site[1] if site else ""), html.optional("p", "v-text", item.snippet)
    return html.tag("li", "", html.link(item.title or item.url, item.url), *about, dir="auto")


def figures(row: Sequence[Figure]) -> Markup:
    def one(figure: Figure) -> Markup:
        texts = {"span": figure.label, "strong": figure.value, "small": figure.caption}
        parts = [html.optional(name, "", text) for name, text in texts.items()]
        return html.tag("div", "v-figure", *parts, dir="auto")

    return html.tag("div", "v-figures", *map(one, row))


def table(table: Table, marked: Sequence[int] = (), source: str = "") -> Markup:
    """`marked` are the rows to highlight. A packed table stays out of the page, and is fetched from its `source`."""
    rows = table.rows[:SHOWN_ROWS]
    numeric = {at for row in rows for at, cell in enumerate(row) if type(cell) in (int, float)}

    def line(name: str, cells: Sequence[Cell], classes: str = "") -> Markup:
        texts = [cell_text(cell) for cell in cells]
        kinds = ["v-number" if at in numeric else "v-short" if len(text) <= 20 else "" for at, text in enumerate(texts)]
        return html.tag("tr", classes, html.tags(name, kinds, texts))

    body = (line("td", row, "v-new" if at in marked else "") for at, row in enumerate(rows))
    grid = html.tag("table", "", html.tag("thead", "", line("th", table.columns)), *body)
    more = f"The first {len(rows)} of {table.length:,} rows. " if table.length > len(rows) else ""
    if table.partial or (table.packed and not source):
        download = html.NOTHING
    elif table.packed:
        download = html.button("Download CSV…", action="download-table", value=source)
    else:
        download = html.button("Download CSV", download="table.csv", text=as_csv(table))
    footer = html.tag("div", "v-row", html.tag("span", "", more + table.caption, dir="auto"), download)
    return html.tag("div", "v-table", grid, tabindex=0, dir="auto") + footer


def cell_text(cell: Cell) -> str:
    if isinstance(cell, float):
        return f"{cell:.15g}"
    return "" if cell is None else str(cell)


def as_csv(table: Table) -> str:
    """Text that a spreadsheet would take for a formula gets a leading apostrophe."""

    def as_text(cell: Cell) -> Cell:
        risky = isinstance(cell, str) and cell.lstrip().startswith(FORMULA_SIGNS) and not NUMBER.fullmatch(cell)
        return f"'{cell}" if risky else cell

    text = io.StringIO()
    csv.writer(text).writerows([as_text(cell) for cell in row] for row in table.lines())
    return "\ufeff" + text.getvalue()  # without a byte order mark, Excel misreads accents


def chart_table(chart: Chart) -> Table:
    rows: list[list[Cell]] = [list(row) for row in zip(chart.x, *chart.series.values(), strict=False)]
    return Table([chart.x_label or "x", *chart.series], rows, chart.title)
