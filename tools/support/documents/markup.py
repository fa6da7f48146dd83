"""Turns HTML into text with a little Markdown. Full converters take quadratic time on long lists and tables."""

import re

HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
UNSEEN = ("script", "style", "template", "svg")
CELLS = ("td", "th")
BLOCKS = "p div br hr pre blockquote section article header footer nav aside main title table caption dl dt dd ol ul"
BREAKS = frozenset([*BLOCKS.split(), "figcaption", "address", "summary", "option", "button"])


def to_text(html: str) -> str:
    """Return all the visible text, with a line for each paragraph, list item or table row, and "#" before headings."""
    from lxml import etree  # type: ignore[import-untyped]

    parser = etree.HTMLParser(target=_Writer(), huge_tree=True)
    parser.feed(html)
    return str(parser.close())


class _Writer:
    """Builds the text from the parser's events. The counters say how many tags of each kind are open."""

    def __init__(self) -> None:
        self.parts: list[str] = []
        self.lists: list[int | None] = []  # For each open list, its next number if it has numbers.
        self.unseen = self.preformatted = self.one_line = 0

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        if tag == "ul":
            self.lists.append(None)
        elif tag == "ol":
            first = attributes.get("start", "")
            self.lists.append(int(first) if re.fullmatch("[0-9]{1,9}", first) else 1)
        if tag in HEADINGS:
            self.parts.append(f"\n{'#' * int(tag[1])} ")
        elif tag == "li":
            number = self.lists[-1] if self.lists else None
            self.parts.append("\n- " if number is None else f"\n{number}. ")
            if number is not None:
                self.lists[-1] = number + 1
        elif tag in CELLS:
            self.parts.append(" | ")
        self._open_or_close(tag, +1)

    def end(self, tag: str) -> None:
        if tag in ("ol", "ul"):
            self.lists.pop()
        self._open_or_close(tag, -1)
        if tag in (*HEADINGS, "li", "tr"):
            self.parts.append("\n")

    def _open_or_close(self, tag: str, step: int) -> None:
        if tag in UNSEEN:
            self.unseen += step
        elif tag == "pre":
            self.preformatted += step
        elif tag in (*HEADINGS, *CELLS, "li"):
            self.one_line += step
        if tag in BREAKS:
            line_break = "\n```\n" if tag == "pre" else "\n"
            self.parts.append(" " if self.one_line else line_break)

    def data(self, text: str) -> None:
        if not self.unseen:
            self.parts.append(text if self.preformatted else text.replace("\n", " "))

    def close(self) -> str:
        lines = (" ".join(line.split()) for line in "".join(self.parts).split("\n"))
        return "\n\n".join(filter(None, lines))
