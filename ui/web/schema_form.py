"""A form built from a tool's JSON schema."""

import json
from typing import Any

import streamlit as st

from vitrina.agent.errors import Refused
from vitrina.agent.transcript import Json
from vitrina.ui.web.widgets import plain

LONG_TEXTS = ("code", "sql", "content", "text", "body")


def fields(schema: Json, key: str) -> Json:
    """Draw one field for each parameter and return what is in them, for `arguments`."""
    return {
        name: _field(name, _resolved(spec, schema), name in schema.get("required", ()), f"{key}.{name}")
        for name, spec in schema.get("properties", {}).items()
    }


def arguments(values: Json) -> str:
    """A field that is left empty is left out, so that the tool's default applies."""
    given = {}
    for name, value in values.items():
        try:
            if value not in (None, ""):
                given[name] = json.loads(value) if isinstance(value, _JsonText) else value
        except ValueError as error:
            raise Refused(f"{name} must be JSON: {error}.") from None
    return json.dumps(given, ensure_ascii=False)


class _JsonText(str):
    """The text of a field that is to be read as JSON."""


def _resolved(spec: Any, schema: Json) -> Json:
    """The parameter's own schema, through `X | None` and a reference."""
    spec = spec if isinstance(spec, dict) else {}
    options = [option for option in spec.get("anyOf", ()) if option != {"type": "null"}]
    if len(options) == 1 and isinstance(options[0], dict):
        spec = options[0] | spec
    target = schema.get("$defs", {}).get(str(spec.get("$ref", "")).rpartition("/")[2])
    return dict(target | spec if isinstance(target, dict) else spec)


def _field(name: str, spec: Json, required: bool, key: str) -> object:
    label = f"{plain(name)} (required)" if required else plain(name)
    default = spec.get("default")
    common: Json = {"key": key, "help": plain(str(spec.get("description", ""))) or None}
    common["placeholder"] = "" if default in (None, "") else f"Default: {default}"
    match spec.get("type"):
        case _ if isinstance(spec.get("enum"), list):
            return st.selectbox(label, spec["enum"], index=None, **common)
        case "boolean":
            return st.selectbox(label, [True, False], index=None, **common)
        case "integer":
            return st.number_input(label, value=None, step=1, **common)
        case "number":
            return st.number_input(label, value=None, format="%g", **common)
        case "string":
            return st.text_area(label, **common) if name in LONG_TEXTS else st.text_input(label, **common)
    return _JsonText(st.text_area(f"{label}, as JSON", **common))
