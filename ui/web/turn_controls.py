"""The buttons that act on a whole turn: stop, step, retry and edit.

A button's key names what it acts on. So a click on a button that is out of date cannot reach its successor.
"""

from functools import partial

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from vitrina.agent.actions import undecided_calls
from vitrina.agent.chat import Chat
from vitrina.agent.errors import Refused
from vitrina.agent.providers.tour import scripts
from vitrina.agent.transcript import Turn
from vitrina.ui.web import chat_dialogs, dialogs
from vitrina.ui.web.session import Session


def stop_button(session: Session) -> DeltaGenerator:
    """Returns its slot, which the page empties when the turn ends."""
    chat, state, slot = session.chat, session.chat.state, st.bottom.empty()
    if not chat.idle:
        id = state.queue[0].message.id if chat.reading and state.queue else state.history.last
        with slot.container(key="stop", horizontal_alignment="right"):
            st.button("Stop", f"stop.{id}", icon=":material/stop:", on_click=session.later(chat.stop, id))
    return slot


def draw(session: Session, turn: Turn) -> None:
    """What can be done with the chat's last turn while nothing is running."""
    with st.container(horizontal=True, vertical_alignment="center"):
        if turn.over:
            _after_the_end(session, session.chat, turn)
        else:
            _at_a_pause(session, session.chat, turn)


def _at_a_pause(session: Session, chat: Chat, turn: Turn) -> None:
    at, resume = turn.position, partial(chat.resume, turn.position, session.choices)
    steps = [call for call in undecided_calls(turn) if call.gate == "step"]
    if len(steps) > 1 or not turn.open_calls:
        label = "Run them all" if steps else "Ask the model"
        st.button(label, f"step.{at}", type="primary", icon=":material/step:", on_click=session.later(resume))
    if steps or not turn.open_calls or chat.stepping:
        st.button("Run to the end", f"finish.{at}", on_click=session.later(resume, to_the_end=True))


def _after_the_end(session: Session, chat: Chat, turn: Turn) -> None:
    at, resume = turn.position, session.later(chat.resume, turn.position, session.choices)
    failed = turn.halt is not None and turn.halt.reason == "fault"
    if turn.halt and chat.room > 0:
        st.button("Retry" if failed else "Continue", f"resume.{at}", type="primary", on_click=resume)
    if not failed:
        retry = session.later(_redo, session, chat, turn, turn.user.text, turn.tour)
        st.button("Retry", f"retry.{at}", icon=":material/refresh:", type="tertiary", on_click=retry)
    elif tour := _tour_of(chat, turn):
        replay = session.later(_redo, session, chat, turn, scripts()[tour].question, tour)
        st.button("Play the tour again", f"replay.{at}", icon=":material/replay:", on_click=replay)
    edit = session.later(session.open_dialog, _edit_message, chat, turn)
    st.button("Edit my message", f"edit.{at}", icon=":material/edit:", type="tertiary", on_click=edit)
    export = session.later(session.open_dialog, chat_dialogs.manage, chat.id)
    st.button("Export", icon=":material/ios_share:", type="tertiary", on_click=export)


def _redo(session: Session, chat: Chat, turn: Turn, text: str, tour: str) -> bool:
    if tour in scripts() and chat.position == turn.position:
        chat.configure(scripts()[tour].with_its_tools)
    return chat.redo(turn.position, session.choices, text, tour)


def _tour_of(chat: Chat, turn: Turn) -> str:
    """The tour that some version of this turn played."""
    history = chat.state.history
    tours = [history.message(id).tour for id in history.versions(turn.user.id)]
    return next((tour for tour in tours if tour in scripts()), "")


@st.dialog("Edit your message", width="medium", on_dismiss=dialogs.close)
def _edit_message(session: Session, chat: Chat, turn: Turn) -> None:
    def send(text: str) -> None:
        tour = turn.user.tour if text.strip() == turn.user.text else ""
        if not _redo(session, chat, turn, turn.user.text if tour else text, tour):
            raise Refused(dialogs.MOVED_ON)

    st.caption("This adds a version of the turn. You can step back to this one.")
    with st.form("edit message", border=False):
        text = st.text_area("Your message", turn.user.text, height=160)
        if st.form_submit_button("Send again", type="primary"):
            dialogs.finish(lambda: send(text))
