"""Wikipedia's articles, in any of its languages."""

from typing import Annotated, Any

from pydantic import Field, StringConstraints

from vitrina import Link, Links, Output, ToolError, tool
from vitrina.tools.support.decoding import shortened
from vitrina.tools.support.services import Answer, checked, get_json

URL = "https://{language}.wikipedia.org/w/api.php"
ARTICLE = {"prop": "extracts|pageprops|info|revisions", "explaintext": 1, "inprop": "url", "rvprop": "timestamp"}
NO_SUCH_PAGE = {"missing", "invalid", "special"}


class Problem(Answer):
    info: str


class Hit(Answer):
    title: str


class Search(Answer):
    search: list[Hit]


class Pages(Answer):
    pages: list[dict[str, Any]] = Field(default_factory=list)  # A title in another wiki, such as "fr:Paris", has none.


class Revision(Answer):
    timestamp: str = Field(pattern=r"^\d{4}-\d\d-\d\d")


class Page(Answer):
    ns: int  # The namespace, which is 0 for articles.
    title: str
    fullurl: str
    extract: str
    revisions: list[Revision] = Field(min_length=1)
    pageprops: dict[str, Any] = Field(default_factory=dict)


@tool
def wikipedia(
    query: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=250)],
    language: Annotated[str, Field(pattern="^([a-z]{2,3}(-[a-z]{1,10}){0,2}|simple)$")] = "en",
    full: bool = False,
) -> Output:
    """Look something up in Wikipedia.

    Args:
        query: A title or search words, in that language.
        language: Such as es or ca.
        full: The whole article, not just its introduction.
    """
    # One request tries the query as a title and as a search. In a title, "|" would start a second title.
    answer = _ask(language, titles=query.replace("|", " "), list="search", srsearch=query, srlimit=5, srprop="")
    titles = [hit.title for hit in checked(Search, "Wikipedia", answer).search]
    page = _article(answer)
    if not page and titles:
        page = _article(_ask(language, titles=titles[0]))
    if not page and titles:
        raise ToolError(f"Wikipedia sent no text for {titles[0]!r}. Try other words.")
    if not page:
        return Output("No Wikipedia article matches. Try other words or another language.")

    title, url, text = page.title, page.fullurl, page.extract.strip()
    source = f"Source: Wikipedia (CC BY-SA 4.0), last edited {page.revisions[0].timestamp[:10]}."
    if "disambiguation" in page.pageprops:  # The key's value is "", so test for the key.
        text = f"This title has several meanings. Call again with the one that is meant.\n{text}"
    elif not full:
        text = text.partition("\n== ")[0].strip() or text
    heading = f"{title}\n{url}\n{source}\n"
    if others := "; ".join(other for other in titles if other != title):
        heading += f"Other articles: {others}\n"
    return Output(f"{heading}\n{text}", Links([Link(title, url, f"{shortened(text, 1000)}\n{source}")]))


def _ask(language: str, **query: object) -> object:
    query |= {"action": "query", "format": "json", "formatversion": 2, "redirects": 1, **ARTICLE}
    answer = get_json(f"Wikipedia ({language})", URL.format(language=language), query)
    if "error" in answer:  # Errors come with status 200.
        problem = checked(Problem, "Wikipedia", answer["error"])
        raise ToolError(f"Wikipedia reported an error: {problem.info} Try again, or use other words.")
    return answer.get("query")


def _article(answer: object) -> Page | None:
    """Return the page if it exists and is an article. Other pages, such as a user's, can say anything."""
    listed = checked(Pages, "Wikipedia", answer).pages
    pages = [checked(Page, "Wikipedia", page) for page in listed if NO_SUCH_PAGE.isdisjoint(page)]
    return next((page for page in pages if page.ns == 0 and page.extract.strip()), None)
