"""The chat."""

import streamlit as st

from vitrina.ui.web import chat_list, chat_notes, layout, transcript_view, turn_controls, welcome
from vitrina.ui.web.painter import Painter, follow

session = layout.enter()
chat = session.chat

# The page keeps this shape whatever happens, so that nothing shifts or lingers while an answer streams.
page = st.container(gap=None)
top, intro, turns = page.container(gap=None), page.empty(), page.container(gap=None)
controls, bottom = page.empty(), page.container(gap=None)
stop = st.bottom.empty()
if not chat.idle:
    with stop.container(key="stop", horizontal_alignment="right"):
        turn_controls.stop_button(session, chat)

if not chat.state.begun:
    with intro.container():
        welcome.draw(session)
last_turn = transcript_view.draw(session, turns)
above, below = Painter(session, chat, top, "above"), Painter(session, chat, bottom, "below")
for _ in follow(session, chat):
    if last_turn:
        last_turn.paint()
    elif chat.entries:
        st.rerun()
    notes = [*filter(None, [chat_notes.notes(session)])]
    above.paint([] if last_turn else notes)  # on a phone, the end of the welcome is out of sight
    below.paint(notes if last_turn else [])

if chat.idle:
    stop.empty()
if last_turn and not chat.busy:
    turn = last_turn.turn
    with controls.container(key="controls"):
        with st.container(horizontal=True, vertical_alignment="center"):
            turn_controls.turn_buttons(session, chat, turn)
            if turn.over:
                export = session.later(session.open_dialog, chat_list.manage, chat.id)
                st.button("Export", icon=":material/ios_share:", type="tertiary", on_click=export)
        welcome.offer_a_model(session, turn)
layout.leave(session)
