"""Small pieces of HTML. Every function here takes text and escapes it, unless a parameter is called `html`."""

import re
from collections.abc import Iterable
from html import escape
from typing import TypeVar
from urllib.parse import quote

T = TypeVar("T")

FOLD_CHARACTERS = 1200
FOLD_LINES = 14
HIGHLIGHT_CHARACTERS = 60_000
WEB_ADDRESS = re.compile(r"(https?://|mailto:)", re.IGNORECASE)


def tag(name: str, classes: str, text: str) -> str:
    return wrap(name, classes, escape(text, quote=False)) if text else ""


def wrap(name: str, classes: str, *html: str) -> str:
    attribute = f' class="{classes}"' if classes else ""
    return f"<{name}{attribute}>{''.join(html)}</{name}>"


def joined(pieces: Iterable[T]) -> list[T | str]:
    """Neighbouring pieces of HTML as one, because the browser pays for each element on every redraw."""
    result: list[T | str] = []
    for piece in pieces:
        if result and isinstance(piece, str) and isinstance(result[-1], str):
            result[-1] += piece
        else:
            result.append(piece)
    return result


def note(text: str, tone: str = "plain") -> str:
    """`tone` is "plain", "warning" or "error"."""
    role = "alert" if tone == "error" else "status"
    return f'<p class="v-note v-{tone}" role="{role}">{escape(text)}</p>'


def details(summary: str, *html: str, open: bool = False) -> str:
    return f"<details{' open' * open}><summary>{escape(summary)}</summary>{''.join(html)}</details>"


def link(text: str, url: str) -> str:
    if not WEB_ADDRESS.match(url):
        return escape(text)
    return f'<a href="{escape(url)}" title="{escape(url)}" target="_blank" rel="noopener noreferrer">{escape(text)}</a>'


def button(label: str, title: str = "", **data: object) -> str:
    """A button for ui/static/bridge.js, which acts on `copy`, `download` with `text`, and `action` with `value`."""
    attributes = "".join(f' data-{name}="{quote(str(value), safe=" ,.:;/=()")}"' for name, value in data.items())
    attributes += f' title="{escape(title)}" aria-label="{escape(title)}"' if title else ""
    return f'<button type="button" class="v-button"{attributes}>{escape(label)}</button>'


def opening(text: str, characters: int = FOLD_CHARACTERS, lines: int = FOLD_LINES) -> str:
    """The start of a text, with an ellipsis if there is more."""
    start = "\n".join(text[:characters].split("\n")[:lines])
    return start if start == text else start.rstrip() + " …"


def folded(text: str) -> str:
    """Text as it was written. Of a long one, only the start shows until it is opened."""
    start = opening(text)
    if start == text:
        return tag("div", "v-text", text)
    rest = details(f"Show all {len(text):,} characters", tag("div", "v-text v-scroll", text))
    return tag("div", "v-text", start) + rest


def code(text: str, language: str = "") -> str:
    html = _highlight(text, language) if language and len(text) <= HIGHLIGHT_CHARACTERS else escape(text, quote=False)
    return f'<div class="v-code">{button("Copy", copy="")}<pre tabindex="0"><code>{html}</code></pre></div>'


def _highlight(text: str, language: str) -> str:
    from pygments import highlight
    from pygments.formatters.html import HtmlFormatter
    from pygments.lexers import get_lexer_by_name
    from pygments.util import ClassNotFound

    try:
        lexer = get_lexer_by_name(language, stripnl=False, ensurenl=language == "diff")
    except ClassNotFound:
        return escape(text, quote=False)
    return highlight(text, lexer, HtmlFormatter(nowrap=True))
