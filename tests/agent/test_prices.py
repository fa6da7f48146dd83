import pytest

from vitrina.agent import prices
from vitrina.agent.transcript import (
    Usage,
)


def test_cost_counts_cached_tokens_at_their_price_and_is_blank_when_unknown():
    assert prices.cost("anthropic:claude-sonnet-5-6", Usage(100_000, 10_000)) == pytest.approx(0.3)
    assert prices.cost("anthropic:claude-sonnet-5-6", Usage(100_000, 10_000, cache_read=90_000)) < 0.15
    assert prices.cost("bedrock:global.anthropic.claude-sonnet-5-6", Usage(1000)) > 0
    assert prices.cost("openai:unheard-of", Usage(1000)) is prices.cost("compatible:x", Usage(1000)) is None


def test_odd_figures_in_an_imported_chat_leave_the_cost_blank():
    assert prices.cost("anthropic:claude-sonnet-5-6", Usage(1), at=1e18) is None
    assert prices.cost("anthropic:claude-sonnet-5-6", Usage(-1, cache_read=9)) is None
