"""The list of saved chats, and the dialogs that rename, delete, export and import one."""

import re
from contextlib import suppress

import streamlit as st

from vitrina.agent.chat import Chat
from vitrina.agent.hosting import limits
from vitrina.agent.storage import chats, store, transfer
from vitrina.ui.render import export, html
from vitrina.ui.web import dialogs, widgets
from vitrina.ui.web.chat_search import LISTED
from vitrina.ui.web.session import Session

EXPORTS = (
    "The **web page** and **Markdown** hold only the version of each turn that shows now. **JSON** can be imported "
    "again, and holds everything: every version, including messages that you edited away, the queue, the system "
    "prompt and the rest of the set-up.\n\n"
    "No export holds your keys, or attached files other than images. What the cards show of a file is included."
)


def draw(session: Session) -> None:
    with st.container(horizontal=True, gap="xsmall", wrap=False):
        st.button(
            "New chat", "new-chat", icon=":material/add:", width="stretch", on_click=session.later(session.new_chat)
        )
        st.button("Import", on_click=session.later(session.open_dialog, _import))
    search = st.session_state.get("search", "")
    listed = session.chats.fetch(session.access, search)
    slot = st.empty()
    if listed or search or session.chats.problem:
        with slot.container(gap="xsmall"):
            st.text_input(
                "Search chats",
                key="search",
                type="search",
                placeholder="Search chats",
                live=True,
                label_visibility="collapsed",
            )
            st.html(_list(listed, session.chat))
            if caption := _caption(session, len(listed)):
                st.html(html.tag("small", "v-lead", caption))


def _list(listed: list[store.Listing], open_chat: Chat) -> str:
    rows = []
    for chat in listed[:LISTED]:
        title = open_chat.state.title if chat.id == open_chat.id else chat.title  # the store may be behind
        opener = html.button(title, action="open", value=chat.id)
        menu = html.button("⋯", f"Rename, export or delete: {title}", action="manage", value=chat.id)
        rows.append(html.wrap("div", "v-open" if chat.id == open_chat.id else "", opener, menu))
    return html.wrap("nav", "v-chats", *rows)


def _caption(session: Session, count: int) -> str:
    if session.chats.problem:
        return f"Saved chats cannot be listed right now: {session.chats.problem}."
    found = "No chat matches. " if not count else f"The newest {LISTED}; search for others. " if count > LISTED else ""
    if session.access.owner:
        return found
    days = chats.visitor_days()
    return f"{found}Only this browser can open these. Each is deleted {days:g} days after its last message."


@st.dialog("This chat", on_dismiss=dialogs.close)
def manage(session: Session, id: str) -> None:
    def delete() -> None:
        chats.delete(session.access, id)
        if session.chat.id == id:
            session.new_chat()

    chat = None
    with suppress(store.Unavailable):
        chat = session.chat if session.chat.id == id else chats.find(session.access, id)
    if not (chat and chat.state.begun):
        widgets.notes(["That chat could not be opened."], "error")
        return
    with st.form("rename", border=False), st.container(horizontal=True, vertical_alignment="bottom"):
        title = st.text_input("Title", chat.state.title, placeholder="Leave it empty to follow the first message")
        renamed = st.form_submit_button("Rename")
    if renamed:
        dialogs.finish(lambda: title == chat.state.title or chat.rename(title))
    _export_buttons(chat)
    with st.popover("Delete…", icon=":material/delete:", type="tertiary"):
        deleted = st.button("Delete this chat and its files", type="primary")
    if deleted:
        dialogs.finish(delete)


def _export_buttons(chat: Chat) -> None:
    title = chat.state.title
    name = re.sub(r"\W+", "-", title.lower()).strip("-")[:50] or "chat"
    formats = {
        "Web page": ("html", "text/html", lambda: export.as_html(title, chat.entries)),
        "Markdown": ("md", "text/markdown", lambda: export.as_markdown(chat.entries)),
        "JSON": ("json", "application/json", lambda: transfer.export_chat(chat.state)),
    }
    st.caption(EXPORTS)
    with st.container(horizontal=True, gap="xsmall"):
        for label, (suffix, kind, make) in formats.items():
            st.download_button(label, make, f"{name}.{suffix}", kind, icon=":material/download:", on_click="ignore")


@st.dialog("Import a chat", on_dismiss=dialogs.close)
def _import(session: Session) -> None:
    def load(data: bytes) -> None:
        most = transfer.IMPORT_BYTES if session.access.owner else limits.VISITOR_CHAT_BYTES
        session.show(chats.imported(session.access, transfer.import_chat(data, most)))

    label = "A chat that was exported as JSON. Importing runs nothing."
    if file := st.file_uploader(label, "json", max_upload_size=transfer.IMPORT_BYTES // limits.MB):
        dialogs.finish(lambda: load(file.getvalue()))
