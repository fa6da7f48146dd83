"""A turn as a list of blocks. Live and finished turns, in the page and in exports, all come from here."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from markupsafe import Markup

from vitrina.agent.actions import sub_agent_waits, undecided_calls
from vitrina.agent.live_updates import Live
from vitrina.agent.prices import total_cost
from vitrina.agent.providers.tour import LABEL
from vitrina.agent.transcript import Call, Reply, Result, Thought, Turn, User, effects, everything, joined, total_usage
from vitrina.tools.shop import CANCELLED
from vitrina.tools.support.workspace import counted
from vitrina.ui.render import html, repairs, structured
from vitrina.ui.render.attachments import attachment_card
from vitrina.ui.render.blocks import Block, Group
from vitrina.ui.render.cards import State, call_card, duration
from vitrina.ui.render.markdown import Prose, render

FINISHED = Live()
THOUGHT_CHARACTERS = 600
REAL_MODEL = "From here on, a real model replies"
UNSEEN_IMAGES = "This model would not take the images, so your message went without them."
TONES: dict[str, html.Tone] = {"fault": "error", "limit": "warning"}


def question_blocks(user: User, cards: Sequence[Block] | None = None) -> list[Block]:
    """`cards` are those of the attached files, if they need buttons or notes."""
    if cards is None:
        cards = [attachment_card(file) for file in user.attachments]
    orders = [order.get("order") for order in effects([user], CANCELLED)]
    notes = [html.note(f"{order} was cancelled in this chat, though no turn shows it.") for order in orders]
    return [html.tag("div", "v-question", html.folded(user.text)), *cards, *notes]


@dataclass
class Answer:
    """The agent's side of one turn. It remembers what it has rendered, so keep it for as long as the turn shows."""

    buttons: bool = True  # whether to show those that lead elsewhere in the app
    path: str = ""  # for a sub-agent, the start of its calls' paths
    _prose: dict[tuple[int, int], Prose] = field(default_factory=lambda: defaultdict(Prose))
    _cards: dict[str, tuple[object, Block]] = field(default_factory=dict)
    _sub_agents: dict[str, Answer] = field(default_factory=dict)

    def blocks(self, turn: Turn, live: Live = FINISHED, rough: bool = False) -> Iterator[Block]:
        """`rough` leaves the last text as it looked while it streamed, which is quicker."""
        results = turn.results | live.results
        replies = [*turn.replies, *filter(None, [live.reply])]
        shown, notes = joined(replies), structured.notes(turn)
        growing = _last_part(shown) if live.reply or rough else None
        labelled, left_out, lesson, unseen_images = False, 0, "", False
        for number, reply in enumerate(shown):
            recorded = number < len(turn.replies)
            if number < len(shown) - 1 and reply.problem and not (replies[number].text or reply.calls):
                continue  # a failed attempt with nothing to read, which only the Inspector shows
            if reply.scripted != labelled and not self.path:
                yield html.tag("p", "v-scripted", LABEL if reply.scripted else REAL_MODEL)
                labelled = reply.scripted
            if reply.left_out > left_out:
                left_out = reply.left_out
                what = "the oldest turn was" if left_out == 1 else f"the oldest {left_out} turns were"
                yield html.note(f"The context window is full, so {what} left out of this request.", "warning")
            if reply.unseen_images and not unseen_images:
                yield html.note(UNSEEN_IMAGES, "warning")
            unseen_images = reply.unseen_images
            if reply.lesson and reply.lesson != lesson:
                lesson = reply.lesson
                yield html.tag("aside", "v-lesson", render(lesson))
            for place, part in enumerate(reply.parts):
                complete = (number, place) != growing
                if part.kind == "call":
                    yield self._card(part, turn, live, results, recorded)
                elif part.kind == "text" and (data := structured.as_json(reply, part.text)):
                    yield html.code(data, "json" if complete else "")
                elif part.text.strip() and part.kind == "text":
                    yield from self._prose[number, place].segments(part.text, complete)
                    if part.quotes_call:
                        yield html.note(repairs.QUOTED_CALL)
                elif part.kind == "thought" and part.text.strip():
                    yield _thought(part, complete)
            if recorded:
                yield from (html.note(note, "warning") for note in notes[number])
            if reply.call_as_text and not (turn.halt and turn.halt.problem == reply.problem and reply is shown[-1]):
                yield html.note(repairs.FAILED_CALL, "warning")  # after a Retry, the halt no longer says so
        if turn.halt and not (self.path and turn.halt.reason in ("stopped", "interrupted")):  # the outermost says so
            yield html.note(turn.halt.text, TONES.get(turn.halt.reason, "plain"))
        elif live.busy and not turn.open_calls and (live.status or not (live.reply and live.reply.parts)):
            yield html.tag("p", "v-working", f"{live.status or 'Working'}…")

    def _card(self, call: Call, turn: Turn, live: Live, results: dict[str, Result], recorded: bool) -> Block:
        result, decision, preview = results.get(call.id), turn.decisions.get(call.id), turn.previews.get(call.id)
        state, nested = _state(call, turn, live, results, recorded), self._nested(call, turn, live)
        activity = None if result else live.activity.get(call.id)
        key = call, state, result, recorded, activity, nested
        if call.id not in self._cards or self._cards[call.id][0] != key:
            edited, displays = decision.arguments if decision else None, preview.displays if preview else ()
            can_ask, can_branch = recorded and not nested, recorded and self.buttons
            named = replace(call, id=self.path + call.id)
            card = call_card(named, state, result, edited, displays, can_ask, can_branch, activity, nested)
            self._cards[call.id] = key, card
        return self._cards[call.id][1]

    def _nested(self, call: Call, turn: Turn, live: Live) -> Group | None:
        """The run of the call's sub-agent, which is drawn just as this turn is."""
        if call.id not in turn.nested:
            return None
        inner, inner_live = live.nested.get(call.id) or (turn.nested[call.id], FINISHED)
        if call.id not in self._sub_agents:
            self._sub_agents[call.id] = Answer(self.buttons, path=f"{self.path}{call.id}/")
        blocks = list(self._sub_agents[call.id].blocks(inner, inner_live))
        if inner.over and inner.replies:
            blocks.append(html.tag("div", "v-row", html.tag("span", "", statistics(inner))))
        return Group("nested", tuple(blocks))

    def footer(self, turn: Turn, stepper: Markup = html.NOTHING) -> Markup:
        if not turn.replies:
            return stepper
        copy = html.button("Copy", copy=turn.answer) if turn.answer else ""
        inspect = html.button("Inspect", action="inspect", value=turn.user.id) if self.buttons else ""
        return html.tag("div", "v-row v-footer", stepper, html.tag("span", "", statistics(turn)), copy, inspect)


def loop_diagram(turn: Turn) -> Markup:
    """Step mode's picture of where the loop is."""

    def stage(name: str, current: bool = False) -> Markup:
        return html.tag("span", "", f"▶ {name}", aria_current="step") if current else html.tag("span", "", name)

    rounds, asking = sum(bool(reply.calls) for reply in turn.replies), not turn.open_calls
    step = html.tag("b", "", f"Step {rounds + 1 if asking else rounds}")
    model, tools = stage("Ask the model", asking), stage("Run the tools", not asking)
    return html.tag("div", "v-loop", step, stage("Your message"), "→", model, "⇄", tools, "→", stage("Answer"))


def statistics(turn: Turn) -> str:
    """The model, steps, seconds, tokens billed, the size of the last request, and the cost if it is known.

    The tokens and the cost include those of sub-agents.
    """
    used = [reply for reply in turn.all_replies if reply.usage.input]
    sub_agents = sum(entry.kind == "user" for entry in everything(turn.entries)) - 1
    failed = sum(reply.failed for reply in turn.replies)
    models = dict.fromkeys("Scripted" if reply.scripted else reply.model.partition(":")[2] for reply in turn.replies)
    figures = [*models, counted(turn.steps, "step"), counted(failed, "failed attempt") if failed else ""]
    figures += [counted(sub_agents, "sub-agent") if sub_agents else "", duration(turn.seconds)]
    if used:
        total = total_usage(used)
        kind = "estimated" if total.estimated else "billed"
        figures += [f"{kind} {total.input:,} tokens in, {total.output:,} out", f"context {context_size(turn):,}"]
    return " · ".join(filter(None, [*figures, dollars(total_cost(used))]))


def context_size(turn: Turn) -> int:
    """The tokens of the turn's last request."""
    return next((reply.usage.input for reply in reversed(turn.replies) if reply.usage.input), 0)


def dollars(amount: float | None) -> str:
    if amount is None:
        return ""
    if amount < 0.0001:
        return "under $0.0001" if amount else "free"
    return f"${amount:.2f}" if amount >= 1 else f"${amount:.4f}"


def _state(call: Call, turn: Turn, live: Live, results: dict[str, Result], recorded: bool) -> State:
    if call.id in results:
        return results[call.id].status
    if not call.whole:
        return "stopped" if recorded else "writing"
    if sub_agent_waits(turn, call.id):
        return undecided_calls(turn.nested[call.id])[0].gate or "step"
    if call.gate and call.id not in turn.decisions and (call.gate == "step" or call.id in turn.previews):
        return call.gate
    return "running" if call.id in live.started else "queued"


def _last_part(replies: Sequence[Reply]) -> tuple[int, int] | None:
    """The number of the last reply that has any parts, and the place of its last."""
    numbers = [number for number, reply in enumerate(replies) if reply.parts]
    return (numbers[-1], len(replies[numbers[-1]].parts) - 1) if numbers else None


def _thought(thought: Thought, complete: bool) -> Markup:
    text = thought.text.strip()
    if not complete and len(text) > THOUGHT_CHARACTERS:
        text = "… " + text[-THOUGHT_CHARACTERS:]
    short = len(text) <= THOUGHT_CHARACTERS + 2
    summary = "Reasoning" if short else f"Reasoning: {html.opening(text, 90, 1)}"
    folded = html.details(summary, html.tag("div", "v-text", text), open=short)
    return html.tag("div", "v-thought", folded, repairs.note(thought.repairs))
