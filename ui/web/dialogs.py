"""What dialogs share. `Session.dialog` holds the open one, so that a rerun does not close it."""

from collections.abc import Callable

import streamlit as st

from vitrina.agent.errors import Refused
from vitrina.agent.storage import store
from vitrina.ui.web import widgets
from vitrina.ui.web.session import current_session

MOVED_ON = "The chat has moved on since you opened this, so nothing was changed."


def close() -> None:
    current_session().dialog = None


def finish(action: Callable[[], object]) -> None:
    """Act on a dialog's form, and close it unless that was refused."""
    try:
        action()
    except Refused as refusal:
        widgets.notes([str(refusal)], "error")
    except store.Unavailable as error:
        widgets.notes([f"That could not be saved: {error}."], "error")
    else:
        close()
        st.rerun()
