"""One connection to SQLite or PostgreSQL, used by one thread. Other threads queue work, and wait with a timeout."""

import atexit
import logging
import threading
from collections.abc import Callable, Hashable
from concurrent.futures import Future
from contextlib import suppress
from pathlib import Path
from queue import SimpleQueue
from time import monotonic
from typing import Any

WAIT_SECONDS = 5  # How long to wait for something that the user asked for.
BRIEF_WAIT_SECONDS = 0.25  # How long to wait for something that a page can be drawn without.
LOCK_SECONDS = 1  # How long to wait for another process to finish writing to SQLite.
RETRY_SECONDS = 1
STALLED_SECONDS = 2
NOT_ANSWERING = "the database is not answering"


class Unavailable(Exception):
    """The database could not be used. The message is safe to show: it holds no address or password."""


class Database:
    """`place` is a PostgreSQL URL or the path of an SQLite file. `prepare` runs on each new connection."""

    def __init__(self, place: str | Path, prepare: Callable[[Database], None]) -> None:
        self.place, self._prepare = place, prepare
        self._connection: Any = None
        self._jobs: SimpleQueue[tuple[Callable[[], Any], Future[Any]]] = SimpleQueue()
        self._working_since: float | None = None
        self._failure, self._failed_at = "", 0.0
        self._pending: dict[Hashable, Callable[[], None]] = {}  # The writes that have not succeeded yet.
        self._retry: threading.Timer | None = None
        threading.Thread(target=self._serve, name="vitrina-store", daemon=True).start()
        atexit.register(self.flush)

    @property
    def remote(self) -> bool:
        return isinstance(self.place, str)

    @property
    def outage(self) -> str:
        """Why writes are not getting through, or ""."""
        return self._failure or (NOT_ANSWERING if self._stalled_for() > STALLED_SECONDS else "")

    # Any thread may call these.

    def submit[T](self, work: Callable[[], T]) -> Future[T]:
        """Queue work for the connection's thread."""
        future = Future[T]()
        self._jobs.put((work, future))
        return future

    def time_left(self, seconds: float) -> float:
        """Return `seconds` less the time that the current job has taken, so that a stall does not delay every page."""
        return max(0, seconds - self._stalled_for())

    def wait[T](self, future: Future[T], seconds: float = WAIT_SECONDS) -> T:
        try:
            return future.result(self.time_left(seconds))
        except TimeoutError:
            future.cancel()
            raise Unavailable(self._failure or NOT_ANSWERING) from None

    def query[T](self, work: Callable[[], T]) -> Future[T]:
        return self.submit(lambda: self.transact(work, writes=False))

    def change(self, statement: str, *values: object) -> Future[int]:
        """Try a statement once. The future gives the number of rows changed."""
        return self.submit(lambda: self.transact(lambda: int(self.sql(statement, *values).rowcount)))

    def write_with_retry(self, key: Hashable, write: Callable[[], None]) -> None:
        """Run a write in the background, again and again until it does not raise Unavailable.

        It replaces any unfinished write with the same key.
        """

        def register() -> None:
            self._pending[key] = write
            self._try_write(key)

        self.submit(register)

    def flush(self) -> None:
        """Try each pending write once more, and wait for that."""
        with suppress(Unavailable):
            self.wait(self.submit(self._retry_writes))

    # Only submitted work may call these, since it runs on the connection's thread.

    def sql(self, statement: str, *values: object) -> Any:
        return self._connection.execute(statement.replace("?", "%s") if self.remote else statement, values)

    def transact[T](self, work: Callable[[], T], writes: bool = True) -> T:
        """Run `work` in one transaction. Any error is raised as Unavailable."""
        if self._failure and (writes or not self._connection) and monotonic() < self._failed_at + RETRY_SECONDS:
            raise Unavailable(self._failure)  # Otherwise each queued job would wait for a dead server in turn.
        try:
            self._begin("BEGIN IMMEDIATE" if writes and not self.remote else "BEGIN")
            value = work()
            self.sql("COMMIT")
        except Exception as error:
            self._fail(error)
            raise Unavailable(self._failure) from None
        if writes or not self._pending:
            self._failure = ""
        return value

    def _fail(self, error: Exception) -> None:
        locked = getattr(error, "sqlite_errorname", "").startswith("SQLITE_BUSY")
        why = "the database is locked" if locked else f"the database failed ({type(error).__name__})"
        why = str(error) if isinstance(error, Unavailable) else why
        if why != self._failure:
            where = "VITRINA_DATABASE_URL" if self.remote else self.place  # A URL or its error can hold a password.
            logging.warning("The store at %s failed: %s", where, why if self.remote else error)
        self._failure, self._failed_at = why, monotonic()
        can_still_read = locked and self._connection and not self._connection.in_transaction
        if not can_still_read:
            self._disconnect()

    def _try_write(self, key: Hashable) -> None:
        write = self._pending[key]
        try:
            write()
            del self._pending[key]
        except Exception as error:
            if not isinstance(error, Unavailable):
                logging.exception("A write to the store failed")
            if not self._retry:
                self._retry = threading.Timer(RETRY_SECONDS, self.submit, [self._retry_writes])
                self._retry.daemon = True
                self._retry.start()

    def _retry_writes(self) -> None:
        self._retry, self._failed_at = None, 0
        for key in list(self._pending):
            self._try_write(key)
        if self._pending:  # Move the first failure to the back, so that one bad write does not block the others.
            first = next(iter(self._pending))
            self._pending[first] = self._pending.pop(first)

    def _serve(self) -> None:
        while True:
            work, future = self._jobs.get()
            if future.set_running_or_notify_cancel():
                self._working_since = monotonic()
                try:
                    future.set_result(work())
                except Exception as error:
                    future.set_exception(error)
                self._working_since = None

    def _stalled_for(self) -> float:
        since = self._working_since
        return 0 if since is None else monotonic() - since

    def _begin(self, statement: str) -> None:
        if self._connection and self.remote:
            try:
                self.sql(statement)
                return
            except Exception:  # Hosted databases close idle connections.
                self._disconnect()
        if not self._connection:
            try:
                self._connect()
                self._prepare(self)
            except Exception:
                self._disconnect()
                raise
        self.sql(statement)

    def _connect(self) -> None:
        if isinstance(self.place, str):
            import psycopg

            deadlines: dict[str, Any] = {"connect_timeout": 3, "tcp_user_timeout": 10_000, "keepalives_idle": 10}
            self._connection = psycopg.connect(self.place, autocommit=True, prepare_threshold=None, **deadlines)
        else:
            import sqlite3

            self.place.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._connection = sqlite3.connect(self.place, timeout=LOCK_SECONDS, isolation_level=None)
            for pragma in ("journal_mode = WAL", "synchronous = NORMAL", "foreign_keys = ON", "secure_delete = ON"):
                self.sql(f"PRAGMA {pragma}")

    def _disconnect(self) -> None:
        with suppress(Exception):
            self._connection.close()
        self._connection = None
