"""Helpers for tools that call a web API: making a JSON request, checking the answer, and formatting a number."""

import json
import math
import os
from collections.abc import Mapping
from typing import Any

from pydantic import BaseModel, ValidationError

from vitrina import ToolError

TIMEOUT = 8


class Answer(BaseModel, strict=True, allow_inf_nan=False, defer_build=True):
    """Subclass this to declare the fields that a tool reads from a service. Any others are ignored."""


def fetch[A: Answer](
    shape: type[A], service: str, url: str, params: Mapping[str, Any], advice: Mapping[int, str] | None = None
) -> A:
    """GET a JSON object as `get_json` does, and check that it has the fields of `shape`."""
    return checked(shape, service, get_json(service, url, params, advice))


def checked[A: Answer](shape: type[A], service: str, answer: object) -> A:
    """Read JSON data as `shape`. A field that is missing or has the wrong type raises ToolError."""
    try:
        return shape.model_validate_json(json.dumps(answer))  # In strict mode, only JSON may give a date as text.
    except ValidationError as error:
        raise unreadable(service, ".".join(map(str, error.errors()[0]["loc"]))) from None


def unreadable(service: str, field: str = "") -> ToolError:
    detail = f": {field} is missing or invalid" if field else ""
    return ToolError(f"{service} sent an answer that cannot be read{detail}. Tell the person to try again later.")


def get_json(service: str, url: str, params: Mapping[str, Any], advice: Mapping[int, str] | None = None) -> Any:
    """GET a JSON object. Every failure raises ToolError, with the message in `advice` if it has the HTTP status."""
    import requests

    contact = os.environ.get("VITRINA_CONTACT", "").strip()  # Wikipedia allows more requests to those who give one.
    headers = {"User-Agent": (f"Vitrina/0.1 ({contact})" if contact else "Vitrina/0.1").encode()}
    try:
        response = requests.get(url, params, headers=headers, timeout=TIMEOUT)
    except requests.Timeout:
        raise ToolError(f"{service} did not answer within {TIMEOUT} seconds. Try once more.") from None
    except requests.RequestException:
        raise ToolError(f"{service} could not be reached. Tell the person; the network may be down.") from None
    status = response.status_code
    if advice and status in advice:
        raise ToolError(advice[status])
    if status == 429:
        raise ToolError(f"Rate limited by {service}. Tell the person to try again later.")
    if status != 200:
        raise ToolError(f"{service} failed with HTTP status {status}. Tell the person to try again later.")
    try:
        answer = response.json()
    except ValueError:
        answer = None
    if not (answer and isinstance(answer, dict)):
        raise unreadable(service)
    return answer


def number(value: float, digits: int = 6, *, grouped: bool = False) -> str:
    """Format a number with two decimals, or more to reach `digits` significant ones, and never with an exponent."""
    decimals = max(2, digits - 1 - math.floor(math.log10(abs(value) or 1)))
    whole, fraction = f"{value:{',' if grouped else ''}.{decimals}f}".split(".")
    return f"{whole}.{fraction.rstrip('0'):0<2}"
