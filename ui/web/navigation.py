"""What is on screen first: navigation, style and the input box.

This imports little, so that on a cold server the person can start typing while the harness loads. The box and the
sidebar are drawn outside the pages, so the browser keeps them, with whatever is typed, when the page changes.
"""

import sys
from collections import deque
from contextvars import ContextVar
from functools import cache
from pathlib import Path
from typing import Any

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx

from vitrina.agent.hosting import limits
from vitrina.agent.hosting.access import Access, judge

ROOT = Path(__file__).parents[2]
STATIC = ROOT / "ui" / "static"
PAGES = {"chat": "forum", "inspector": "troubleshoot", "tools": "handyman", "compare": "compare_arrows"}
NO_BOX = '<style>[data-testid="stBottom"] { display: none; }</style>'

# Threads take turns every millisecond, so that an import or a long render does not hold up streams and clicks.
sys.setswitchinterval(0.001)

navigated = ContextVar("navigated", default=False)


def navigate() -> None:
    """Run the page that the URL names."""
    chosen = st.navigation([page(name) for name in PAGES], position="top")
    chat = chosen.title == "Chat"
    title = "Vitrina" if chat else f"{chosen.title} · Vitrina"
    st.set_page_config(title, layout="centered" if chat else "wide", initial_sidebar_state=330)
    st.html(_style() if chat else _style() + NO_BOX)
    _input_box()

    from vitrina.ui.web import layout

    layout.begin(chosen.title.lower())
    token = navigated.set(True)
    try:
        chosen.run()
    finally:
        navigated.reset(token)


def page(name: str) -> Any:
    icon = f":material/{PAGES[name]}:"
    return st.Page(ROOT / "pages" / f"{name}.py", title=name.title(), icon=icon, default=name == "chat")


def access() -> Access:
    """Owner or visitor, decided once for the session."""
    if "access" not in st.session_state:
        # Streamlit reports a loopback peer as None. With no browser there is no Host header either, so no owner.
        peer = st.context.ip_address if isinstance(st.context.ip_address, str) else "127.0.0.1"
        st.session_state.access = judge(peer, st.context.headers, st.get_option("server.port"))
    decided: Access = st.session_state.access
    return decided


def outbox() -> deque[Any]:
    """The messages that have been typed and that the session has yet to send."""
    messages: deque[Any] = st.session_state.setdefault("outbox", deque())
    return messages


def in_timer_run() -> bool:
    """Whether a callback is running for a timer's request. If the timer fires just as the person clicks, its request
    carries the click, and the click's own request then brings it again."""
    context = get_script_run_ctx()
    return bool(context and context.fragment_ids_this_run)


def _submitted() -> None:
    """Of a message that arrives twice, the first copy is kept, because only that has its files."""
    state, messages = st.session_state, outbox()
    message, early = state.message, state.setdefault("early copies", [])
    if message.text in early:
        early.remove(message.text)
    else:
        messages.append(message)
    if in_timer_run():
        early.append(message.text)


def _input_box() -> None:
    with st.bottom:  # here Streamlit does no scrolling of its own; the bridge follows the answer
        st.chat_input(
            "Ask something",
            key="message",
            accept_file="multiple",
            max_upload_size=(limits.LOG_BYTES if access().owner else limits.VISITOR_FILE_BYTES) // limits.MB,
            on_submit=_submitted,
        )


@cache
def _style() -> str:
    return f"<style>{''.join((STATIC / name).read_text('utf-8') for name in ('turns.css', 'app.css'))}</style>"
