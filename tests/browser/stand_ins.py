"""Invented answers for every online tool, by the path that it asks for. Serve them with `Proxy(answer)`."""

import datetime as dt

from tests.tools.web_stubs import Reply

OPENING = int(dt.datetime(2026, 3, 2, 14, 30, tzinfo=dt.UTC).timestamp())
CLOSES = [40, 43, 41.5, 48, 50]
FORECAST = {
    "current": {
        "time": "2026-03-06T12:15",
        "temperature_2m": 14.5,
        "weather_code": 2,
        "wind_speed_10m": 9,
        "relative_humidity_2m": 48,
    },
    "daily": {
        "time": ["2026-03-06", "2026-03-07", "2026-03-08"],
        "weather_code": [2, 61, 0],
        "temperature_2m_min": [5.1, 6.4, 3.8],
        "temperature_2m_max": [16.2, 12.7, 17.3],
        "precipitation_probability_max": [5, 70, 0],
    },
}
PRICES = {
    "meta": {
        "currency": "USD",
        "instrumentType": "EQUITY",
        "exchangeTimezoneName": "America/New_York",
        "regularMarketPrice": CLOSES[-1],
        "regularMarketTime": OPENING + 4 * 86_400 + 3600,
        "validRanges": ["1d", "5d", "1mo"],
    },
    "timestamp": [OPENING + day * 86_400 for day in range(len(CLOSES))],
    "indicators": {"quote": [dict.fromkeys(("open", "high", "low", "close", "volume"), CLOSES)]},
}
ARTICLE = {
    "ns": 0,
    "title": "Isle of Marn",
    "fullurl": "https://encyclopedia.test/Isle_of_Marn",
    "extract": "The Isle of Marn is an invented island with 412 inhabitants. "
    + "Its people fish, keep sheep, and mend the lighthouse after each winter's storms. " * 7,
    "revisions": [{"timestamp": "2026-02-11T08:00:00Z"}],
}
HITS = "".join(
    f'<div class="result__body"><h2>{title}</h2><a href="https://ferries.test/{page}">{snippet}</a></div>'
    for page, title, snippet in [
        ("times", "Marn ferry times", "Boats leave at 09:40 every day."),
        ("fares", "Marn ferry fares", "A return ticket costs 18 euros."),
    ]
)
PAGE = f"""<html><head><title>Harbour notices</title></head><body><article><h1>Winter timetable</h1>
<p>The last boat leaves at <b>17:25</b>. {"Sailings may be put off when the wind is strong. " * 6}</p></article>"""
ANSWERS = {
    "/v2/rate/USD/MXN": {"rate": 18.4321, "date": "2026-03-06"},
    "/v1/search": {"results": [{"name": "Madrid", "country": "Spain", "latitude": 40.4, "longitude": -3.7}]},
    "/v1/forecast": FORECAST,
    "/v1/finance/search": {
        "quotes": [{"symbol": "MRN", "longname": "Marn Ferries", "quoteType": "EQUITY", "exchDisp": "NYSE"}]
    },
    "/v8/finance/chart/MRN": {"chart": {"result": [PRICES], "error": None}},
    "/v1/test/getcrumb": "crumb",
    "/w/api.php": {"query": {"search": [{"title": ARTICLE["title"]}], "pages": [ARTICLE]}},
    "/html/": f"<html>{HITS}</html>",
    "/notices": Reply(PAGE, headers={"Content-Type": "text/html"}),
}


def answer(request):
    return ANSWERS.get(request.path, "<html></html>")
