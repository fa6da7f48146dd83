"""What surrounds every page: navigation, style, the bridge to the browser, and the sidebar."""

from contextvars import ContextVar
from functools import cache
from pathlib import Path
from typing import Any

import streamlit as st

from ui import chats, sidebar, steering
from ui.session import Session, current

ROOT = Path(__file__).parents[1]
STATIC = ROOT / "ui" / "static"
PAGES = {"chat": "forum", "inspector": "troubleshoot", "tools": "handyman", "compare": "compare_arrows"}

_navigated = ContextVar("navigated", default=False)


def page(name: str) -> Any:
    return st.Page(
        ROOT / "pages" / f"{name}.py", title=name.title(), icon=f":material/{PAGES[name]}:", default=name == "chat"
    )


def navigate() -> None:
    """Run the page that the URL names."""
    token = _navigated.set(True)
    try:
        st.navigation([page(name) for name in PAGES], position="top").run()
    finally:
        _navigated.reset(token)


def enter(name: str, wide: bool = False) -> Session:
    """Begin a page. On a server that has only just started, Streamlit runs a linked page without app.py."""
    if not _navigated.get():
        navigate()
        st.stop()
    session = current()
    session.page = name
    session.catch_up()
    destination, session.destination = session.destination or name, ""
    if destination != name:
        st.switch_page(page(destination))
    title = "Vitrina" if name == "chat" else f"{name.title()} · Vitrina"
    st.set_page_config(title, layout="wide" if wide else "centered", initial_sidebar_state=330)
    st.html(_style())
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


@cache
def _style() -> str:
    return f"<style>{''.join((STATIC / name).read_text('utf-8') for name in ('turns.css', 'app.css'))}</style>"


@st.cache_resource(show_spinner=False)
def _bridge() -> Any:
    return st.components.v2.component("bridge", js=(STATIC / "bridge.js").read_text("utf-8"))
