"""The database's tables, and the migration from an older format."""

import json
import re
import unicodedata
from collections.abc import Iterable
from contextlib import suppress

from vitrina.agent import settings
from vitrina.agent.storage import format_1
from vitrina.agent.storage.connection import Database, Unavailable
from vitrina.agent.storage.serial import VERSION, dump_entry, dump_state
from vitrina.agent.transcript import Entry

TABLES = (
    "CREATE TABLE IF NOT EXISTS format (version INTEGER PRIMARY KEY)",
    """CREATE TABLE IF NOT EXISTS chats (id TEXT PRIMARY KEY, person TEXT NOT NULL, title TEXT NOT NULL,
       folded_title TEXT NOT NULL, updated DOUBLE PRECISION NOT NULL, revision INTEGER NOT NULL,
       state TEXT NOT NULL)""",
    "CREATE INDEX IF NOT EXISTS chats_by_person ON chats (person, updated)",
    """CREATE TABLE IF NOT EXISTS entries (chat TEXT REFERENCES chats ON DELETE CASCADE, place INTEGER,
       folded_text TEXT NOT NULL, body TEXT NOT NULL, turn TEXT NOT NULL, PRIMARY KEY (chat, place))""",
    "CREATE TABLE IF NOT EXISTS preferences (person TEXT PRIMARY KEY, body TEXT NOT NULL)",
    """CREATE TABLE IF NOT EXISTS counters (name TEXT PRIMARY KEY, total BIGINT NOT NULL,
       made DOUBLE PRECISION NOT NULL)""",
)


def prepare(database: Database) -> None:
    """Create or migrate the tables, in one transaction: if it is cut short, the store stays as it was."""
    sql = database.sql
    with suppress(Exception):  # A new database has no such table.
        if _version(database) == VERSION:
            return  # This avoids taking the write lock, which another process may hold.
    sql("BEGIN" if database.remote else "BEGIN IMMEDIATE")
    if database.remote:
        sql("SELECT pg_advisory_xact_lock(8501)")  # Replicas that start together take turns.
    sql(TABLES[0])
    version = _version(database)
    if version > VERSION:
        raise Unavailable("the saved chats come from a newer Vitrina, so upgrade this one")
    if version == 1:
        _migrate_format_1(database)
    _create_tables(database)
    sql("INSERT INTO format VALUES (?) ON CONFLICT DO NOTHING", VERSION)
    sql("COMMIT")


def insert_entries(database: Database, chat: str, first_place: int, entries: Iterable[tuple[str, Entry]]) -> None:
    """Insert entries, each given with the id of its turn."""
    for place, (turn, entry) in enumerate(entries, first_place):
        body, said = dump_entry(entry), entry.text if entry.kind == "user" or entry.kind == "reply" else ""
        database.sql("INSERT INTO entries VALUES (?, ?, ?, ?, ?)", chat, place, fold(said), body, turn)


def fold(text: str) -> str:
    """Normalise text for searching: remove case, accents, and the NUL that PostgreSQL cannot store."""
    return re.sub("[\0\u0300-\u036f]", "", unicodedata.normalize("NFKD", text.casefold()))


def _version(database: Database) -> int:
    return database.sql("SELECT max(version) FROM format").fetchone()[0] or 0


def _create_tables(database: Database) -> None:
    for statement in TABLES:
        database.sql(statement)


def _migrate_format_1(database: Database) -> None:
    """Copy every chat to new tables. New columns have no default, so a replica on the old release fails harmlessly."""
    sql = database.sql
    sql("DROP INDEX chats_by_person")
    sql("ALTER TABLE entries RENAME TO old_entries")
    sql("ALTER TABLE chats RENAME TO old_chats")
    _create_tables(database)
    for id, title in sql("SELECT id, title FROM old_chats").fetchall():
        bodies = [row[0] for row in sql("SELECT body FROM old_entries WHERE chat = ? ORDER BY place", id).fetchall()]
        try:
            state = format_1.chat([json.loads(body) for body in bodies], title, settings.home() / "chats" / id)
        except ValueError:  # It was damaged already, and is kept as it is.
            sql("INSERT INTO chats SELECT *, '' FROM old_chats WHERE id = ?", id)
            sql("INSERT INTO entries SELECT *, '' FROM old_entries WHERE chat = ?", id)
        else:
            sql("INSERT INTO chats SELECT *, ? FROM old_chats WHERE id = ?", dump_state(state), id)
            entries = [(turn, entry) for turn, group in state.history.turns.items() for entry in group]
            insert_entries(database, id, 0, entries)
    sql("DROP TABLE old_entries")
    sql("DROP TABLE old_chats")
    for person, body in sql("SELECT person, body FROM preferences").fetchall():
        with suppress(ValueError):
            upgraded = json.dumps(format_1.preferences(json.loads(body)))
            sql("UPDATE preferences SET body = ? WHERE person = ?", upgraded, person)
