"""Web search through ddgs, which needs no key."""

import datetime as dt
import re
from typing import Annotated, Literal

from pydantic import Field

from vitrina import Link, Links, Output, ToolContext, ToolError, tool
from vitrina.tools.support.online import TOOL_SECONDS, ask_in_child
from vitrina.tools.support.services import Answer, checked

SEARCHER = "vitrina.tools.support.search_engines"
SERVICE = "DuckDuckGo, Yahoo or Startpage"


class Hit(Answer):
    title: str
    href: str
    body: str


@tool(timeout=TOOL_SECONDS)
async def web_search(
    query: Annotated[str, Field(max_length=400)],
    context: ToolContext,
    max_results: Annotated[int, Field(ge=1, le=10)] = 5,
    within: Literal["day", "week", "month", "year"] | None = None,
) -> Output:
    """Search the web.

    Args:
        within: Only pages this recent.
    """
    # DuckDuckGo takes "!" and "\" as commands to redirect to another site, which ddgs would follow unchecked.
    query = " ".join(re.sub(r"[!\\]", " ", query).split())
    if not query:
        raise ToolError("The query is empty. Give some words to search for.")
    arguments = {"query": query, "max_results": max_results, "within": within}
    answer = await ask_in_child(SERVICE, SEARCHER, arguments, context)
    hits = [checked(Hit, SERVICE, hit) for hit in answer["hits"]]
    links = [Link(hit.title, hit.href, hit.body) for hit in hits if re.match("https?://", hit.href)]
    if not links:
        if answer["nothing_matches"]:
            return Output("No pages match. Try fewer or other words. Source: DuckDuckGo.")
        raise ToolError(
            f"The search failed: no results could be read from {SERVICE}. "
            "They may be blocking requests, or be out of reach. Tell the person."
        )
    found = (f"{number}. {link.title}\n{link.url}\n{link.snippet}" for number, link in enumerate(links, 1))
    return Output("\n\n".join([f"From {SERVICE} on {dt.date.today()}:", *found]), Links(links))
