"""A chat as one HTML page or as Markdown, to hand out."""

import re
from collections.abc import Iterator, Sequence

from markupsafe import Markup

from vitrina.agent.displays import Chart
from vitrina.agent.providers.tour import LABEL
from vitrina.agent.transcript import Entry, Turn, joined, turns
from vitrina.ui.render import charts, displays, html, repairs
from vitrina.ui.render.cards import Block
from vitrina.ui.render.text import display_text
from vitrina.ui.render.turns import Answer, question_blocks, statistics

POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:"
BUTTONS = re.compile(r'<button class="v-button"[^<>]*>[^<>]*</button>')
PAGE = Markup(
    '<!doctype html><meta charset="utf-8"><meta http-equiv="Content-Security-Policy" content="{policy}">'
    '<meta name="viewport" content="width=device-width, initial-scale=1"><title>{title}</title>'
    "{style}<main><h1>{title}</h1>{sections}</main>"
)


def as_html(title: str, entries: Sequence[Entry]) -> str:
    """The page loads nothing and runs nothing."""
    sections = []
    for turn in turns(entries):
        answer = Answer(buttons=False)
        sections.append(html.tag("section", "v-person", *map(_static, question_blocks(turn.user))))
        sections.append(html.tag("section", "", *map(_static, answer.blocks(turn)), answer.footer(turn)))
    style = html.style("turns.css", "prose.css", "export.css")
    return BUTTONS.sub("", PAGE.format(policy=POLICY, title=title, style=style, sections=html.join(sections)))


def _static(block: Block) -> Markup:
    if isinstance(block, Markup):
        return block
    pieces = [_chart(piece) if isinstance(piece, Chart) else piece for piece in block.pieces]
    return html.tag("div", "v-card", *(piece for piece in pieces if isinstance(piece, Markup)))


def _chart(chart: Chart) -> Markup:
    figures = html.details("The figures", displays.table(displays.chart_table(chart)))
    return html.tag("div", "v-inside", charts.svg(chart), figures)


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
            if part.repairs:
                yield from (_fenced(repairs.summary(part.repairs)), "What the model wrote:", _fenced(part.written))
            if result:
                supplied = ", supplied by the person" if result.by_person else ""
                yield f"Result ({result.status}{supplied}):"
                charted = [display_text(display, 2000) for display in result.displays if display.kind == "chart"]
                yield _fenced("\n\n".join([result.for_model, *charted]))
        elif part.text.strip():
            yield f"Reasoning:\n\n{_fenced(part.text)}" if part.kind == "thought" else _answer(part.text)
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
