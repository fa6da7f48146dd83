"""A turn as a list of blocks. Live and finished turns, in the page and in exports, all come from here."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from html import escape

from agent.chat import Chat
from agent.draft import Draft
from agent.prices import total_cost
from agent.providers.tour import LABEL
from agent.transcript import Call, Part, Reply, Result, Turn, User
from ui.render import html
from ui.render.cards import Block, State, attachment_card, call_card, duration
from ui.render.markdown import Prose, render

THOUGHT_CHARACTERS = 600


@dataclass(frozen=True)
class Live:
    """What is happening in a turn and is not in the transcript yet."""

    busy: bool = False
    draft: Draft | None = None
    running: frozenset[str] = frozenset()
    scripted: bool = False


def snapshot(chat: Chat) -> tuple[Turn, Live]:
    """The chat's last turn as of one moment, though the loop goes on changing it."""
    busy, run, agent = chat.busy, chat.run, chat.agent
    draft, running = (run.draft, frozenset(run.running.copy())) if run else (None, frozenset[str]())
    turn = chat.turn
    if draft and (draft.at < turn.user.at or any(reply.at == draft.at for reply in turn.replies)):
        draft = None  # it has just become an entry
    return turn, Live(busy and not turn.over, draft, running, bool(agent and agent.model.startswith("tour:")))


def question_blocks(user: User) -> list[Block]:
    return [html.wrap("div", "v-question", html.folded(user.text)), *map(attachment_card, user.attachments)]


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
        draft = live.draft
        results = turn.results | (draft.results if draft else {})
        steps: list[Reply | Draft] = [*turn.replies, *filter(None, [draft])]
        labelled, left_out = False, 0
        for number, step in enumerate(steps):
            finished = isinstance(step, Reply)
            scripted, omitted = (
                (step.scripted, step.left_out) if isinstance(step, Reply) else (live.scripted, step.request.left_out)
            )
            if scripted != labelled:
                yield html.tag("p", "v-scripted", LABEL if scripted else "From here on, a real model replies")
                labelled = scripted
            if omitted > left_out:
                left_out = omitted
                what = "the oldest turn was" if left_out == 1 else f"the oldest {left_out} turns were"
                yield html.note(f"The context window is full, so {what} left out of this request.", "warning")
            if step.lesson:
                yield html.wrap("aside", "v-lesson", render(step.lesson))
            parts: Sequence[Part] = tuple(step.parts)
            for place, part in enumerate(parts):
                complete = place < len(parts) - 1 or (finished and not (rough and step is steps[-1]))
                if part.kind == "call":
                    yield self._card(part, _state(part, turn, live, results, finished), results.get(part.id), finished)
                elif part.text.strip() and part.kind == "text":
                    yield from self._prose[number, place].segments(part.text, complete)
                elif part.text.strip():
                    yield _thought(part.text, complete)
        if turn.halt:
            yield html.note(turn.halt.text, {"fault": "error", "limit": "warning"}.get(turn.halt.reason, "plain"))
        elif live.busy and not turn.open_calls and not (draft and draft.parts and not draft.status):
            yield html.tag("p", "v-working", f"{(draft and draft.status) or 'Working'}…")

    def _card(self, call: Call, state: State, result: Result | None, recorded: bool) -> Block:
        key = call, state, result, recorded
        if call.id not in self._cards or self._cards[call.id][0] != key:
            self._cards[call.id] = key, call_card(call, state, result, recorded, self.buttons and recorded)
        return self._cards[call.id][1]

    def footer(self, turn: Turn) -> str:
        if not turn.replies:
            return ""
        copy = html.button("Copy", copy=turn.answer) if turn.answer else ""
        inspect = html.button("Inspect", action="inspect", value=turn.start) * self.buttons
        return html.wrap("div", "v-row v-footer", f"<span>{escape(statistics(turn))}</span>", copy, inspect)


def statistics(turn: Turn) -> str:
    """The model, steps, seconds, tokens billed, the size of the last request, and the cost if it is known."""
    used = [reply for reply in turn.replies if reply.usage.input]
    figures = [*{"Scripted" if reply.scripted else reply.model.partition(":")[2]: 0 for reply in turn.replies}]
    figures += [f"{len(turn.replies)} step{'s' * (len(turn.replies) != 1)}", duration(turn.seconds)]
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
    if call.gate and call.id not in turn.decisions:
        return call.gate
    return "running" if call.id in live.running else "queued"


def _thought(text: str, complete: bool) -> str:
    text = text.strip()
    if not complete and len(text) > THOUGHT_CHARACTERS:
        text = "… " + text[-THOUGHT_CHARACTERS:]
    short = len(text) <= THOUGHT_CHARACTERS + 2
    summary = "Reasoning" if short else f"Reasoning: {html.opening(text, 90, 1)}"
    return html.wrap("div", "v-thought", html.details(summary, html.tag("div", "v-text", text), open=short))
