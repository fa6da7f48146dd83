"""One connection to SQLite or PostgreSQL, used by one thread, so that no query ever holds up the loop."""

import logging
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from time import monotonic
from typing import Any, TypeVar

from agent.serial import VERSION

T = TypeVar("T")

SCHEMA = (
    "CREATE TABLE IF NOT EXISTS format (version INTEGER PRIMARY KEY)",
    """CREATE TABLE IF NOT EXISTS chats (id TEXT PRIMARY KEY, person TEXT NOT NULL, title TEXT NOT NULL,
       folded_title TEXT NOT NULL, updated DOUBLE PRECISION NOT NULL, revision INTEGER NOT NULL)""",
    "CREATE INDEX IF NOT EXISTS chats_by_person ON chats (person, updated)",
    """CREATE TABLE IF NOT EXISTS entries (chat TEXT REFERENCES chats ON DELETE CASCADE, place INTEGER,
       folded_text TEXT NOT NULL, body TEXT NOT NULL, PRIMARY KEY (chat, place))""",
    "CREATE TABLE IF NOT EXISTS preferences (person TEXT PRIMARY KEY, body TEXT NOT NULL)",
    """CREATE TABLE IF NOT EXISTS counters (name TEXT PRIMARY KEY, total BIGINT NOT NULL,
       made DOUBLE PRECISION NOT NULL)""",
)
RECONNECT_SECONDS = 3


class Unavailable(Exception):
    """The database could not be used. The message is safe to show: it holds no address or password."""


class Database:
    """`place` is a PostgreSQL URL or the path of an SQLite file."""

    def __init__(self, place: str | Path) -> None:
        self.place = place
        self._connection: Any = None
        self._failure: tuple[float, Unavailable] | None = None
        self._worker = ThreadPoolExecutor(1, "vitrina-store")

    def submit(self, work: Callable[[], T]) -> Future[T]:
        """Queue work for the connection's thread."""
        return self._worker.submit(work)

    def rows(self, statement: str, *values: object) -> list[Any]:
        return list(self.submit(lambda: self.transact(lambda: self.sql(statement, *values).fetchall())).result())

    def change(self, statement: str, *values: object) -> Future[int]:
        """The number of rows changed, for whoever wants to wait for it."""
        return self.submit(lambda: self.transact(lambda: int(self.sql(statement, *values).rowcount)))

    def sql(self, statement: str, *values: object) -> Any:
        """Run a statement, from within a transaction."""
        return self._connection.execute(statement.replace("?", "%s") if self._remote else statement, values)

    @property
    def _remote(self) -> bool:
        return isinstance(self.place, str)

    def transact(self, work: Callable[[], T]) -> T:
        """Run one transaction, from within submitted work. It raises Unavailable or nothing."""
        if self._failure and monotonic() < self._failure[0]:  # so that each page does not wait for a dead server
            raise Unavailable(*self._failure[1].args)
        try:
            self._begin()
            value = work()
            self.sql("COMMIT")
            return value
        except Exception as error:
            logging.warning("The store failed: %s", error if not self._remote else type(error).__name__)
            with suppress(Exception):
                self._connection.close()
            self._connection = None
            known = (
                error
                if isinstance(error, Unavailable)
                else Unavailable(f"the database failed ({type(error).__name__})")
            )
            self._failure = monotonic() + RECONNECT_SECONDS, known
            raise known from None

    def _begin(self) -> None:
        begin = "BEGIN" if self._remote else "BEGIN IMMEDIATE"
        if self._connection:
            with suppress(Exception):  # hosted databases close idle connections
                self.sql(begin)
                return
        self._connect()
        self.sql(begin)
        if self._remote:
            self.sql("SELECT pg_advisory_xact_lock(8501)")  # replicas that start together take turns
        for statement in SCHEMA:
            self.sql(statement)
        self.sql("INSERT INTO format VALUES (?) ON CONFLICT DO NOTHING", VERSION)
        if self.sql("SELECT max(version) FROM format").fetchone()[0] > VERSION:
            raise Unavailable("the saved chats come from a newer Vitrina, so upgrade this one")
        self.sql("COMMIT")
        self.sql(begin)

    def _connect(self) -> None:
        if isinstance(self.place, str):
            import psycopg

            self._connection = psycopg.connect(
                self.place, autocommit=True, connect_timeout=3, tcp_user_timeout=10_000, prepare_threshold=None
            )
        else:
            import sqlite3

            self.place.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._connection = sqlite3.connect(self.place, isolation_level=None)
            for pragma in ("journal_mode = WAL", "synchronous = NORMAL", "foreign_keys = ON"):
                self.sql(f"PRAGMA {pragma}")
