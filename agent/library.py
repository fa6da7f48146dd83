"""Everyone's chats: those at work in this process, and those in the store. A chat opens only for its own person."""

import asyncio
import re
import secrets
import shutil
import threading
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from time import monotonic, time
from weakref import WeakValueDictionary

from agent import limits, settings, store
from agent.access import Access, Refused
from agent.actions import closing
from agent.chat import Chat
from agent.paging import cap
from agent.runner import in_thread, submit
from agent.transcript import Entry, Halt, Result, last_setup, last_turn

IDLE_SECONDS = 15 * 60

_live: WeakValueDictionary[str, Chat] = WeakValueDictionary()  # one object a chat, however many tabs show it
_recent: dict[Chat, float] = {}  # keeps a chat in memory across a reload
_lock = threading.RLock()


def new(access: Access, entries: Sequence[Entry] = (), title: str = "") -> Chat:
    """A chat is saved from its first entry on."""
    id = secrets.token_hex(8)
    chat = _hold(Chat(_folder(id), access, entries, store.Record(store.current(), id, access.user, title)))
    if entries:
        check_room(access)
        chat.append()
    return chat


def find(access: Access, id: str) -> Chat | None:
    """Raises Unavailable if the chat is not in memory and the store cannot be read."""
    if not re.fullmatch("[0-9a-f]{16}", id):
        return None
    with _lock:
        chat = _live.get(id)
        if chat and chat.access.user != access.user:
            return None
        if chat and not _outdated(chat):
            return _hold(chat)
        record = store.current().load(id, access.user)
        return _hold(Chat(_folder(id), access, record.saved, record)) if record else None


def hand_over(chat: Chat, access: Access) -> None:
    chat.access = access
    if chat.record:
        chat.record.hand_over(access.user)


def touch(chat: Chat) -> None:
    _recent[chat] = monotonic()


def check_room(access: Access) -> None:
    """Raise Refused if a visitor may not begin another chat."""
    with suppress(store.Unavailable):
        if not access.owner and len(store.current().chats(access.user)) >= limits.VISITOR_CHATS:
            raise Refused(f"You have {limits.VISITOR_CHATS} chats, which is the limit here. Delete one first.")


def copy(chat: Chat, entries: Sequence[Entry], title: str = "") -> Chat:
    """A new chat with these entries, and its own copy of the chat's files as they are now."""
    twin = new(chat.access, entries, title)
    if chat.folder.is_dir():
        shutil.copytree(chat.folder, twin.folder, symlinks=True)
    return twin


def branch(chat: Chat, result: Result) -> Chat:
    """A copy that ends with the step of one finished call, had it returned this instead. Resume it to go on."""
    entries = chat.entries
    place = next(at for at, entry in enumerate(entries) if entry.kind == "result" and entry.call_id == result.call_id)
    end = next(
        (at for at in range(place, len(entries)) if entries[at].kind not in ("result", "decision")), len(entries)
    )
    changed = (*entries[:place], cap(result, last_setup(entries[:place])), *entries[place + 1 : end])
    pause = Halt("branched", "You changed a result here. The original chat is unchanged.")
    title = chat.record.title if chat.record else store.title_of(entries)
    return copy(chat, [*changed, *closing(last_turn(changed), pause)], store.tidy_title(f"What if: {title}"))


def rename(access: Access, id: str, title: str) -> None:
    title = store.tidy_title(title)
    store.current().rename(id, access.user, title)
    if (chat := _live.get(id)) and chat.record and chat.access.user == access.user:
        chat.record.title = title


def delete(access: Access, id: str) -> None:
    if (chat := _live.get(id)) and chat.access.user == access.user:
        chat.unqueue()
        chat.stop()
    if store.current().delete(id, access.user):
        _forget(id)


def visitor_days() -> float:
    return settings.number("VITRINA_VISITOR_DAYS", 7)


def sweep() -> None:
    """Let go of idle chats, and delete visitors' expired ones."""
    for chat, touched in list(_recent.items()):
        keep = chat.busy or (chat.access.owner and (chat.waiting or (chat.record and chat.record.problem)))
        if monotonic() - touched > IDLE_SECONDS and not keep:
            _recent.pop(chat, None)
    with suppress(store.Unavailable):
        for id in store.current().expire(time() - visitor_days() * 86400):
            _forget(id)


@cache
def keep_sweeping() -> None:
    async def forever() -> None:
        while True:
            await in_thread(sweep)
            await asyncio.sleep(IDLE_SECONDS / 3)

    submit(forever())


def _outdated(chat: Chat) -> bool:
    """Whether another process has gone on with the chat."""
    if chat.busy or not chat.record or not chat.record.revision:
        return False
    with suppress(store.Unavailable):
        return store.current().revision(chat.id, chat.access.user) != chat.record.revision
    return False


def _hold(chat: Chat) -> Chat:
    _live[chat.id] = chat
    touch(chat)
    return chat


def _forget(id: str) -> None:
    if chat := _live.pop(id, None):
        _recent.pop(chat, None)
    shutil.rmtree(_folder(id), ignore_errors=True)


def _folder(id: str) -> Path:
    return settings.home() / "chats" / id
