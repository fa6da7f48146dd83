"""The Inspector's views of a turn, as HTML and text."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from itertools import takewhile

from markupsafe import Markup

from vitrina.agent.context import Message, Prompt
from vitrina.agent.displays import Cell, Figure, Table
from vitrina.agent.prices import total_cost
from vitrina.agent.providers.exchanges import PARTS, Exchange
from vitrina.agent.transcript import Part, Reply, Turn, total_usage
from vitrina.ui.render import displays, html, repairs
from vitrina.ui.render.cards import duration
from vitrina.ui.render.turns import context_size, dollars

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


def agents(turn: Turn, path: str = "") -> dict[str, Turn]:
    """The turns of all the sub-agents below this one that have made a request, each under a name of its own."""
    found: dict[str, Turn] = {}
    for number, call in enumerate((call for call in turn.calls if call.id in turn.nested), 1):
        name, nested = f"{path}{number}. {call.name}", turn.nested[call.id]
        if nested.replies:
            found |= {name: nested} | agents(nested, f"{name} › ")
    return found


def headline(last: Turn, earlier: Sequence[Turn]) -> Markup:
    """The tokens and cost of a turn, and of the whole chat up to there. Both include sub-agents."""
    replies, so_far = last.all_replies, [reply for each in [*earlier, last] for reply in each.all_replies]
    turn, chat, context = total_usage(replies), total_usage(so_far), context_size(last)
    tokens = "est. tokens" if turn.estimated else "tokens"
    figures = [
        Figure("Context now", f"{context:,}", f"{tokens}, last request"),
        Figure("Billed this turn", f"{turn.input:,}", f"{tokens} in, {turn.output:,} out"),
        Figure("Billed so far", f"{chat.input:,}", f"{tokens} in, {chat.output:,} out"),
        Figure("Cached", f"{turn.cache_read:,}", "of this turn's tokens in"),
        Figure("Cost", dollars(total_cost(replies)) or "–", f"so far: {dollars(total_cost(so_far)) or 'no price'}"),
    ]
    return displays.figures(figures)


def token_tables(turn: Turn, tokens: Sequence[tuple[dict[str, int], dict[str, int]]]) -> Markup:
    """`tokens` has each request's tokens by part and by tool, as `Exchange.tokens` gives them."""
    rows: list[list[Cell]] = []
    for label, (parts, _), reply in zip(labels(turn), tokens, turn.replies, strict=True):
        cost = dollars(total_cost([reply]))
        rows.append([label, *parts.values(), sum(parts.values()), reply.usage.cache_read, reply.usage.output, cost])
    table = displays.table(Table(["Step", *PARTS, "Total in", "Cached", "Out", "Cost"], rows))
    by_tool = Table(["Tool", "Tokens in each request"], [[name, size] for name, size in tokens[-1][1].items()])
    return table + html.details("Tool definitions, one by one", displays.table(by_tool)) if by_tool.rows else table


def timeline(turn: Turn) -> Markup:
    """One bar for each request and each call, on a common clock that stops while nothing is at work."""
    bars = list(_bars(turn))
    places, reached, idle = {}, 0.0, 0.0
    for at, seconds in sorted((at, seconds) for _, _, at, seconds in bars):
        idle += max(0, at - reached)
        places[at], reached = at - idle, max(reached, at + seconds)
    span = reached - idle or 1
    rows = []
    for name, kind, at, seconds in bars:
        style = f"margin-left:{min(places[at] / span, 0.995):.2%};width:{seconds / span:.2%}"
        bar = html.tag("div", "", html.tag("i", kind, style=style))
        rows += [html.tag("span", "", name), bar, html.tag("small", "", duration(seconds))]
    return html.tag("div", "v-timeline", *rows, tabindex=0)


def _bars(turn: Turn, agent: str = "") -> Iterator[tuple[str, str, float, float]]:
    """Each bar's name, class, start and length. A sub-agent's own bars stand for its call."""
    for label, reply in zip(labels(turn), turn.replies, strict=True):
        name = f"{agent or ('Script' if reply.scripted else 'Model')}, {label.lower()}"
        yield name, "v-attempt" if reply.failed else "", reply.at, reply.seconds
        for call in reply.calls:
            indent = "\u2003" * (agent.count("\u2003") + 1) if agent else ""
            if call.id in turn.nested:
                yield from _bars(turn.nested[call.id], f"{indent}↳ {call.name}")
            elif (result := turn.results.get(call.id)) and result.seconds:
                yield f"{indent}↳ {call.name}", "v-tool", result.at, result.seconds


def readable_request(exchange: Exchange, previous: Exchange | None) -> Markup:
    items = _items(exchange)
    old = _shared(items, _items(previous) if previous else [])
    new = _messages([(f"{title} · new", text) for title, text in items[old:]], "v-new")
    return html.details(f"Sent again as before: {old} parts", _messages(items[:old])) + new if old else new


def json_request(exchange: Exchange, previous: Exchange | None) -> Markup:
    def shown(lines: list[str], classes: str) -> Markup:
        return html.optional("pre", classes, html.opening("\n".join(lines), SHOWN_CHARACTERS, SHOWN_CHARACTERS))

    lines, before = pretty(exchange.body).split("\n"), pretty(previous.body).split("\n") if previous else []
    old = _shared([line.rstrip(",") for line in lines], [line.rstrip(",") for line in before])
    same = html.details(f"Sent again as before: {old:,} lines", shown(lines[:old], "v-raw v-scroll"))
    new = html.tag("div", "v-name", "New in this request") + shown(lines[old:], "v-raw v-scroll v-new")
    return same + new if old else new


def readable_reply(reply: Reply) -> Markup:
    parts = html.join(map(_reply_part, reply.parts)) or html.note("Nothing came back.")
    parts += html.join(html.note(note.text, "warning") for note in reply.notes)
    if reply.problem:
        parts += html.note(f"{reply.problem.what}.", "warning")
        if reply.problem.servers_words:
            parts += _message("The server said", reply.problem.servers_words)
    return parts + html.tag("small", "v-lead", f"Ending: {reply.finish}")


def json_reply(reply: Reply) -> Markup:
    return html.code(pretty(asdict(reply)), "json")


def pretty(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, indent=2)


def _shared(items: Sequence[object], before: Sequence[object]) -> int:
    """How many items at the start are the same."""
    return sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], zip(items, before, strict=False)))


def _items(exchange: Exchange) -> list[tuple[str, str]]:
    setup = exchange.request.setup
    tools = "\n\n".join(f"{spec.name}: {spec.description}" for spec in exchange.request.tools) or "None"
    history = (item for message in exchange.request.messages for item in _message_items(message))
    choice = [("Tool choice", exchange.request.tool_choice)] if exchange.request.tool_choice else []
    return [("System prompt", setup.system), ("Tools", tools), *history, *choice]


def _message_items(message: Message) -> list[tuple[str, str]]:
    if isinstance(message, Prompt):
        return [("Person", message.text + " [image]" * len(message.images))]
    results = [
        ("Result (supplied by you)" if each.by_person else "Result", each.text + " [image]" * len(each.images))
        for each in message.results
    ]
    return [*map(_part, message.parts), *results]


def _part(part: Part) -> tuple[str, str]:
    if part.kind == "call":
        return "Call", f"{part.name} {part.arguments}"
    return ("Model", part.text) if part.kind == "text" else ("Reasoning", part.text or "(encrypted)")


def _reply_part(part: Part) -> Markup:
    if part.kind == "text" or not part.repairs:
        return _message(*_part(part))
    written = _message("What the model wrote", part.written) if part.kind == "call" else html.NOTHING
    return written + _message(*_part(part)) + repairs.note(part.repairs)


def _messages(items: list[tuple[str, str]], classes: str = "") -> Markup:
    drawn = [_message(title, text, classes) for title, text in items[:2] + items[2:][-SHOWN_PARTS:]]
    if skipped := len(items) - len(drawn):
        drawn.insert(2, html.note(f"{skipped:,} parts are not shown here. The exact body has them."))
    return html.join(drawn)


def _message(title: str, text: str, classes: str = "") -> Markup:
    return html.tag("div", f"v-message {classes}", html.tag("small", "v-lead", title), html.folded(text))
