"""The Inspector's views of a turn, as HTML and text."""

import json
import shlex
from dataclasses import asdict
from html import escape
from itertools import takewhile

from vitrina.agent import providers
from vitrina.agent.context import Message, Prompt
from vitrina.agent.providers.exchanges import Exchange
from vitrina.agent.transcript import Json, Part, Reply, Turn
from vitrina.ui.render import html
from vitrina.ui.render.cards import duration

SHOWN_CHARACTERS = 200_000
SHOWN_PARTS = 60


def labels(turn: Turn) -> list[str]:
    """A name for each request of a turn. A step can take several, if some fail or are cut off."""
    steps: list[list[Reply]] = [[]]
    for reply in turn.replies:
        steps[-1].append(reply)
        if reply.calls:
            steps.append([])
    names = []
    for number, step in enumerate(steps, 1):
        for attempt, reply in enumerate(step, 1):
            name = f"Step {number}, attempt {attempt}" if len(step) > 1 else f"Step {number}"
            names.append(f"{name} (failed)" if reply.failed else name)
    return names


def timeline(turn: Turn) -> str:
    """One bar for each request and each call, on a common clock that stops while nothing is at work."""
    bars: list[tuple[str, str, float, float]] = []
    for label, reply in zip(labels(turn), turn.replies, strict=True):
        name = f"{'Script' if reply.scripted else 'Model'}, {label.lower()}"
        bars.append((name, "v-attempt" if reply.failed else "", reply.at, reply.seconds))
        for call in reply.calls:
            if (result := turn.results.get(call.id)) and result.seconds:
                bars.append((f"↳ {call.name}", "v-tool", result.at, result.seconds))
    places, reached, idle = {}, 0.0, 0.0
    for at, seconds in sorted((at, seconds) for _, _, at, seconds in bars):
        idle += max(0, at - reached)
        places[at], reached = at - idle, max(reached, at + seconds)
    span = reached - idle or 1
    rows = (
        f'<span>{escape(name)}</span><div><i class="{kind}" style="margin-left:{min(places[at] / span, 0.995):.2%};'
        f'width:{seconds / span:.2%}"></i></div><small>{duration(seconds)}</small>'
        for name, kind, at, seconds in bars
    )
    return f'<div class="v-timeline" tabindex="0">{"".join(rows)}</div>'


def readable_request(exchange: Exchange, previous: Exchange | None) -> str:
    items = _items(exchange)
    old = _shared(items, _items(previous) if previous else [])
    folded = html.details(f"Sent again as before: {old} parts", _messages(items[:old])) if old else ""
    return folded + _messages([(f"{title} · new", text) for title, text in items[old:]], "v-new")


def json_request(exchange: Exchange, previous: Exchange | None) -> str:
    lines, before = pretty(exchange.body).split("\n"), pretty(previous.body).split("\n") if previous else []
    old = _shared([line.rstrip(",") for line in lines], [line.rstrip(",") for line in before])
    same, new = (
        html.opening("\n".join(part), SHOWN_CHARACTERS, SHOWN_CHARACTERS) for part in (lines[:old], lines[old:])
    )
    folded = (
        html.details(f"Sent again as before: {old:,} lines", html.tag("pre", "v-raw v-scroll", same)) if old else ""
    )
    return folded + html.tag("div", "v-name", "New in this request") + html.tag("pre", "v-raw v-scroll v-new", new)


def readable_reply(reply: Reply) -> str:
    parts = "".join(_message(*_part(part)) for part in reply.parts) or html.note("Nothing came back.")
    parts += html.note(f"{reply.problem.what}.", "warning") if reply.problem else ""
    return parts + html.tag("small", "v-lead", f"Ending: {reply.finish}")


def json_reply(reply: Reply) -> str:
    return html.code(pretty(asdict(reply)), "json")


def exact(body: Json) -> str:
    """The body as the SDKs serialise it."""
    return json.dumps(body, ensure_ascii=False, separators=(",", ":"))


def curl(exchange: Exchange) -> str:
    """A command for a POSIX shell. The key and the address come from the shell's variables, never from here."""
    provider = providers.find(exchange.request.setup.model)
    headers = {"Content-Type": "application/json"} | provider.curl_headers
    if provider.key_variable:
        headers["Authorization"] = f"Bearer ${provider.key_variable}"
    lines = [f'curl -N "{provider.shell_url()}{provider.path}"', *(f'-H "{k}: {v}"' for k, v in headers.items())]
    return f"printf %s {shlex.quote(exact(exchange.body))} |\n" + " \\\n  ".join([*lines, "--data-binary @-"])


def pretty(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, indent=2)


def _shared(items: list[str] | list[tuple[str, str]], before: list[str] | list[tuple[str, str]]) -> int:
    return sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], zip(items, before, strict=False)))


def _items(exchange: Exchange) -> list[tuple[str, str]]:
    setup = exchange.request.setup
    tools = "\n\n".join(f"{spec.name}: {spec.description}" for spec in setup.tools) or "None"
    history = (item for message in exchange.request.messages for item in _message_items(message))
    return [("System prompt", setup.system), ("Tools", tools), *history]


def _message_items(message: Message) -> list[tuple[str, str]]:
    if isinstance(message, Prompt):
        return [("Person", message.text + " [image]" * len(message.images))]
    results = [("Result" + " (supplied by you)" * result.by_person, result.text) for result in message.results]
    return [*map(_part, message.parts), *results]


def _part(part: Part) -> tuple[str, str]:
    if part.kind == "call":
        return "Call", f"{part.name} {part.arguments}"
    return ("Model", part.text) if part.kind == "text" else ("Reasoning", part.text or "(encrypted)")


def _messages(items: list[tuple[str, str]], classes: str = "") -> str:
    drawn = [_message(title, text, classes) for title, text in items[:2] + items[2:][-SHOWN_PARTS:]]
    if skipped := len(items) - len(drawn):
        drawn.insert(2, html.note(f"{skipped:,} parts are not shown here. The exact body has them."))
    return "".join(drawn)


def _message(title: str, text: str, classes: str = "") -> str:
    return html.wrap("div", f"v-message {classes}", html.tag("small", "v-lead", title), html.folded(text))
