"""The card of one tool call: its arguments, its state and its result."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Literal

from markupsafe import Markup

from vitrina.agent.activity import Activity
from vitrina.agent.displays import Chart, Display
from vitrina.agent.draft import parsed_arguments
from vitrina.agent.transcript import Call, Result
from vitrina.ui.render import displays, html, repairs
from vitrina.ui.render.blocks import Block, Group, Piece, card
from vitrina.ui.render.text import printed_text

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
    "no answer": "Stopped before it answered.",
}
LANGUAGES = {"code": "python", "sql": "sql"}
SHORT_ARGUMENT = 80
PRINTED_LINES = 6
PRINTED_CHARACTERS = 600


def call_card(
    call: Call,
    state: State,
    result: Result | None,
    edited: str | None = None,
    preview: Sequence[Display] = (),
    can_ask: bool = False,
    can_branch: bool = False,
    activity: Activity | None = None,
    nested: Group | None = None,
) -> Block:
    """`edited` holds the person's arguments, if they changed the model's. `nested` is the run of a sub-agent."""
    sign, status = STATES[state]
    if result and result.status in ("done", "failed") and result.seconds and not result.by_person:
        status += f" · {duration(result.seconds)}"
    short, long = _arguments(call if edited is None else replace(call, arguments=edited))
    pieces: list[Piece | Group] = [head(state, sign, call.name, status), short, long]
    pieces.append(repairs.note(call.repairs))
    if edited is not None:
        pieces.append(html.note("You changed the arguments to these.", "warning"))
    if edited is not None or call.repairs:
        written = html.optional("pre", "v-raw v-scroll", call.written or call.arguments)
        pieces.append(html.details("What the model wrote", written))
    if nested:
        pieces.append(nested)
    printed = _printed(result.printed if result else activity.printed if activity else "", live=not result)
    pieces.append(printed)
    if result:
        if nested and result.status == "done" and not result.by_person:  # its answer has just been shown
            pieces.append(_exact(call, result, can_branch))
        else:
            pieces.append(html.optional("div", "v-name", "result" if long or nested or printed else ""))
            pieces += [*_result(call, result, can_branch), _exact(call, result, can_branch)]
    elif activity and activity.progress:
        pieces.append(html.tag("div", "v-text v-progress", activity.progress, role="status"))
    elif state in ("approval", "step"):
        pieces += [*displays.pieces(preview), html.optional("p", "v-why", WHY[call.why])]
        if can_ask:
            pieces.append(call)
    return card(pieces)


def duration(seconds: float) -> str:
    return f"{max(1, seconds * 1000):.0f} ms" if seconds < 0.9995 else f"{seconds:.1f} s"


def head(state: State, sign: str, name: str, status: str) -> Markup:
    parts = html.tag("i", "", sign, aria_hidden="true"), html.optional("code", "", name), html.tag("span", "", status)
    return html.tag("div", f"v-head v-{state}", *parts)


def _arguments(call: Call) -> tuple[Markup, Markup]:
    """The short arguments, which share a line, and the long ones, which get a block each."""
    arguments = parsed_arguments(call) if call.whole else None
    if arguments is None:  # they are still being written, or are not valid JSON
        text = call.arguments if call.whole or len(call.arguments) <= 600 else f"… {call.arguments[-600:]}"
        return html.optional("pre", "v-raw", text), html.NOTHING
    short, long = [], []
    for name, value in arguments.items():
        text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
        if name in LANGUAGES or len(text) > SHORT_ARGUMENT or "\n" in text:
            long.append(html.tag("div", "v-name", name) + html.code(text, LANGUAGES.get(name, "")))
        else:
            short.append(html.tag("span", "", html.tag("em", "", name), " ", text))
    return html.optional("div", "v-arguments", html.join(short)), html.join(long)


def _printed(printed: str, live: bool) -> Markup:
    """The last lines. The rest unfolds once the call has ended, as each redraw would fold it again."""
    if not (text := printed_text(printed)):
        return html.NOTHING
    end = "\n".join(text[-PRINTED_CHARACTERS:].split("\n")[-PRINTED_LINES:])
    shown = html.tag("div", "v-name", "printed") + html.tag("pre", "v-raw", end if end == text else f"…\n{end}")
    if live or end == text:
        return shown
    return shown + html.details("All that it printed", html.tag("pre", "v-raw v-scroll", text))


def _result(call: Call, result: Result, can_branch: bool) -> Iterator[Markup | Chart]:
    if result.by_person:
        kept = " What the real call changed is still changed." if call.why == "changes" and result.effects else ""
        yield html.note(f"You supplied this result; the tool did not.{kept}", "warning")
    if result.unrun:
        yield html.tag("div", "v-text v-result", UNRUN[result.unrun])
    elif result.displays:
        yield from displays.pieces(result.displays, call.id if can_branch else "")
    else:
        yield html.tag("div", "v-text v-result", html.opening(result.text, 600, 8))
    if result.traceback:
        yield html.details("Traceback", html.code(result.traceback, "pytb"))
    if result.full:
        yield html.note(f"Cut: the model got the start of {len(result.full):,} characters, and can read on.", "warning")


def _exact(call: Call, result: Result, can_branch: bool) -> Markup:
    can_branch &= call.id == result.call_id  # a sub-agent's call has a path, and a chat cannot go on from inside one
    exact = html.details("What the model got", html.tag("pre", "v-raw v-scroll", result.for_model))
    what_if = html.button("What if…", action="what-if", value=result.call_id) if can_branch else html.NOTHING
    return html.tag("div", "v-row", exact, what_if)
