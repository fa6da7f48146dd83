"""One browser tab's state: who it is, which chat it shows, and what it has asked for."""

import hashlib
import secrets
import threading
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta, timezone
from time import monotonic
from typing import Any, ParamSpec
from weakref import WeakValueDictionary

import streamlit as st
from streamlit.typing import ChatInputValue

from vitrina import Agent
from vitrina.agent import providers
from vitrina.agent.chat import Chat
from vitrina.agent.config import Config
from vitrina.agent.errors import Refused
from vitrina.agent.hosting.access import Access
from vitrina.agent.mcp import Connections
from vitrina.agent.providers.base import Provider
from vitrina.agent.providers.tour import scripts
from vitrina.agent.storage import chats, store
from vitrina.agent.storage.state import State
from vitrina.agent.transcript import new_id
from vitrina.tools.catalog import catalog
from vitrina.tools.support.assistants import assistants
from vitrina.ui.web import navigation
from vitrina.ui.web.chat_search import ChatList
from vitrina.ui.web.choices import Choices
from vitrina.ui.web.widgets import ECHO_SECONDS

P = ParamSpec("P")

_sessions: WeakValueDictionary[str, "Session"] = WeakValueDictionary()


class Session:
    def __init__(self) -> None:
        self.id, self.access = new_id(), navigation.access()
        # Until a visitor's browser has told us its secret, it goes by the one that we offer it.
        self.offered_secret = "" if self.access.owner else secrets.token_hex(32)
        if self.offered_secret:
            self.access = _visitor(self.access, self.offered_secret)
        minutes = st.context.timezone_offset
        zone = timezone(timedelta(minutes=-minutes)) if isinstance(minutes, int) and abs(minutes) < 24 * 60 else None
        self.choices, self.servers, self.chats = Choices(self.access, zone), Connections(self.access), ChatList()
        self._load_catalog()
        self.chat = chats.new(self.access, State(config=self.choices.starting_config()))
        self.wanted_chat = ""  # the id in the URL, until that chat has been opened
        self.notice = ""  # why the last thing asked for was not done
        self.dialog: Callable[[], None] | None = None
        self.page = self.destination = ""  # the page that shows, and the one to switch to
        self.inspected = "", ""  # the chat's last turn when another was picked in the Inspector, and that other
        self.loading = False  # the tab has opened on an answer, and its browser is still loading the controls
        self.runs = self.checks = self.heard = 0  # of the script; of the timer since the last run; typed messages
        self.returned: dict[str, str] = {}  # texts for the browser to put back into the box, each under an id
        self.painted: tuple[str, bool] | None = None  # how far the page has drawn the chat, if it shows it
        self._drawn: object = None
        self._notice_about: object = None
        self._in_url = ""
        self._left: dict[str, float] = {}  # when the URL last stopped naming each chat
        self._pending: deque[Callable[[], object]] = deque()
        self._acting = threading.Lock()  # a run that has been replaced may still be at work
        _keep_open(self.servers, self.id)
        self.attempt(self.servers.add_host_servers)
        if self.access.owner and (model := providers.default_model()):
            self.attempt(lambda: providers.find(model))  # a misspelt VITRINA_MODEL
        _sessions[self.id] = self
        chats.keep_sweeping()

    @property
    def config(self) -> Config:
        """The open chat's set-up."""
        return self.choices.usable(self.chat.config)

    @property
    def provider(self) -> Provider:
        return self.choices.login(self.config.model.partition(":")[0])

    @property
    def expects_news(self) -> bool:
        """Whether what this tab shows is likely to change without it. A visitor's other tabs announce themselves."""
        chat, tabs = self.chat, [reference() for reference in _sessions.valuerefs()]
        unsettled = self.wanted_chat or self.chats.pending or chat.busy or (chat.record and chat.record.behind)
        return (
            self.access.owner
            or bool(unsettled)
            or any(tab and tab is not self and tab.access == self.access for tab in tabs)
        )

    def agent(self) -> Agent:
        return self.choices.agent(self.config)

    def soon(self, function: Callable[P, object], *args: P.args, **kwargs: P.kwargs) -> None:
        """Act once all callbacks have run, so that the action sees a key that was pasted with the click."""
        self._pending.append(lambda: function(*args, **kwargs))

    def later(self, function: Callable[P, object], *args: P.args, **kwargs: P.kwargs) -> Callable[[], None]:
        """A widget's callback, which acts `soon`."""
        return lambda: None if navigation.in_timer_run() else self.soon(function, *args, **kwargs)

    def catch_up(self, page: str) -> None:
        """Do what was asked for since the last run, before anything is drawn."""
        _keep_open(self.servers, self.id)
        outbox, in_url = navigation.outbox(), st.query_params.get("chat", "")
        with self._acting:
            self.page, self.runs, self.checks, self.painted = page, self.runs + 1, 0, None
            if self._notice_about not in (None, self._situation()):
                self.notice = ""
            if page != "inspector" and self.destination != "inspector":
                self.inspected = "", ""
            self._follow_url(in_url)
            self._load_catalog()
            chats.refresh(self.chat)
            self.attempt(self._open_wanted_chat)
            while self._pending:
                self.notice = ""
                self.attempt(self._pending.popleft())
            while outbox and not (self.offered_secret and self.wanted_chat):
                self.notice = ""
                self.attempt(lambda: self._send_typed(outbox.popleft()))
            if self.chat.deleted.is_set():
                self._start_over(self.choices.starting_config())
                self.notice = self.notice or "That chat has been deleted."
            self.loading &= self.chat.busy and page == "chat"
            self._notice_about, self._drawn = self._situation(), self._looks()
        self._update_url()

    def has_changed(self) -> bool:
        """Whether something that only a new run can draw has changed since this one began."""
        return self._drawn != self._looks() or self.chats.is_behind(self.access)

    def is_behind(self) -> bool:
        """Whether anything at all has changed that this tab shows."""
        moved_on = self.painted not in (None, (self.chat.position, self.chat.busy))
        can_open = bool(self.wanted_chat) and not store.current().trouble
        return moved_on or can_open or self.has_changed()

    def attempt(self, action: Callable[[], object]) -> None:
        try:
            action()
        except Refused as refusal:
            self.notice = str(refusal)
        except store.Unavailable as error:
            self.notice = f"Saved chats cannot be reached right now: {error}."

    def send(self, text: str, files: Sequence[tuple[str, bytes]] = (), tour: str = "") -> None:
        chat = self.chat
        if not chat.state.begun:
            chats.check_room(self.access)
        self.choices.pin_model(chat)
        if tour:
            chat.configure(lambda config: config.with_tools(scripts()[tour].tools))
        chat.send(text, self.choices.agent, files, tour)
        self.wanted_chat = ""

    def take_back(self, id: str) -> None:
        self.returned = self.returned | {new_id(): self.chat.take_back(id)}
        self._delete_if_emptied()

    def drop_file(self, id: str) -> None:
        self.chat.drop_upload(id)
        self._delete_if_emptied()

    def identify(self, secret: str) -> None:
        """Take the secret that the browser keeps. Only its hash is used, and stored."""
        if self.offered_secret and len(secret) >= 32:
            self.offered_secret, self.access = "", _visitor(self.access, secret)
            self.choices.become(self.access)
            chats.hand_over(self.chat, self.access)  # a quick visitor may have begun it already
            self._open_wanted_chat()

    def show(self, chat: Chat) -> None:
        self.chat, self.dialog, self.wanted_chat = chat, None, ""
        self.destination = "chat" if self.page != "inspector" or not chat.entries else ""

    def new_chat(self) -> None:
        self.show(chats.new(self.access, State(config=self.choices.starting_config())))

    def open(self, id: str) -> None:
        chat = chats.find(self.access, id)
        if not chat:
            raise Refused("That chat is not here: it was deleted, has expired, or belongs to another browser.")
        self.show(chat)

    def open_dialog(self, dialog: Callable[..., None], *args: Any) -> None:
        self.dialog = lambda: dialog(self, *args)

    def _load_catalog(self) -> None:
        self.drawn_servers = [server.state for server in self.servers.servers]
        self.catalog = self.choices.catalog = catalog(self.access, self.servers)
        self.choices.assistants, problems = assistants(self.access)
        self.problems = self.catalog.problems + problems

    def _send_typed(self, message: ChatInputValue) -> None:
        """A message that is refused goes back into the box."""
        self.heard, self.returned = self.heard + 1, {}
        try:
            self.send(message.text, [(file.name, file.getvalue()) for file in message.files])
        except Refused as refusal:
            self.returned = {new_id(): message.text}
            raise Refused(f"{refusal} Attach your files again, too." if message.files else refusal) from None

    def _delete_if_emptied(self) -> None:
        if not self.chat.state.begun:
            emptied = self.chat
            self._start_over(emptied.config)
            with suppress(store.Unavailable):
                chats.delete(self.access, emptied.id)

    def _start_over(self, config: Config) -> None:
        self.chat, self.dialog = chats.new(self.access, State(config=config)), None

    def _follow_url(self, id: str) -> None:
        """A link, or the browser's Back. But a quick second click still carries the URL from before the first."""
        echo = monotonic() - self._left.get(id, -ECHO_SECONDS) < ECHO_SECONDS
        if id != self._in_url and not echo:
            self.wanted_chat = self._in_url = id

    def _open_wanted_chat(self) -> None:
        if self.wanted_chat and not self.offered_secret:
            try:
                self.open(self.wanted_chat)
            finally:
                if not store.current().trouble:  # or else it is tried again when the store is back
                    self.wanted_chat = ""
            self.notice, self.destination, self.loading = "", "", True

    def _update_url(self) -> None:
        id = self.wanted_chat or (self.chat.id if self.chat.state.begun else "")
        if id != self._in_url:
            self._left[self._in_url], self._in_url = monotonic(), id
        if id != st.query_params.get("chat", ""):
            st.query_params.from_dict({"chat": id} if id else {})

    def _situation(self) -> object:
        """A notice holds only on its page, in its chat, and while the queue is as it was."""
        return self.page, self.chat.id, len(self.chat.queue)

    def _looks(self) -> object:
        chat, state = self.chat, self.chat.state
        problem = chat.record and chat.record.problem
        return chat.id, state.config, state.queue, state.uploads, bool(chat.reading), chat.deleted.is_set(), problem


def current() -> Session:
    if "session" not in st.session_state:
        st.session_state.session = Session()
    session: Session = st.session_state.session
    return session


def _visitor(access: Access, secret: str) -> Access:
    return replace(access, user=hashlib.sha256(secret.encode(errors="replace")).hexdigest())


@st.cache_resource(scope="session", on_release=Connections.close, show_spinner=False)
def _keep_open(_servers: Connections, session: str) -> Connections:
    """Streamlit closes them whenever the tab is disconnected. If it comes back, this runs again."""
    _servers.reopen()
    return _servers
