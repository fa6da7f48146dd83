"""What the support team's scripts may do with tickets."""

from __future__ import annotations

import argparse
import asyncio
from collections.abc import Callable
from datetime import date, timedelta
from functools import lru_cache
from typing import TYPE_CHECKING, Literal

from . import db
from .db import audited, find
from .models import NewTicket, Priority, Ticket

if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

    import pandas as pd


def get_ticket(ticket_id: int, /) -> Ticket:
    """Fetch one ticket.

    :param ticket_id: The number in the confirmation email.
    :raises LookupError: If there is no such ticket.
    """
    return find(ticket_id)


def search_tickets(text="", *, priority: Priority | None = None, since: date | None = None, limit=20) -> list[Ticket]:
    """Search tickets by subject.

    Args:
        text (str): Matched anywhere in the subject, ignoring case.
        priority: Only tickets of this priority.
        since: Only tickets opened on or after this day.
        limit (int): At most this many.

    Returns:
        The matches, oldest first.
    """
    found = [each for each in db.TICKETS.values() if text.lower() in each.subject.lower()]
    return [each for each in found if priority in (None, each.priority) and each.opened >= (since or date.min)][:limit]


@audited
def open_ticket(ticket: NewTicket, today: Callable[[], date] = date.today) -> Ticket:
    """Open a ticket. Search first, to avoid duplicates."""
    number = max(db.TICKETS) + 1
    db.TICKETS[number] = Ticket(number, ticket.subject, ticket.priority, today())
    return db.TICKETS[number]


@audited
def assign_ticket(ticket_id: int, assignee: str | None) -> None:
    """Give a ticket to someone, or to nobody."""
    find(ticket_id).assignee = assignee
    print(f"ticket {ticket_id} -> {assignee}")


def close_tickets(ticket_ids: Sequence[int]) -> Iterator[str]:
    """Close several tickets, reporting on each."""
    for number in ticket_ids:
        find(number).status = "closed"
        yield f"closed {number}"


def backlog_report(order_by: Literal["opened", "subject"] = "opened") -> pd.DataFrame:
    """List every open ticket.

    Parameters
    ----------
    order_by : {"opened", "subject"}
        The column to sort by.

    Returns
    -------
    DataFrame
        One row for each ticket.
    """
    import pandas as pd

    return pd.DataFrame(_open_tickets()).sort_values(order_by)


async def search_articles(words: list[str]) -> list[str]:
    """Find help articles whose title has any of the words."""
    await asyncio.sleep(0)
    return [title for title in db.ARTICLES if any(word.lower() in title.lower() for word in words)]


@lru_cache
def sla_deadline(opened: date, priority: Priority = Priority.NORMAL) -> date:
    """The day by which a ticket must be answered."""
    return opened + timedelta({Priority.LOW: 10, Priority.NORMAL: 3, Priority.URGENT: 1}[priority])


def _open_tickets():
    """The tickets that still need work."""
    return [each for each in db.TICKETS.values() if each.status == "open"]


def main():
    """Print a ticket."""
    parser = argparse.ArgumentParser()
    parser.add_argument("ticket", type=int)
    print(get_ticket(parser.parse_args().ticket))


if __name__ == "__main__":
    main()
