"""Turns HTML into text with a little Markdown. Full converters take quadratic time on long lists and tables."""

import re
from collections import Counter
from dataclasses import dataclass, field

from vitrina.tools.support.documents import html_meaning
from vitrina.tools.support.documents.grid import Cell, Grid
from vitrina.tools.support.documents.html_meaning import Attributes
from vitrina.tools.support.documents.notation import Budget, Line, checkbox, link_target, markdown, marked, placeholder

HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
UNSEEN = ("script", "style", "template", "svg")
CELLS = ("td", "th")
LISTS = ("ol", "ul", "menu")
ROW_GROUPS = ("thead", "tbody", "tfoot")
BLOCKS = "p div br hr pre blockquote section article header footer nav aside main title table caption dl dt dd li tr"
MORE_BLOCKS = "figure figcaption address details summary option button form fieldset legend center textarea"
BREAKS = frozenset([*BLOCKS.split(), *MORE_BLOCKS.split(), *HEADINGS, *CELLS, *LISTS])
MEDIA = {"img": "picture", "svg": "picture", "canvas": "picture", "video": "video", "audio": "recording"}
MEDIA |= {"iframe": "embedded page", "object": "embedded object", "embed": "embedded object"}
WEB_ADDRESS = re.compile("https?://|mailto:", re.IGNORECASE)
INDENTS = 8


def read(html: str) -> tuple[list[Line], Counter[str]]:
    """Return the visible text, with a line for each paragraph, list item or table row, and what was left out."""
    from lxml import etree  # type: ignore[import-untyped]

    parser = etree.HTMLParser(target=(writer := _Writer()), huge_tree=True)
    parser.feed(html)
    parser.close()
    return writer.lines, writer.left_out


def to_text(html: str) -> str:
    return "\n\n".join(map(markdown, read(html)[0]))


@dataclass(slots=True)
class _Open:
    """An open element, and where its content began."""

    tag: str
    attributes: Attributes
    mark: str
    line: int  # An index into the writer's `lines`.
    part: int  # An index into its `parts`, which holds as long as `breaks` is still the writer's count.
    breaks: int


@dataclass(slots=True)
class _Item:
    index: int
    first: Line | None  # Its first line. In faulty HTML, a table may have taken that away from its index since.
    value: str | None


@dataclass
class _Table:
    grid: Grid
    cells: list[Cell] = field(default_factory=list)

    def end_row(self) -> None:
        self.grid.add_row(self.cells)
        self.cells = []


class _Writer:
    """Builds lines from the parser's events. When an element ends, it rewrites what was added since it began."""

    def __init__(self) -> None:
        self.lines: list[Line] = []
        self.parts: list[str] = []  # The text of the line that is being written.
        self.breaks = 0
        self.open: list[_Open] = []
        self.marked: list[_Open] = []  # Those of them that are raised, lowered, struck out or hidden.
        self.tables: list[_Table] = []
        self.lists: list[list[_Item]] = []
        self.unseen: list[str] = []  # The open tags, from the outermost one that holds no readable text.
        self.inside: Counter[str] = Counter()
        self.css: list[str] = []
        self.marks = html_meaning.Marks()
        self.left_out: Counter[str] = Counter()
        self.budget = Budget()

    def start(self, tag: str, attributes: Attributes) -> None:
        if not self.unseen:
            if tag in BREAKS:
                self._break()
            self._add_stand_in(tag, attributes)
        # KaTeX draws a formula that the page also has as MathML.
        if self.unseen or tag in UNSEEN or attributes.get("class") == "katex-html":
            self.unseen.append(tag)
            return
        if tag == "table":
            self.tables.append(_Table(Grid(self.budget)))
        elif tag in LISTS:
            self.lists.append([])
        self.inside[tag] += 1
        # Hidden text is kept, because a click often shows it, as in a page of questions and answers.
        mark = "hidden" if html_meaning.is_hidden(tag, attributes) else self.marks.of(tag, attributes)
        self.open.append(_Open(tag, attributes, mark, len(self.lines), len(self.parts), self.breaks))
        if mark:
            self.marked.append(self.open[-1])

    def data(self, text: str) -> None:
        if not self.unseen:
            if text.strip() or not self.inside["math"]:
                self.parts.append(text)
        elif self.unseen[-1] == "style":
            self.css.append(text)

    def end(self, tag: str) -> None:
        if self.unseen:
            if self.unseen.pop() == "style":
                self.marks.add_style_sheet("".join(self.css))
                self.css.clear()
            return
        element = self.open.pop()
        self.inside[tag] -= 1
        if tag == "math" or self.inside["math"]:
            self._add(html_meaning.formula(tag, self._take_parts(element)))
        elif tag == "a" and WEB_ADDRESS.match(address := element.attributes.get("href", "")):
            text = "".join(self._take_parts(element))
            self._add(text + link_target(text, address) if text.strip() else text)
        if tag in BREAKS:
            self._break(code=tag == "pre")
        if element.mark:
            self._add(marked("".join(self._take_parts(element)), element.mark))
            self.marked.pop()
        self._end_block(element)

    def close(self) -> None:
        self._break()

    def _add(self, text: str) -> None:
        self.budget.spend(len(text) + 1)
        self.parts.append(text)

    def _take_parts(self, element: _Open) -> list[str]:
        """Remove and return what the element added to the line that is being written."""
        start = element.part if element.breaks == self.breaks else 0
        taken = self.parts[start:]
        del self.parts[start:]
        return taken

    def _take_lines(self, element: _Open) -> list[Line]:
        taken = self.lines[element.line :]
        del self.lines[element.line :]
        self.budget.spend(len(taken))
        return taken

    def _break(self, code: bool = False) -> None:
        """End the line that is being written. Preformatted text is kept whole, with its spaces."""
        if self.inside["pre"]:
            self.parts.append("\n")
            return
        for element in reversed(self.marked):  # A mark that goes on past the line is written on each of its lines.
            self._add(marked("".join(self._take_parts(element)), element.mark))
        text = "".join(self.parts)
        if code and text.strip():
            self.lines.append(Line("```\n" + text.strip("\n").rstrip() + "\n```"))
        elif text := " ".join(text.replace("\xad", "").split()):
            self.lines.append(Line(text))
        self.parts.clear()
        self.breaks += 1

    def _add_stand_in(self, tag: str, attributes: Attributes) -> None:
        """Write what stands for an element that has no text of its own, such as a picture or a form's box."""
        if tag in MEDIA and attributes.get("alt") != "":  # An empty alternative text means decoration.
            self.left_out[MEDIA[tag]] += 1
            if description := attributes.get("alt", "").strip():
                self.parts.append(placeholder(MEDIA[tag], description))
        elif tag == "option":
            self.parts.append(f"{checkbox('selected' in attributes)} ")
        elif tag == "input":
            kind = attributes.get("type", "text").lower()
            if kind in ("checkbox", "radio"):
                self.parts.append(f" {checkbox('checked' in attributes)} ")
            elif kind not in ("hidden", "password"):
                self.parts.append(f" {attributes.get('value', '')} ")

    def _end_block(self, element: _Open) -> None:
        tag = element.tag
        if tag in HEADINGS and (lines := self._take_lines(element)):
            self.lines.append(Line(" ".join(line.text for line in lines), int(tag[1])))
            self.budget.spend(len(self.lines[-1].text))
        elif tag == "li" and self.lists:
            first = self.lines[element.line] if len(self.lines) > element.line else None
            self.lists[-1].append(_Item(element.line, first, element.attributes.get("value")))
        elif tag in LISTS:
            self._label_items(element, self.lists.pop())
        elif self.tables:
            self._end_in_table(element, self.tables[-1])

    def _label_items(self, element: _Open, items: list[_Item]) -> None:
        """Put a label before each item. That waits for the list's end, since a reversed list counts down to it."""
        labels = ["-"] * len(items)
        if element.tag == "ol":
            labels = html_meaning.labels(element.attributes, [item.value for item in items])
        indent = "  " * min(len(self.lists), INDENTS)
        for item, label in zip(items, labels, strict=True):
            if item.first and item.index < len(self.lines) and self.lines[item.index] is item.first:
                self.budget.spend(len(item.first.text))
                self.lines[item.index] = Line(f"{indent}{label} {item.first.text.lstrip()}", item.first.level)

    def _end_in_table(self, element: _Open, table: _Table) -> None:
        if element.tag in CELLS:
            table.cells.append(Cell(self._take_lines(element), *html_meaning.spans(element.attributes)))
        elif element.tag == "tr" or (element.tag == "table" and table.cells):
            table.end_row()
        elif element.tag in ROW_GROUPS:
            table.grid.end_group()
        if element.tag == "table":
            self.lines += self.tables.pop().grid.lines()
