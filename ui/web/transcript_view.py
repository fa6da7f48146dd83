"""A chat's turns on the page. Only the last turn can change, and only the latest few are drawn."""

import streamlit as st

from vitrina.agent.chat import Chat
from vitrina.agent.live_updates import snapshot
from vitrina.agent.storage.history import History
from vitrina.agent.transcript import Attachment, Turn, User, turns
from vitrina.tools.support.workspace import chosen_encoding, safe_name
from vitrina.ui.render import html, versions
from vitrina.ui.render.attachments import attachment_card
from vitrina.ui.render.blocks import Block
from vitrina.ui.render.turns import Answer, loop_diagram, question_blocks
from vitrina.ui.web.painter import BLANK, Painter, leftovers
from vitrina.ui.web.session import Session
from vitrina.ui.web.widgets import show

RECENT_TURNS = 5  # the page shows between this many and twice as many, so that turns seldom shift
EARLIER_TURNS = 20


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
        blocks: list[Block] = [*above, *self.answer.blocks(turn, live)]
        if turn.over:
            blocks.append(self.answer.footer(turn, self._stepper))
        elif chat.stepping:
            blocks.append(loop_diagram(turn))
        self.painter.paint(blocks)


def draw(session: Session) -> LastTurn | None:
    """Draw the finished turns, and return the last one for the page to paint."""
    chat, memory, box = session.chat, session.memory, st.container(gap=None)
    history = chat.state.history
    starts = [at for at, entry in enumerate(history.entries) if entry.kind == "user"]
    more = memory.earlier_turns[1] if memory.earlier_turns[0] == chat.id else 0
    hidden = max(0, (len(starts) // RECENT_TURNS - 1) * RECENT_TURNS - more)
    shown = turns(history.entries, starts[hidden]) if starts else []

    def show_more() -> None:
        memory.earlier_turns = chat.id, more + EARLIER_TURNS

    slot = box.empty()
    if hidden:
        label = f"Show earlier turns ({hidden})"
        slot.container().button(label, "earlier", type="tertiary", on_click=session.later(show_more))

    before, memory.rendered = memory.rendered, {}  # a turn is rendered once, and kept for as long as it shows
    last = None
    for place, turn in enumerate(shown):
        files, is_last = tuple(_file_now(chat, file) for file in turn.user.attachments), turn is shown[-1]
        key = chat.id, turn.user.id, files, None if is_last else (turn.position, len(history.versions(turn.user.id)))
        question, answer = memory.rendered[key] = before.get(key) or (
            _question(turn.user, files),
            Answer() if is_last else _finished(turn, history),
        )
        with box.chat_message("user", avatar=":material/person:"):
            Painter(session, chat, f"user-{place}").paint(question)
        with box.chat_message("assistant", avatar=":material/neurology:"):
            painter = Painter(session, chat, f"assistant-{place}")
        if isinstance(answer, Answer):
            last = LastTurn(painter, answer, turn)
        else:
            painter.paint(answer)
    for _ in range(leftovers(session, "messages", 2 * len(shown))):
        show(BLANK, box)
    return last


def _file_now(chat: Chat, file: Attachment) -> tuple[bool, str]:
    """Whether an attached file is gone, after an import or a wiped disk, and the encoding chosen for it, if any."""
    if file.failed or file.image:  # images are kept in the transcript
        return False, ""
    place = chat.folder / "workspace" / safe_name(file.name)
    if not place.is_file():
        return True, ""
    return False, chosen_encoding(place, chat.context) if file.encoding else ""


def _question(user: User, files: tuple[tuple[bool, str], ...]) -> list[Block]:
    """The person's message. Unlike those of an export, its cards have buttons, and say what became of each file."""
    cards = [
        attachment_card(file, missing, buttons=True, chosen=chosen)
        for file, (missing, chosen) in zip(user.attachments, files, strict=True)
    ]
    return html.merged(question_blocks(user, cards))


def _finished(turn: Turn, history: History) -> list[Block]:
    answer, id = Answer(), turn.user.id
    footer = answer.footer(turn, versions.stepper(history, id))
    return html.merged([versions.changes_elsewhere(history, id), *answer.blocks(turn), footer])
