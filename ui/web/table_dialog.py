"""The dialog that downloads a large table. Its CSV is made only now, as it would slow every redraw of the page."""

import streamlit as st

from vitrina.agent.chat import Chat
from vitrina.agent.transcript import everything
from vitrina.ui.render.displays import as_csv
from vitrina.ui.web import dialogs, widgets
from vitrina.ui.web.session import Session


@st.dialog("Download the table", on_dismiss=dialogs.close)
def download(session: Session, chat: Chat, source: str) -> None:
    """`source` is the table's place among a result's displays, and then the id of the call."""
    place, _, call_id = source.partition(" ")
    results = [entry for entry in everything(chat.entries) if entry.kind == "result" and entry.call_id == call_id]
    displays = {str(at): display for result in results for at, display in enumerate(result.displays)}
    table = displays.get(place)
    if not (table and table.kind == "table"):
        widgets.notes(["That table is not in the version that shows now."], "error")
        return
    st.caption(f"All {table.length:,} rows, with whole cells.")
    st.download_button(
        "Download CSV", lambda: as_csv(table.unpacked()), "table.csv", "text/csv", type="primary", on_click="ignore"
    )
