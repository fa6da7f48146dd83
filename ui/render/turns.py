"""A turn as a list of blocks. Live and finished turns, in the page and in exports, all come from here."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from html import escape

from vitrina.agent.chat import Chat
from vitrina.agent.prices import total_cost
from vitrina.agent.providers.tour import LABEL
from vitrina.agent.transcript import Call, Reply, Result, Turn, User, effects, joined
from vitrina.tools.shop import CANCELLED
from vitrina.tools.support.workspace import counted
from vitrina.ui.render import html
from vitrina.ui.render.cards import Block, State, attachment_card, call_card, duration
from vitrina.ui.render.markdown import Prose, render

THOUGHT_CHARACTERS = 600


@dataclass(frozen=True)
class Live:
    """What is happening in a turn and is not in the transcript yet."""

    busy: bool = False
    reply: Reply | None = None  # as far as it has streamed
    results: dict[str, Result] = field(default_factory=dict)  # of that reply's calls
    started: frozenset[str] = frozenset()
    status: str = ""


def snapshot(chat: Chat) -> tuple[Turn, Live]:
    """The chat's last turn as of one moment, though the loop goes on changing it."""
    busy, run = chat.busy, chat.run
    draft, retrying, started = (run.draft, run.retrying, run.started.copy()) if run else (None, None, set())
    turn = chat.turn
    live = Live(busy and not turn.over, started=frozenset(started))
    if not draft or draft.at < turn.user.at or any(reply.at == draft.at for reply in turn.replies):  # an entry by now
        return turn, replace(live, status=f"{retrying.what}. Trying again" if retrying else "")
    request = draft.request
    reply = Reply(request.setup.model, tuple(draft.parts), "broken", left_out=request.left_out, lesson=draft.lesson)
    return turn, replace(live, reply=replace(reply, at=draft.at), results=draft.results.copy(), status=draft.status)


def question_blocks(user: User, missing: Collection[str] = ()) -> list[Block]:
    """`missing` names the attached files that the chat no longer has."""
    cards = [attachment_card(file, file.name in missing) for file in user.attachments]
    orders = [order.get("order") for order in effects([user], CANCELLED)]
    notes = [html.note(f"{order} was cancelled in this chat, though no turn shows it.") for order in orders]
    return [html.wrap("div", "v-question", html.folded(user.text)), *cards, *notes]


@dataclass
class Answer:
    """The agent's side of one turn. It remembers what it has rendered, so keep it for as long as the turn shows."""

    buttons: bool = True  # those that lead elsewhere in the app
    _prose: dict[tuple[int, int], Prose] = field(default_factory=lambda: defaultdict(Prose))
    _cards: dict[str, tuple[object, Block]] = field(default_factory=dict)

    def blocks(self, turn: Turn, live: Live = Live(), rough: bool = False) -> list[Block]:
        """`rough` leaves the last text as it looked while it streamed, which is quicker."""
        return list(self._blocks(turn, live, rough))

    def _blocks(self, turn: Turn, live: Live, rough: bool) -> Iterator[Block]:
        results = turn.results | live.results
        replies = [*turn.replies, *filter(None, [live.reply])]
        shown = joined(replies)
        growing = _last_part(shown) if live.reply or rough else None
        labelled, left_out, lesson = False, 0, ""
        for number, reply in enumerate(shown):
            recorded = number < len(turn.replies)
            if number < len(shown) - 1 and reply.problem and not (replies[number].text or reply.calls):
                continue  # an attempt that came to nothing, which the Inspector shows
            if reply.scripted != labelled:
                yield html.tag("p", "v-scripted", LABEL if reply.scripted else "From here on, a real model replies")
                labelled = reply.scripted
            if reply.left_out > left_out:
                left_out = reply.left_out
                what = "the oldest turn was" if left_out == 1 else f"the oldest {left_out} turns were"
                yield html.note(f"The context window is full, so {what} left out of this request.", "warning")
            if reply.lesson and reply.lesson != lesson:
                yield html.wrap("aside", "v-lesson", render(lesson := reply.lesson))
            for place, part in enumerate(reply.parts):
                complete = (number, place) != growing
                if part.kind == "call":
                    yield self._card(part, _state(part, turn, live, results, recorded), turn, results, recorded)
                elif part.text.strip() and part.kind == "text":
                    yield from self._prose[number, place].segments(part.text, complete)
                elif part.text.strip():
                    yield _thought(part.text, complete)
        if turn.halt:
            yield html.note(turn.halt.text, {"fault": "error", "limit": "warning"}.get(turn.halt.reason, "plain"))
        elif live.busy and not turn.open_calls and (live.status or not (live.reply and live.reply.parts)):
            yield html.tag("p", "v-working", f"{live.status or 'Working'}…")

    def _card(self, call: Call, state: State, turn: Turn, results: dict[str, Result], recorded: bool) -> Block:
        result, decision, preview = results.get(call.id), turn.decisions.get(call.id), turn.previews.get(call.id)
        key = call, state, result, recorded
        if call.id not in self._cards or self._cards[call.id][0] != key:
            edited, displays = decision.arguments if decision else None, preview.displays if preview else ()
            card = call_card(call, state, result, edited, displays, recorded, self.buttons and recorded)
            self._cards[call.id] = key, card
        return self._cards[call.id][1]

    def footer(self, turn: Turn, stepper: str = "") -> str:
        if not turn.replies:
            return stepper
        copy = html.button("Copy", copy=turn.answer) if turn.answer else ""
        inspect = html.button("Inspect", action="inspect", value=turn.user.id) if self.buttons else ""
        return html.wrap("div", "v-row v-footer", stepper, f"<span>{escape(statistics(turn))}</span>", copy, inspect)


def statistics(turn: Turn) -> str:
    """The model, steps, seconds, tokens billed, the size of the last request, and the cost if it is known."""
    used = [reply for reply in turn.replies if reply.usage.input]
    failed = sum(reply.failed for reply in turn.replies)
    figures = [*{"Scripted" if reply.scripted else reply.model.partition(":")[2]: 0 for reply in turn.replies}]
    figures += [counted(turn.steps, "step"), counted(failed, "failed attempt") if failed else ""]
    figures.append(duration(turn.seconds))
    if used:
        sent, written = sum(reply.usage.input for reply in used), sum(reply.usage.output for reply in used)
        kind = "estimated" if any(reply.usage.estimated for reply in used) else "billed"
        figures += [f"{kind} {sent:,} tokens in, {written:,} out", f"context {used[-1].usage.input:,}"]
    return " · ".join(filter(None, [*figures, dollars(total_cost(used))]))


def dollars(amount: float | None) -> str:
    if amount is None:
        return ""
    return "free" if not amount else "under $0.0001" if amount < 0.0001 else f"${amount:.{2 if amount >= 1 else 4}f}"


def _state(call: Call, turn: Turn, live: Live, results: dict[str, Result], recorded: bool) -> State:
    if call.id in results:
        return results[call.id].status
    if not call.whole:
        return "stopped" if recorded else "writing"
    if call.gate and call.id not in turn.decisions and (call.gate == "step" or call.id in turn.previews):
        return call.gate
    return "running" if call.id in live.started else "queued"


def _last_part(replies: Sequence[Reply]) -> tuple[int, int] | None:
    """The number of the last reply that has any parts, and the place of its last."""
    numbers = [number for number, reply in enumerate(replies) if reply.parts]
    return (numbers[-1], len(replies[numbers[-1]].parts) - 1) if numbers else None


def _thought(text: str, complete: bool) -> str:
    text = text.strip()
    if not complete and len(text) > THOUGHT_CHARACTERS:
        text = "… " + text[-THOUGHT_CHARACTERS:]
    short = len(text) <= THOUGHT_CHARACTERS + 2
    summary = "Reasoning" if short else f"Reasoning: {html.opening(text, 90, 1)}"
    return html.wrap("div", "v-thought", html.details(summary, html.tag("div", "v-text", text), open=short))
