"""Looking after all tabs: turning visitors away when there are too many, and letting go of tabs that have gone."""

import logging
import sys
import threading
from asyncio import Future
from contextlib import suppress
from functools import cache
from time import monotonic, sleep
from typing import cast

import streamlit as st
from streamlit import runtime

from vitrina.agent.hosting import limits
from vitrina.ui.web import downloads, memory, upload_route
from vitrina.ui.web.tab import current_tab, every_tab, tabs

ROUND_SECONDS = 2
GONE_TABS = 32  # A class that loses its Wi-Fi for a moment can come back to its sessions.
FEW = 15  # With more answers under way, a pause to collect garbage would make them late.
OPEN_FILES = 16_384  # A tab takes four, and each waiting upload one.


def admit() -> None:
    """Call this first in every run. If the server has no room for this tab, it says so and ends the run."""
    _start()
    tab = current_tab()
    if not (tab.admitted or tab.access.owner):
        others = [other.id for other in every_tab() if other.admitted and not other.access.owner]
        if sum(map(runtime.get_instance().is_active_session, others)) >= limits.ALL_VISITORS_TABS:
            st.warning(limits.SERVER_FULL)
            st.button("Try again")
            st.stop()
    tab.admitted = True


@cache
def _start() -> None:
    upload_route.take_over()
    downloads.keep_longer()
    memory.tune()
    if sys.platform != "win32":
        import resource

        allowed, most = resource.getrlimit(resource.RLIMIT_NOFILE)
        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (max(allowed, min(most, OPEN_FILES)), most))
    threading.Thread(target=_keep_house, name="vitrina-housekeeping", daemon=True).start()


def _keep_house() -> None:
    untidy = False
    while True:
        sleep(ROUND_SECONDS)
        try:
            waiting = sum(tab.is_waiting for tab in every_tab())
            if runtime.exists() and _close_gone_tabs():
                untidy = True
                if waiting < FEW:
                    memory.give_back()
            elif untidy and not waiting:
                untidy = False
                memory.give_back(thoroughly=True)
        except Exception:
            logging.exception("Housekeeping failed")


def _close_gone_tabs() -> bool:
    """Streamlit keeps a tab for a while in case it reconnects, but forgets it only when another one leaves."""
    server, gone = runtime.get_instance(), []
    for tab in every_tab():
        if server.is_active_session(tab.id):
            tab.note_presence()
        else:
            gone.append(tab)
    too_long_ago = monotonic() - st.get_option("server.disconnectedSessionTTL") + 2 * ROUND_SECONDS
    gone.sort(key=lambda tab: (tab.access.owner, tab.seen_at), reverse=True)
    closing = [tab for place, tab in enumerate(gone) if place >= GONE_TABS or tab.seen_at < too_long_ago]
    for tab in closing:
        cast("Future[None]", server.stopped).get_loop().call_soon_threadsafe(_close, server, tab.id)
    return bool(closing)


def _close(server: runtime.Runtime, id: str) -> None:
    if not server.is_active_session(id) and (tab := tabs.pop(id, None)):
        tab.uploads.drop()
        server.close_session(id)
