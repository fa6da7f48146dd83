"""A chat as one HTML page or as Markdown, to hand out."""

import re
from collections.abc import Iterator, Sequence
from html import escape
from pathlib import Path

from vitrina.agent.displays import Chart
from vitrina.agent.providers.tour import LABEL
from vitrina.agent.transcript import Entry, Turn, joined, turns
from vitrina.ui.render import charts, displays, html
from vitrina.ui.render.cards import Block
from vitrina.ui.render.text import display_text
from vitrina.ui.render.turns import Answer, question_blocks, statistics

STATIC = Path(__file__).parents[1] / "static"
POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:"
BUTTONS = re.compile(r'<button type="button" class="v-button"[^<>]*>[^<>]*</button>')


def as_html(title: str, entries: Sequence[Entry]) -> str:
    """The page loads nothing and runs nothing."""
    sections = []
    for turn in turns(entries):
        answer = Answer(buttons=False)
        sections.append(html.wrap("section", "v-person", *map(_static, question_blocks(turn.user))))
        sections.append(html.wrap("section", "", *map(_static, answer.blocks(turn)), answer.footer(turn)))
    style = "".join((STATIC / name).read_text("utf-8") for name in ("turns.css", "export.css"))
    return (
        f'<!doctype html><meta charset="utf-8"><meta http-equiv="Content-Security-Policy" content="{POLICY}">'
        f'<meta name="viewport" content="width=device-width, initial-scale=1"><title>{escape(title)}</title>'
        f"<style>{style}</style><main><h1>{escape(title)}</h1>{BUTTONS.sub('', ''.join(sections))}</main>"
    )


def _static(block: Block) -> str:
    if isinstance(block, str):
        return block
    drawn = [
        _chart(piece) if isinstance(piece, Chart) else piece if isinstance(piece, str) else "" for piece in block.pieces
    ]
    return html.wrap("div", "v-card", *drawn)


def _chart(chart: Chart) -> str:
    figures = html.details("The figures", displays.table(displays.chart_table(chart)))
    return html.wrap("div", "v-inside", charts.svg(chart), figures)


def as_markdown(entries: Sequence[Entry]) -> str:
    return "\n\n".join(["# A Vitrina chat", *(part for turn in turns(entries) for part in _markdown(turn))]) + "\n"


def _markdown(turn: Turn) -> Iterator[str]:
    yield from ("## You", _fenced(turn.user.text))
    for file in turn.user.attachments:
        yield from ("Attached:", _fenced(f"{file.name}\n{file.summary}"))
    yield "## Agent"
    if any(reply.scripted for reply in turn.replies):
        yield f"*{LABEL}.*"
    for part in (part for reply in joined(turn.replies) for part in reply.parts):
        if part.kind == "call":
            result = turn.results.get(part.id)
            yield from ("Call:", _fenced(f"{part.name} {part.arguments}"))
            if result:
                yield f"Result ({result.status}{', supplied by the person' * result.by_person}):"
                charted = [display_text(display, 2000) for display in result.displays if display.kind == "chart"]
                yield _fenced("\n\n".join([result.for_model, *charted]))
        elif part.text.strip():
            yield from ("Reasoning:", _fenced(part.text)) if part.kind == "thought" else (_answer(part.text),)
    if turn.halt:
        yield _fenced(turn.halt.text)
    yield _fenced(statistics(turn))


def _answer(text: str) -> str:
    """A model's Markdown as it is, unless a viewer would load or run some of it, or it leaves a fence open."""
    from markdown_it import MarkdownIt

    parsers = MarkdownIt("commonmark").enable("table"), MarkdownIt("commonmark")  # viewers differ
    tokens = [token for parser in parsers for token in parser.parse(text + "\n\nEnd.")]
    kinds = {each.type for token in tokens for each in [token, *(token.children or ())]}
    active = kinds & {"html_block", "html_inline", "image"} or re.search(r"\]:|(?i:javascript|vbscript|data):", text)
    return _fenced(text) if active or tokens[-1].type == "fence" else text


def _fenced(text: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}text\n{text}\n{fence}"
