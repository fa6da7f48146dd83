"""Saved chats, preferences and counters. Reads raise Unavailable; writes go on in the background until they succeed."""

import asyncio
import json
import os
import re
import secrets
from collections import Counter
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from time import time

from vitrina.agent import settings
from vitrina.agent.storage import schema
from vitrina.agent.storage.connection import BRIEF_WAIT_SECONDS, LOCK_SECONDS, WAIT_SECONDS, Database
from vitrina.agent.storage.connection import Unavailable as Unavailable
from vitrina.agent.storage.schema import fold
from vitrina.agent.storage.serial import Header, dump_state, load_state
from vitrina.agent.storage.state import State
from vitrina.agent.transcript import Json

PREFERENCES_SECONDS = 2  # The first page load may have to wait for the database to connect.


@dataclass(frozen=True)
class Listing:
    id: str
    title: str


class Store(Database):
    def __init__(self, place: str | Path) -> None:
        super().__init__(place, schema.prepare)
        self.list_changes: Counter[str] = Counter()  # How often this process has changed each user's list of chats.
        self._preferences: dict[str, Json] = {}  # Each user's, as last read.
        self._patches: dict[str, list[Json]] = {}  # Changes to them that are not written yet.

    def chats(self, person: str, search: str = "", most: int = 1_000_000) -> Future[list[Listing]]:
        """List a user's chats, newest first. A search looks in titles and messages, ignoring case and accents."""
        statement, values = "SELECT id, title FROM chats WHERE person = ?", [person]
        for word in fold(search).split()[:8]:
            statement += """ AND (folded_title LIKE ? ESCAPE '!'
                OR EXISTS (SELECT 1 FROM entries WHERE chat = id AND folded_text LIKE ? ESCAPE '!'))"""
            pattern = "%" + re.sub("([!%_])", r"!\1", word) + "%"
            values += [pattern, pattern]
        statement += " ORDER BY updated DESC LIMIT ?"
        return self.query(lambda: [Listing(*row) for row in self.sql(statement, *values, most).fetchall()])

    def load(self, chat: str, person: str) -> Record | None:
        def read() -> tuple[tuple[int, str] | None, list[tuple[str, str]]]:
            head = self.sql("SELECT revision, state FROM chats WHERE id = ? AND person = ?", chat, person).fetchone()
            rows = self.sql("SELECT turn, body FROM entries WHERE chat = ? ORDER BY place", chat) if head else None
            return head, rows.fetchall() if rows else []

        head, rows = self.wait(self.query(read))
        if not head:
            return None
        record = Record(self, chat, person)
        record.revision = head[0]
        try:
            record.saved = record.wanted = load_state(head[1], rows)
        except ValueError:
            raise Unavailable("the saved chat is damaged") from None
        return record

    def delete(self, chat: str, person: str, then: Callable[[bool], None]) -> None:
        """Delete a chat. On success, even after the wait has timed out, `then` is told whether the chat existed."""

        def work() -> None:
            statement = "DELETE FROM chats WHERE id = ? AND person = ?"
            then(bool(self.transact(lambda: self.sql(statement, chat, person).rowcount)))
            self.list_changes[person] += 1
            self._erase_deleted()

        self.wait(self.submit(work))

    def expire(self, before: float) -> list[str]:
        """Delete the visitors' chats that were last used before then, and return their ids."""

        def work() -> list[str]:
            self.sql("DELETE FROM counters WHERE made < ?", time() - 2 * 86400)
            # RETURNING would need SQLite 3.35. Each delete checks again, as another server may have just used the chat.
            old = "FROM chats WHERE person <> 'owner' AND updated < ?"
            ids = [row[0] for row in self.sql(f"SELECT id {old} ORDER BY id", before).fetchall()]
            return [id for id in ids if self.sql(f"DELETE {old} AND id = ?", before, id).rowcount]

        expired = self.submit(lambda: self.transact(work)).result()  # No timeout: only the background clean-up waits.
        if expired:
            self.submit(self._erase_deleted)
        return expired

    def preferences(self, person: str) -> Json:
        """Read a user's preferences. If the database is down, return the last ones read, with the changes since."""
        patches = list(self._patches.get(person, ()))
        with suppress(Unavailable):
            seconds = BRIEF_WAIT_SECONDS if self.outage or person in self._preferences else PREFERENCES_SECONDS
            self.wait(self.query(lambda: self._read_preferences(person)), seconds)
        return patched(self._preferences.get(person, {}), *patches)

    def prefer(self, person: str, patch: Json) -> None:
        """Change only what the patch names, so that no tab undoes what another has chosen."""
        waiting = self._patches.setdefault(person, [])
        waiting.append(patch)

        def write() -> None:
            patches = list(waiting)
            statement = "INSERT INTO preferences VALUES (?, ?) ON CONFLICT (person) DO UPDATE SET body = excluded.body"
            self.transact(
                lambda: self.sql(statement, person, json.dumps(patched(self._read_preferences(person), *patches)))
            )
            self._preferences[person] = patched(self._preferences[person], *patches)
            del waiting[: len(patches)]

        self.write_with_retry(("preferences", person), write)

    def _read_preferences(self, person: str) -> Json:
        row = self.sql("SELECT body FROM preferences WHERE person = ?", person).fetchone()
        self._preferences[person] = json.loads(row[0]) if row else {}
        return self._preferences[person]

    def _erase_deleted(self) -> None:
        """Empty SQLite's write-ahead log, which still holds deleted rows. That is retried while others are reading."""

        def empty_the_log() -> None:
            self.transact(lambda: None, writes=False)  # This connects, if need be.
            self.sql("PRAGMA busy_timeout = 0")
            busy = self.sql("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]
            self.sql(f"PRAGMA busy_timeout = {LOCK_SECONDS * 1000}")
            if busy:
                raise Unavailable("the database is being read")

        if not self.remote:
            self.write_with_retry("scrub", empty_the_log)


class Record:
    """One chat in the database. `saved` is what is stored, and background writes bring it up to `wanted`."""

    def __init__(self, store: Store, id: str, person: str) -> None:
        self.store, self.id, self.person = store, id, person
        self.saved = self.wanted = State()
        self.revision = 0  # A random number that changes with each write. It is 0 until the first.
        self.changed_elsewhere = False  # Whether another process has changed or deleted the chat.
        self.deleted = False
        self._failure = ""
        self._unconfirmed: tuple[int, State] | None = None  # A write that may have committed despite an error.

    @property
    def behind(self) -> bool:
        return self.wanted is not self.saved and not self.deleted

    @property
    def problem(self) -> str:
        """Why the chat is not being saved, or ""."""
        if self.changed_elsewhere:
            return "it has been changed on another server"
        return (self.store.outage or self._failure) if self.behind else ""

    def write(self, state: State) -> None:
        self.wanted = state
        self.store.write_with_retry(self, self._commit)

    async def settled(self) -> bool:
        """Wait until the database holds no outdated state of the chat. Return False if another process changed it."""
        while self.behind and not self.changed_elsewhere and (self.revision or not self.problem):
            await asyncio.sleep(0.2 if self.problem else 0.005)
        return not self.changed_elsewhere

    def outdated(self, seconds: float = WAIT_SECONDS) -> bool:
        """Whether another process has changed or deleted the chat."""

        def differs() -> bool:
            return bool(self.revision) and not self._unconfirmed and self._stored_revision() != self.revision

        return self.changed_elsewhere or self.store.wait(self.store.query(differs), seconds)

    def _stored_revision(self) -> int:
        row = self.store.sql("SELECT revision FROM chats WHERE id = ?", self.id).fetchone()
        return int(row[0]) if row else 0

    def _commit(self) -> None:
        state, title = self.wanted, self.saved.title if self.revision else None
        if not self.behind or self.changed_elsewhere:
            return
        try:
            self.changed_elsewhere = not self.store.transact(lambda: self._add(state))
        except Unavailable as error:
            self._failure = str(error)
            raise
        if self._unconfirmed and not self.changed_elsewhere:
            self.revision, self.saved = self._unconfirmed
            self._unconfirmed, self._failure = None, ""
            if title != state.title:
                self.store.list_changes[self.person] += 1

    def _add(self, state: State) -> bool:
        """Write what is new. Return False if another process has changed the saved chat."""
        if self._unconfirmed and self._stored_revision() == self._unconfirmed[0]:
            self.revision, self.saved = self._unconfirmed
        sql, saved, revision = self.store.sql, self.saved, 1 + secrets.randbelow(2**31 - 1)
        if not self.revision:
            sql("INSERT INTO chats VALUES (?, ?, '', '', 0, 0, '') ON CONFLICT DO NOTHING", self.id, self.person)
        statement = "UPDATE chats SET revision = ?, person = ? WHERE id = ? AND revision = ?"
        if not sql(statement, revision, self.person, self.id, self.revision).rowcount:
            return False
        if not self.revision or Header.of(state) != Header.of(saved) or state.title != saved.title:
            statement = "UPDATE chats SET title = ?, folded_title = ?, state = ? WHERE id = ?"
            sql(statement, state.title, fold(state.title), dump_state(state), self.id)
        known = saved.history.turns
        new = [(id, entry) for id, turn in state.history.turns.items() for entry in turn[len(known.get(id, ())) :]]
        if new or not self.revision or len(state.queue) > len(saved.queue):
            sql("UPDATE chats SET updated = ? WHERE id = ?", time(), self.id)
        schema.insert_entries(self.store, self.id, sum(map(len, known.values())), new)
        self._unconfirmed = revision, state
        return True


def current() -> Store:
    return _store(os.environ.get("VITRINA_DATABASE_URL") or settings.home() / "vitrina.db", os.getpid())


@cache
def _store(place: str | Path, process: int) -> Store:
    return Store(place)


def patched(document: Json, *patches: Json) -> Json:
    """Apply JSON Merge Patches: objects are merged, and None removes a key."""
    result = dict(document)
    for patch in patches:
        for name, value in patch.items():
            if value is None:
                result.pop(name, None)
            else:
                result[name] = patched(result.get(name, {}), value) if isinstance(value, dict) else value
    return result
