"""One browser tab's state: who it is, which chat it shows, and what it has asked for."""

import hashlib
import secrets
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta, timezone
from functools import partial
from typing import Any
from weakref import WeakValueDictionary

import streamlit as st

from vitrina.agent import providers
from vitrina.agent.chat import Chat
from vitrina.agent.config import Config
from vitrina.agent.equipment import Equipment
from vitrina.agent.errors import Refused
from vitrina.agent.hosting.access import Access
from vitrina.agent.mcp import Connections
from vitrina.agent.providers.client import Client
from vitrina.agent.providers.tour import scripts
from vitrina.agent.storage import chats, store
from vitrina.agent.storage.inbox import Incoming
from vitrina.agent.storage.state import State
from vitrina.agent.transcript import Attachment, new_id
from vitrina.tools.catalog import catalog
from vitrina.tools.support.assistants import assistants
from vitrina.ui.web import failed_uploads
from vitrina.ui.web.chat_search import ChatSearch
from vitrina.ui.web.chat_url import ChatUrl
from vitrina.ui.web.choices import Choices
from vitrina.ui.web.page_memory import PageMemory
from vitrina.ui.web.tab import Typed, current_tab, in_timer_run

_sessions: WeakValueDictionary[str, Session] = WeakValueDictionary()


class Session:
    def __init__(self) -> None:
        self.id, self.access = new_id(), current_tab().access
        # A visitor is known by a secret. Until their browser sends its own, they have the new one that we offer it.
        self.offered_secret = "" if self.access.owner else secrets.token_hex(32)
        if self.offered_secret:
            self.access = _visitor(self.access, self.offered_secret)
        minutes = st.context.timezone_offset
        zone = timezone(timedelta(minutes=-minutes)) if isinstance(minutes, int) and abs(minutes) < 24 * 60 else None
        self.choices, self.servers, self.search = Choices(self.access, zone), Connections(self.access), ChatSearch()
        self._load_catalog()
        self.chat = self._fresh_chat()
        self.url, self.memory = ChatUrl(), PageMemory()
        self.notice = ""  # why the last thing that was asked for was not done
        self.dialog: Callable[[], None] | None = None
        self.page = self.destination = ""  # the page that shows, and the one to switch to
        self.inspected: tuple[str, str] = "", ""  # the ids of the last turn, and of another picked in the Inspector
        self.loading = False  # the tab opened during an answer, and its browser is still loading the controls
        self.runs = self.checks = 0  # how often the script has run, and the timer since the last run
        self.heard = 0  # how many typed messages have arrived
        self.returned: dict[str, str] = {}  # texts for the browser to put back into the box, each under an id
        self.painted: tuple[str, bool] | None = None  # how far the page has drawn the chat, if it shows it
        self._drawn: object = None
        self._notice_about: object = None
        self._tab = current_tab()
        self._pending = self._tab.pending
        self._acting = threading.Lock()  # a run that has been replaced may still be at work
        _keep_open(self.servers, self.id)
        self.servers.add_host_servers()
        if self.access.owner and (model := providers.default_model()):
            self.attempt(lambda: providers.find(model))  # a misspelt VITRINA_MODEL
        _sessions[self.id] = self
        chats.keep_sweeping()

    @property
    def config(self) -> Config:
        """The open chat's set-up."""
        return self.choices.usable(self.chat.config)

    @property
    def client(self) -> Client:
        return self.choices.client(self.config.model)

    @property
    def awaits_secret(self) -> bool:
        """Whether the URL names a visitor's chat, which opens only with the secret that their browser keeps."""
        return bool(self.offered_secret and self.url.wanted)

    @property
    def expects_news(self) -> bool:
        """Whether what this tab shows is likely to change without it. A visitor's other tabs announce themselves."""
        chat, tabs = self.chat, [reference() for reference in _sessions.valuerefs()]
        unsettled = self.url.wanted or self.search.pending or chat.busy or (chat.record and chat.record.behind)
        other_tabs = [tab for tab in tabs if tab and tab is not self and tab.access == self.access]
        return bool(self.access.owner or unsettled or other_tabs)

    def equipment(self) -> Equipment:
        return self.choices.equip(self.config)

    def soon[**P](self, function: Callable[P, object], *args: P.args, **kwargs: P.kwargs) -> None:
        """Act after all of Streamlit's callbacks, so that the action sees a key that was pasted just before."""
        self._pending.append(lambda: function(*args, **kwargs))

    def later[**P](self, function: Callable[P, object], *args: P.args, **kwargs: P.kwargs) -> Callable[[], None]:
        """A callback for a widget, which calls the function as `soon` does."""
        return lambda: None if in_timer_run() else self.soon(function, *args, **kwargs)

    def catch_up(self, page: str) -> None:
        """Do what was asked for since the last run, before anything is drawn."""
        _keep_open(self.servers, self.id)
        in_url = st.query_params.get("chat", "")
        with self._acting:
            self.page, self.runs, self.checks, self.painted = page, self.runs + 1, 0, None
            if self._notice_about not in (None, self._situation()):
                self.notice = ""
            if page != "inspector" and self.destination != "inspector":
                self.inspected = "", ""
            if page != "tools" and self.destination != "tools":
                self.memory.shown_tool = ""
            self.url.follow(in_url)
            self._load_catalog()
            chats.refresh(self.chat)
            self.attempt(self._open_wanted_chat)
            self._tab.note_presence(self.chat)
            while self._pending and not self.awaits_secret:
                action, self.notice = self._pending.popleft(), ""
                self.attempt(partial(self._send_typed, action) if isinstance(action, Typed) else action)
            if self.chat.deleted.is_set():
                self.chat, self.dialog = self._fresh_chat(), None
                self.notice = self.notice or "That chat has been deleted."
            self._tab.note_presence(self.chat, *self.memory.compared.values())
            chats.touch(self.chat)
            self.loading &= self.chat.busy and page == "chat"
            self._notice_about, self._drawn = self._situation(), self._appearance()
        self.url.update(self.chat.id if self.chat.state.begun else "")

    def has_changed(self) -> bool:
        """Whether something that only a new run can draw has changed since this one began."""
        return self._drawn != self._appearance() or self.search.is_behind(self.access)

    def is_behind(self) -> bool:
        """Whether anything at all has changed that this tab shows."""
        moved_on = self.painted not in (None, (self.chat.position, self.chat.busy))
        can_open = bool(self.url.wanted) and not store.current().outage
        return moved_on or can_open or self.drawn_servers != self.servers.status or self.has_changed()

    def attempt(self, action: Callable[[], object]) -> None:
        """Run an action. If it is refused, the page shows why."""
        try:
            action()
        except Refused as refusal:
            self.notice = str(refusal)
        except store.Unavailable as error:
            self.notice = f"Saved chats cannot be reached right now: {error}."

    def send(
        self, text: str, files: Sequence[Incoming] = (), tour: str = "", refused: Sequence[Attachment] = ()
    ) -> None:
        chat = self.chat
        if not chat.state.begun:
            chats.check_room(self.access)
        self.choices.pin_model(chat)
        if tour:
            chat.configure(scripts()[tour].with_its_tools)
        chat.send(text, self.choices, files, tour, refused)
        self.url.wanted = ""

    def take_back(self, id: str) -> None:
        self.returned = self.returned | {new_id(): self.chat.take_back(id)}
        self._delete_if_emptied()

    def drop_file(self, id: str) -> None:
        self.chat.drop_upload(id)
        self._delete_if_emptied()

    def identify(self, secret: str) -> None:
        """Take the secret that the browser keeps. Only its hash is used, and stored."""
        with self._acting:
            if self.offered_secret and len(secret) >= 32:
                self.offered_secret, self.access = "", _visitor(self.access, secret)
                self.choices.become(self.access)
                chats.hand_over(self.chat, self.access)  # a quick visitor may have begun it already

    def show(self, chat: Chat) -> None:
        chats.touch(self.chat)  # it may have changes to save
        self.chat, self.dialog, self.url.wanted = chat, None, ""
        self.destination = "chat" if self.page != "inspector" or not chat.entries else ""

    def new_chat(self) -> None:
        self.show(self._fresh_chat())

    def open(self, id: str) -> None:
        chat = chats.find(self.access, id)
        if not chat:
            raise Refused("That chat is not here: it was deleted, has expired, or belongs to another browser.")
        self.show(chat)

    def show_tool(self, name: str) -> None:
        """Open a tool on the Tools page, or with a blank name their list."""
        self.memory.shown_tool, self.memory.form_sizes = name if name in self.catalog.tools else "", {}
        self.destination = "tools"

    def open_dialog(self, dialog: Callable[..., None], *args: Any) -> None:
        self.dialog = lambda: dialog(self, *args)

    def _load_catalog(self) -> None:
        self.drawn_servers = self.servers.status
        self.catalog = self.choices.catalog = catalog(self.access, self.servers)
        self.choices.assistants, problems = assistants(self.access)
        self.problems = self.catalog.problems + problems

    def _send_typed(self, message: Typed) -> None:
        """A message that is refused, or lacks a file that could still come, goes back into the box."""
        self.heard, self.returned = self.heard + 1, {}
        text, too_large, missing = failed_uploads.split(message.text, self.access)
        why, self._tab.uploads.refusal = self._tab.uploads.refusal, ""
        try:
            if missing:
                raise Refused(failed_uploads.not_sent([*missing, *(file.name for file in too_large)], why))
            self.send(text, message.files, refused=too_large)
        except Refused as refusal:
            self.returned = {new_id(): text}
            kept = self._keep_files(message.files)
            raise Refused(refusal if kept else f"{refusal} The files that you just attached were not kept.") from None
        finally:
            for _, file in message.files:
                file.close()

    def _keep_files(self, files: Sequence[Incoming]) -> bool:
        """Keep a refused message's files for the next one, if there is room."""
        try:
            if files and not self.chat.state.begun:
                chats.check_room(self.access)
            self.chat.keep(files)
        except Refused:
            return False
        return True

    def _delete_if_emptied(self) -> None:
        if not self.chat.state.begun:
            emptied = self.chat
            self.chat, self.dialog = self._fresh_chat(emptied.config), None
            with suppress(store.Unavailable):
                chats.delete(self.access, emptied.id)

    def _fresh_chat(self, config: Config | None = None) -> Chat:
        return chats.new(self.access, State(config=config or self.choices.starting_config()))

    def _open_wanted_chat(self) -> None:
        if self.url.wanted and not self.offered_secret:
            try:
                self.open(self.url.wanted)
            finally:
                if not store.current().outage:  # or else it is tried again when the store is back
                    self.url.wanted = ""
            self.notice, self.destination, self.loading = "", "", True

    def _situation(self) -> object:
        """A notice holds only on its page, in its chat, and while the queue is as it was."""
        return self.page, self.chat.id, len(self.chat.queue)

    def _appearance(self) -> object:
        """What the page shows of the chat, apart from the turn that is streaming."""
        chat, state = self.chat, self.chat.state
        problem = chat.record and chat.record.problem
        flags = bool(chat.entries), bool(chat.reading), chat.deleted.is_set()
        return chat.id, state.config, state.queue, state.uploads, flags, problem


def current_session() -> Session:
    if "session" not in st.session_state:
        st.session_state.session = Session()
    session: Session = st.session_state.session
    return session


def _visitor(access: Access, secret: str) -> Access:
    return replace(access, user=hashlib.sha256(secret.encode(errors="replace")).hexdigest())


@st.cache_resource(scope="session", on_release=Connections.close, show_spinner=False)
def _keep_open(_servers: Connections, session: str) -> Connections:
    """Streamlit closes the MCP connections whenever the tab is disconnected. If it comes back, this runs again."""
    _servers.reopen()
    return _servers
