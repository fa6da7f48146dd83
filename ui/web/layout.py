"""What surrounds every page: the session, the bridge to the browser, the sidebar, and keeping up with other tabs."""

from time import sleep

import streamlit as st

from vitrina.agent.storage import chats
from vitrina.ui.web import bridge, navigation, painter, sidebar, warmup
from vitrina.ui.web.session import Session, current

CHECK_SECONDS = 1.5
LONE_CHECK_SECONDS = 20  # a check costs a few milliseconds, which adds up in a class of visitors
IDENTIFY_SECONDS = 10


def begin(page: str) -> None:
    """Do what the person has asked for, and draw all that is not the page itself."""
    session = current()
    session.catch_up(page)
    destination, session.destination = session.destination or page, ""
    if destination != page:
        st.switch_page(navigation.page(destination))
    bridge.draw(session)
    if session.offered_secret and session.wanted_chat:
        _wait_for_the_secret()
    with st.sidebar:
        sidebar.draw(session)
    if session.dialog:
        session.dialog()


def enter() -> Session:
    """Begin a page. On a server that has only just started, Streamlit runs a linked page without app.py."""
    if not navigation.navigated.get():
        navigation.navigate()
        st.stop()
    return current()


def leave(session: Session) -> None:
    """End a page. Nothing runs after this until the person acts, so a timer looks out for changes from elsewhere."""
    st.fragment(_keep_up, run_every=CHECK_SECONDS if session.expects_news else LONE_CHECK_SECONDS)()
    if not session.dialog:
        warmup.start(session)
    painter.run_ends()


def _keep_up() -> None:
    """Because this has a timer, the browser also asks for the page again whenever it has had to reconnect."""
    session = current()
    chats.touch(session.chat)
    if session.checks:  # the first is part of the run that has just drawn the page
        chats.refresh(session.chat)
        if session.is_behind():
            st.rerun()
    session.checks += 1


def _wait_for_the_secret() -> None:
    """A visitor's chat opens only with the secret that the bridge is about to send, which ends this run."""
    for _ in range(IDENTIFY_SECONDS * 20):
        sleep(0.05)
        st.session_state.get("session")  # where Streamlit can end this run for a newer one
