"""The sidebar's list of saved chats."""

import streamlit as st
from markupsafe import Markup

from vitrina.agent.chat import Chat
from vitrina.agent.storage import chats, store
from vitrina.ui.render import html
from vitrina.ui.web import chat_dialogs
from vitrina.ui.web.chat_search import LISTED
from vitrina.ui.web.session import Session
from vitrina.ui.web.widgets import show


def draw(session: Session) -> None:
    with st.container(horizontal=True, gap="xsmall", wrap=False):
        new = session.later(session.new_chat)
        st.button("New chat", "new-chat", icon=":material/add:", width="stretch", on_click=new)
        st.button("Import", on_click=session.later(session.open_dialog, chat_dialogs.import_chat))
    search = st.session_state.get("search", "")
    listed = session.search.fetch(session.access, search)
    slot = st.empty()
    if listed or search or session.search.problem:
        with slot.container(gap="xsmall"):
            hint = "Search chats"
            st.text_input(hint, key="search", type="search", placeholder=hint, live=True, label_visibility="collapsed")
            show(_list(listed, session.chat))
            if caption := _caption(session, len(listed)):
                show(html.tag("small", "v-lead", caption))


def _list(listed: list[store.Listing], open_chat: Chat) -> Markup:
    rows = []
    for chat in listed[:LISTED]:
        title = open_chat.state.title if chat.id == open_chat.id else chat.title  # the store may be behind
        opener = html.button(title, action="open", value=chat.id)
        menu = html.button("⋯", f"Rename, export or delete: {title}", action="manage", value=chat.id)
        rows.append(html.tag("div", "v-open" if chat.id == open_chat.id else "", opener, menu))
    return html.tag("nav", "v-chats", *rows)


def _caption(session: Session, count: int) -> str:
    if session.search.problem:
        return f"Saved chats cannot be listed right now: {session.search.problem}."
    found = "" if count else "No chat matches. "
    if count > LISTED:
        found = f"The newest {LISTED}; search for others. "
    if session.access.owner:
        return found
    days = chats.visitor_days()
    return f"{found}Only this browser can open these. Each is deleted {days:g} days after its last message."
