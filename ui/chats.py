"""The list of saved chats, and the dialogs that rename, delete, export and import one."""

import re
from contextlib import suppress

import streamlit as st

from agent import library, limits, serial, store
from agent.chat import Chat
from ui import dialogs, widgets
from ui.render import export, html
from ui.session import Session

LISTED = 30


def draw(session: Session) -> None:
    with st.container(horizontal=True, gap="xsmall", wrap=False):
        st.button("New chat", icon=":material/add:", width="stretch", on_click=session.later(session.new_chat))
        st.button("Import", on_click=session.later(session.open_dialog, _import))
    search, listed = st.session_state.get("search", ""), []
    with suppress(store.Unavailable):
        listed = store.current().chats(session.access.user, search, LISTED + 1)
    slot = st.empty()
    if listed or search:
        with slot.container(gap="xsmall"):
            st.text_input(
                "Search chats",
                key="search",
                type="search",
                placeholder="Search chats",
                live=True,
                label_visibility="collapsed",
            )
            st.html(_list(listed, session.chat.id) + html.tag("small", "v-lead", _caption(session, len(listed))))


def _list(listed: list[store.Listing], open_id: str) -> str:
    rows = (
        html.wrap(
            "div",
            "v-open" * (chat.id == open_id),
            html.button(chat.title, action="open", value=chat.id),
            html.button("⋯", f"Rename, export or delete: {chat.title}", action="manage", value=chat.id),
        )
        for chat in listed[:LISTED]
    )
    return html.wrap("nav", "v-chats", *rows)


def _caption(session: Session, count: int) -> str:
    found = "No chat matches. " if not count else f"The newest {LISTED}; search for others. " if count > LISTED else ""
    if session.access.owner:
        return found
    days = library.visitor_days()
    return f"{found}Only this browser can open these. Each is deleted {days:g} days after its last message."


@st.dialog("This chat", on_dismiss=dialogs.close)
def manage(session: Session, id: str) -> None:
    def delete() -> None:
        library.delete(session.access, id)
        if session.chat.id == id:
            session.new_chat()

    chat = None
    with suppress(store.Unavailable):
        chat = session.chat if session.chat.id == id else library.find(session.access, id)
    if not (chat and chat.record and chat.entries):
        widgets.notes(["That chat could not be opened."], "error")
        return
    with st.form("rename", border=False), st.container(horizontal=True, vertical_alignment="bottom"):
        title = st.text_input("Title", chat.record.title)
        renamed = st.form_submit_button("Rename")
    if renamed:
        dialogs.finish(lambda: library.rename(session.access, id, title))
    _export_buttons(chat, chat.record.title)
    with st.popover("Delete…", icon=":material/delete:", type="tertiary"):
        deleted = st.button("Delete this chat and its files", type="primary")
    if deleted:
        dialogs.finish(delete)


def _export_buttons(chat: Chat, title: str) -> None:
    name = re.sub(r"\W+", "-", title.lower()).strip("-")[:50] or "chat"
    formats = {
        "Web page": ("html", "text/html", lambda: export.as_html(title, chat.entries)),
        "Markdown": ("md", "text/markdown", lambda: export.as_markdown(chat.entries)),
        "JSON": ("json", "application/json", lambda: serial.export_chat(chat.entries)),
    }
    st.caption("Export. The web page is for handing out; JSON can be imported again.")
    with st.container(horizontal=True, gap="xsmall"):
        for label, (suffix, kind, make) in formats.items():
            st.download_button(label, make, f"{name}.{suffix}", kind, icon=":material/download:", on_click="ignore")


@st.dialog("Import a chat", on_dismiss=dialogs.close)
def _import(session: Session) -> None:
    def load(data: bytes) -> None:
        most = serial.IMPORT_BYTES if session.access.owner else limits.VISITOR_CHAT_BYTES
        session.show(library.new(session.access, serial.import_chat(data, most)))

    label = "A chat that was exported as JSON. Importing runs nothing."
    if file := st.file_uploader(label, "json", max_upload_size=serial.IMPORT_BYTES // limits.MB):
        dialogs.finish(lambda: load(file.getvalue()))
