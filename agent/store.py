"""Saved chats, preferences and counters. Reads raise Unavailable; writes happen in the background."""

import json
import os
import re
import unicodedata
from collections.abc import Sequence
from concurrent.futures import Future
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from time import time

from agent import settings
from agent.database import Database
from agent.database import Unavailable as Unavailable
from agent.serial import dump_entry, load_entries
from agent.transcript import Entry, Json

TITLE_CHARACTERS = 80


@dataclass(frozen=True)
class Listing:
    id: str
    title: str
    updated: float


class Store(Database):
    def chats(self, person: str, search: str = "", most: int = 1_000_000) -> list[Listing]:
        """A person's chats, newest first. A search looks in titles and in what was said, whatever the accents."""
        statement, values = "SELECT id, title, updated FROM chats WHERE person = ?", [person]
        for word in _fold(search).split()[:8]:
            statement += """ AND (folded_title LIKE ? ESCAPE '!'
                OR EXISTS (SELECT 1 FROM entries WHERE chat = id AND folded_text LIKE ? ESCAPE '!'))"""
            values += 2 * ["%" + re.sub("([!%_])", r"!\1", word) + "%"]
        return [Listing(*row) for row in self.rows(statement + " ORDER BY updated DESC LIMIT ?", *values, most)]

    def revision(self, chat: str, person: str) -> int | None:
        rows = self.rows("SELECT revision FROM chats WHERE id = ? AND person = ?", chat, person)
        return rows[0][0] if rows else None

    def load(self, chat: str, person: str) -> "Record | None":
        rows = self.rows(
            """SELECT title, revision, body FROM chats JOIN entries ON chat = id
            WHERE id = ? AND person = ? ORDER BY place""",
            chat,
            person,
        )
        if not rows:
            return None
        record = Record(self, chat, person, title=rows[0][0])
        record.revision, record.size = rows[0][1], sum(len(row[2]) for row in rows)
        try:
            record.saved = tuple(load_entries([row[2] for row in rows]))
        except ValueError:
            raise Unavailable("the saved chat is damaged") from None
        return record

    def rename(self, chat: str, person: str, title: str) -> None:
        self.change(
            "UPDATE chats SET title = ?, folded_title = ? WHERE id = ? AND person = ?",
            title,
            _fold(title),
            chat,
            person,
        ).result()

    def delete(self, chat: str, person: str) -> bool:
        return bool(self.change("DELETE FROM chats WHERE id = ? AND person = ?", chat, person).result())

    def expire(self, before: float) -> list[str]:
        """Delete the visitors' chats that were last used before then, and return their ids."""
        self.change("DELETE FROM counters WHERE made < ?", time() - 2 * 86400)
        return [
            row[0]
            for row in self.rows("DELETE FROM chats WHERE person <> 'owner' AND updated < ? RETURNING id", before)
        ]

    def preferences(self, person: str) -> Json:
        rows = self.rows("SELECT body FROM preferences WHERE person = ?", person)
        return dict(json.loads(rows[0][0])) if rows else {}

    def prefer(self, person: str, preferences: Json) -> None:
        statement = "INSERT INTO preferences VALUES (?, ?) ON CONFLICT (person) DO UPDATE SET body = excluded.body"
        self.change(statement, person, json.dumps(preferences))

    def count(self, name: str, amount: int, cap: int) -> bool:
        """Add to a counter unless that would pass the cap. One statement, so it holds across processes."""
        statement = """INSERT INTO counters VALUES (?, ?, ?) ON CONFLICT (name)
            DO UPDATE SET total = counters.total + excluded.total WHERE counters.total + excluded.total <= ?"""
        return amount <= cap and bool(self.change(statement, name, amount, time(), cap).result())

    def adjust(self, name: str, amount: int) -> None:
        self.change("UPDATE counters SET total = total + ? WHERE name = ?", amount, name)


class Record:
    """One chat's place in the store. A write that fails is made up for by the next."""

    def __init__(self, store: Store, id: str, person: str, title: str = "") -> None:
        self.store, self.id, self.person, self.title = store, id, person, title
        self.saved: Sequence[Entry] = ()
        self.revision = self.size = 0
        self.problem = ""  # why the chat is not being saved
        self.overtaken = False  # another process has changed or deleted it

    def write(self, entries: Sequence[Entry]) -> Future[None]:
        """Bring the store up to these entries. The future never fails: see `problem`."""
        self.title = self.title or title_of(entries)
        return self.store.submit(lambda: self._commit(entries))

    def hand_over(self, person: str) -> None:
        self.person = person
        self.store.change("UPDATE chats SET person = ? WHERE id = ?", person, self.id)

    def _commit(self, entries: Sequence[Entry]) -> None:
        try:
            added = self.store.transact(lambda: self._add(entries))
        except Unavailable as error:
            self.problem = str(error)
            return
        if added is None:
            self.problem, self.overtaken = "it was changed in another window, so reload this one", True
        else:
            self.problem, self.saved = "", entries
            self.revision, self.size = self.revision + 1, self.size + added

    def _add(self, entries: Sequence[Entry]) -> int | None:
        """Write what is new and return its size, or None if the saved chat is no longer the one that we know."""
        sql, kept = self.store.sql, min(len(entries), len(self.saved))
        while kept and entries[kept - 1] is not self.saved[kept - 1]:
            kept -= 1
        if not self.revision:
            sql(
                "INSERT INTO chats VALUES (?, ?, ?, ?, 0, 0) ON CONFLICT DO NOTHING",
                self.id,
                self.person,
                self.title,
                _fold(self.title),
            )
        bump = "UPDATE chats SET revision = revision + 1, updated = ? WHERE id = ? AND revision = ?"
        if not sql(bump, time(), self.id, self.revision).rowcount:
            return None
        if kept < len(self.saved):
            sql("DELETE FROM entries WHERE chat = ? AND place >= ?", self.id, kept)
        size = 0
        for place, entry in enumerate(entries[kept:], kept):
            body, said = dump_entry(entry), entry.text if entry.kind == "user" or entry.kind == "reply" else ""
            sql("INSERT INTO entries VALUES (?, ?, ?, ?)", self.id, place, _fold(said), body)
            size += len(body)
        return size


def current() -> Store:
    return _store(os.environ.get("VITRINA_DATABASE_URL") or settings.home() / "vitrina.db")


@cache
def _store(place: str | Path) -> Store:
    return Store(place)


def title_of(entries: Sequence[Entry]) -> str:
    first = entries[0]
    assert first.kind == "user"
    return tidy_title(first.text or ", ".join(file.name for file in first.attachments))


def tidy_title(text: str) -> str:
    title = " ".join(text[:1000].replace("\0", " ").split()) or "Untitled"
    return title if len(title) <= TITLE_CHARACTERS else title[: TITLE_CHARACTERS - 1].rstrip() + "…"


def _fold(text: str) -> str:
    """Without case, accents or the NUL that PostgreSQL cannot hold."""
    return re.sub("[\0\u0300-\u036f]", "", unicodedata.normalize("NFKD", text.casefold()))
