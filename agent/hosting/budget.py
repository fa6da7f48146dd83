"""Letting visitors use the host's models, at the host's cost, within a daily budget and an hourly rate."""

import json
import math
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from datetime import UTC, datetime

from vitrina.agent import settings
from vitrina.agent.draft import Draft
from vitrina.agent.errors import Fault
from vitrina.agent.event_loop import in_thread
from vitrina.agent.hosting.access import Access
from vitrina.agent.prices import cost
from vitrina.agent.problems import problem
from vitrina.agent.storage import store
from vitrina.agent.transcript import Json, Usage

MICRODOLLARS = 1_000_000


def daily_dollars() -> float | None:
    """The daily budget, or None if the host has not set one."""
    dollars = settings.number("VITRINA_DAILY_BUDGET", -1)
    return dollars if 0 <= dollars < math.inf else None


def models(provider: str) -> list[str]:
    """The models of one provider that the host has listed for visitors."""
    listed = [model.partition(":") for model in settings.listed("VITRINA_VISITOR_MODELS")]
    return [model for name, _, model in listed if name == provider and model and daily_dollars() is not None]


def priced_models(provider: str, url: str) -> list[str]:
    """The listed models whose price is known. No other is offered, as its cost could not be counted."""
    return [model for model in models(provider) if cost(f"{provider}:{model}", Usage(1, 1), url=url) is not None]


@asynccontextmanager
async def charge(access: Access, body: Json, draft: Draft, url: str) -> AsyncIterator[None]:
    """Reserve the most that a request can cost before it is sent, and release what it did not use afterwards."""
    setup = draft.request.setup
    provider, _, model = setup.model.partition(":")
    if model not in await in_thread(priced_models, provider, url):
        raise Fault(problem("not lent"))
    sent = len(json.dumps(body, ensure_ascii=False).encode()) + 1000  # a token is at least a byte; 1,000 for preambles
    most = _microdollars(setup.model, Usage(sent, setup.max_tokens, cache_write=sent), url)
    now, database = datetime.now(UTC), store.current()
    day, hour = f"spent {now:%F}", f"requests {now:%F %H} {access.user}"
    rate = int(settings.number("VITRINA_VISITOR_RATE", 60))
    try:
        if not await in_thread(database.count, hour, 1, rate):
            raise Fault(problem("rate used", rate=rate))
        if most and not await in_thread(database.count, day, most, int((daily_dollars() or 0) * MICRODOLLARS)):
            raise Fault(problem("budget used"))
    except store.Unavailable:
        raise Fault(problem("budget unknown")) from None
    spent = most  # the provider may bill a request in full even if it is stopped or dropped
    try:
        yield
        if draft.usage:
            spent = _microdollars(setup.model, draft.usage, url)
    except Exception:
        spent = most if draft.accepted else 0
        raise
    finally:
        database.adjust(day, spent - most)


def _microdollars(model: str, usage: Usage, url: str) -> int:
    return math.ceil((cost(model, usage, url=url) or 0) * MICRODOLLARS)
