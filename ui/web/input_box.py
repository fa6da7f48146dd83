"""The box that the person types a message into."""

import streamlit as st

from vitrina.agent.hosting import limits
from vitrina.ui.web.tab import current_tab, in_timer_run


def draw() -> None:
    megabytes = (limits.LOG_BYTES if current_tab().access.owner else limits.VISITOR_FILE_BYTES) // limits.MB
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
        tab.pending.append(message)
    if in_timer_run():
        tab.sent_by_timer.append(message.text)
