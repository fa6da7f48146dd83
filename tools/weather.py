"""Current weather and a daily forecast from Open-Meteo."""

import datetime as dt
from typing import Annotated, Literal

from pydantic import Field

from vitrina import Figure, Output, Table, tool
from vitrina.agent.displays import Cell
from vitrina.tools.support.places import describe, describe_all, find_places
from vitrina.tools.support.services import get_json

URL = "https://api.open-meteo.com/v1/forecast"
SOURCE = "Source: Open-Meteo (CC BY 4.0)."
DAILY = ("weather_code", "temperature_2m_min", "temperature_2m_max", "precipitation_probability_max")
WMO_CODES = {
    0: "Clear", 1: "Mainly clear", 2: "Partly cloudy", 3: "Overcast", 45: "Fog", 48: "Freezing fog",
    51: "Light drizzle", 53: "Drizzle", 55: "Dense drizzle", 56: "Light freezing drizzle", 57: "Freezing drizzle",
    61: "Light rain", 63: "Rain", 65: "Heavy rain", 66: "Light freezing rain", 67: "Freezing rain",
    71: "Light snow", 73: "Snow", 75: "Heavy snow", 77: "Snow grains",
    80: "Light showers", 81: "Showers", 82: "Violent showers", 85: "Light snow showers", 86: "Heavy snow showers",
    95: "Thunderstorm", 96: "Thunderstorm with hail", 99: "Thunderstorm with heavy hail",
}  # fmt: skip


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
        "latitude": place["latitude"],
        "longitude": place["longitude"],
        "current": "temperature_2m,weather_code,wind_speed_10m,relative_humidity_2m",
        "daily": ",".join(DAILY),
        "forecast_days": days,
        "temperature_unit": unit,
        "wind_speed_unit": speed_unit,
        "timezone": "auto",  # Without it, days begin at midnight in Greenwich.
    }
    answer = get_json("Open-Meteo", URL, query)
    now, daily = answer["current"], answer["daily"]

    temperature = _measure(now["temperature_2m"], degrees)
    details = (
        f"{_sky(now['weather_code'])}, wind {_measure(now['wind_speed_10m'], speed)}, "
        f"humidity {_measure(now['relative_humidity_2m'], '%')}, at {now['time'].replace('T', ' ')} local time"
    )
    rows: list[list[Cell]] = []
    for day, code, low, high, chance in zip(*(daily[key] for key in ("time", *DAILY)), strict=True):
        label = f"{dt.date.fromisoformat(day):%a} {day}"
        rows.append([label, _sky(code), _measure(low, degrees), _measure(high, degrees), _measure(chance, "%")])
    notes = f"{SOURCE} Other places that match: {describe_all(others[:3])}." if others else SOURCE
    table = Table(["Day", "Weather", "Low", "High", "Rain/snow chance"], rows, notes)
    forecast = "\n".join(" | ".join(map(str, line)) for line in table.lines())
    text = f"{describe(place)}: {temperature} now. {details}.\n{forecast}\n{notes}"
    return Output(text, Figure(describe(place), temperature, details), table)


def _measure(value: float | None, unit: str) -> str:
    return "unknown" if value is None else f"{value:zg}{unit}"


def _sky(code: int) -> str:
    return WMO_CODES.get(code, "unknown")
