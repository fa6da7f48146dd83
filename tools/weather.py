"""Current weather and a daily forecast from Open-Meteo."""

import datetime as dt
from typing import Annotated, Literal

from pydantic import Field

from vitrina import Figure, Output, Table, tool
from vitrina.agent.displays import Cell
from vitrina.tools.support.places import describe, describe_all, find_places
from vitrina.tools.support.services import Answer, fetch, unreadable

URL = "https://api.open-meteo.com/v1/forecast"
SOURCE = "Source: Open-Meteo (CC BY 4.0)."
WMO_CODES: dict[float, str] = {
    0: "Clear", 1: "Mainly clear", 2: "Partly cloudy", 3: "Overcast", 45: "Fog", 48: "Freezing fog",
    51: "Light drizzle", 53: "Drizzle", 55: "Dense drizzle", 56: "Light freezing drizzle", 57: "Freezing drizzle",
    61: "Light rain", 63: "Rain", 65: "Heavy rain", 66: "Light freezing rain", 67: "Freezing rain",
    71: "Light snow", 73: "Snow", 75: "Heavy snow", 77: "Snow grains",
    80: "Light showers", 81: "Showers", 82: "Violent showers", 85: "Light snow showers", 86: "Heavy snow showers",
    95: "Thunderstorm", 96: "Thunderstorm with hail", 97: "Heavy thunderstorm", 99: "Thunderstorm with heavy hail",
}  # fmt: skip


class Current(Answer):
    time: dt.datetime
    temperature_2m: float
    weather_code: float | None
    wind_speed_10m: float | None
    relative_humidity_2m: float | None


class Daily(Answer):
    """Each list has one value for each day. It is null where the service has no forecast."""

    time: list[dt.date] = Field(min_length=1)
    weather_code: list[float | None]
    temperature_2m_min: list[float | None]
    temperature_2m_max: list[float | None]
    precipitation_probability_max: list[float | None]


class Forecast(Answer):
    current: Current
    daily: Daily


@tool
def get_weather(
    city: Annotated[str, Field(min_length=2, max_length=200)],
    unit: Literal["celsius", "fahrenheit"] = "celsius",
    days: Annotated[int, Field(ge=1, le=16)] = 3,
    country_code: Annotated[str, Field(pattern="^[A-Za-z]{2}$")] | None = None,
) -> Output:
    """Get a city's weather and forecast.

    Args:
        city: Such as "Madrid" or "Paris, Texas".
        days: Days of forecast, counting today.
        country_code: Such as ES.
    """
    place, *others = find_places(city, country_code)
    degrees, speed, speed_unit = ("°C", " km/h", "kmh") if unit == "celsius" else ("°F", " mph", "mph")
    query = {
        "latitude": place.latitude,
        "longitude": place.longitude,
        "current": "temperature_2m,weather_code,wind_speed_10m,relative_humidity_2m",
        "daily": "weather_code,temperature_2m_min,temperature_2m_max,precipitation_probability_max",
        "forecast_days": days,
        "temperature_unit": unit,
        "wind_speed_unit": speed_unit,
        "timezone": "auto",  # Without it, days begin at midnight in Greenwich.
    }
    answer = fetch(Forecast, "Open-Meteo", URL, query)
    now = answer.current

    temperature = _measure(now.temperature_2m, degrees)
    details = (
        f"{_sky(now.weather_code)}, wind {_measure(now.wind_speed_10m, speed)}, "
        f"humidity {_measure(now.relative_humidity_2m, '%')}, at {now.time:%Y-%m-%d %H:%M} local time"
    )
    notes = f"{SOURCE} Other places that match: {describe_all(others[:3])}." if others else SOURCE
    table = Table(["Day", "Weather", "Low", "High", "Rain/snow chance"], _rows(answer.daily, degrees), notes)
    forecast = "\n".join(" | ".join(map(str, line)) for line in table.lines())
    text = f"{describe(place)}: {temperature} now. {details}.\n{forecast}\n{notes}"
    return Output(text, Figure(describe(place), temperature, details), table)


def _rows(daily: Daily, degrees: str) -> list[list[Cell]]:
    columns = [
        [f"{day:%a} {day}" for day in daily.time],
        [_sky(code) for code in daily.weather_code],
        [_measure(low, degrees) for low in daily.temperature_2m_min],
        [_measure(high, degrees) for high in daily.temperature_2m_max],
        [_measure(chance, "%") for chance in daily.precipitation_probability_max],
    ]
    if any(len(column) != len(daily.time) for column in columns):
        raise unreadable("Open-Meteo", "a day of the forecast")
    return [list(row) for row in zip(*columns, strict=True)]


def _measure(value: float | None, unit: str) -> str:
    return "unknown" if value is None else f"{value:zg}{unit}"


def _sky(code: float | None) -> str:
    return "unknown" if code is None else WMO_CODES.get(code, f"WMO weather code {code:g}")
