"""Creating, finding, copying and deleting chats, in memory or in the store. A chat opens only for its user."""

import asyncio
import re
import shutil
import threading
from contextlib import suppress
from dataclasses import replace
from functools import cache
from itertools import count
from pathlib import Path
from time import monotonic, time
from weakref import WeakValueDictionary

from vitrina.agent import settings
from vitrina.agent.actions import closing
from vitrina.agent.chat import Chat
from vitrina.agent.conversation import why_no_memory
from vitrina.agent.errors import Refused
from vitrina.agent.event_loop import in_thread, on_loop, submit
from vitrina.agent.hosting import limits
from vitrina.agent.hosting.access import Access
from vitrina.agent.paging import cap
from vitrina.agent.storage import store, written_files
from vitrina.agent.storage.connection import BRIEF_WAIT_SECONDS
from vitrina.agent.storage.history import History
from vitrina.agent.storage.size import Meter
from vitrina.agent.storage.state import State, tidy_title
from vitrina.agent.transcript import Halt, Result, last_setup, last_turn, new_id

IDLE_SECONDS = 15 * 60  # For the owner's chats. A visitor's stays in memory only while it is in use or unsaved.
SWEEP_SECONDS = 10
EXPIRY_SECONDS = 300

_live: WeakValueDictionary[str, Chat] = WeakValueDictionary()  # one object a chat, however many tabs show it
_recent: dict[Chat, float] = {}  # keeps a chat in memory when no tab shows it
_lock = threading.Lock()


def new(access: Access, state: State | None = None) -> Chat:
    """A chat is saved from its first message on."""
    id = new_id()
    if state and state.begun:
        check_room(access)
        _check_memory(access, state.history)
    record = store.Record(store.current(), id, access.user)
    chat = Chat(_folder(id), access, state, record)
    if chat.state.begun:
        record.write(chat.state)
    return _hold(chat)


def imported(access: Access, state: State) -> Chat:
    """A new chat from an export. That has no files, but its transcript says what `write_file` wrote."""
    chat = new(access, state)
    written_files.restore(chat.context, before=())
    return chat


def find(access: Access, id: str, briefly: bool = False) -> Chat | None:
    """Raises Unavailable if the chat is not in memory and the store cannot be read, and Refused if it does not fit.

    `briefly` is for exporting, renaming or deleting it, which a visitor can do even when their memory is full.
    """
    if not re.fullmatch("[0-9a-f]{16}", id):
        return None
    if chat := _live.get(id):
        refresh(chat)
    elif record := store.current().load(id, access.user):
        if not briefly:
            _check_memory(access, record.saved.history)
        chat = Chat(_folder(id), access, record.saved, record)
    return _hold(chat) if chat and chat.access.user == access.user and not chat.deleted.is_set() else None


def refresh(chat: Chat) -> None:
    """Catch up with what another process has done to the chat, if the store answers quickly."""
    if (old := chat.record) and old.revision and not (chat.busy or chat.deleted.is_set()):
        with suppress(store.Unavailable):
            if old.outdated(BRIEF_WAIT_SECONDS):
                if current := old.store.load(chat.id, chat.access.user):
                    chat.catch_up(old, current)
                else:
                    _close(chat.id)  # its files are for whoever deleted it to remove


def unsaved(access: Access) -> list[store.Listing]:
    """The person's chats that the store does not have yet, newest first."""
    chats = [chat for chat in list(_recent) if chat.access.user == access.user and chat.state.begun]
    return [store.Listing(c.id, c.state.title) for c in reversed(chats) if c.record and not c.record.revision]


@on_loop
def hand_over(chat: Chat, access: Access) -> None:
    """Give a chat to a visitor whose secret arrived after they had begun it."""
    chat.access = access
    if chat.record:
        chat.record.person = access.user
        if chat.state.begun:
            chat.record.write(replace(chat.state))


def touch(chat: Chat) -> None:
    with _lock:
        if not chat.deleted.is_set():
            _recent[chat] = monotonic()


def check_room(access: Access) -> None:
    """Raise Refused if a visitor may not begin another chat."""
    if access.owner:
        return
    kept, database = len(unsaved(access)), store.current()
    with suppress(store.Unavailable):
        kept = max(kept, len(database.wait(database.chats(access.user), 1)))
    if kept >= limits.VISITOR_CHATS:
        raise Refused(f"You have {limits.VISITOR_CHATS} chats, which is the limit here. Delete one first.")


def copy(chat: Chat, state: State) -> Chat:
    """A new chat in this state, with its own copy of the chat's files."""
    twin = new(chat.access, state)
    copy_files(chat, twin)
    return twin


def copy_files(chat: Chat, twin: Chat) -> None:
    """Copy a chat's files. Those that `write_file` wrote become as they were where the twin's transcript ends."""

    def queued_files(folder: str, names: list[str]) -> list[str]:
        return ["inbox"] if Path(folder) == chat.folder / "state" else []

    entries = chat.entries
    if chat.folder.is_dir():
        limits.check_disk(chat.access, chat.folder, limits.VISITOR_WORKSPACE_BYTES + limits.VISITOR_INDEX_BYTES)
        shutil.copytree(chat.folder, twin.folder, symlinks=True, ignore=queued_files, dirs_exist_ok=True)
    written_files.restore(twin.context, before=entries)


def branch(chat: Chat, result: Result) -> Chat:
    """For "What if": a copy of the chat up to one call, with this result in place of the real one."""
    state = chat.state
    entries = state.history.entries
    found = [(at, e) for at, e in enumerate(entries) if e.kind == "result" and e.call_id == result.call_id]
    if not found:
        raise Refused("That call is not in the version that shows now.")
    place, real = found[0]
    same_step = ("result", "decision", "preview", "nested")
    end = next((at for at in range(place, len(entries)) if entries[at].kind not in same_step), len(entries))
    setup = last_setup(entries[:place])
    assert setup, "a call follows a request"
    result = replace(result, arguments=real.arguments, effects=real.effects if result.status == "done" else ())
    changed = (*entries[:place], cap(result, setup), *entries[place + 1 : end])
    turn = last_turn(changed)
    config = state.config
    if not turn.tour:  # go on with the model, prompt and tools of that step
        as_it_was = setup.config.with_only(tool.name for tool in setup.tools)
        config = replace(as_it_was, model=setup.model, max_steps=config.max_steps, stepping=config.stepping)
    history = History.of([*changed, *closing(turn, Halt("branched"))])
    return copy(chat, State(history, config, name=state.name and tidy_title(f"What if: {state.name}")))


def delete(access: Access, id: str) -> None:
    """Raises Unavailable if the store did not do it in time."""
    chat = _live.get(id)
    ours = chat is not None and chat.access.user == access.user
    if chat and ours:
        chat.stop()

    def forget(was_saved: bool) -> None:
        if was_saved or ours:
            _forget(id)

    store.current().delete(id, access.user, forget)


def visitor_days() -> float:
    return settings.number("VITRINA_VISITOR_DAYS", 7)


def sweep(expiring: bool = True) -> None:
    """Drop idle, saved chats from memory, and delete visitors' expired ones."""
    for chat in list(_recent):
        if chat.record and chat.record.changed_elsewhere:
            refresh(chat)
    _drop_idle()
    with suppress(store.Unavailable):
        for id in store.current().expire(time() - visitor_days() * 86400) if expiring else ():
            _forget(id)


@cache
def keep_sweeping() -> None:
    async def forever() -> None:
        for seconds in count(step=SWEEP_SECONDS):
            await in_thread(sweep, seconds % EXPIRY_SECONDS == 0)
            await asyncio.sleep(SWEEP_SECONDS)

    submit(forever())


def _drop_idle() -> None:
    with _lock:
        for chat, touched in list(_recent.items()):
            idle = not chat.access.owner or monotonic() - touched > IDLE_SECONDS
            if idle and not (chat.busy or (chat.record and chat.record.behind)):
                _recent.pop(chat, None)


def _check_memory(access: Access, history: History) -> None:
    """Raise Refused if a visitor has no room in memory for one more chat, with this history."""
    if not access.owner:
        _drop_idle()
        if why := why_no_memory(access, Meter().read(history).in_memory):
            raise Refused(why.text)


def _hold(chat: Chat) -> Chat:
    """Keep a chat in memory. If two tabs have loaded it at once, both get the first copy."""
    with _lock:
        chat = _live.setdefault(chat.id, chat)
    touch(chat)
    return chat


def _forget(id: str) -> None:
    _close(id)
    shutil.rmtree(_folder(id), ignore_errors=True)


def _close(id: str) -> None:
    if chat := _live.pop(id, None):
        if chat.record:
            chat.record.deleted = True
        chat.close()
        _recent.pop(chat, None)


def _folder(id: str) -> Path:
    return settings.home() / "chats" / id
