import json

import pytest

from tests.tools.web_stubs import Reply, Server
from vitrina.tools import wikipedia as module
from vitrina.tools.wikipedia import wikipedia

# The articles are invented.
PAGES = {
    "Port Alba": {"extract": "Port Alba is a town.\n\n\n== History ==\nIt was founded by fishers."},
    "Alba": {"extract": "Alba may mean:\n\n\n== Places ==\nPort Alba, a town", "pageprops": {"disambiguation": ""}},
    "User:Alba": {"extract": "My own page.", "ns": 2},
}
REDIRECTS = {"Albaport": "Port Alba"}


def wiki(request):
    title = REDIRECTS.get(request.query["titles"], request.query["titles"])
    found = {"fullurl": f"https://wiki.test/{title}", "revisions": [{"timestamp": "2026-05-06T07:08:09Z"}]}
    answer = {"pages": [{"ns": 0, "title": title} | (found | PAGES[title] if title in PAGES else {"missing": True})]}
    if words := request.query.get("srsearch"):
        answer["search"] = [{"title": title} for title in ("Port Alba", "Alba") if "alba" in words.lower()]
    return {"query": answer}


@pytest.fixture(autouse=True)
def server(monkeypatch):
    with Server(wiki) as server:
        monkeypatch.setattr(module, "URL", server.url + "/{language}")
        yield server


@pytest.mark.parametrize(
    ("query", "requests"), [("Port Alba", 1), ("Albaport", 1), ("town of alba", 2), ("User:Alba", 2)]
)
def test_a_title_or_a_search_gives_an_articles_introduction(run, server, query, requests):
    result = run(wikipedia, query=query)
    assert result.text == (
        "Port Alba\nhttps://wiki.test/Port Alba\nSource: Wikipedia (CC BY-SA 4.0), last edited 2026-05-06.\n"
        "Other articles: Alba\n\nPort Alba is a town."
    )
    assert result.displays[0].items[0].url == "https://wiki.test/Port Alba"
    assert len(server.requests) == requests


def test_the_whole_article_comes_in_the_asked_language(run, server):
    assert run(wikipedia, query="Port Alba", language="ca", full=True).text.endswith("founded by fishers.")
    assert server.requests[0].path == "/ca"


def test_a_title_with_several_meanings_lists_them_all(run):
    text = run(wikipedia, query="Alba").text
    assert "several meanings" in text and text.endswith("Port Alba, a town")


@pytest.mark.parametrize("language", ["Spanish", "other.test/", "en\n", ""])
def test_a_language_cannot_change_the_host(run, server, language):
    assert "Invalid arguments: language" in run(wikipedia, query="Alba", language=language).text
    assert not server.requests


@pytest.mark.parametrize(("words", "start"), [("", "No Wikipedia article"), ("alba", "Port Alba")])
def test_a_search_succeeds_with_or_without_matches_and_never_repeats_the_query(run, words, start):
    result = run(wikipedia, query=f"{words} https://chosen.example/x")
    assert (result.status, result.text.startswith(start), "chosen.example" in result.text) == ("done", True, False)


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        ({"error": {"code": "busy", "info": "Search is busy."}}, "reported an error: Search is busy."),
        (Reply(status=429), "Rate limited by Wikipedia"),
        ({"query": {"search": [{"title": "Alba"}]}}, "sent no text"),
    ],
)
def test_a_fault_is_a_failure_and_not_an_empty_result(run, server, answer, message):
    server.answer = answer
    result = run(wikipedia, query="Alba")
    assert (result.status, message in result.text) == ("failed", True)


def test_real_answers_are_read(run, server, recorded):
    server.answer = (recorded / "services/wikipedia/error_with_200.json").read_bytes()
    assert "search is disabled" in run(wikipedia, query="Python").text
    server.answer = json.loads((recorded / "services/wikipedia/disambiguation.json").read_bytes())
    server.answer["query"]["search"] = []  # The recorded request asked for neither a search nor revisions.
    server.answer["query"]["pages"][0]["revisions"] = [{"timestamp": "2017-10-18"}]
    assert "several meanings" in run(wikipedia, query="Douglas Adams (disambiguation)").text
