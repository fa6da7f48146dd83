"""Listings and prices from Yahoo Finance. It runs in a child process, because yfinance loads pandas."""

# ruff: noqa: E402

import math
import sys
from collections.abc import Iterator
from contextlib import contextmanager

# pandas works without pyarrow, whose 40 MB would take a long history past a visitor's memory limit.
sys.modules.setdefault("pyarrow", None)  # type: ignore[arg-type]

import yfinance
from pydantic import AliasChoices, Field
from yfinance.exceptions import YFRateLimitError, YFTickerMissingError

from vitrina import ToolError
from vitrina.agent.transcript import Json
from vitrina.tools.support.services import TIMEOUT, Answer

KINDS = ("EQUITY", "ETF", "INDEX", "MUTUALFUND", "CRYPTOCURRENCY")
# Some exchanges quote in pence, cents, agorot or fils. Case matters: GBp is not GBP.
SUBUNITS = {"GBp": ("GBP", 100), "ZAc": ("ZAR", 100), "ILA": ("ILS", 100), "KWF": ("KWD", 1000)}
NO_LISTING = "Yahoo Finance has no data for {!r}. Try the ticker, or the name spelled otherwise."
NO_DATA = "Yahoo Finance sent no data that can be read. Tell the person to try again later."


class Quote(Answer):
    symbol: str
    longname: str | None = None
    shortname: str | None = None
    exchDisp: str = Field(validation_alias=AliasChoices("exchDisp", "exchange"))

    def __str__(self) -> str:
        return f"{self.longname or self.shortname or self.symbol} ({self.symbol}, {self.exchDisp})"


class Latest(Answer):
    regularMarketPrice: float
    currency: str
    instrumentType: str
    exchangeTimezoneName: str  # yfinance has applied this to every time.


def run(company: str, period: str) -> Json:
    """Return the `listings` that a name or ticker may mean, likeliest first, with the prices of the first."""
    with _as_tool_errors():
        listings = _find_listings(company)
        symbol = listings[0].symbol
        return {"listings": [str(listing) for listing in listings], "symbol": symbol} | _get_prices(symbol, period)


def _find_listings(company: str) -> list[Quote]:
    quotes = yfinance.Search(company, news_count=0, lists_count=0, timeout=TIMEOUT).response["quotes"]
    # A ticker goes first only if its case matches too: "Ford" is the car maker, whose ticker is not FORD.
    quotes.sort(key=lambda quote: quote.get("symbol") != company)
    wanted = [quote for quote in quotes if quote.get("quoteType") in KINDS or quote.get("symbol") == company]
    if not wanted:
        raise ToolError(NO_LISTING.format(company))
    return [Quote.model_validate(quote) for quote in wanted]


def _get_prices(symbol: str, period: str) -> Json:
    """The latest price, and the `closes` by ISO date, oldest first. They are adjusted for splits, not dividends."""
    ticker = yfinance.Ticker(symbol)
    history = ticker.history(period=period, auto_adjust=False, timeout=TIMEOUT)["Close"].dropna()
    meta = ticker.get_history_metadata()
    latest = Latest.model_validate({name: meta[name] for name in Latest.model_fields})
    price, at = latest.regularMarketPrice, meta["regularMarketTime"].to_pydatetime()
    currency, subunits = SUBUNITS.get(latest.currency, (latest.currency, 1))
    closes = {f"{day:%Y-%m-%d}": float(close) / subunits for day, close in history.items() if close}
    if not (closes and price and all(map(math.isfinite, closes.values()))):
        raise ToolError(NO_DATA)
    return {
        "price": price / subunits,
        "day": f"{at:%Y-%m-%d}",
        "time": f"{at:%H:%M %Z}",
        "currency": "points" if latest.instrumentType == "INDEX" else currency,
        "closes": closes,
    }


@contextmanager
def _as_tool_errors() -> Iterator[None]:
    yfinance.config.debug.hide_exceptions = False  # Otherwise an outage looks like an unknown ticker.
    try:
        yield
    except ToolError, MemoryError:
        raise
    except Exception as error:  # On a malformed response, yfinance or a check here can raise any exception.
        if isinstance(error, YFRateLimitError):
            raise ToolError("Rate limited by Yahoo Finance. Tell the person to try again later.") from error
        if isinstance(error, YFTickerMissingError):
            raise ToolError(f"Yahoo Finance sent no data for {error.ticker}. Try a longer period, or later.") from error
        if isinstance(error, OSError) and not isinstance(error, ValueError):  # A JSON error is both.
            raise ToolError("Yahoo Finance could not be reached. Tell the person; the network may be down.") from error
        raise ToolError(NO_DATA) from error
