"""What surrounds every page: the sidebar, any open dialog, and a timer that keeps up with other tabs."""

from time import sleep

import streamlit as st

from vitrina.agent.storage import chats
from vitrina.ui.web import bridge, navigation, painter, sidebar, warmup
from vitrina.ui.web.session import Session, current_session
from vitrina.ui.web.tab import allow_interruption

CHECK_SECONDS = 1.5
LONE_CHECK_SECONDS = 20  # a check costs a few milliseconds, which adds up in a class of visitors
IDENTIFY_SECONDS = 10


def draw(session: Session) -> None:
    destination, session.destination = session.destination or session.page, ""
    if destination != session.page:
        st.switch_page(navigation.page(destination))
    bridge.draw(session)
    if session.awaits_secret:  # the bridge is about to send it, which ends this run
        for _ in range(IDENTIFY_SECONDS * 20):
            sleep(0.05)
            allow_interruption()
    with st.sidebar:
        sidebar.draw(session)
    if session.dialog:
        session.dialog()


def begin_page() -> Session:
    navigation.go_through_app()
    return current_session()


def end_page(session: Session) -> None:
    """Nothing runs after this until the person acts, so a timer looks out for changes from elsewhere."""
    st.fragment(_keep_up, run_every=CHECK_SECONDS if session.expects_news else LONE_CHECK_SECONDS)()
    if not session.dialog:
        warmup.start(session)
    painter.run_ends(session)


def _keep_up() -> None:
    """Because this has a timer, the browser also asks for the page again whenever it has had to reconnect."""
    session = current_session()
    chats.touch(session.chat)
    if session.checks:  # the first check is part of the run that has just drawn the page
        chats.refresh(session.chat)
        if session.is_behind():
            st.rerun()
    session.checks += 1
