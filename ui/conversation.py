"""A chat's turns on the page. Only the last turn can change, and only the latest few are drawn."""

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from agent.chat import Chat
from agent.transcript import Turn, turns
from ui import steering
from ui.painter import BLANK, Painter, leftovers
from ui.render import html
from ui.render.cards import Block
from ui.render.turns import Answer, Live, question_blocks, snapshot
from ui.session import Session

RECENT_TURNS = 5  # the page shows between this many and twice as many, so that turns seldom shift
EARLIER_TURNS = 20
AVATARS = {"user": ":material/person:", "assistant": ":material/neurology:"}


class LastTurn:
    """Draws the agent's side of a chat's last turn, again on each `paint`."""

    def __init__(self, painter: Painter, answer: Answer) -> None:
        self.painter, self.answer = painter, answer
        self.user = painter.chat.turn.user
        self._streaming = False

    def paint(self) -> None:
        chat = self.painter.chat
        turn, live = snapshot(chat)
        if turn.user is not self.user:
            st.rerun()
        if turn.over and self._streaming:  # the last word must wait for neither highlighting nor the price list
            self.painter.paint(self.answer.blocks(turn, live, rough=True))
        self._streaming = not turn.over
        blocks = self.answer.blocks(turn, live)
        if turn.over:
            blocks.append(self.answer.footer(turn))
        elif chat.agent and chat.agent.stepping:
            blocks.append(steering.loop_diagram(turn, stage=2 if turn.open_calls else 1))
        self.painter.paint(blocks)


def draw(session: Session, box: DeltaGenerator) -> LastTurn | None:
    chat = session.chat
    entries = chat.entries
    starts = [at for at, entry in enumerate(entries) if entry.kind == "user"]
    opened_chat, more = st.session_state.get("earlier turns", ("", 0))
    more *= opened_chat == chat.id
    hidden = max(0, (len(starts) // RECENT_TURNS - 1) * RECENT_TURNS - more)
    shown = turns(entries, starts[hidden]) if starts else []
    slot = box.empty()
    if hidden:
        show_more = session.later(st.session_state.update, {"earlier turns": (chat.id, more + EARLIER_TURNS)})
        slot.container().button(f"Show earlier turns ({hidden})", "earlier", type="tertiary", on_click=show_more)

    # What has been rendered is kept for as long as its turn shows.
    before = st.session_state.get("rendered", {})
    rendered = st.session_state.rendered = {}
    last = None
    for place, turn in enumerate(shown):
        key = chat.id, turn.user.at, len(turn.entries) if turn is not shown[-1] else None
        if turn is shown[-1]:
            question, answer = rendered[key] = before.get(key) or (html.joined(question_blocks(turn.user)), Answer())
        else:
            question, answer = rendered[key] = before.get(key) or _finished(turn)
        _painter(session, chat, box, "user", place).paint(question)
        painter = _painter(session, chat, box, "assistant", place)
        if isinstance(answer, Answer):
            last = LastTurn(painter, answer)
        else:
            painter.paint(answer)
    for _ in range(leftovers("messages", 2 * len(shown))):
        box.html(BLANK)
    return last


def queue(chat: Chat) -> str:
    """The messages that are not turns yet."""
    return "".join(
        html.note(
            ("Reading your files… " if queued.uploads and not chat.agent else "Queued until this turn ends: ")
            + html.opening(queued.user.text, 300, 3)
        )
        for queued in chat.queue
    )


def tools_needed(chat: Chat, session: Session) -> str:
    """A note for each file just attached that none of the tools that are on can read."""
    notes = []
    for file in chat.turn.user.attachments if chat.entries else ():
        readers = [name for name in session.catalog.tools if name in file.summary.replace(file.name, "")]
        if readers and not any(session.choices.is_on(name, session.assistant, session.catalog) for name in readers):
            notes.append(html.note(f"To let the model read {file.name}, switch on {' or '.join(readers)}.", "warning"))
    return "".join(notes)


def _finished(turn: Turn) -> tuple[list[Block], list[Block]]:
    answer = Answer()
    return html.joined(question_blocks(turn.user)), html.joined([*answer.blocks(turn, Live()), answer.footer(turn)])


def _painter(session: Session, chat: Chat, box: DeltaGenerator, role: str, place: int) -> Painter:
    inside = box.chat_message(role, avatar=AVATARS[role]).container(gap=None)
    return Painter(session, chat, inside, f"{role}-{place}")
