"""Finds a city's coordinates from its name, with Open-Meteo's geocoder."""

import re
import unicodedata
from typing import Any

from vitrina import ToolError
from vitrina.tools.support.services import get_json

URL = "https://geocoding-api.open-meteo.com/v1/search"

Place = dict[str, Any]


def find_places(city: str, country_code: str | None) -> list[Place]:
    """Return the places that "Name" or "Name, region, country" may mean, likeliest first. Raises ToolError if none."""
    name, *qualifiers = (part.strip() for part in city.split(","))
    qualifiers = [qualifier for qualifier in qualifiers if qualifier]
    places = _search(", ".join([name, *qualifiers[:1]]), country_code)
    if not places and qualifiers:
        namesakes = _search(name, country_code)
        # The service wants a qualifier spelled its own way. To ignore one would give another city's weather.
        places = [place for place in namesakes if _matches(place, qualifiers)]
        if namesakes and not places:
            raise ToolError(f"No place matches {city!r}. Call again with one of: {describe_all(namesakes[:5])}.")
    if not places:
        raise ToolError(f"No place called {city!r} was found. Check the spelling, or try its English name.")

    # The service reads one qualifier only, matches by prefix, and may list a small namesake before a large one.
    longer_word = re.compile(re.escape(_fold(name)) + r"\w")
    places.sort(key=lambda place: (-_matches(place, qualifiers[1:]), bool(longer_word.match(_fold(place["name"])))))
    best = max(
        (place for place in places if place["name"] == places[0]["name"]),
        key=lambda place: (_matches(place, qualifiers[1:]), place.get("population", 0)),
    )
    return [best, *(place for place in places if describe(place) != describe(best))]


def describe(place: Place) -> str:
    return ", ".join(dict.fromkeys(place[key] for key in ("name", "admin1", "country") if key in place))


def describe_all(places: list[Place]) -> str:
    return "; ".join(dict.fromkeys(map(describe, places)))


def _search(name: str, country_code: str | None) -> list[Place]:
    query = {"name": name, "count": 20, "countryCode": country_code and country_code.upper()}
    places: list[Place] = get_json("Open-Meteo", URL, query).get("results", [])
    return places


def _matches(place: Place, qualifiers: list[str]) -> int:
    areas = {_fold(place[key]) for key in ("admin1", "admin2", "country", "country_code") if key in place}
    return sum(_fold(qualifier) in areas for qualifier in qualifiers)


def _fold(text: str) -> str:
    letters = (letter for letter in unicodedata.normalize("NFKD", text) if not unicodedata.combining(letter))
    return "".join(letters).casefold().replace("-", " ")
