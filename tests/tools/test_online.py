"""The tools whose libraries run in a child process, through the real child."""

import subprocess
import sys

import pytest

from tests.browser import stand_ins
from tests.browser_rig import ROOT
from tests.tools.test_stocks import Yahoo, chart
from tests.tools.web_stubs import Proxy
from vitrina import ToolContext
from vitrina.agent.hosting import limits
from vitrina.agent.hosting.access import Access
from vitrina.tools.stocks import stock_price
from vitrina.tools.support import online
from vitrina.tools.web_search import web_search

USE_BOTH = """
import asyncio, pathlib, sys
from vitrina import ToolContext
from vitrina.tools.stocks import stock_price
from vitrina.tools.web_search import web_search

for tool in stock_price, web_search:
    print(asyncio.run(tool("Marn", ToolContext(pathlib.Path(sys.argv[1])))).text)
print("Loaded:", sorted({"yfinance", "pandas", "numpy", "curl_cffi", "ddgs", "primp", "lxml"} & set(sys.modules)))
"""


@pytest.fixture(autouse=True)
def services(monkeypatch):
    with Proxy(stand_ins.answer) as proxy:
        proxy.take_over(monkeypatch)
        yield proxy


@pytest.fixture
def visitor(tmp_path):
    return ToolContext(tmp_path, Access())


def test_their_libraries_stay_out_of_the_process_that_calls_them(tmp_path):
    printed = subprocess.check_output([sys.executable, "-c", USE_BOTH, tmp_path], cwd=ROOT, text=True)
    assert "Marn Ferries (MRN, NYSE): 50.00 USD" in printed and "Boats leave at 09:40" in printed
    assert printed.endswith("Loaded: []\n")


def test_a_century_of_prices_fits_in_a_visitors_child(run, visitor, monkeypatch):
    with Yahoo() as yahoo:
        yahoo.take_over(monkeypatch)
        yahoo.chart = chart([100 + day / 7 for day in range(25_000)])
        result = run(stock_price, visitor, company="Acme", period="max")
    assert "25 of 25000 daily closes" in result.text


def test_a_child_that_takes_too_long_is_a_failure_in_words(run, services, monkeypatch):
    monkeypatch.setattr(online, "SECONDS", 0.05)
    services.answer = lambda _: services.closing.wait() and b""
    assert "No answer came from Yahoo Finance within 0.05 seconds" in run(stock_price, company="Marn").text


def test_a_child_that_grows_too_large_is_a_failure_in_words(run, visitor, monkeypatch):
    monkeypatch.setattr(limits, "VISITOR_CHILD_BYTES", 5 * limits.MB)
    assert "from Yahoo Finance was too large" in run(stock_price, visitor, company="Marn").text


def test_a_child_that_crashes_is_a_failure_in_words(run, monkeypatch):
    monkeypatch.setattr("vitrina.tools.web_search.SEARCHER", "not_installed")
    assert "Startpage crashed (ModuleNotFoundError" in run(web_search, query="ferry").text
