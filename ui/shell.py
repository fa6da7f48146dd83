"""How every page begins: the session, the bridge to the browser, and the sidebar."""

from typing import Any

import streamlit as st

from ui import chats, frame, sidebar, steering
from ui.session import Session, current


def enter(name: str) -> Session:
    """Begin a page. On a server that has only just started, Streamlit runs a linked page without app.py."""
    if not frame.navigated.get():
        frame.navigate()
        st.stop()
    session = current()
    session.page = name
    session.catch_up()
    if "refused" in st.session_state and name == "chat":
        st.rerun()
    destination, session.destination = session.destination or name, ""
    if destination != name:
        st.switch_page(frame.page(destination))
    chat = session.chat
    followed = f"{chat.id} {chat.turn.user.at}" if name == "chat" and chat.entries else ""
    data = {"secret": session.offered_secret, "follow": followed}
    _bridge()(key="bridge", data=data, on_event_change=lambda: _hear(session))
    with st.sidebar:
        sidebar.draw(session)
    if session.dialog:
        session.dialog()
    return session


def _hear(session: Session) -> None:
    """A click on a plain button, or the visitor's secret. The browser sent it, so none of it is trusted."""
    match st.session_state.bridge.get("event"):
        case {"action": "identify", "value": str(secret)}:
            session.later(session.identify, secret)()
        case {"action": "open", "value": str(id)}:
            session.later(session.open, id)()
        case {"action": "manage", "value": str(id)}:
            session.open_dialog(chats.manage, id)
        case {"action": "what-if", "value": str(call_id)}:
            session.open_dialog(steering.what_if, call_id)
        case {"action": "inspect", "value": str(start)}:
            st.session_state.inspected = session.chat.id, start
            session.destination = "inspector"


@st.cache_resource(show_spinner=False)
def _bridge() -> Any:
    return st.components.v2.component("bridge", js=(frame.STATIC / "bridge.js").read_text("utf-8"))
