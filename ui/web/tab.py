"""The part of a browser tab's state that is needed before the agent's code has loaded. session.py has the rest."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx
from streamlit.typing import ChatInputValue

from vitrina.agent.hosting.access import Access, judge


@dataclass
class Tab:
    access: Access
    # The messages and clicks that have arrived, in order. `Session.catch_up` acts on them before anything is drawn.
    pending: deque[ChatInputValue | Callable[[], object]] = field(default_factory=deque)
    sent_by_timer: list[str] = field(default_factory=list)  # see `in_timer_run`
    widget_keys: dict[str, str] = field(default_factory=dict)  # see `widgets.bound`


def current_tab() -> Tab:
    if "tab" not in st.session_state:
        # Streamlit reports a loopback peer as None. With no browser there is no Host header either, so no owner.
        peer = st.context.ip_address if isinstance(st.context.ip_address, str) else "127.0.0.1"
        st.session_state.tab = Tab(judge(peer, st.context.headers, st.get_option("server.port")))
    tab: Tab = st.session_state.tab
    return tab


def in_timer_run() -> bool:
    """Whether this run is for the page's timer. If that fires just as the person clicks, both bring the click."""
    context = get_script_run_ctx()
    return bool(context and context.fragment_ids_this_run)


def allow_interruption() -> None:
    """Let Streamlit end this run if a newer one is waiting. It checks for that whenever its session state is read."""
    st.session_state.get("tab")
