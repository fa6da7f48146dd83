"""The card of one tool call: its arguments, its state and its result."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from html import escape
from typing import Literal

from vitrina.agent.displays import Chart, Display
from vitrina.agent.draft import parsed_arguments
from vitrina.agent.transcript import Attachment, Call, Result
from vitrina.ui.render import displays, html

State = Literal["writing", "queued", "approval", "step", "running", "done", "failed", "denied", "stopped"]

STATES: dict[State, tuple[str, str]] = {  # a sign and a word, so that colour is never the only cue
    "writing": ("✎", "Writing"),
    "queued": ("…", "Waiting its turn"),
    "approval": ("?", "Waiting for approval"),
    "step": ("‖", "Paused"),
    "running": ("", "Running"),
    "done": ("✓", "Done"),
    "failed": ("✕", "Failed"),
    "denied": ("⊘", "Denied"),
    "stopped": ("■", "Stopped"),
}
WHY = {
    None: "",
    "changes": "This call can change something.",
    "new address": "Neither you nor an earlier result gave this address, and an address can carry your chat elsewhere.",
}
UNRUN = {
    "denied": "You denied this call, so it did not run.",
    "switched off": "You switched this tool off, so the call did not run.",
    "not started": "Stopped before it ran.",
    "unfinished": "Stopped before it finished; it may have had an effect.",
}
LANGUAGES = {"code": "python", "sql": "sql"}
SHORT_ARGUMENT = 80


@dataclass(frozen=True)
class Panel:
    """A card that holds more than HTML: a chart, or a call that the person is asked about."""

    pieces: tuple[str | Chart | Call, ...]


Block = str | Panel


def call_card(
    call: Call,
    state: State,
    result: Result | None,
    edited: str | None = None,
    preview: Sequence[Display] = (),
    can_ask: bool = False,
    can_branch: bool = False,
) -> Block:
    """`edited` holds the person's arguments, if they changed the model's."""
    sign, word = STATES[state]
    ran = result and result.status in ("done", "failed") and not result.by_person and result.seconds
    status = f"{word} · {duration(result.seconds)}" if result and ran else word
    head = html.wrap(
        "div",
        f"v-head v-{state}",
        f'<i aria-hidden="true">{sign}</i>',
        html.tag("code", "", call.name),
        html.tag("span", "", status),
    )
    arguments, has_blocks = _arguments(call if edited is None else replace(call, arguments=edited))
    pieces: list[str | Chart | Call] = [head, arguments]
    if edited is not None:
        pieces.append(html.note("You changed the arguments to these.", "warning"))
        pieces.append(html.details("What the model wrote", html.tag("pre", "v-raw v-scroll", call.arguments)))
    if result:
        pieces += [html.tag("div", "v-name", "result") if has_blocks else "", *_result(call, result, can_branch)]
    elif state in ("approval", "step"):
        pieces += [*displays.pieces(preview), html.tag("p", "v-why", WHY[call.why]), *([call] if can_ask else [])]
    return card(pieces)


def attachment_card(file: Attachment, missing: bool = False) -> Block:
    sign, state, word = ("✕", "failed", "Not read") if file.failed else ("✓", "done", "Attached")
    if missing:
        sign, state, word = "!", "approval", "Missing"
    head = html.wrap(
        "div", f"v-head v-{state}", f"<i>{sign}</i>", html.tag("code", "", file.name), f"<span>{word}</span>"
    )
    gone = html.note("This file is not here, so no tool can read it. Attach it again.", "warning") if missing else ""
    shown = [file.image] if file.image and file.image not in file.displays else []
    return card(
        [head, gone, html.wrap("div", "v-why", html.folded(file.summary)), *displays.pieces([*file.displays, *shown])]
    )


def card(pieces: Iterable[str | Chart | Call]) -> Block:
    joined = html.joined(pieces)
    if len(joined) == 1:
        return html.wrap("div", "v-card v-inside", str(joined[0]))
    return Panel(tuple(html.wrap("div", "v-inside", piece) if isinstance(piece, str) else piece for piece in joined))


def duration(seconds: float) -> str:
    return f"{max(1, seconds * 1000):.0f} ms" if seconds < 0.9995 else f"{seconds:.1f} s"


def _arguments(call: Call) -> tuple[str, bool]:
    """Their HTML, and whether any is long enough to get a block of its own."""
    arguments = parsed_arguments(call) if call.whole else None
    if arguments is None:
        tail = "… " * (len(call.arguments) > 600) + call.arguments[-600:]
        return html.tag("pre", "v-raw", call.arguments if call.whole else tail), False
    short, long = [], []
    for name, value in arguments.items():
        text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
        if name in LANGUAGES or len(text) > SHORT_ARGUMENT or "\n" in text:
            long.append(html.tag("div", "v-name", name) + html.code(text.strip("\n"), LANGUAGES.get(name, "")))
        else:
            short.append(f"<span><em>{escape(name)}</em> {escape(text)}</span>")
    return html.wrap("div", "v-arguments", *short) * bool(short) + "".join(long), bool(long)


def _result(call: Call, result: Result, can_branch: bool) -> Iterator[str | Chart]:
    if result.by_person:
        kept = " What the real call changed is still changed." if call.why == "changes" and result.effects else ""
        yield html.note(f"You supplied this result; the tool did not.{kept}", "warning")
    if result.unrun:
        yield html.tag("div", "v-text v-result", UNRUN[result.unrun])
    elif result.displays:
        yield from displays.pieces(result.displays)
    else:
        yield html.tag("div", "v-text v-result", html.opening(result.text, 600, 8))
    if result.full:
        yield html.note(f"Cut: the model got the start of {len(result.full):,} characters, and can read on.", "warning")
    exact = html.details("What the model got", html.tag("pre", "v-raw v-scroll", result.for_model))
    yield html.wrap("div", "v-row", exact, html.button("What if…", action="what-if", value=result.call_id) * can_branch)
