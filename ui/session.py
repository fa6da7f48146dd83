"""One browser tab's state: who it is, which chat it shows, and what it has asked for."""

import hashlib
import secrets
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta, timezone
from functools import partial
from typing import Any, ParamSpec

import streamlit as st
from streamlit.typing import ChatInputValue

from agent import Agent, library, providers, store
from agent.access import Access, Refused
from agent.chat import Chat, Upload
from agent.mcp import Connections
from tools.assistants import DEFAULT, Assistant, assistants
from tools.attachments import attach
from tools.catalog import catalog
from ui import frame
from ui.choices import Choices

P = ParamSpec("P")


class Session:
    def __init__(self) -> None:
        self.access = frame.access()
        # Until a visitor's browser has told us its secret, it goes by the one that we offer it.
        self.offered_secret = "" if self.access.owner else secrets.token_hex(32)
        if self.offered_secret:
            self.access = _visitor(self.access, self.offered_secret)
        saved = {}
        with suppress(store.Unavailable):
            saved = store.current().preferences(self.access.user) if self.access.owner else {}
        self.choices = Choices(self.access, saved)
        if isinstance(minutes := st.context.timezone_offset, int) and abs(minutes) < 24 * 60:
            self.choices.timezone = timezone(timedelta(minutes=-minutes))
        self.servers = _connections(self.access)
        self.chat = library.new(self.access)
        self.notice = ""  # why the last thing asked for was not done
        self.dialog: Callable[[], None] | None = None
        self.page = self.destination = ""  # the page that shows, and the one to switch to
        self._saved = self.choices.to_save()
        self._in_url = ""
        self._pending: deque[Callable[[], object]] = deque()
        self.attempt(self.servers.add_host_servers)
        if self.access.owner and (model := providers.default_model()):
            self.attempt(lambda: providers.find(model))  # a misspelt VITRINA_MODEL
        library.keep_sweeping()

    def later(self, function: Callable[P, object], *args: P.args, **kwargs: P.kwargs) -> Callable[[], None]:
        """A widget's callback. It acts once all callbacks have run, so it sees a key that was pasted with the click."""
        return lambda: self._pending.append(lambda: function(*args, **kwargs))

    def catch_up(self) -> None:
        """Do what was asked for since the last run, before anything is drawn."""
        self.drawn_servers = [server.state for server in self.servers.servers]
        self.catalog = catalog(self.access, self.servers)
        self.assistants, problems = assistants(self.access)
        self.problems = self.catalog.problems + problems
        self.attempt(self._follow_url)
        self._pending += [partial(self._send_typed, message) for message in st.session_state.pop("outbox", ())]
        while self._pending:
            self.notice = ""
            self.attempt(self._pending.popleft())
        library.touch(self.chat)
        if self.access.owner and (preferences := self.choices.to_save()) != self._saved:
            store.current().prefer(self.access.user, preferences)
            self._saved = preferences
        self._update_url()

    def attempt(self, action: Callable[[], object]) -> None:
        try:
            action()
        except Refused as refusal:
            self.notice = str(refusal)
        except store.Unavailable as error:
            self.notice = f"Saved chats cannot be reached right now: {error}."

    @property
    def assistant(self) -> Assistant:
        return self.assistants.get(self.choices.preferences.assistant, self.assistants[DEFAULT])

    def agent(self, model: str = "") -> Agent:
        return self.choices.agent(self.assistant, self.catalog, model)

    def send(self, text: str, model: str = "", uploads: Sequence[Upload] = ()) -> None:
        if not self.chat.entries:
            library.check_room(self.access)
        self.chat.send(text, self.agent(model), uploads)

    def identify(self, secret: str) -> None:
        """Take the secret that the browser keeps. Only its hash is used, and stored."""
        if self.offered_secret and len(secret) >= 32:
            self.offered_secret, self.access = "", _visitor(self.access, secret)
            self.choices.become(self.access)
            library.hand_over(self.chat, self.access)  # a quick visitor may have begun it already
            self._follow_url()

    def show(self, chat: Chat) -> None:
        self.chat, self.dialog = chat, None
        self.destination = "chat" if self.page != "inspector" or not chat.entries else ""

    def new_chat(self) -> None:
        self.show(library.new(self.access))

    def open(self, id: str) -> None:
        chat = library.find(self.access, id)
        if not chat:
            raise Refused("That chat is not here: it was deleted, has expired, or belongs to another browser.")
        self.show(chat)

    def open_dialog(self, dialog: Callable[..., None], *args: Any) -> None:
        self.dialog = lambda: dialog(self, *args)

    def _send_typed(self, message: ChatInputValue) -> None:
        try:
            self.send(message.text, uploads=[partial(attach, file.name, file.getvalue()) for file in message.files])
        except Refused:
            st.session_state.refused = message.text
            raise

    def _follow_url(self) -> None:
        wanted = st.query_params.get("chat", "")
        if wanted and wanted != self._in_url and not self.offered_secret:
            self._in_url = wanted
            self.open(wanted)
            self.destination = ""

    def _update_url(self) -> None:
        id = self.chat.id if self.chat.begun else ""
        if id != st.query_params.get("chat", "") and (id or not self.offered_secret):
            st.query_params.from_dict({"chat": id} if id else {})
        self._in_url = id


def current() -> Session:
    if "session" not in st.session_state:
        st.session_state.session = Session()
    session: Session = st.session_state.session
    return session


def _visitor(access: Access, secret: str) -> Access:
    return replace(access, user=hashlib.sha256(secret.encode(errors="replace")).hexdigest())


@st.cache_resource(scope="session", on_release=Connections.close, show_spinner=False)
def _connections(_access: Access) -> Connections:
    """Streamlit closes these when the session ends."""
    return Connections(_access)
