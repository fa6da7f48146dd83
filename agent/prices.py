"""What a request costs, from the prices that genai-prices ships."""

from collections.abc import Iterable
from datetime import UTC, datetime
from functools import lru_cache

from vitrina.agent.transcript import Json, Reply, Usage

PRICE_LISTS = {
    "anthropic": "anthropic",
    "openai": "openai",
    "bedrock": "aws",
    "gemini": "google",
    "groq": "groq",
    "openrouter": "openrouter",
}
FREE = ("ollama", "local")


@lru_cache(maxsize=4096)
def cost(model: str, usage: Usage, at: float | None = None, url: str = "") -> float | None:
    """The cost in dollars, or None if the price is unknown. `url` identifies a compatible server's vendor."""
    provider, _, name = model.partition(":")
    if usage.cost is not None:
        return usage.cost
    if provider in FREE and not name.endswith("cloud"):  # Ollama's cloud models are paid for
        return 0
    if provider not in PRICE_LISTS and not url:
        return None
    import genai_prices

    try:
        tokens = genai_prices.Usage(
            input_tokens=usage.input,
            output_tokens=usage.output,
            cache_read_tokens=usage.cache_read,
            cache_write_tokens=usage.cache_write,
        )
        when = datetime.fromtimestamp(at, UTC) if at else None
        whose: Json = {"provider_id": PRICE_LISTS[provider]} if provider in PRICE_LISTS else {"provider_api_url": url}
        price = genai_prices.calc_price(tokens, name, genai_request_timestamp=when, **whose)
    except LookupError, ValueError, ArithmeticError, OSError:
        return None
    return float(price.total_price)


def total_cost(replies: Iterable[Reply]) -> float | None:
    """The cost in dollars, or None unless every reply that used tokens has a known price."""
    costs = [cost(reply.model, reply.usage, reply.at) for reply in replies if reply.usage.input]
    return None if not costs or None in costs else sum(filter(None, costs))
