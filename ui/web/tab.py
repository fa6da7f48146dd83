"""The part of a browser tab's state that is needed before the agent's code has loaded. session.py has the rest."""

import threading
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from time import monotonic
from typing import IO, TYPE_CHECKING
from weakref import WeakSet, WeakValueDictionary

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx

from vitrina.agent.hosting.access import Access, judge
from vitrina.ui.web.uploads import Uploads

if TYPE_CHECKING:
    from vitrina.agent.chat import Chat


@dataclass(frozen=True)
class Typed:
    """A message from the box: its text, and each file's name and content."""

    text: str
    files: list[tuple[str, IO[bytes]]]


@dataclass
class Tab:
    id: str  # Streamlit's, for the session
    access: Access
    uploads: Uploads
    # The messages and clicks that have arrived, in order. `Session.catch_up` acts on them before anything is drawn.
    pending: deque[Typed | Callable[[], object]] = field(default_factory=deque)
    sent_by_timer: list[str] = field(default_factory=list)  # see `in_timer_run`
    widget_keys: dict[str, str] = field(default_factory=dict)  # see `widgets.bound`
    admitted: bool = False  # see `housekeeping.admit`
    seen_at: float = field(default_factory=monotonic)  # when its browser was last known to be connected
    chats: WeakSet[Chat] = field(default_factory=WeakSet)  # those in memory that it has shown

    @property
    def is_waiting(self) -> bool:
        """Whether an answer is on its way to it."""
        with _noting:
            return any(chat.busy for chat in self.chats)

    def note_presence(self, *chats: Chat) -> None:
        """Note that the browser is there, for every chat that it has shown and for these."""
        with _noting:
            self.seen_at = monotonic()
            self.chats.update(chats)
            for chat in self.chats:
                chat.attended_at = self.seen_at


tabs: WeakValueDictionary[str, Tab] = WeakValueDictionary()  # by id
_noting = threading.Lock()


def every_tab() -> list[Tab]:
    """Unlike a loop over `tabs`, this is safe while another thread adds one."""
    return [tab for reference in tabs.valuerefs() if (tab := reference())]


def current_tab() -> Tab:
    if "tab" not in st.session_state:
        # Streamlit reports a loopback peer as None. With no browser there is no Host header either, so no owner.
        peer = st.context.ip_address if isinstance(st.context.ip_address, str) else "127.0.0.1"
        st.secrets.load_if_toml_exists()  # VITRINA_MODE may be among secrets that have been mended since the start.
        access = judge(peer, st.context.headers, st.get_option("server.port"))
        id = context.session_id if (context := get_script_run_ctx()) else ""
        st.session_state.tab = tabs[id] = Tab(id, access, Uploads(access))
    tab: Tab = st.session_state.tab
    return tab


def in_timer_run() -> bool:
    """Whether this run is for the page's timer. If that fires just as the person clicks, both bring the click."""
    context = get_script_run_ctx()
    return bool(context and context.fragment_ids_this_run)


def allow_interruption() -> None:
    """Let Streamlit end this run if a newer one is waiting. It checks for that whenever its session state is read."""
    st.session_state.get("tab")
