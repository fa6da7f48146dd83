"""The dialog that downloads a large table. Its CSV is made only now, as it would slow every redraw of the page."""

from contextlib import suppress

import streamlit as st

from vitrina.agent.actions import follow_path
from vitrina.agent.chat import Chat
from vitrina.agent.transcript import turns
from vitrina.ui.render.displays import as_csv
from vitrina.ui.web import dialogs, widgets
from vitrina.ui.web.session import Session


@st.dialog("Download the table", on_dismiss=dialogs.close)
def download(session: Session, chat: Chat, source: str) -> None:
    """`source` is the table's place among a result's displays, and then the path of the call."""
    place, _, path = source.partition(" ")
    table = None
    for turn in turns(chat.entries):
        with suppress(LookupError, ValueError):  # the call is in another turn
            owner, call_id = follow_path(turn, path)
            table = owner.results[call_id].displays[int(place)]
    if not (table and table.kind == "table"):
        widgets.notes(["That table is not in the version that shows now."], "error")
        return
    st.caption(f"All {table.length:,} rows, with whole cells.")
    st.download_button(
        "Download CSV", lambda: as_csv(table.unpacked()), "table.csv", "text/csv", type="primary", on_click="ignore"
    )
