"""The budget's accounts, kept in the store's counters so that they hold across processes. Money is in microdollars.

A reservation counts as spent from the start, and what it did not use is given back. While its request is under way it
also has a `held` row, which tells other requests that waiting may help. If its process dies, that row goes stale and
the money stays spent, as the provider may have billed it.
"""

import asyncio
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from time import time
from typing import Literal

from vitrina.agent.storage.connection import NOT_ANSWERING, WAIT_SECONDS, Database, Unavailable
from vitrina.agent.transcript import new_id

LEAST_OUTPUT = 256  # A reply with fewer tokens is not worth asking for.
RENEW_SECONDS = 5
STALE_SECONDS = 20

Limit = Literal["budget", "share", "rate"]


@dataclass(frozen=True)
class Allowance:
    """`budget` is for all visitors in a day. `share` (money) and `rate` (requests) are for each one in a clock hour."""

    budget: int
    share: int
    rate: float


@dataclass(frozen=True)
class Quote:
    """The most that a request's input can cost, and its output of up to `tokens` tokens."""

    input: int
    output: int
    tokens: int

    @property
    def whole(self) -> int:
        return self.input + self.output

    @property
    def least(self) -> int:
        """The cost with the shortest output that is of use."""
        return self.cost_of(min(self.tokens, LEAST_OUTPUT))

    def cost_of(self, tokens: int) -> int:
        return self.input + (self.output * tokens + self.tokens - 1) // self.tokens

    def tokens_for(self, money: int) -> int:
        return (money - self.input) * self.tokens // self.output


@dataclass(frozen=True)
class Verdict:
    """`limit` is what stands in the way, or what shortened the output to `tokens`. It has `left` until `ends`."""

    outcome: Literal["granted", "wait", "refused"]
    limit: Limit | None
    at: datetime
    tokens: int = 0
    left: int = 0

    @property
    def ends(self) -> datetime:
        hour = self.at.replace(minute=0, second=0, microsecond=0)
        return hour.replace(hour=0) + timedelta(days=1) if self.limit == "budget" else hour + timedelta(hours=1)


class Reservation:
    """One request's claim on the budget. Always `settle` it, even if `make` was cancelled or failed."""

    def __init__(self, database: Database, user: str, quote: Quote, allowance: Allowance) -> None:
        self.database, self.user, self.quote, self.allowance = database, user, quote, allowance
        self._day = self._hour = self._row = ""  # The parts of its counters' names, and its `held` row once it has one.

    async def make(self) -> Verdict:
        """Reserve the whole quote, or as much as is left. Raises Unavailable."""
        database = self.database
        try:
            async with asyncio.timeout(database.time_left(WAIT_SECONDS)):
                return await asyncio.wrap_future(database.submit(lambda: database.transact(self._reserve)))
        except TimeoutError:
            raise Unavailable(NOT_ANSWERING) from None

    async def keep_fresh(self) -> None:
        """Show other processes that the request is still under way, until this is cancelled."""
        while True:
            await asyncio.sleep(RENEW_SECONDS)
            self.database.change("UPDATE counters SET made = ? WHERE name = ?", time(), self._row)

    def settle(self, spent: int, counts: bool) -> None:
        """Replace the reservation with what was spent. Unless the request `counts`, it is taken off the rate."""

        def correct() -> None:
            self._add(f"spent {self._day}", 0)
            reserved = self._total(self._row)
            if self.database.sql("DELETE FROM counters WHERE name = ?", self._row).rowcount:  # So a retry is harmless.
                self._count(spent - reserved, 0 if counts else -1)

        self.database.write_with_retry(self, lambda: self.database.transact(correct) if self._row else None)

    def _reserve(self) -> Verdict:
        now = datetime.now(UTC)
        self._day, self._hour = f"{now:%F}", f"{now:%F %H} {self.user}"
        self._add(f"spent {self._day}", 0)  # In PostgreSQL this locks the row, so that processes take turns.
        verdict = self._judge(now)
        if verdict.outcome == "granted":
            self._row, amount = f"held {self._hour} {new_id()}", self.quote.cost_of(verdict.tokens)
            self._add(self._row, amount)
            self._count(amount, 1)
        return verdict

    def _judge(self, now: datetime) -> Verdict:
        quote, allowance = self.quote, self.allowance
        accounts: list[tuple[Limit, int, str]] = [
            ("budget", allowance.budget, self._day),
            ("share", allowance.share, self._hour),
        ]
        short: dict[Limit, tuple[int, int]] = {}  # What is free and what is held, wherever the whole does not fit.
        for limit, cap, name in accounts:
            free = cap - self._total(f"spent {name}")
            if quote.whole > max(0, free):
                held = self._held(name)
                short[limit] = free, held
                if quote.least > free + held:
                    return Verdict("refused", limit, now, left=max(0, free + held))
        if self._total(f"requests {self._hour}") + 1 > allowance.rate:
            return Verdict("refused", "rate", now)
        if waits_for := [limit for limit, (_, held) in short.items() if held]:
            return Verdict("wait", waits_for[-1], now)
        if not short:
            return Verdict("granted", None, now, quote.tokens)
        tightest = min(short, key=short.__getitem__)
        return Verdict("granted", tightest, now, quote.tokens_for(short[tightest][0]))

    def _count(self, money: int, requests: int) -> None:
        self._add(f"spent {self._day}", money)
        self._add(f"spent {self._hour}", money)
        self._add(f"requests {self._hour}", requests)

    def _add(self, name: str, amount: int) -> None:
        statement = """INSERT INTO counters VALUES (?, ?, ?)
            ON CONFLICT (name) DO UPDATE SET total = counters.total + excluded.total"""
        self.database.sql(statement, name, amount, time())

    def _total(self, name: str) -> int:
        row = self.database.sql("SELECT total FROM counters WHERE name = ?", name).fetchone()
        return int(row[0]) if row else 0

    def _held(self, name: str) -> int:
        statement = "SELECT sum(total) FROM counters WHERE name LIKE ? AND made > ?"
        return int(self.database.sql(statement, f"held {name} %", time() - STALE_SECONDS).fetchone()[0] or 0)
