"""Exchange rates from Frankfurter, which blends those that central banks publish."""

import datetime as dt
from typing import Annotated

from pydantic import Field

from vitrina import Figure, Output, ToolError, tool
from vitrina.tools.support.services import Answer, fetch, number, unreadable

URL = "https://api.frankfurter.dev/v2"

Currency = Annotated[str, Field(pattern="^[A-Za-z]{3}$")]


class Rate(Answer):
    rate: float = Field(ge=0, lt=1e30)  # A tiny rate comes rounded to 0.
    date: dt.date


@tool
def convert_currency(
    amount: float, from_currency: Currency, to_currency: Currency, date: dt.date | None = None
) -> Output:
    """Convert money between currencies.

    Args:
        from_currency: ISO code, such as USD.
        to_currency: ISO code, such as MXN.
        date: A past day. Leave out for the latest rate.
    """
    base, quote = from_currency.upper(), to_currency.upper()
    rate, day = _rate(base, quote, date)
    source = f"1 {base} = {number(rate)} {quote} on {day}. Source: Frankfurter (central banks' rates)."
    text = f"{number(amount, 12)} {base} = {number(amount * rate, 3)} {quote}\n{source}"
    given, converted = number(amount, 12, grouped=True), number(amount * rate, 3, grouped=True)
    return Output(text, Figure(f"{given} {base}", f"{converted} {quote}", source))


def _rate(base: str, quote: str, date: dt.date | None) -> tuple[float, str]:
    """Return the rate, and words for the day that it is from."""
    # For a future date the service would answer with its latest rate. A day begins first at UTC+14.
    if date and date > (dt.datetime.now(dt.UTC) + dt.timedelta(hours=14)).date():
        raise ToolError(f"{date} is in the future, so it has no rate yet. Leave the date out for the latest rate.")
    rate, day = _request(base, quote, date)
    if rate < 1:  # Small rates come rounded to as few as two digits; the reverse pair keeps five.
        reverse, day = _request(quote, base, date)
        if reverse < 0.5:  # A rate and its reverse cannot both be small.
            raise unreadable("Frankfurter", "rate")
        rate = 1 / reverse
    if date and day != str(date):
        day += f", as {date} has no rate of its own"
    return rate, day


def _request(base: str, quote: str, date: dt.date | None) -> tuple[float, str]:
    advice = {
        404: f"Frankfurter has no {base} to {quote} rate for {date or 'today'}. Check the codes, or try another date.",
        422: f"Frankfurter does not know {base} or {quote}. Use ISO 4217 codes, such as USD, EUR or MXN.",
    }
    answer = fetch(Rate, "Frankfurter", f"{URL}/rate/{base}/{quote}", {"date": date}, advice)
    return answer.rate, str(answer.date)
