"""Whichever fields of a service's answer are missing or changed, an online tool says so in words, or is right."""

import copy
import json
import math
import re

import pytest
from ddgs import DDGS
from hypothesis import HealthCheck, assume, given, settings
from hypothesis import strategies as st

from tests.browser import stand_ins
from tests.tools.in_process import skip_the_child
from tests.tools.web_stubs import Proxy
from vitrina.tools.currency import convert_currency
from vitrina.tools.stocks import stock_price
from vitrina.tools.weather import get_weather
from vitrina.tools.web_search import web_search
from vitrina.tools.wikipedia import wikipedia

MADRID = stand_ins.ANSWERS["/v1/search"]["results"][0] | {"admin1": "Centre", "country_code": "ES", "population": 3000}
GOOD = stand_ins.ANSWERS | {
    "/v1/search": {"results": [MADRID]},
    "/v2/rate/MXN/USD": {"rate": 0.05425, "date": "2026-03-06"},
    "hits": [{"title": "Ferry times", "href": "https://ferries.test/", "body": "Boats leave at 09:40."}],
}
# The tool, its arguments and the service's name, by the answer that is changed.
CALLS = {
    "/v1/search": (get_weather, {"city": "Madrid"}, "Open-Meteo"),
    "/v1/forecast": (get_weather, {"city": "Madrid"}, "Open-Meteo"),
    "/v2/rate/USD/MXN": (convert_currency, {"amount": 5, "from_currency": "MXN", "to_currency": "USD"}, "Frankfurter"),
    "/v2/rate/MXN/USD": (convert_currency, {"amount": 5, "from_currency": "MXN", "to_currency": "USD"}, "Frankfurter"),
    "/w/api.php": (wikipedia, {"query": "Marn"}, "Wikipedia"),
    "/v1/finance/search": (stock_price, {"company": "Marn"}, "Yahoo Finance"),
    "/v8/finance/chart/MRN": (stock_price, {"company": "Marn"}, "Yahoo Finance"),
    "hits": (web_search, {"query": "ferry"}, "DuckDuckGo"),
}
# Services leave these out, or send null for them. The result then says less.
OPTIONAL = {"admin1", "country", "longname", "close", "weather_code", "wind_speed_10m", "relative_humidity_2m"}
OPTIONAL |= {"temperature_2m_min", "temperature_2m_max", "precipitation_probability_max"}
DELETED = ...
VALUES = [DELETED, None, True, False, 0, -7, 1e40, math.nan, math.inf, "", "junk", [], [None], {}, {"junk": 1}]


def paths(value, above=()):
    """Yield the path of every field and item, at any depth."""
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield (*above, key)
            yield from paths(value[key], (*above, key))


def replace(answer, path, new):
    """Change the value at `path`, and return what it was."""
    for key in path[:-1]:
        answer = answer[key]
    old = answer[path[-1]]
    if new is DELETED:
        del answer[path[-1]]
    else:
        answer[path[-1]] = copy.deepcopy(new)
    return old


def kind(value):
    return float if type(value) is int else type(value)


@pytest.fixture
def answers(monkeypatch):
    answers = dict(GOOD)
    monkeypatch.setattr(DDGS, "text", lambda *_, **__: answers["hits"])
    with Proxy(lambda request: answers.get(request.path, "<html></html>")) as server:
        server.take_over(monkeypatch)
        skip_the_child(monkeypatch)
        yield answers


@pytest.mark.parametrize("endpoint", CALLS)
def test_a_broken_answer_fails_in_words_or_does_no_harm(run, answers, endpoint):
    tool, arguments, service = CALLS[endpoint]
    good = run(tool, **arguments)
    assert good.status == "done", good.text

    @settings(max_examples=100, suppress_health_check=[HealthCheck.too_slow])
    @given(st.sampled_from(list(paths(GOOD[endpoint]))), st.sampled_from(VALUES))
    def check(path, new):
        # yfinance turns a boolean, or a number in place of the list, into prices before we can check them.
        assume(not ((path[-1] == "close" and kind(new) is float) or ("close" in path and kind(new) is bool)))
        answers[endpoint] = json.loads(json.dumps(GOOD[endpoint]))  # Unlike deepcopy, this unties shared lists.
        old = replace(answers[endpoint], path, new)
        result = run(tool, **arguments)
        assert not re.search(r"\w+Error|\b(None|True|False|nan|inf)\b", result.text), result.text
        if result.status == "failed":
            assert service in result.text
        elif kind(new) is not kind(old) and not (new in (DELETED, None) and OPTIONAL.intersection(path)):
            assert result.text == good.text

    check()
    answers[endpoint] = GOOD[endpoint]
    assert run(tool, **arguments).text == good.text
