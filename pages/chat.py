"""The chat."""

import streamlit as st

from ui import chats, conversation, shell, steering, warmup, welcome
from ui.painter import Painter, follow
from ui.render import html

session = shell.enter("chat")
chat = session.chat


def notices() -> str:
    unsaved = chat.record and chat.record.problem
    return "".join(
        [
            conversation.queue(chat),
            conversation.tools_needed(chat, session),
            html.note(f"This chat is not being saved: {unsaved}. Export it to keep it.", "warning") if unsaved else "",
            html.note(session.notice, "error") if session.notice else "",
        ]
    )


# The page keeps this shape whatever happens, so that nothing shifts or lingers while an answer streams.
page = st.container(gap=None)
intro, turns, status, controls = page.empty(), page.container(gap=None), page.container(gap=None), page.empty()
stop = st.bottom.empty()
if chat.busy or chat.waiting:
    stop.container(key="stop", horizontal_alignment="right").button(
        "Stop", icon=":material/stop:", on_click=session.later(chat.stop)
    )

if not chat.begun:
    with intro.container():
        welcome.draw(session)
last_turn = conversation.draw(session, turns)
status_line = Painter(session, chat, status, "status")
for _ in follow(session, chat):
    if last_turn:
        last_turn.paint()
    elif chat.entries:
        st.rerun()
    status_line.paint([*filter(None, [notices()])])

if chat.entries and not chat.busy:
    if not chat.waiting:
        stop.empty()
    with controls.container(key="controls"):
        with st.container(horizontal=True, vertical_alignment="center"):
            steering.turn_buttons(session, chat)
            if chat.queue:
                st.button("Take back the queued message", on_click=session.later(chat.unqueue))
            if chat.turn.over:
                export = session.later(session.open_dialog, chats.manage, chat.id)
                st.button("Export", icon=":material/ios_share:", type="tertiary", on_click=export)
        welcome.offer_a_model(session)
if not session.dialog:
    warmup.start(session)
