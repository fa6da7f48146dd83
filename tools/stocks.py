"""A share's latest price and its history."""

from typing import Annotated, Literal

from pydantic import StringConstraints

from vitrina import Chart, Figure, Output, ToolContext, tool
from vitrina.tools.support.online import TOOL_SECONDS, ask_in_child
from vitrina.tools.support.services import number

YAHOO = "vitrina.tools.support.yahoo"
CLOSES_IN_TEXT = 25
CLOSES_IN_CHART = 1300


@tool(timeout=TOOL_SECONDS)
async def stock_price(
    company: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=100)],
    context: ToolContext,
    period: Literal["5d", "1mo", "3mo", "6mo", "ytd", "1y", "2y", "5y", "10y", "max"] = "1mo",
) -> Output:
    """Get a share's price and its history.

    Args:
        company: Name, or ticker in capitals.
    """
    found = await ask_in_child("Yahoo Finance", YAHOO, {"company": company, "period": period}, context)
    listing, *others = found["listings"]
    price, closes, unit = found["price"], found["closes"], found["currency"]

    earlier = [day for day in closes if day < found["day"]]
    changes = []
    for day in dict.fromkeys(earlier[-1:] + earlier[:1]):
        percent = f"{price / closes[day] - 1:+z.2%}"
        changes.append(Figure(f"Since the close of {day}", percent, f"from {number(closes[day])} {unit}"))
    source = f"At {found['day']} {found['time']}. Source: Yahoo Finance; may be delayed."
    low, high = min(closes, key=lambda day: closes[day]), max(closes, key=lambda day: closes[day])
    listed, drawn = _spread(list(closes), CLOSES_IN_TEXT), _spread(list(closes), CLOSES_IN_CHART)
    lines = [
        f"{listing}: {number(price)} {unit}. {source}",
        *(f"{change.label} ({change.caption}): {change.value}" for change in changes),
        f"Lowest close {number(closes[low])} on {low}; highest {number(closes[high])} on {high}.",
        *([f"Other matches: {'; '.join(others[:3])}."] if others else []),
        f"{len(listed)} of {len(closes)} daily closes, adjusted for splits only:",
        *(f"{day} {number(closes[day])}" for day in listed),
    ]
    latest = Figure(listing, f"{number(price, grouped=True)} {unit}", source)
    series: dict[str, list[float | None]] = {found["symbol"]: [float(number(closes[day])) for day in drawn]}
    chart = Chart("line", [*drawn], series, "Daily closing price", y_label=unit)
    return Output("\n".join(lines), latest, *changes, chart)


def _spread(days: list[str], most: int) -> list[str]:
    """Pick at most `most` days, evenly spaced, including the first and the last."""
    return days if len(days) <= most else [days[step * (len(days) - 1) // (most - 1)] for step in range(most)]
