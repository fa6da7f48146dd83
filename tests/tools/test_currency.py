import datetime as dt

import pytest

from tests.tools.web_stubs import Reply, Server
from vitrina.tools import currency
from vitrina.tools.currency import convert_currency

PER_DOLLAR = {"USD": 1, "MXN": 18.25, "VND": 26_100, "IRR": 4_200_000}  # Invented.


def frankfurter(request):
    _, _, base, quote = request.path.split("/")
    if not {base, quote} <= set(PER_DOLLAR) or set(request.query) - {"date"}:
        return Reply({"status": 422, "message": "invalid"}, 422)
    day = dt.date.fromisoformat(request.query.get("date", "2026-03-04"))
    if day.year < 1950:
        return Reply({"status": 404, "message": "not found"}, 404)
    rate = PER_DOLLAR[quote] / PER_DOLLAR[base]
    friday_at_latest = day - dt.timedelta(max(0, day.weekday() - 4))
    return {"date": str(friday_at_latest), "base": base, "quote": quote, "rate": round(rate, 6 if rate < 1e-4 else 5)}


@pytest.fixture(autouse=True)
def server(monkeypatch):
    with Server(frankfurter) as server:
        monkeypatch.setattr(currency, "URL", server.url)
        yield server


def test_a_conversion_names_its_rate_date_and_source(run):
    result = run(convert_currency, amount=100, from_currency="usd", to_currency="MXN")
    assert result.text.startswith("100.00 USD = 1825.00 MXN\n1 USD = 18.25 MXN on 2026-03-04. Source: Frankfurter")
    [figure] = result.displays
    assert (figure.label, figure.value) == ("100.00 USD", "1,825.00 MXN")
    assert figure.caption in result.text


@pytest.mark.parametrize(
    ("amount", "code", "dollars"), [(26_100_000, "VND", "1000.00"), (1, "VND", "0.0000383"), (42e6, "IRR", "10.00")]
)
def test_a_weak_currency_loses_nothing_to_the_services_rounding(run, amount, code, dollars):
    assert f"= {dollars} USD\n" in run(convert_currency, amount=amount, from_currency=code, to_currency="USD").text


def test_a_currency_converts_to_itself_unchanged(run):
    assert "7.50 MXN = 7.50 MXN" in run(convert_currency, amount=7.5, from_currency="MXN", to_currency="MXN").text


def test_a_sunday_says_that_it_got_fridays_rate(run):
    result = run(convert_currency, amount=1, from_currency="USD", to_currency="MXN", date="2026-03-01")
    assert "on 2026-02-27, as 2026-03-01 has no rate of its own" in result.text


def test_a_day_in_the_near_future_is_refused_although_the_service_would_answer(run):
    soon = dt.date.today() + dt.timedelta(3)
    result = run(convert_currency, amount=1, from_currency="USD", to_currency="MXN", date=str(soon))
    assert (result.status, "in the future" in result.text) == ("failed", True)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"to_currency": "ZZZ"}, "Use ISO 4217 codes"),
        ({"to_currency": "pesos"}, "Invalid arguments: to_currency"),
        ({"to_currency": "../"}, "Invalid arguments: to_currency"),
        ({"date": "1900-01-01"}, "no USD to MXN rate for 1900-01-01"),
        ({"date": "03/04/2026"}, "Invalid arguments: date"),
    ],
)
def test_bad_input_says_what_to_change(run, arguments, message):
    result = run(convert_currency, **{"amount": 1, "from_currency": "USD", "to_currency": "MXN"} | arguments)
    assert (result.status, message in result.text) == ("failed", True)


def test_a_real_answer_is_read(run, server, recorded):
    server.answer = (recorded / "services/frankfurter/v2_rate_EUR_USD.json").read_bytes()
    result = run(convert_currency, amount=100, from_currency="EUR", to_currency="USD")
    assert "116.27 USD\n1 EUR = 1.1627 USD on 2026-09-11" in result.text
