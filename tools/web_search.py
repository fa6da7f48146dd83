"""Web search through ddgs, which needs no key."""

import datetime as dt
import re
from typing import Annotated, Literal

from pydantic import Field

from vitrina import Link, Links, Output, ToolError, tool
from vitrina.tools.support.services import Answer, checked

ENGINES = "duckduckgo,yahoo,startpage"  # Left to itself, ddgs asks two encyclopedias first.
SERVICE = "DuckDuckGo, Yahoo or Startpage"
TIMEOUT = 5


class Hit(Answer):
    title: str
    href: str
    body: str


@tool
def web_search(
    query: Annotated[str, Field(max_length=400)],
    max_results: Annotated[int, Field(ge=1, le=10)] = 5,
    within: Literal["day", "week", "month", "year"] | None = None,
) -> Output:
    """Search the web.

    Args:
        within: Only pages this recent.
    """
    from ddgs import DDGS
    from ddgs.exceptions import DDGSException, TimeoutException

    # DuckDuckGo takes "!" and "\" as commands to redirect to another site, which ddgs would follow unchecked.
    query = " ".join(re.sub(r"[!\\]", " ", query).split())
    if not query:
        raise ToolError("The query is empty. Give some words to search for.")
    limit = within[0] if within else None  # ddgs wants "d", "w", "m" or "y".
    try:
        answer = DDGS(timeout=TIMEOUT).text(query, max_results=max_results, timelimit=limit, backend=ENGINES)
    except TimeoutException:
        raise ToolError(f"No answer came in time from {SERVICE}. Try once more.") from None
    except DDGSException:
        answer = []
    hits = [checked(Hit, SERVICE, hit) for hit in answer]
    links = [Link(hit.title, hit.href, hit.body) for hit in hits if re.match("https?://", hit.href)]
    if not links:
        if _nothing_matches(query, limit):
            return Output("No pages match. Try fewer or other words. Source: DuckDuckGo.")
        raise ToolError(
            f"The search failed: no results could be read from {SERVICE}. "
            "They may be blocking requests, or be out of reach. Tell the person."
        )
    found = (f"{number}. {link.title}\n{link.url}\n{link.snippet}" for number, link in enumerate(links, 1))
    return Output("\n\n".join([f"From {SERVICE} on {dt.date.today()}:", *found]), Links(links))


def _nothing_matches(query: str, limit: str | None) -> bool:
    """Check DuckDuckGo's own results page, because ddgs also says "No results found" when it is blocked."""
    from ddgs.engines.duckduckgo import Duckduckgo
    from ddgs.exceptions import DDGSException

    engine = Duckduckgo(timeout=TIMEOUT)
    try:
        page = engine.request("GET", engine.search_url, params=engine.build_payload(query, "us-en", "moderate", limit))
    except DDGSException:
        return False
    return bool(page and re.search(r"""class=["'][^"']*\bno-result""", page))
