"""A chat as one HTML page or as Markdown, to hand out."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from markupsafe import Markup

from vitrina.agent.displays import Chart
from vitrina.agent.providers.tour import LABEL
from vitrina.agent.transcript import Call, Entry, Setup, Turn, joined, turns
from vitrina.ui.render import charts, displays, html, repairs, setups, structured
from vitrina.ui.render.blocks import Block, static
from vitrina.ui.render.inert_markdown import fenced, inert, literal
from vitrina.ui.render.text import display_text, printed_text
from vitrina.ui.render.turns import REAL_MODEL, UNSEEN_IMAGES, Answer, question_blocks, statistics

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
    shown: dict[str, Setup] = {}
    for turn in turns([without_traceback(entry) for entry in entries]):
        answer = Answer(buttons=False)
        if folds := html.join(setups.changes(turn, shown)):
            sections.append(html.tag("section", "v-setup", folds))
        sections.append(html.tag("section", "v-person", *map(_static, question_blocks(turn.user))))
        sections.append(html.tag("section", "", *map(_static, answer.blocks(turn)), answer.footer(turn)))
    style = html.style("turns.css", "prose.css", "export.css")
    return BUTTONS.sub("", PAGE.format(policy=POLICY, title=title, style=style, sections=html.join(sections)))


def without_traceback(entry: Entry) -> Entry:
    """A traceback shows the owner's paths and code, which are not for handing out."""
    if entry.kind == "nested":
        return replace(entry, entry=without_traceback(entry.entry))
    return replace(entry, traceback="") if entry.kind == "result" else entry


def _static(block: Block) -> Markup:
    return static(block, _chart)


def _chart(chart: Chart) -> Markup:
    figures = html.details("The figures", displays.table(displays.chart_table(chart)))
    return html.tag("div", "v-inside", charts.svg(chart), figures)


def as_markdown(entries: Sequence[Entry], title: str = "") -> str:
    """A viewer finds nothing in it to load or to run."""
    heading = f"# {literal(title) or 'A Vitrina chat'}"
    return "\n\n".join([heading, *(part for turn in turns(entries) for part in _markdown(turn))]) + "\n"


def _markdown(turn: Turn) -> Iterator[str]:
    yield from ("## You", fenced(turn.user.text))
    for file in turn.user.attachments:
        yield from ("Attached:", fenced(f"{file.name}\n{file.summary}"))
    yield "## Agent"
    yield from _answer(turn)


def _answer(turn: Turn) -> Iterator[str]:
    if any(reply.unseen_images for reply in turn.replies):
        yield f"*{UNSEEN_IMAGES}*"
    scripted, lesson = False, ""
    for reply, notes in zip(joined(turn.replies), structured.notes(turn), strict=True):
        if reply.failed and not (reply.text or reply.calls):
            continue
        if reply.scripted != scripted:
            scripted = reply.scripted
            yield f"*{LABEL if scripted else REAL_MODEL}.*"
        if reply.lesson and reply.lesson != lesson:
            lesson = reply.lesson
            yield inert(f"**What to notice:** {lesson}")
        for part in reply.parts:
            if part.kind == "call":
                yield from _call(part, turn)
            elif part.kind == "text" and (data := structured.as_json(reply, part.text)):
                yield fenced(data)
            elif part.text.strip():
                yield f"Reasoning:\n\n{fenced(part.text)}" if part.kind == "thought" else inert(part.text)
        yield from map(fenced, notes)
    if turn.halt:
        yield fenced(turn.halt.text)
    yield fenced(statistics(turn))


def _call(call: Call, turn: Turn) -> Iterator[str]:
    yield from ("Call:", fenced(f"{call.name} {call.arguments}"))
    if call.repairs:
        yield from (fenced(repairs.summary(call.repairs)), "What the model wrote:", fenced(call.written))
    if (decision := turn.decisions.get(call.id)) and decision.arguments:
        yield from ("The person changed the arguments to:", fenced(decision.arguments))
    if nested := turn.nested.get(call.id):
        yield f"### Start of the sub-agent {literal(call.name)}"
        yield from _answer(nested)
        yield f"### End of the sub-agent {literal(call.name)}"
    if result := turn.results.get(call.id):
        if result.printed:
            yield from ("Printed:", fenced(printed_text(result.printed)))
        supplied = ", supplied by the person" if result.by_person else ""
        yield f"Result ({result.status}{supplied}):"
        charted = [display_text(display, 2000) for display in result.displays if display.kind == "chart"]
        yield fenced("\n\n".join([result.for_model, *charted]))
