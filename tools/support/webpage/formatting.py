"""Writes a page's meaningful formatting into its text, before trafilatura drops it: 10⁷ would become 107."""

import re
from typing import Any

from vitrina.tools.support.documents import html_meaning, markup
from vitrina.tools.support.documents.grid import Cell, Grid
from vitrina.tools.support.documents.notation import Budget, Line, checkbox, marked

Element = Any  # lxml has no type hints.
TEXT_ONLY = "text-only"  # The tag of an element that is to be merged into the text around it.


def spell_out(tree: Element) -> None:
    """Change the tree in place, in the notation that attached pages get."""
    from lxml.etree import strip_tags  # type: ignore[import-untyped]

    marks = html_meaning.Marks()
    for sheet in tree.iter("style"):
        marks.add_style_sheet(sheet.text or "")
    for element in reversed(list(tree.iter("*"))):  # Inner elements come first.
        if mark := marks.of(element.tag, element.attrib):
            _mark(element, mark)
        elif element.tag in ("time", "ins"):  # trafilatura would take their text out of its sentence.
            element.tag = TEXT_ONLY
        elif element.tag == "math" and not element.get("alttext") and element.find(".//annotation") is None:
            _replace(
                element, markup.to_text(source(element))
            )  # trafilatura only keeps formulas that bring their LaTeX.
        elif element.tag == "input" and element.get("type") == "checkbox" and element.getparent().tag in ("li", "td"):
            _replace(element, checkbox("checked" in element.attrib))
    strip_tags(tree, TEXT_ONLY)
    for ordered in tree.iter("ol"):
        _number(ordered)
    budget = Budget()
    for table in tree.iter("table"):
        _unmerge(table, budget)


def unescaped(markdown: str) -> str:
    """Remove the backslashes that trafilatura put into the notation."""
    return markdown.replace(r"\~\~", "~~").replace(r"\_(", "_(").replace(r"\_{", "_{")


def source(element: Element) -> str:
    from lxml.html import tostring  # type: ignore[import-untyped]

    return str(tostring(element, encoding="unicode", with_tail=False))


def _storable(text: str) -> str:
    """Remove control characters, which lxml reads from a page but refuses to be given."""
    return re.sub("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]", "", text)


def _replace(element: Element, text: str) -> None:
    element.clear(keep_tail=True)
    element.tag, element.text = TEXT_ONLY, _storable(text)


def _mark(element: Element, mark: str) -> None:
    if element.tag not in markup.BREAKS and not any(inner.tag in markup.BREAKS for inner in element.iter()):
        _replace(element, marked(element.text_content(), mark))
    elif mark == "struck":  # It holds whole paragraphs or cells, which keep their shape.
        for inner in element.iter("*"):
            inner.text = _storable(marked(inner.text or "", mark))
            if inner is not element:
                inner.tail = _storable(marked(inner.tail or "", mark))


def _number(ordered: Element) -> None:
    """Write out a list's labels, unless they are 1, 2, 3, which is how trafilatura numbers every list."""
    items = ordered.findall("li")
    labels = html_meaning.labels(ordered.attrib, [item.get("value") for item in items])
    if labels != html_meaning.labels({}, [None] * len(items)):
        ordered.tag = "ul"
        for item, label in zip(items, labels, strict=True):
            first = item[0] if len(item) and item[0].tag == "p" and not (item.text or "").strip() else item
            first.text = _storable(f"({label.removesuffix('.')}) {first.text or ''}")


def _unmerge(table: Element, budget: Budget) -> None:
    """Repeat a merged cell's text in new cells, where trafilatura would leave blanks."""
    rows = {row: row.xpath("td | th") for row in table.xpath("tr | */tr")}
    if all(html_meaning.spans(cell.attrib) == (1, 1) for cells in rows.values() for cell in cells):
        return
    grid = Grid(budget)
    for row, cells in rows.items():
        if row.getprevious() is None:
            grid.end_group()
        grid.add_row([Cell([Line(_text(cell))], *html_meaning.spans(cell.attrib)) for cell in cells])
    for (row, cells), slots in zip(rows.items(), grid.slots(), strict=True):
        own, filled = iter(cells), []
        for slot in slots:
            if slot.is_own:
                cell = next(own)
                cell.attrib.update({"colspan": "1", "rowspan": "1"})
            else:
                cell = row.makeelement(cells[0].tag if cells else "td")
                cell.text = _storable(slot.text.replace(r"\|", "|"))  # trafilatura escapes the bars itself.
            filled.append(cell)
        row.extend(filled)  # This moves the row's own cells too.


def _text(cell: Element) -> str:
    return " ".join(cell.text_content().split())
