"""Listings and prices from Yahoo Finance, through yfinance. That is slow to import, so import this only when needed."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime

import yfinance
from yfinance.data import YfData
from yfinance.exceptions import YFRateLimitError, YFTickerMissingError

from vitrina import ToolError
from vitrina.tools.support.services import TIMEOUT

KINDS = ("EQUITY", "ETF", "INDEX", "MUTUALFUND", "CRYPTOCURRENCY")
# Some exchanges quote in pence, cents, agorot or fils. Case matters: GBp is not GBP.
SUBUNITS = {"GBp": ("GBP", 100), "ZAc": ("ZAR", 100), "ILA": ("ILS", 100), "KWF": ("KWD", 1000)}
NO_LISTING = "Yahoo Finance has no data for {!r}. Try the ticker, or the name spelled otherwise."
NO_DATA = "Yahoo Finance sent no data. Tell the person to try again later."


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
        listings = [
            Listing(q["symbol"], q.get("longname") or q.get("shortname", ""), q.get("exchDisp") or q["exchange"])
            for q in quotes
            if q.get("quoteType") in KINDS or q.get("symbol") == company
        ]
        if not listings:
            raise ToolError(NO_LISTING.format(company))
    return listings


def get_prices(symbol: str, period: str) -> Prices:
    with _as_tool_errors():
        ticker = yfinance.Ticker(symbol)
        # A period, unlike a range of dates, is never served from yfinance's cache with a stale price.
        history = ticker.history(period=period, auto_adjust=False, timeout=TIMEOUT)["Close"].dropna()
        meta = ticker.get_history_metadata()
        price, at = float(meta["regularMarketPrice"]), meta["regularMarketTime"].to_pydatetime()
        currency, subunits = SUBUNITS.get(meta["currency"], (meta["currency"], 1))
        closes = {f"{day:%Y-%m-%d}": float(close) / subunits for day, close in history.items() if close}
        if not (closes and price and math.isfinite(price)):
            raise ToolError(NO_DATA)
        return Prices(price / subunits, at, "points" if meta["instrumentType"] == "INDEX" else currency, closes)


@contextmanager
def _as_tool_errors() -> Iterator[None]:
    yfinance.config.debug.hide_exceptions = False  # Otherwise an outage looks like an unknown ticker.
    try:
        yield
    except Exception as error:  # On a malformed response, yfinance can raise any exception.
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
