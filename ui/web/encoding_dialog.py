"""The dialog in which a person has an attached file read again, in another encoding."""

import streamlit as st

from vitrina.agent.chat import Chat
from vitrina.agent.transcript import turns
from vitrina.tools.support import charsets, workspace
from vitrina.ui.web import dialogs, widgets
from vitrina.ui.web.session import Session

LINES = 6
NEW_VERSION = "This adds a version of the last turn, which the model answers again. You can step back to this one."
NEW_MESSAGE = "The model gets the new reading in a new message. Earlier answers stay as they are."


@st.dialog("Read in another encoding", width="medium", on_dismiss=dialogs.close)
def choose(session: Session, chat: Chat, name: str) -> None:
    files = [file for turn in turns(chat.entries) for file in turn.user.attachments]
    readings = [file.encoding for file in files if file.name == name and file.encoding in charsets.CHOICES]
    place = chat.folder / "workspace" / workspace.safe_name(name)
    if not (readings and place.is_file()):
        widgets.notes(["That file is not here. Attach it again."], "error")
        return
    current, choices = workspace.chosen_encoding(place, chat.context) or readings[-1], list(charsets.CHOICES)
    label = f"The encoding of {widgets.plain(name)}"
    encoding = st.selectbox(label, choices, choices.index(current), format_func=charsets.label)
    lines, unreadable = charsets.inspect(place, encoding, LINES)
    st.code(charsets.listing(lines).text, language=None, wrap_lines=True)
    widgets.notes([charsets.warning(unreadable)], "warning")
    in_last_turn = any(file.name == name and not file.failed for file in chat.turn.user.attachments)
    st.caption(NEW_VERSION if in_last_turn else NEW_MESSAGE)
    if st.button("Read it again", type="primary", disabled=encoding == current == readings[-1]):
        dialogs.finish(lambda: chat.reread(name, encoding, session.choices))
