"""A model's Markdown as HTML that loads nothing from the network.

Streamlit's own Markdown is not used for this: it fetches images, and reads prices, arrows and colons as markup.
The `dialect` folder has the rules for reading the text.
"""

from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING

from markupsafe import Markup

from vitrina.ui.render import html

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

SEGMENT_CHARACTERS = 400
PIECE_LINES = 24
MARKS = "\n|*_`~[<$\\&@:>+-"
MOST_MARKS = 40_000  # The parser needs about a kilobyte for each. Half a million characters of prose have fewer.
TOO_DENSE = "This text has too much formatting to lay out, so it is shown as it was written."


def render(text: str) -> Markup:
    return _as_written(text) or _html(_parser().parse(text), "", highlight=True)


def _as_written(text: str) -> Markup:
    """The text with no formatting if that would take too much memory, and otherwise nothing."""
    if len(text) <= MOST_MARKS or sum(map(text.count, MARKS)) <= MOST_MARKS:
        return html.NOTHING
    return html.note(TOO_DENSE) + html.tag("div", "v-text", text, dir="auto")


class Prose:
    """A growing text, rendered so that each frame renders only its end again.

    Blocks that have ended are rendered once. A long table, list or code block that is still growing is shown in
    provisional pieces, and rendered whole once it ends.
    """

    def __init__(self) -> None:
        self._last: tuple[str, bool, list[Markup]] = ("", False, [])
        self._settled, self._segments = "", list[Markup]()
        self._pieces: list[Markup] = []
        self._pieced = self._opening = self._classes = ""  # `_opening` is a table's header or a code fence

    def segments(self, text: str, finished: bool) -> list[Markup]:
        if (text, finished) != self._last[:2]:
            self._last = text, finished, self._render(text.replace("\r\n", "\n").replace("\r", "\n"), finished)
        return self._last[2]

    def _render(self, text: str, finished: bool) -> list[Markup]:
        if plain := _as_written(text):
            return [plain]
        # A link's definition can come long after its use, so such a text is rendered whole in the end.
        if not text.startswith(self._settled + self._pieced) or (finished and "]:" in text):
            self._settled, self._segments = "", []
            self._drop_pieces()
        tail = self._opening + text[len(self._settled) + len(self._pieced) :]
        found: dict[str, list[int]] = {}
        tokens, lines = _parser().parse(tail, found), tail.split("\n")
        blocks = [(at, token.map[0]) for at, token in enumerate(tokens) if token.level == 0 and token.map]
        if self._pieces and (finished or len(blocks) > 2):
            self._drop_pieces()
            return self._render(text, finished)
        growing_long = not finished and len(lines) > PIECE_LINES and blocks
        # What follows the start of an unclosed formula may yet turn out to be part of it.
        certain = min(found.get("open formulas", [len(lines)]))
        # The last block may yet turn out to belong to the one before it, such as "2" that becomes "2. item".
        if not finished and len(blocks) > 2 and len(tail) > SEGMENT_CHARACTERS and blocks[-2][1] < certain:
            at, line = blocks[-2]
            self._settled += "\n".join(lines[:line]) + "\n"
            self._segments.append(_html(tokens[:at], "", highlight=True))
            tokens = tokens[at:]
        elif growing_long and (cut := _cut(tokens[blocks[-1][0] :], len(lines))) and cut[0] <= certain:
            line, opening_lines = cut
            piece = "\n".join(lines[:line]) + "\n"
            self._pieces.append(_html(_parser().parse(piece), self._classes + " v-piece"))
            self._pieced += piece.removeprefix(self._opening)
            self._opening, self._classes = "".join(f"{each}\n" for each in lines[opening_lines]), "v-continued"
            tokens = _parser().parse(self._opening + "\n".join(lines[line:]))
        return [*self._segments, *self._pieces, _html(tokens, self._classes, highlight=finished)]

    def _drop_pieces(self) -> None:
        self._pieces, self._pieced, self._opening, self._classes = [], "", "", ""


def _cut(block: Sequence[Token], lines: int) -> tuple[int, slice] | None:
    """The line at which a growing block can be cut, and the lines that must go before the rest."""
    first, end = block[0].map or (0, 0)
    opening = {"fence": 1, "table_open": 2}.get(block[0].type, 0)
    items = [token.map[0] for token in block if token.type == "list_item_open" and token.level == 1 and token.map]
    line = min(end, lines) - 2 if opening else max(items, default=0)
    return (line, slice(first, first + opening)) if line > first + opening else None


def _html(tokens: Sequence[Token], classes: str, highlight: bool = False) -> Markup:
    drawn = _parser().renderer.render(tokens, _parser().options, {"highlight": highlight})
    return html.tag("div", f"v-prose {classes}".strip(), Markup(drawn))  # noqa: S704 (the parser escapes any HTML)


@cache
def _parser() -> MarkdownIt:
    from vitrina.ui.render.dialect.parser import Parser

    return Parser()
