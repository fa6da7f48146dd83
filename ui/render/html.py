"""Small pieces of HTML.

HTML has a type of its own, `Markup`. A plain `str` is text, and is escaped wherever it meets markup.
"""

import re
from collections.abc import Iterable
from functools import cache
from html import escape as as_text  # quicker than MarkupSafe's, which counts in a large table
from pathlib import Path
from typing import Literal
from urllib.parse import quote

from markupsafe import Markup, escape

Tone = Literal["plain", "warning", "error"]

STATIC = Path(__file__).parents[1] / "static"
NOTHING = Markup()
FOLD_CHARACTERS = 1200
FOLD_LINES = 14
HIGHLIGHT_CHARACTERS = 60_000
WEB_ADDRESS = re.compile(r"(https?://|mailto:)", re.IGNORECASE)
# HTML parsers change CR and NUL, Pygments drops a byte order mark, and Streamlit empties a line of white space.
ALTERED_IN_THE_PAGE = re.compile(r"[\r\0\ufeff]|^[^\S\n]+$", re.MULTILINE)


def tag(name: str, classes: str, /, *content: str, **attributes: object) -> Markup:
    """An element. Text and attribute values are escaped, and `aria_label` is written as `aria-label`."""
    start = f'{name} class="{as_text(classes)}"' if classes else name
    for key, value in attributes.items():
        start += f' {key.replace("_", "-")}="{as_text(str(value))}"'
    inside = "".join([each if isinstance(each, Markup) else as_text(each, quote=False) for each in content])
    return Markup(f"<{start}>{inside}</{name}>")  # noqa: S704


def tags(name: str, classes: Iterable[str], texts: Iterable[str]) -> Markup:
    """An element for each text, with its own classes. For a table's cells, this is much quicker than `tag` is."""
    starts = [f'{name} class="{as_text(each)}"' if each else name for each in classes]
    elements = [f"<{start}>{as_text(text, quote=False)}</{name}>" for start, text in zip(starts, texts, strict=True)]
    return Markup("".join(elements))  # noqa: S704


def optional(name: str, classes: str, text: str) -> Markup:
    """An element, or nothing if there is no text for it."""
    return tag(name, classes, text) if text else NOTHING


def join(pieces: Iterable[str]) -> Markup:
    return NOTHING.join(pieces)


def merged[T](pieces: Iterable[T]) -> list[T | Markup]:
    """The pieces, with neighbouring markup made one, because each Streamlit element slows every redraw."""
    result: list[T | Markup] = []
    for piece in pieces:
        if result and isinstance(piece, Markup) and isinstance(result[-1], Markup):
            result[-1] += piece
        else:
            result.append(piece)
    return result


def note(text: str, tone: Tone = "plain") -> Markup:
    return tag("p", f"v-note v-{tone}", text, role="alert" if tone == "error" else "status", dir="auto")


def details(summary: str, *content: Markup, open: bool = False) -> Markup:
    attributes = {"open": ""} if open else {}
    return tag("details", "", tag("summary", "", summary), *content, **attributes)


def link(text: str, url: str) -> Markup:
    """A link, or only its text if the URL could run a script."""
    if not WEB_ADDRESS.match(url):
        return escape(text)
    return tag("a", "", text, href=url, title=url, target="_blank", rel="noopener noreferrer")


def button(label: str, title: str = "", **data: str) -> Markup:
    """A button for ui/static/bridge.js, which acts on `copy`, `download` with `text`, and `action` with `value`."""
    attributes = {f"data_{name}": _encoded(value) for name, value in data.items()}
    if title:
        attributes |= {"title": title, "aria_label": title}
    return tag("button", "v-button", label, type="button", **attributes)


def opening(text: str, characters: int = FOLD_CHARACTERS, lines: int = FOLD_LINES) -> str:
    """The start of a text, with an ellipsis if there is more."""
    start = "\n".join(text[:characters].split("\n")[:lines])
    return start if start == text else start.rstrip() + " …"


def folded(text: str) -> Markup:
    """Text as it was written. If it is long, only its start shows until it is opened."""
    start = opening(text)
    if start == text:
        return tag("div", "v-text", text, dir="auto") if text else NOTHING
    rest = details(f"Show all {len(text):,} characters", tag("div", "v-text v-scroll", text, dir="auto"))
    return tag("div", "v-text", start, dir="auto") + rest


def code(text: str, language: str = "") -> Markup:
    """A block of code. Its Copy button reads the page, and carries the text itself only if the page would alter it."""
    altered = language == "diff" or ALTERED_IN_THE_PAGE.search(text)
    shown = _highlight(text, language) if language and len(text) <= HIGHLIGHT_CHARACTERS else text
    copy = button("Copy", copy=text if altered else "")
    return tag("div", "v-code", copy, tag("pre", "", tag("code", "", shown), tabindex=0))


@cache
def style(*files: str) -> Markup:
    """A style element with our own CSS files."""
    return tag("style", "", *(Markup((STATIC / name).read_text("utf-8")) for name in files))  # noqa: S704


def _encoded(value: str) -> str:
    """Percent-encoded text. Spaces stay, for size, except at the ends, where Streamlit trims an attribute."""
    encoded = quote(value, safe=" ,.:;/=()", errors="replace")
    if encoded.startswith(" "):
        encoded = "%20" + encoded[1:]
    return encoded[:-1] + "%20" if encoded.endswith(" ") else encoded


def _highlight(text: str, language: str) -> Markup:
    from pygments import highlight
    from pygments.formatters.html import HtmlFormatter
    from pygments.lexers import get_lexer_by_alias
    from pygments.util import ClassNotFound

    try:
        lexer = get_lexer_by_alias(language, stripnl=False, ensurenl=language == "diff")
    except ClassNotFound:
        return escape(text)
    return Markup(highlight(text, lexer, HtmlFormatter(nowrap=True)))  # noqa: S704 (Pygments escapes the text)
