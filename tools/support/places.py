"""Finds a city's coordinates from its name, with Open-Meteo's geocoder."""

import re
import unicodedata

from pydantic import Field

from vitrina import ToolError
from vitrina.tools.support.services import Answer, fetch, unreadable

URL = "https://geocoding-api.open-meteo.com/v1/search"


class Place(Answer):
    """The service leaves out the fields that are empty."""

    name: str
    latitude: float | None = None
    longitude: float | None = None
    admin1: str = ""  # The state or region.
    admin2: str = ""
    country: str = ""
    country_code: str = ""
    population: float = 0


class Matches(Answer):
    results: list[Place] = Field(default_factory=list)
    generationtime_ms: float | None = None  # When nothing matches, this is the whole answer.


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
        raise ToolError(f"No place called {city!r} is in Open-Meteo. Check the spelling, or try its English name.")

    # The service reads one qualifier only, matches by prefix, and may list a small namesake before a large one.
    longer_word = re.compile(re.escape(_fold(name)) + r"\w")
    places.sort(key=lambda place: (-_matches(place, qualifiers[1:]), bool(longer_word.match(_fold(place.name)))))
    best = max(
        (place for place in places if place.name == places[0].name),
        key=lambda place: (_matches(place, qualifiers[1:]), place.population),
    )
    if best.latitude is None or best.longitude is None:
        raise unreadable("Open-Meteo", "latitude or longitude")
    return [best, *(place for place in places if describe(place) != describe(best))]


def describe(place: Place) -> str:
    return ", ".join(dict.fromkeys(part for part in (place.name, place.admin1, place.country) if part))


def describe_all(places: list[Place]) -> str:
    return "; ".join(dict.fromkeys(map(describe, places)))


def _search(name: str, country_code: str | None) -> list[Place]:
    query = {"name": name, "count": 20, "countryCode": country_code and country_code.upper()}
    answer = fetch(Matches, "Open-Meteo", URL, query)
    if not answer.model_fields_set:
        raise unreadable("Open-Meteo", "results")
    return answer.results


def _matches(place: Place, qualifiers: list[str]) -> int:
    areas = {_fold(area) for area in (place.admin1, place.admin2, place.country, place.country_code) if area}
    return sum(_fold(qualifier) in areas for qualifier in qualifiers)


def _fold(text: str) -> str:
    letters = (letter for letter in unicodedata.normalize("NFKD", text) if not unicodedata.combining(letter))
    return "".join(letters).casefold().replace("-", " ")
