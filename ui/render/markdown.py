"""A model's Markdown as HTML that loads nothing.

Streamlit's own Markdown is not used for this: it fetches images, and reads prices, arrows and colons as markup.
"""

from collections.abc import Sequence
from functools import cache
from html import escape
from typing import TYPE_CHECKING, Any

from ui.render import html

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

SEGMENT_CHARACTERS = 400


def render(text: str) -> str:
    return html.wrap("div", "v-prose", _parser().render(text))


class Prose:
    """A growing text. Its finished blocks are rendered once and kept, so that each frame pays only for the tail."""

    def __init__(self) -> None:
        self._settled, self._segments = "", list[str]()
        self._last: tuple[str, bool, list[str]] = ("", False, [])

    def segments(self, text: str, finished: bool) -> list[str]:
        if (text, finished) != self._last[:2]:
            self._last = text, finished, self._render(text.replace("\r\n", "\n").replace("\r", "\n"), finished)
        return self._last[2]

    def _render(self, text: str, finished: bool) -> list[str]:
        # A link's definition can come long after its use, so such a text is rendered whole in the end.
        if not text.startswith(self._settled) or (finished and "]:" in text):
            self._settled, self._segments = "", []
        tail = text[len(self._settled) :]
        tokens = _parser().parse(tail)
        blocks = [(at, token.map[0]) for at, token in enumerate(tokens) if token.level == 0 and token.map]
        # The last block may yet turn out to belong to the one before it, such as "2" that becomes "2. item".
        if not finished and len(blocks) > 2 and len(tail) > SEGMENT_CHARACTERS:
            at, line = blocks[-2]
            self._settled += "\n".join(tail.split("\n")[:line]) + "\n"
            self._segments.append(_html(tokens[:at], highlight=True))
            tokens = tokens[at:]
        return [*self._segments, _html(tokens, highlight=finished)]


def _html(tokens: Sequence["Token"], highlight: bool) -> str:
    parser = _parser()
    return html.wrap("div", "v-prose", parser.renderer.render(tokens, parser.options, {"highlight": highlight}))


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    def code(_: Any, tokens: Sequence["Token"], at: int, options: Any, env: Any) -> str:
        language = tokens[at].info.strip().partition(" ")[0] if env.get("highlight", True) else ""
        return html.code(tokens[at].content.removesuffix("\n"), language)

    def image(_: Any, tokens: Sequence["Token"], at: int, options: Any, env: Any) -> str:
        return escape(f"[image{': ' * bool(tokens[at].content)}{tokens[at].content}] {tokens[at].attrs['src']}")

    def link(_: Any, tokens: Sequence["Token"], at: int, options: Any, env: Any) -> str:
        return html.link("", str(tokens[at].attrs["href"])).removesuffix("</a>") or "<a>"

    parser = MarkdownIt("js-default", {"breaks": True, "linkify": True})
    assert parser.linkify
    parser.linkify.set({"fuzzy_link": False, "fuzzy_email": False})  # or "notes.md" would be a link
    for name, rule in {"fence": code, "code_block": code, "image": image, "link_open": link}.items():
        parser.add_render_rule(name, rule)
    return parser
