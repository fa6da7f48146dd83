"""Keeping the URL and the open chat in step, so that a link, a reload and the browser's Back all work."""

from time import monotonic

import streamlit as st

from vitrina.ui.web.widgets import ECHO_SECONDS


class ChatUrl:
    def __init__(self) -> None:
        self.wanted = ""  # the id in the URL, until that chat has been opened
        self._in_url = ""
        self._left: dict[str, float] = {}  # when the URL last stopped naming each chat

    def follow(self, id: str) -> None:
        """Take the id from the browser's URL, unless a quick second click has brought the one from before the first."""
        out_of_date = monotonic() - self._left.get(id, -ECHO_SECONDS) < ECHO_SECONDS
        if id != self._in_url and not out_of_date:
            self.wanted = self._in_url = id

    def update(self, open_chat: str) -> None:
        id = self.wanted or open_chat
        if id != self._in_url:
            self._left[self._in_url], self._in_url = monotonic(), id
        if id != st.query_params.get("chat", ""):
            st.query_params.from_dict({"chat": id} if id else {})
