"""A turn printed as it happens."""

import sys
import textwrap

from vitrina.agent.actions import follow_path
from vitrina.agent.chat import Chat
from vitrina.agent.live_updates import Live, snapshot
from vitrina.agent.providers.tour import LABEL
from vitrina.agent.transcript import Call, Result, Text, Thought, Turn
from vitrina.ui.render import html, repairs, structured
from vitrina.ui.render.cards import STATES, UNRUN, WHY, duration
from vitrina.ui.render.text import display_text, for_terminal
from vitrina.ui.render.turns import UNSEEN_IMAGES, statistics


class Printer:
    """Each `update` prints what is new in the chat's last turn."""

    def __init__(self, chat: Chat, quiet: bool = False) -> None:
        self.chat, self.quiet = chat, quiet
        self._printed: dict[object, str] = {}  # what has been printed of each part
        self._last: object = None

    def update(self) -> None:
        if self.quiet or not self.chat.entries:
            return
        ended = not self.chat.busy  # read first, or the line could be ended in the middle of the last words
        turn, live = snapshot(self.chat)
        for file in turn.user.attachments:
            self._print(file.name, f"Attached {file.name}: {file.summary}")
        if any(step.scripted for step in [*turn.replies, *filter(None, [live.reply])]):
            self._print("label", f"[{LABEL}]")
        self._print_steps(turn, live)
        if ended:
            self._print("end", f"[{statistics(turn)}]" if turn.over else "")
            print(flush=True)
            self._last = None
            if turn.halt:
                warn(turn.halt.text)

    def _print_steps(self, turn: Turn, live: Live, indent: str = "") -> None:
        """Of a sub-agent only the calls and results are printed, as several can be writing at once."""
        steps = [*turn.replies, *filter(None, [None if indent else live.reply])]
        results, id, notes = turn.results | live.results, turn.user.id, structured.notes(turn)
        for number, step in enumerate(steps):
            self._print((id, "images"), f"[{UNSEEN_IMAGES}]" if step.unseen_images else "", indent)
            self._print((id, number), f"[What to notice: {step.lesson}]" if step.lesson else "", indent)
            for place, part in enumerate(step.parts):
                if part.kind == "call":
                    self._print((id, part.id), _call(part) if part.whole else "", indent)
                elif part.text.strip() and not indent:
                    self._print_words((step.at, place), part)
            for note in notes[number] if number < len(notes) else ():
                self._print((id, number, note), f"[{note}]", indent)
            for call in step.calls:
                if nested := turn.nested.get(call.id):
                    self._print_steps(*live.nested.get(call.id, (nested, Live())), f"{indent}    {call.name} | ")
                if call.id not in results and (activity := live.activity.get(call.id)) and activity.progress:
                    self._print((id, call.id, activity.progress), f"… {call.name}: {activity.progress}", indent)
                if call.id in results and (id, call.id, "result") not in self._printed:
                    self._print((id, call.id, "result"), _result(call, results[call.id]), indent)

    def _print_words(self, key: object, part: Text | Thought) -> None:
        if part.kind == "text":
            self._print(key, part.text)
            self._print((key, "note"), f"[{repairs.QUOTED_CALL}]" if part.quotes_call else "")
        elif part.repairs:  # It was taken for the answer at first, so some of it may be printed without a label.
            self._print(key, part.text)
            self._print((key, "note"), f"[{repairs.summary(part.repairs)}]")
        else:
            self._print(key, f"Reasoning: {part.text}")

    def _print(self, key: object, text: str, indent: str = "") -> None:
        text = textwrap.indent(text, indent) if indent else text
        printed = self._printed.get(key, "")
        if printed.startswith(text):
            return
        grew = text.startswith(printed)  # Otherwise a call was taken out of the text, which is then printed afresh.
        separator = "" if self._last is None or (self._last == key and grew) else "\n"
        print(separator + for_terminal(text.removeprefix(printed)), end="", flush=True)
        self._printed[key], self._last = text, key


def approve(call: Call, turn: Turn) -> bool:
    """Ask at the terminal. With nobody there to ask, the answer is no."""
    turn, call_id = follow_path(turn, call.id)
    warn(WHY[call.why], *map(display_text, turn.previews[call_id].displays))
    if not sys.stdin.isatty():
        warn(f"Denied {call.name}, as there is no terminal to ask at. Pass --yes to allow such calls.")
        return False
    warn(f"Allow {call.name} {call.arguments}? [y/N]")
    return sys.stdin.readline().strip().lower() in ("y", "yes")


def warn(*lines: str) -> None:
    for line in lines:
        print(for_terminal(line), file=sys.stderr)


def _call(call: Call) -> str:
    line = f"→ {call.name} {call.arguments}"
    if not call.repairs:
        return line
    notes = f"{repairs.summary(call.repairs)}\nWhat the model wrote: {html.opening(call.written, 2000, 24)}"
    return f"{line}\n{textwrap.indent(notes, '    ')}"


def _result(call: Call, result: Result) -> str:
    sign, word = STATES[result.status]
    shown = "\n".join(map(display_text, result.displays)) or (UNRUN[result.unrun] if result.unrun else result.text)
    body = textwrap.indent(f"{html.opening(shown, 2000, 24)}\n{result.traceback}".rstrip(), "    ")
    return f"{sign} {call.name}: {word.lower()}, {duration(result.seconds)}\n{body}"
