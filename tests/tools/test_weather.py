import pytest

from tests.tools.web_stubs import Reply, Server
from vitrina.tools import weather
from vitrina.tools.support import places
from vitrina.tools.weather import get_weather

# Populations, coordinates and weather are invented.
FIELDS = ("name", "admin1", "country", "country_code", "population")
PLACES = [
    dict(zip(FIELDS, row, strict=False), latitude=at, longitude=0)
    for at, row in enumerate(
        [
            ("Madrid", "Madrid", "Spain", "ES", 3_000_000),
            ("Paris", "Île-de-France", "France", "FR", 2_000_000),
            ("Paris", "Texas", "United States", "US", 25_000),
            ("Barinas", "Barinas", "Venezuela", "VE", 400_000),
            ("Bari", "Apulia", "Italy", "IT", 300_000),
            ("Newport", "Oregon", "United States", "US"),
            ("Newport", "Wales", "United Kingdom", "GB", 150_000),
            ("Cordoba", "Cordoba", "Argentina", "AR", 1_000_000),
            ("Cordoba", "Cordoba", "Spain", "ES", 300_000),
            ("Frankfurt am Main", "Hesse", "Germany", "DE", 700_000),
            ("Frankfurt", "Bavaria", "Germany", "DE", 150),
        ]
    )
]


def geocoder(request):
    name, *qualifiers = request.query["name"].split(", ")
    found = [
        place
        for place in PLACES
        if place["name"].startswith(name)
        and set(qualifiers[:1]) <= {place["admin1"], place["country"]}
        and request.query.get("countryCode") in (None, place["country_code"])
    ]
    return {"generationtime_ms": 0.1} | ({"results": found} if found else {})


def forecaster(request):
    days = int(request.query["forecast_days"])
    hour = "14" if request.query.get("timezone") == "auto" else "13"
    warm = 50.0 if request.query["temperature_unit"] == "fahrenheit" else 10.0
    current = {"temperature_2m": warm, "weather_code": 0, "wind_speed_10m": 7.5, "relative_humidity_2m": 40}
    daily = {"weather_code": 63, "temperature_2m_min": -0.0, "temperature_2m_max": 12.5}
    daily["precipitation_probability_max"] = 80
    return {
        "current": {"time": f"2026-03-02T{hour}:15"}
        | {key: current[key] for key in request.query["current"].split(",")},
        "daily": {"time": [f"2026-03-{2 + day:02}" for day in range(days)]}
        | {key: ([daily[key]] * 15 + [None])[:days] for key in request.query["daily"].split(",")},
    }


@pytest.fixture(autouse=True)
def servers(monkeypatch):
    with Server(geocoder) as geocoding, Server(forecaster) as forecast:
        monkeypatch.setattr(places, "URL", geocoding.url)
        monkeypatch.setattr(weather, "URL", forecast.url)
        yield geocoding, forecast


def test_the_weather_comes_in_local_time_with_a_forecast_and_its_source(run):
    result = run(get_weather, city="Madrid")
    assert result.text.startswith("Madrid, Spain: 10°C now. Clear, wind 7.5 km/h, humidity 40%, at 2026-03-02 14:15")
    figure, table = result.displays
    assert (figure.label, figure.value) == ("Madrid, Spain", "10°C")
    assert table.rows[2:] == [["Wed 2026-03-04", "Rain", "0°C", "12.5°C", "80%"]]
    assert "Open-Meteo (CC BY 4.0)" in table.caption


def test_fahrenheit_is_asked_for_with_miles_an_hour(run, servers):
    assert "50°F now. Clear, wind 7.5 mph" in run(get_weather, city="Madrid", unit="fahrenheit").text
    assert servers[1].requests[0].query["wind_speed_unit"] == "mph"


def test_a_missing_value_is_unknown_and_not_zero(run):
    assert run(get_weather, city="Madrid", days=16).displays[1].rows[-1] == ["Tue 2026-03-17", *["unknown"] * 4]


@pytest.mark.parametrize(
    ("arguments", "place"),
    [
        ({"city": "Paris"}, "Paris, Île-de-France, France"),
        ({"city": "Paris, Texas"}, "Paris, Texas, United States"),
        ({"city": "Paris", "country_code": "us"}, "Paris, Texas, United States"),
        ({"city": "Paris, ile de france"}, "Paris, Île-de-France, France"),
        ({"city": "Bari"}, "Bari, Apulia, Italy"),
        ({"city": "Frankfurt"}, "Frankfurt am Main, Hesse, Germany"),
        ({"city": "Newport"}, "Newport, Wales, United Kingdom"),
        ({"city": "Cordoba, Cordoba, Spain"}, "Cordoba, Spain"),
    ],
)
def test_the_likeliest_place_is_chosen_and_named(run, servers, arguments, place):
    assert run(get_weather, **arguments).displays[0].label == place
    assert places.describe(places.Place(**PLACES[int(float(servers[1].requests[0].query["latitude"]))])) == place


def sky(run, servers, code):
    def answer(request):
        forecast = forecaster(request)
        forecast["current"]["weather_code"] = forecast["daily"]["weather_code"][0] = code
        return forecast

    servers[1].answer = answer
    figure, table = run(get_weather, city="Madrid").displays
    assert figure.caption.startswith(table.rows[0][1])
    return table.rows[0][1]


def test_every_code_that_the_service_sends_has_words_of_its_own(run, servers):
    codes = [0, 1, 2, 3, 45, 48, 51, 53, 55, 56, 57, 61, 63, 65, 66, 67, 71, 73, 75, 77, 80, 81, 82, 85, 86]
    codes += [95, 96, 97, 99]
    words = {sky(run, servers, code) for code in codes}
    assert len(words) == len(codes) and not any("unknown" in text or "code" in text for text in words)


@pytest.mark.parametrize(("code", "words"), [(97, "Heavy thunderstorm"), (3.0, "Overcast"), (4, "WMO weather code 4")])
def test_a_code_is_put_in_words_or_else_given_as_it_came(run, servers, code, words):
    assert sky(run, servers, code) == words


def test_an_answer_of_another_kind_is_not_taken_for_no_match(run, servers):
    servers[0].answer = {"status": "maintenance"}
    assert "Open-Meteo sent an answer that cannot be read: results is missing" in run(get_weather, city="Madrid").text


def test_only_the_chosen_place_needs_coordinates(run, servers):
    servers[0].answer = {"results": [PLACES[0], {"name": "Madridejos"}]}
    assert run(get_weather, city="Madrid").text.startswith("Madrid, Spain: 10°C")


def test_namesakes_are_mentioned(run):
    assert "Other places that match: Paris, Texas, United States." in run(get_weather, city="Paris").text


def test_a_qualifier_that_fits_no_place_gets_choices_and_not_another_citys_weather(run):
    result = run(get_weather, city="Paris, Ontario")
    assert result.status == "failed"
    assert "one of: Paris, Île-de-France, France; Paris, Texas, United States" in result.text


def test_an_unknown_city_differs_from_a_rate_limit(run, servers):
    assert "No place called 'Xyzzy'" in run(get_weather, city="Xyzzy").text
    servers[0].answer = Reply({"error": True, "reason": "limit"}, 429)
    assert "Rate limited by Open-Meteo" in run(get_weather, city="Madrid").text


def test_a_result_repeats_no_address_from_the_arguments(run):
    result = run(get_weather, city="Madrid, Spain, https://chosen.example/x")
    assert (result.status, "chosen.example" in result.text) == ("done", False)


def test_real_geocoder_answers_are_read(run, servers, recorded):
    servers[0].answer = (recorded / "services/open-meteo/geocoding_hollywood.json").read_bytes()
    text = run(get_weather, city="Hollywood").text
    assert text.startswith("Hollywood, California") and "match: Hollywood, Florida" in text
    servers[0].answer = (recorded / "services/open-meteo/geocoding_no_match.json").read_bytes()
    assert "No place called" in run(get_weather, city="Hollywood").text
