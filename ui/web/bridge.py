"""The server's end of ui/static/bridge.js, which does what only a browser can, and reports clicks inside cards."""

import json
from typing import Any

import streamlit as st

from vitrina.agent.errors import Refused
from vitrina.ui.render.html import STATIC
from vitrina.ui.web import call_controls, chat_dialogs, encoding_dialog, setup_dialogs, table_dialog
from vitrina.ui.web.session import Session


def draw(session: Session) -> None:
    data = {
        "session": session.id,
        "run": session.runs,
        "secret": session.offered_secret,
        "follow": _followed(session),
        "loading": session.loading,
        "heard": session.heard,
        "returned": json.dumps(session.returned),  # to look at a dict here, Streamlit would import pandas
    }
    _component()(key="bridge", data=data, on_event_change=lambda: _hear(session))


def _followed(session: Session) -> str | None:
    """The turn to scroll with. Without one, the page goes to its top whenever this changes, as when a tool opens."""
    chat = session.chat
    if session.page == "chat" and chat.entries:
        return f"{chat.id} {chat.state.history.last}"
    return None if session.memory.shown_tool else ""


def _hear(session: Session) -> None:
    """A click on a plain button, or news from the browser. The browser sent it, so none of it is trusted."""
    chat = session.chat
    match st.session_state.bridge.get("event"):
        case {"action": "identify", "value": str(secret)}:
            session.identify(secret)
        case {"action": "loaded"}:
            session.loading = False
        case {"action": "files-lost"}:
            session.soon(_refuse, "The files in the box were lost in a reload or a restart. Attach them again.")
        case {"action": "open", "value": str(id)}:
            session.soon(session.open, id)
        case {"action": "manage", "value": str(id)}:
            session.open_dialog(chat_dialogs.manage, id)
        case {"action": "what-if", "value": str(call_id)}:
            session.open_dialog(call_controls.what_if, chat, call_id)
        case {"action": "reread", "value": str(name)}:
            session.open_dialog(encoding_dialog.choose, chat, name)
        case {"action": "download-table", "value": str(source)}:
            session.open_dialog(table_dialog.download, chat, source)
        case {"action": "inspect", "value": str(turn)}:
            session.inspected, session.destination = (chat.state.history.last, turn), "inspector"
        case {"action": "show-tool", "value": str(name)}:
            session.show_tool(name)
        case {"action": "switch-on" | "switch-off" as action, "value": str(name)} if name in session.catalog.tools:
            session.soon(session.choices.toggle, chat, name, action == "switch-on")
        case {"action": "ask-first" | "stop-asking" as action, "value": str(name)} if name in session.catalog.tools:
            session.soon(session.choices.set_ask_first, chat, name, action == "ask-first")
        case {"action": "save-assistant"}:
            session.open_dialog(setup_dialogs.save_assistant)
        case {"action": "copy-code"}:
            session.open_dialog(setup_dialogs.copy_code)
        case {"action": "version", "value": str(turn)}:
            session.soon(chat.show_version, turn)
        case {"action": "send-queued", "value": str(id)}:
            session.soon(chat.send_queued, id, session.choices)
        case {"action": "take-back", "value": str(id)}:
            session.soon(session.take_back, id)
        case {"action": "drop-file", "value": str(id)}:
            session.soon(session.drop_file, id)


def _refuse(why: str) -> None:
    raise Refused(why)


@st.cache_resource(show_spinner=False)
def _component() -> Any:
    script = "\n".join((STATIC / name).read_text("utf-8") for name in ("box.js", "maths.js", "bridge.js"))
    return st.components.v2.component("bridge", js=script)
