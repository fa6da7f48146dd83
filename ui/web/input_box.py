"""The box that the person types a message into."""

import streamlit as st

from vitrina.agent.hosting import limits
from vitrina.ui.web.tab import Typed, current_tab, in_timer_run


def draw() -> None:
    megabytes = limits.upload_bytes(current_tab().access) // limits.MB
    with st.bottom:  # here Streamlit does no scrolling of its own; static/bridge.js follows the answer
        st.chat_input(
            "Ask something", key="message", accept_file="multiple", max_upload_size=megabytes, on_submit=_keep
        )


def _keep() -> None:
    """If a message arrives twice, the first copy is kept, because only that one has its files."""
    tab, message = current_tab(), st.session_state.message
    if message.text in tab.sent_by_timer:
        tab.sent_by_timer.remove(message.text)
    else:
        files = [(file.name.replace("%22", '"'), tab.uploads.take(file)) for file in message.files]  # as forms quote
        tab.pending.append(Typed(message.text, files))
    if in_timer_run():
        tab.sent_by_timer.append(message.text)
