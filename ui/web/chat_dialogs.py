"""The dialogs that rename, delete, export and import a chat."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from tempfile import TemporaryFile
from typing import IO

import streamlit as st

from vitrina.agent.chat import Chat
from vitrina.agent.config import Config
from vitrina.agent.errors import Refused, ToolError
from vitrina.agent.event_loop import submit
from vitrina.agent.hosting import limits
from vitrina.agent.hosting.access import Access
from vitrina.agent.hosting.programs import run_in_child
from vitrina.agent.storage import chats, import_check, store, transfer
from vitrina.agent.storage.history import History
from vitrina.agent.storage.size import Size
from vitrina.agent.storage.state import State
from vitrina.agent.transcript import Entry
from vitrina.ui.render.export import without_traceback
from vitrina.ui.render.export_in_child import exported
from vitrina.ui.web import dialogs, widgets
from vitrina.ui.web.session import Session
from vitrina.ui.web.tab import current_tab

IMPORT_SECONDS = 30
EXPORTS = (
    "The **web page** and **Markdown** hold only the version of each turn that shows now, and the web page also "
    "the system prompt and tool definitions. **JSON** can be imported "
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
        chat = session.chat if session.chat.id == id else chats.find(session.access, id, briefly=True)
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
        "Web page": ("html", "text/html", lambda: exported("html", title, chat.entries, chat.access)),
        "Markdown": ("md", "text/markdown", lambda: exported("md", title, chat.entries, chat.access)),
        "JSON": (
            "json",
            "application/json",
            lambda: transfer.export_chat(_changed(chat.state, without_traceback)).encode(),
        ),
    }
    st.caption(EXPORTS)
    with st.container(horizontal=True, gap="xsmall"):
        for label, (suffix, kind, make) in formats.items():
            st.download_button(label, make, f"{name}.{suffix}", kind, icon=":material/download:", on_click="ignore")


@st.dialog("Import a chat", on_dismiss=dialogs.close)
def import_chat(session: Session) -> None:
    uploads, most = current_tab().uploads, transfer.IMPORT_BYTES if session.access.owner else limits.VISITOR_FILE_BYTES

    def open_copy(file: IO[bytes]) -> None:
        data = file.read(most + 1)
        if not session.access.owner and len(data) <= most:
            _try_import(data, session.access)
        session.show(chats.imported(session.access, _still_asking(session, transfer.import_chat(data, most))))

    label = "A chat that was exported as JSON. Importing runs nothing."
    chosen = st.file_uploader(label, "json", max_upload_size=most // limits.MB)
    if chosen and uploads.holds(chosen):
        with uploads.take(chosen) as file:
            dialogs.finish(lambda: open_copy(file))


def _still_asking(session: Session, state: State) -> State:
    """An imported chat switches off no approval, and nor does a step of it that "What if" goes back to."""
    asking = session.choices.starting_config().only_adding_approval().ask_first

    def safe(config: Config) -> Config:
        return replace(config, ask_first=config.only_adding_approval().ask_first | asking, set_aside={})

    state = _changed(state, lambda entry: replace(entry, config=safe(entry.config)) if entry.kind == "setup" else entry)
    return replace(state, config=safe(state.config))


def _changed(state: State, change: Callable[[Entry], Entry]) -> State:
    turns = {id: tuple(map(change, entries)) for id, entries in state.history.turns.items()}
    return replace(state, history=History(turns, state.history.last))


def _try_import(data: bytes, access: Access) -> None:
    too_complex = Refused(import_check.TOO_COMPLEX)
    if Size.of_json(data).in_memory > limits.VISITOR_MEMORY_BYTES:
        raise too_complex
    with TemporaryFile() as copy, st.spinner("Checking the file. If the server is busy, it waits its turn."):
        copy.write(data)
        try:
            submit(run_in_child(import_check.__name__, {}, access, IMPORT_SECONDS, copy)).result()
        except ToolError as error:
            raise Refused(str(error)) from None
        except TimeoutError, MemoryError, ChildProcessError:
            raise too_complex from None
