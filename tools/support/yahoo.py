"""Listings and prices from Yahoo Finance, through yfinance. That is slow to import, so import this only when needed."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime

import yfinance
from pydantic import AliasChoices, Field
from yfinance.data import YfData
from yfinance.exceptions import YFRateLimitError, YFTickerMissingError

from vitrina import ToolError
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


class Latest(Answer):
    regularMarketPrice: float
    currency: str
    instrumentType: str
    exchangeTimezoneName: str  # yfinance has applied this to every time.


@dataclass(frozen=True)
class Listing:
    symbol: str
    name: str
    exchange: str

    def __str__(self) -> str:
        return f"{self.name} ({self.symbol}, {self.exchange})"


@dataclass(frozen=True)
class Prices:
    """The latest price, and the `closes` by ISO date, oldest first. They are adjusted for splits, not dividends."""

    price: float
    at: datetime
    currency: str
    closes: dict[str, float]


def find_listings(company: str) -> list[Listing]:
    """Return the listings that a name or ticker may mean, likeliest first. Raises ToolError if there are none."""
    with _as_tool_errors():
        quotes = yfinance.Search(company, news_count=0, lists_count=0, timeout=TIMEOUT).response["quotes"]
        # A ticker goes first only if its case matches too: "Ford" is the car maker, whose ticker is not FORD.
        quotes.sort(key=lambda quote: quote.get("symbol") != company)
        wanted = [quote for quote in quotes if quote.get("quoteType") in KINDS or quote.get("symbol") == company]
        listings = [_listing(Quote.model_validate(quote)) for quote in wanted]
        if not listings:
            raise ToolError(NO_LISTING.format(company))
    return listings


def get_prices(symbol: str, period: str) -> Prices:
    with _as_tool_errors():
        ticker = yfinance.Ticker(symbol)
        # A period, unlike a range of dates, is never served from yfinance's cache with a stale price.
        history = ticker.history(period=period, auto_adjust=False, timeout=TIMEOUT)["Close"].dropna()
        meta = ticker.get_history_metadata()
        latest = Latest.model_validate({name: meta[name] for name in Latest.model_fields})
        price, at = latest.regularMarketPrice, meta["regularMarketTime"].to_pydatetime()
        currency, subunits = SUBUNITS.get(latest.currency, (latest.currency, 1))
        closes = {f"{day:%Y-%m-%d}": float(close) / subunits for day, close in history.items() if close}
        if not (closes and price and all(map(math.isfinite, closes.values()))):
            raise ToolError(NO_DATA)
        return Prices(price / subunits, at, "points" if latest.instrumentType == "INDEX" else currency, closes)


def _listing(quote: Quote) -> Listing:
    return Listing(quote.symbol, quote.longname or quote.shortname or quote.symbol, quote.exchDisp)


@contextmanager
def _as_tool_errors() -> Iterator[None]:
    yfinance.config.debug.hide_exceptions = False  # Otherwise an outage looks like an unknown ticker.
    try:
        yield
    except Exception as error:  # On a malformed response, yfinance or a check here can raise any exception.
        YfData.cache_get.cache_clear()  # It caches bad answers too, and would repeat them until a restart.
        if isinstance(error, ToolError):
            raise
        if isinstance(error, YFRateLimitError):
            raise ToolError("Rate limited by Yahoo Finance. Tell the person to try again later.") from error
        if isinstance(error, YFTickerMissingError):
            raise ToolError(f"Yahoo Finance sent no data for {error.ticker}. Try a longer period, or later.") from error
        if isinstance(error, OSError) and not isinstance(error, ValueError):  # A JSON error is both.
            raise ToolError("Yahoo Finance could not be reached. Tell the person; the network may be down.") from error
        raise ToolError(NO_DATA) from error
