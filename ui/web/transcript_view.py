"""A chat's turns on the page. Only the last turn can change, and only the latest few are drawn."""

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from vitrina.agent.chat import Chat
from vitrina.agent.storage.history import History
from vitrina.agent.transcript import Turn, turns
from vitrina.tools.support.workspace import safe_name
from vitrina.ui.render import html, versions
from vitrina.ui.render.cards import Block
from vitrina.ui.render.turns import Answer, question_blocks, snapshot
from vitrina.ui.web import turn_controls
from vitrina.ui.web.painter import BLANK, Painter, leftovers
from vitrina.ui.web.session import Session

RECENT_TURNS = 5  # the page shows between this many and twice as many, so that turns seldom shift
EARLIER_TURNS = 20
AVATARS = {"user": ":material/person:", "assistant": ":material/neurology:"}


class LastTurn:
    """Draws the agent's side of a chat's last turn, again on each `paint`. `turn` is as it was last drawn."""

    def __init__(self, painter: Painter, answer: Answer, turn: Turn) -> None:
        self.painter, self.answer, self.turn = painter, answer, turn
        painter.turn = turn.user.id
        history = painter.chat.state.history
        self._changes = versions.changes_elsewhere(history, turn.user.id)
        self._stepper = versions.stepper(history, turn.user.id)
        self._streaming = False

    def paint(self) -> None:
        chat = self.painter.chat
        turn, live = snapshot(chat)
        if turn.user.id != self.turn.user.id:
            st.rerun()
        self.turn, above = turn, [self._changes] if self._changes else []
        if turn.over and self._streaming:  # the last word must wait for neither highlighting nor the price list
            self.painter.paint([*above, *self.answer.blocks(turn, live, rough=True)])
        self._streaming = not turn.over
        blocks = [*above, *self.answer.blocks(turn, live)]
        if turn.over:
            blocks.append(self.answer.footer(turn, self._stepper))
        elif chat.stepping:
            blocks.append(turn_controls.loop_diagram(turn))
        self.painter.paint(blocks)


def draw(session: Session, box: DeltaGenerator) -> LastTurn | None:
    chat = session.chat
    history = chat.state.history
    entries = history.entries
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
        missing, is_last = _missing_files(chat, turn), turn is shown[-1]
        key = chat.id, turn.user.id, missing, None if is_last else (turn.position, len(history.versions(turn.user.id)))
        question, answer = rendered[key] = before.get(key) or (
            html.joined(question_blocks(turn.user, missing)),
            Answer() if is_last else _finished(turn, history),
        )
        _painter(session, chat, box, "user", place).paint(question)
        painter = _painter(session, chat, box, "assistant", place)
        if isinstance(answer, Answer):
            last = LastTurn(painter, answer, turn)
        else:
            painter.paint(answer)
    for _ in range(leftovers("messages", 2 * len(shown))):
        box.html(BLANK)
    return last


def _missing_files(chat: Chat, turn: Turn) -> frozenset[str]:
    """After an import, or on a disk that was wiped. An image is part of the transcript, and so never missing."""
    names = (file.name for file in turn.user.attachments if not (file.failed or file.image))
    return frozenset(name for name in names if not (chat.folder / "workspace" / safe_name(name)).is_file())


def _finished(turn: Turn, history: History) -> list[Block]:
    answer, id = Answer(), turn.user.id
    footer = answer.footer(turn, versions.stepper(history, id))
    return html.joined([versions.changes_elsewhere(history, id), *answer.blocks(turn), footer])


def _painter(session: Session, chat: Chat, box: DeltaGenerator, role: str, place: int) -> Painter:
    inside = box.chat_message(role, avatar=AVATARS[role]).container(gap=None)
    return Painter(session, chat, inside, f"{role}-{place}")
