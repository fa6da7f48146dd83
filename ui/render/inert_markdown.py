"""A model's Markdown, made safe to open in somebody else's viewer, which may load images and allow HTML."""

import re
from collections.abc import Callable
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

# What starts HTML, an image, a link that is not to the web, or a link's definition, which would reach other answers.
ACTIVE = r"<(?!(?i:br ?/?>|https?://))(?=[A-Za-z/!?])|(?<=!)\[|(?<=\])\((?!(?i:https?://|mailto:))|(?<=\]):"
ACTIVE_LATEX = re.compile(r"\\(?:href|url|includegraphics|style|class|cssId|html[A-Z]\w*|require|unicode)\s*[{\[]")
LINE_BREAK = re.compile(r"<br ?/?>", re.IGNORECASE)
MAX_NESTING = 40  # the parser does not read what lies deeper, so that counts as active


def inert(text: str) -> str:
    """The text with as few changes as will do: none, or some escapes, or else a code fence around it all."""
    text = text.strip()  # an indented start could join a list before it, and be read differently there
    portable = text.replace("\r\n", "\n").replace("\r", "\n")
    if re.search(r"[\\|]", portable):
        portable = _outside_code_blocks(portable, _portable_prose)
    if _is_inert(portable):
        return portable
    escaped = _outside_code_blocks(portable, _escaped_prose)
    return escaped if _is_inert(escaped) else fenced(text)


def fenced(text: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}text\n{text}\n{fence}"


def literal(text: str) -> str:
    """Plain text as one line of Markdown."""
    return re.sub(r"[\\`*_\[\]<#$&~]", r"\\\g<0>", " ".join(text.split()))


def _outside_code_blocks(text: str, change: Callable[[str], str]) -> str:
    """Changes each run of lines between code blocks, and closes a code fence that was left open."""

    def changed(prose: list[str]) -> list[str]:
        return [change("\n".join(prose))] if prose else []

    lines = text.split("\n")
    tokens = _plain_parser().parse(text + "\n\nEnd.")
    pieces, done = [], 0
    for start, end in (token.map for token in tokens if token.type in ("fence", "code_block") and token.map):
        pieces += [*changed(lines[done:start]), *lines[start:end]]
        done = end
    closing = [tokens[-1].markup] if tokens[-1].type == "fence" else []
    return "\n".join([*pieces, *changed(lines[done:]), *closing])


def _portable_prose(text: str) -> str:
    """Writes in the usual way what our own parser forgives: other marks for maths, pipes in a cell, Windows paths."""
    from vitrina.ui.render.dialect.formulas import CODE, Formula, scan

    pieces, position = [], 0
    for piece in scan(text, re.compile(rf"{CODE}|(?P<path>\b[A-Z]:\\[^\s`|]*)|\\.|\$")):
        if isinstance(piece, str):
            source = written = piece
        elif isinstance(piece, Formula):
            source = written = piece.source
            if source.startswith(("\\(", "\\[")):
                written = f"$${piece.latex}$$" if piece.display else f"${piece.latex.strip()}$"
        else:
            source = piece[0]
            written = re.sub(r"\\(?=[^\w\\]|_)", r"\\\\", source) if piece["path"] else source
        if not isinstance(piece, str) and text.startswith("|", text.rfind("\n", 0, position) + 1):
            written = re.sub(r"(?<!\\)\|", r"\\|", written)
        pieces.append(written)
        position += len(source)
    return "".join(pieces)


def _escaped_prose(text: str) -> str:
    from vitrina.ui.render.dialect.formulas import CODE, Formula, scan

    pieces = []
    for piece in scan(text, re.compile(rf"{CODE}|\\.|\$|(?P<active>{ACTIVE})")):
        if isinstance(piece, str):
            pieces.append(piece)
        elif isinstance(piece, Formula):  # here a space changes nothing, but a backslash would
            pieces.append(re.sub(r"<(?=[A-Za-z/!?])|!(?=\[)|\](?=\()", r"\g<0> ", piece.source))
        else:
            pieces.append(f"\\{piece[0]}" if piece["active"] else piece[0])
    return "".join(pieces)


def _is_inert(text: str) -> bool:
    for viewer in _viewers():
        tokens = viewer.parse(text + "\n\nEnd.")
        if tokens[-1].type == "fence" or any(map(_is_active, tokens)):
            return False
    return True


def _is_active(token: Token) -> bool:
    match token.type:
        case "html_block" | "html_inline":
            return not LINE_BREAK.fullmatch(token.content.strip())
        case "link_open":
            return not str(token.attrs["href"]).lower().startswith(("http://", "https://", "mailto:"))
        case "text":
            return bool(ACTIVE_LATEX.search(token.content))
        case "image" | "definition":
            return True
    return token.level >= MAX_NESTING - 1 or any(map(_is_active, token.children or ()))


@cache
def _plain_parser() -> MarkdownIt:
    from markdown_it import MarkdownIt

    return MarkdownIt("js-default")


@cache
def _viewers() -> list[MarkdownIt]:
    """Parsers that read Markdown as viewers might: with and without tables, and following any kind of link."""
    from markdown_it import MarkdownIt

    class Trusting(MarkdownIt):
        def validateLink(self, url: str) -> bool:
            return True

    options = {"inline_definitions": True, "maxNesting": MAX_NESTING}
    return [Trusting("commonmark", options).enable("table"), Trusting("commonmark", options)]
