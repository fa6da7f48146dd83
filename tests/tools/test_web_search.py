from urllib.parse import quote

import pytest
from ddgs.engines import ENGINES

from tests.tools.in_process import skip_the_child
from tests.tools.web_stubs import Proxy, Reply, hang_up
from vitrina import Link
from vitrina.tools.support import search_engines
from vitrina.tools.web_search import web_search

NOTHING = '<html><div class="result result--no-result"><span class="no-results">No results</span></div></html>'


def results(count):
    hit = (
        '<div class="result__body"><h2>Ferry {0}</h2><a href="//duckduckgo.com/l/?uddg={1}&r=1">Sails at {0}</a></div>'
    )
    return "<html>" + "".join(hit.format(n, quote(f"https://boats.test/{n}", safe="")) for n in range(count))


@pytest.fixture(autouse=True)
def engines(monkeypatch):
    """The real ddgs, with every request sent to a loopback proxy."""
    with Proxy(results(8)) as server:
        server.take_over(monkeypatch)
        skip_the_child(monkeypatch)
        yield server


def asked(engines):
    return next(request.query for request in engines.requests if "duckduckgo" in request.host)


def test_results_are_numbered_for_the_model_and_links_for_the_person(run, engines):
    result = run(web_search, query="ferry", max_results=2, within="week")
    assert result.text.endswith("2. Ferry 1\nhttps://boats.test/1\nSails at 1")
    assert result.displays[0].items == [Link(f"Ferry {n}", f"https://boats.test/{n}", f"Sails at {n}") for n in (0, 1)]
    assert asked(engines)["df"] == "w"


def test_the_engines_still_exist_in_ddgs_which_would_otherwise_ask_encyclopedias():
    assert set(search_engines.ENGINES.split(",")) <= set(ENGINES["text"])


def test_another_engine_answers_when_duckduckgo_blocks(run, engines):
    yahoo = '<html><div><div class="compTitle"><a href="https://boats.test/y"><h3>Ferry</h3></a></div></div></html>'
    engines.answer = lambda request: yahoo if "yahoo" in request.host else Reply(status=202)
    assert "https://boats.test/y" in run(web_search, query="ferry").text


@pytest.mark.parametrize("answer", [Reply(NOTHING, 202), Reply("no", 429), "<html>Are you a robot?</html>", hang_up])
def test_being_blocked_is_a_failure_and_not_an_empty_result(run, engines, answer):
    engines.answer = answer
    result = run(web_search, query="ferry")
    assert (result.status, "The search failed" in result.text) == ("failed", True), result.text


def test_silent_engines_are_a_failure(run, engines, monkeypatch):
    monkeypatch.setattr(search_engines, "TIMEOUT", 0.05)
    engines.answer = lambda _: engines.closing.wait() and b""
    assert run(web_search, query="ferry").status == "failed"


@pytest.mark.parametrize(("answer", "start"), [(NOTHING, "No pages match"), (results(1), "From DuckDuckGo")])
def test_a_search_succeeds_with_or_without_matches_and_never_repeats_the_query(run, engines, answer, start):
    engines.answer = answer
    result = run(web_search, query="https://chosen.example/x")
    assert (result.status, result.text.startswith(start), "chosen.example" in result.text) == ("done", True, False)


def test_a_query_cannot_order_a_redirect(run, engines):
    run(web_search, query="\\ferry !go times")
    assert asked(engines)["q"] == "ferry go times"
    assert "query is empty" in run(web_search, query=" ! ").text
