import datetime as dt

import pytest

from tests.tools.in_process import skip_the_child
from tests.tools.web_stubs import Proxy, Reply, hang_up
from vitrina.tools.stocks import stock_price

# The companies and their prices are invented.
MONDAY = int(dt.datetime(2026, 3, 2, 14, 30, tzinfo=dt.UTC).timestamp())
DAY = 86_400


def listing(symbol, name, kind="EQUITY"):
    return {"symbol": symbol, "longname": name, "quoteType": kind, "exchDisp": "NYSE"}


def chart(closes=(80, 100, 109), **meta):
    times = [MONDAY + (day + min(0, 3 - len(closes))) * DAY for day in range(len(closes))]
    meta = {
        "currency": "USD",
        "instrumentType": "EQUITY",
        "exchangeTimezoneName": "America/New_York",
        "regularMarketPrice": 110,
        "regularMarketTime": MONDAY + 2 * DAY + 3600,
        "chartPreviousClose": 55,
        "validRanges": ["1d", "5d", "1mo", "1y", "10y", "max"],
    } | meta
    quote = dict.fromkeys(("open", "high", "low", "close"), closes) | {"volume": [1000] * len(closes)}
    indicators = {"quote": [quote], "adjclose": [{"adjclose": [close and close * 0.9 for close in closes]}]}
    return {"chart": {"result": [{"meta": meta, "timestamp": times, "indicators": indicators}], "error": None}}


class Yahoo(Proxy):
    def __init__(self):
        super().__init__(self.route)
        self.search, self.chart = {"quotes": [listing("ACM", "Acme Corp")]}, chart()

    def route(self, request):
        answer = self.search if "/search" in request.path else self.chart if "/chart/" in request.path else "crumb"
        return answer(request) if callable(answer) else answer


@pytest.fixture(autouse=True)
def yahoo(monkeypatch):
    """The real yfinance, with every request sent to a loopback proxy."""
    with Yahoo() as server:
        server.take_over(monkeypatch)
        skip_the_child(monkeypatch)
        yield server


def test_a_price_comes_with_its_listing_time_source_and_chart(run):
    result = run(stock_price, company="Acme")
    assert result.text.startswith("Acme Corp (ACM, NYSE): 110.00 USD. At 2026-03-04 10:30 EST. Source: Yahoo Finance")
    assert result.displays[0].value == "110.00 USD"
    assert result.displays[-1].x == ["2026-03-02", "2026-03-03", "2026-03-04"]


def test_closes_are_not_adjusted_for_dividends(run):
    assert run(stock_price, company="Acme").displays[-1].series == {"ACM": [80, 100, 109]}


def test_changes_count_from_the_last_close_and_the_first(run):
    changes = [(figure.label, figure.value) for figure in run(stock_price, company="Acme").displays[1:3]]
    assert changes == [("Since the close of 2026-03-03", "+10.00%"), ("Since the close of 2026-03-02", "+37.50%")]


@pytest.mark.parametrize(
    ("currency", "price", "first"),
    [("GBp", "1.10 GBP", 0.8), ("ZAc", "1.10 ZAR", 0.8), ("ILA", "1.10 ILS", 0.8), ("GBP", "110.00 GBP", 80)],
)
def test_hundredths_become_whole_units(run, yahoo, currency, price, first):
    yahoo.chart = chart(currency=currency)
    displays = run(stock_price, company="Acme").displays
    assert (displays[0].value, displays[-1].series["ACM"][0]) == (price, first)


def test_a_missing_last_close_is_left_out(run, yahoo):
    yahoo.chart = chart([80, 100, None])
    result = run(stock_price, company="Acme")
    assert (result.displays[0].value, result.displays[-1].series["ACM"]) == ("110.00 USD", [80, 100])
    assert "nan" not in result.text.split()


@pytest.mark.parametrize("period", ["1mo", "max"])
def test_a_second_call_gets_a_fresh_price(run, yahoo, period):
    run(stock_price, company="Acme", period=period)
    yahoo.chart = chart(regularMarketPrice=111)
    assert run(stock_price, company="Acme", period=period).displays[0].value == "111.00 USD"


@pytest.mark.parametrize(("company", "symbol"), [("Acme", "ACM"), ("ACME", "ACME")])
def test_options_are_skipped_and_only_a_ticker_in_capitals_outranks_a_name(run, yahoo, company, symbol):
    quotes = [listing("ACM26C", "Call", "OPTION"), {}, listing("ACM", "Acme Corp"), listing("ACME", "Acorn Media")]
    yahoo.search = {"quotes": quotes}
    assert list(run(stock_price, company=company).displays[-1].series) == [symbol]


def test_a_long_history_is_thinned_but_keeps_its_ends_and_extremes(run, yahoo):
    yahoo.chart = chart([50, 999, *[100] * 3000, 109])
    result = run(stock_price, company="Acme", period="10y")
    closes = result.displays[-1].series["ACM"]
    assert (len(closes), closes[0], closes[-1]) == (1300, 50, 109)
    assert "highest 999.00" in result.text and len(result.text) < 1500


@pytest.mark.parametrize("endpoint", ["search", "chart"])
@pytest.mark.parametrize(
    ("answer", "message"),
    [
        (Reply("Too Many Requests", 429), "Rate limited"),
        (b"", "sent no data"),
        ({}, "sent no data"),
        (Reply({"finance": {"error": "down"}}, 500), "sent no data"),
        (hang_up, "could not be reached"),
    ],
)
def test_a_fault_at_yahoo_is_named_and_does_not_outlive_it(run, yahoo, endpoint, answer, message):
    healthy = getattr(yahoo, endpoint)
    setattr(yahoo, endpoint, answer)
    result = run(stock_price, company="ACM")
    assert (result.status, message in result.text) == ("failed", True), result.text
    setattr(yahoo, endpoint, healthy)
    assert run(stock_price, company="ACM").status == "done"


@pytest.mark.parametrize(
    "answer", [chart([None] * 3), chart(regularMarketPrice=float("nan")), chart(regularMarketPrice=None), chart([])]
)
def test_nan_is_no_data_and_never_a_price(run, yahoo, answer):
    yahoo.chart = answer
    result = run(stock_price, company="ACM")
    assert (result.status, "no data" in result.text) == ("failed", True), result.text


def test_a_result_repeats_no_address_from_the_arguments(run):
    result = run(stock_price, company="Acme https://chosen.example/x")
    assert (result.status, "chosen.example" in result.text) == ("done", False)


@pytest.mark.parametrize(
    ("search", "prices", "expected"),
    [
        ("OCDO.L", "OCDO.L_pence", "Ocado Group plc (OCDO.L, London): 3.053 GBP"),
        ("AAPL", "AAPL_2020-01-02", "2020-01-02 75.0875"),
        ("apple", "AAPL_split_dividend", "2020-11-06 118.69"),
        ("evolution_secondary_listings", "AAPL_2020-01-02", "(0RQ6.IL, International Orderbook - London)"),
        ("apple", "SIX_not_found", "sent no data for AAPL"),
        ("no_match", "SIX_not_found", "has no data for 'it'"),
    ],
)
def test_real_answers_are_read(run, yahoo, recorded, search, prices, expected):
    yahoo.search = (recorded / f"services/yahoo/search_{search}.json").read_bytes()
    yahoo.chart = (recorded / f"services/yahoo/chart_{prices}.json").read_bytes()
    assert expected in run(stock_price, company="it").text
