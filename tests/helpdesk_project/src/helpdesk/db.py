import functools
import logging
from datetime import date, timedelta

from helpdesk.models import Priority, Ticket

log = logging.getLogger(__name__)

SUBJECTS = ["VPN drops", "Locked out", "Laptop is slow", "Printer jams"]
TICKETS = {
    n: Ticket(n, f"{SUBJECTS[n % 4]} ({n})", list(Priority)[n % 3], date(2026, 10, 1) + timedelta(n))
    for n in range(1, 81)
}
ARTICLES = ["Reset your password", "Set up the VPN", "Clear a paper jam"]


def audited(action):
    """Log each change, for the auditors."""

    @functools.wraps(action)
    def wrapper(*args, **kwargs):
        log.info("%s %s %s", action.__name__, args, kwargs)
        return action(*args, **kwargs)

    return wrapper


def find(ticket_id):
    """Return a ticket, or raise LookupError."""
    if ticket_id not in TICKETS:
        raise LookupError(f"no ticket {ticket_id}")
    return TICKETS[ticket_id]
