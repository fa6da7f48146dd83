"""What the host lends to visitors, at the host's cost: which models, how much of them, and with what output."""

import math
from dataclasses import replace

from vitrina.agent import settings
from vitrina.agent.config import Effort
from vitrina.agent.hosting.ledger import Allowance
from vitrina.agent.prices import cost
from vitrina.agent.transcript import Setup, Usage

MICRODOLLARS = 1_000_000
RATE = 60
SHARE = 0.25  # of the day's budget, for one visitor in one hour
LEAST_SHARE_DOLLARS = 0.10  # A smaller share would not pay for a conversation.
OUTPUT_TOKENS = 4096
OUTPUT_RANGE = 16, 128_000
HIGH_EFFORT_TOKENS = 16_384  # With fewer, high effort can spend the whole output on reasoning and never answer.


def daily_dollars() -> float | None:
    """The daily budget, or None if the host has not set one."""
    dollars = settings.number("VITRINA_DAILY_BUDGET", math.inf)
    return dollars if dollars < math.inf else None


def allowance() -> Allowance:
    dollars = daily_dollars() or 0
    share = max(dollars * SHARE, LEAST_SHARE_DOLLARS)
    rate = settings.number("VITRINA_VISITOR_RATE", RATE)
    return Allowance(round(dollars * MICRODOLLARS), round(share * MICRODOLLARS), rate)


def models(provider: str) -> list[str]:
    """The models of one provider that the host has listed for visitors."""
    listed = [model.partition(":") for model in settings.listed("VITRINA_VISITOR_MODELS")]
    ids = [model.strip() for name, _, model in listed if name.strip() == provider]
    return [id for id in ids if id and daily_dollars() is not None]


def priced_models(provider: str, url: str) -> list[str]:
    """The listed models whose price is known. No other is offered, as its cost could not be counted."""
    return [model for model in models(provider) if has_price(f"{provider}:{model}", url)]


def has_price(model: str, url: str) -> bool:
    return cost(model, Usage(1, 1), url=url) is not None


def most_output() -> int:
    """The most tokens in one reply from a lent model, reasoning included."""
    least, most = OUTPUT_RANGE
    return int(max(least, min(settings.number("VITRINA_VISITOR_OUTPUT", OUTPUT_TOKENS), most)))


def lent_effort(effort: Effort | None) -> Effort | None:
    return "medium" if effort == "high" and most_output() < HIGH_EFFORT_TOKENS else effort


def bounded(setup: Setup) -> Setup:
    """The setup within the host's limits, whatever the visitor chose."""
    return replace(setup, max_tokens=min(setup.max_tokens, most_output()), effort=lent_effort(setup.effort))
