"""A problem that only the host can mend goes to the log, and its details are kept from visitors."""

import logging
import re
from dataclasses import dataclass, field
from datetime import date
from functools import lru_cache
from urllib.parse import urlsplit


@dataclass(frozen=True)
class _Message:
    topic: str
    day: date
    text: str = field(compare=False)


def tell(text: str, topic: str = "") -> None:
    """Log a problem once a day, however many requests meet it. Texts with the same `topic` count as one problem."""
    _log_once(_Message(topic or text, date.today(), text))


def without_address(text: str, url: str) -> str:
    """A server's words as a visitor may read them, which is without the address that the host has set for it."""
    host = re.escape(urlsplit(url).hostname or url)
    return re.sub(
        rf"(https?://([^\s/@]{{1,200}}@)?)?\[?(?<![\w.]){host}\b\]?(:\d+)?(/\S*)?",
        "[address]",
        text,
        flags=re.IGNORECASE,
    )


@lru_cache(maxsize=1000)
def _log_once(message: _Message) -> None:
    logging.getLogger("vitrina").warning("For the host: %s", message.text)
