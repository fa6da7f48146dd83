"""Web search through ddgs. It runs in a child process, because ddgs would keep 20 MB and a thread in the app."""

import re

from ddgs import DDGS
from ddgs.engines.duckduckgo import Duckduckgo
from ddgs.exceptions import DDGSException, TimeoutException

from vitrina import ToolError
from vitrina.agent.transcript import Json

ENGINES = "duckduckgo,yahoo,startpage"  # Left to itself, ddgs asks two encyclopedias first.
TIMEOUT = 5


def run(query: str, max_results: int, within: str | None) -> Json:
    """Return the `hits`, unchecked. If there are none, `nothing_matches` tells an empty search from a failed one."""
    limit = within[0] if within else None  # ddgs wants "d", "w", "m" or "y".
    try:
        hits = DDGS(timeout=TIMEOUT).text(query, max_results=max_results, timelimit=limit, backend=ENGINES)
    except TimeoutException:
        raise ToolError("No answer came in time from the search engines. Try once more.") from None
    except DDGSException:
        hits = []
    return {"hits": hits, "nothing_matches": not hits and _nothing_matches(query, limit)}


def _nothing_matches(query: str, limit: str | None) -> bool:
    """Check DuckDuckGo's own results page, because ddgs also says "No results found" when it is blocked."""
    engine = Duckduckgo(timeout=TIMEOUT)
    try:
        page = engine.request("GET", engine.search_url, params=engine.build_payload(query, "us-en", "moderate", limit))
    except DDGSException:
        return False
    return bool(page and re.search(r"""class=["'][^"']*\bno-result""", page))
