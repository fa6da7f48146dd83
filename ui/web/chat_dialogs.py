"""The dialogs that rename, delete, export and import a chat."""

import re
from contextlib import suppress

import streamlit as st

from vitrina.agent.chat import Chat
from vitrina.agent.hosting import limits
from vitrina.agent.storage import chats, store, transfer
from vitrina.ui.render import export
from vitrina.ui.web import dialogs, widgets
from vitrina.ui.web.session import Session

EXPORTS = (
    "The **web page** and **Markdown** hold only the version of each turn that shows now. **JSON** can be imported "
    "again, and holds everything: every version, including messages that you edited away, the queue, the system "
    "prompt and the rest of the set-up.\n\n"
    "No export holds your keys, or attached files other than images. What the cards show of a file is included."
)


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
        "Markdown": ("md", "text/markdown", lambda: export.as_markdown(chat.entries, title)),
        "JSON": ("json", "application/json", lambda: transfer.export_chat(chat.state)),
    }
    st.caption(EXPORTS)
    with st.container(horizontal=True, gap="xsmall"):
        for label, (suffix, kind, make) in formats.items():
            st.download_button(label, make, f"{name}.{suffix}", kind, icon=":material/download:", on_click="ignore")


@st.dialog("Import a chat", on_dismiss=dialogs.close)
def import_chat(session: Session) -> None:
    def open_copy(data: bytes) -> None:
        most = transfer.IMPORT_BYTES if session.access.owner else limits.VISITOR_CHAT_BYTES
        session.show(chats.imported(session.access, transfer.import_chat(data, most)))

    label = "A chat that was exported as JSON. Importing runs nothing."
    if file := st.file_uploader(label, "json", max_upload_size=transfer.IMPORT_BYTES // limits.MB):
        dialogs.finish(lambda: open_copy(file.getvalue()))
