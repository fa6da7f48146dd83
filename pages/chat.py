"""The chat, from top to bottom. The input box below it, and the sidebar, are drawn by app.py.

By the time this runs, a new message has gone from the box through `Session.send` and `Chat.send` to the agent loop,
which works in the background. This page only watches it.
"""

import streamlit as st

from vitrina.ui.web import chat_notes, layout, transcript_view, turn_controls, welcome
from vitrina.ui.web.painter import Painter, follow

session = layout.begin_page()
chat = session.chat

with st.container(gap=None):
    stop = turn_controls.stop_button(session)  # floats above the input box
    welcome.draw(session)  # only in an empty chat
    last_turn = transcript_view.draw(session)
    controls = st.empty()  # Retry, Edit and the like, once the loop has stopped
    notes = Painter(session, chat, "notes")  # queued messages, and warnings

for _ in follow(session, chat):  # repeats whenever there is something new to draw, until the agent stops
    if last_turn:
        last_turn.paint()
    notes.paint(chat_notes.blocks(session))

if chat.idle:
    stop.empty()
if last_turn and not chat.busy:
    with controls.container(key="controls"):
        turn_controls.draw(session, last_turn.turn)
        welcome.offer_a_model(session, last_turn.turn)
layout.end_page(session)
