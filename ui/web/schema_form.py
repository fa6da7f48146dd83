"""A form built from a tool's JSON schema. An object gets a field for each property, and a list one for each item."""

import json
from dataclasses import dataclass
from typing import Any

import streamlit as st

from vitrina.agent.errors import Refused
from vitrina.agent.transcript import Json
from vitrina.ui.web.widgets import plain

FORMATS: dict[object, str] = {"date": "YYYY-MM-DD", "date-time": "YYYY-MM-DD hh:mm", "time": "hh:mm"}
LONG_TEXTS = ("code", "sql", "content", "text", "body")
MOST_LEVELS = 6  # what lies deeper is typed as JSON
MOST_ITEMS = 20
EMPTY = object()  # a field that is left out, so that the tool's default applies


@dataclass(frozen=True)
class _JsonText:
    """The text of a field that is to be read as JSON."""

    label: str
    text: str


class Fields:
    """Draws inside an `st.form`. `sizes` remembers how many items the person has added to each list."""

    def __init__(self, schema: Json, key: str, sizes: dict[str, int]) -> None:
        self._schema, self._key, self._sizes = schema, key, sizes

    def draw(self) -> Json:
        """Return what is in the fields, for `arguments`."""
        return self._object(self._schema, "", 0)

    @property
    def has_buttons(self) -> bool:
        """Whether the form may have buttons that add items, which Enter would press in place of the last one."""
        specs = [self._resolved(spec) for spec in self._schema.get("properties", {}).values()]
        return any(spec.get("type") in ("object", "array") for spec in specs)

    def _object(self, spec: Json, prefix: str, level: int) -> Json:
        values = {
            name: self._field(inner, prefix + name, name in spec.get("required", ()), level)
            for name, inner in spec.get("properties", {}).items()
        }
        return {name: value for name, value in values.items() if value is not EMPTY}

    def _field(self, declared: Any, path: str, required: bool, level: int) -> object:
        spec = self._resolved(declared)
        nullable, nests = bool(spec.get("nullable")), level < MOST_LEVELS and "enum" not in spec
        if nests and spec.get("type") == "object" and spec.get("properties"):
            value = self._group(spec, path, required and not nullable, level)
        elif nests and spec.get("type") == "array" and spec.get("items") and "prefixItems" not in spec:
            value = self._list(spec, path, level) or ([] if required else EMPTY)
        else:
            value = _single(spec, path, required and not nullable, self._widget_key("field", path))
        return None if value is EMPTY and required and nullable else value

    def _group(self, spec: Json, path: str, required: bool, level: int) -> object:
        """An optional object has no fields until it is added, which also ends a class that holds itself."""
        value: object = EMPTY
        with st.container(border=True, gap="xsmall"):
            st.caption(plain(path), help=_help(spec))
            if required or self._size(path):
                value = self._object(spec, f"{path}.", level + 1)
            if not required:
                self._resize_buttons(path, path, 1)
        return value

    def _list(self, spec: Json, path: str, level: int) -> list[object]:
        with st.container(border=True, gap="xsmall"):
            st.caption(plain(f"{path}, a list"), help=_help(spec))
            items = [self._field(spec["items"], f"{path}[{at}]", True, level + 1) for at in range(self._size(path))]
            self._resize_buttons(path, "an item", min(spec.get("maxItems", MOST_ITEMS), MOST_ITEMS))
        return [item for item in items if item is not EMPTY]

    def _resize_buttons(self, path: str, what: str, most: int) -> None:
        size, key = self._size(path), self._widget_key("size", path)
        with st.container(horizontal=True):
            for verb, icon, wanted in (("Add", ":material/add:", size + 1), ("Remove", ":material/remove:", size - 1)):
                if 0 <= wanted <= most:
                    resize: Json = {"on_click": self._sizes.update, "args": ({key: wanted},), "key": f"{verb} {key}"}
                    st.form_submit_button(plain(f"{verb} {what}"), icon=icon, type="tertiary", **resize)

    def _size(self, path: str) -> int:
        return self._sizes.get(self._widget_key("size", path), 0)

    def _widget_key(self, kind: str, path: str) -> str:
        return f"{kind}.{self._key}.{path}"

    def _resolved(self, spec: Any) -> Json:
        """The parameter's own schema, through `X | None` and a reference. `nullable` says that it may be None."""
        spec = dict(spec) if isinstance(spec, dict) else {}
        if isinstance(spec.get("type"), list):
            spec["anyOf"] = [{"type": kind} for kind in spec.pop("type")]
        options = [option for option in spec.get("anyOf", ()) if option != {"type": "null"}]
        spec["nullable"] = len(options) < len(spec.get("anyOf", ()))
        match options:
            case [{"type": "number"}, {"type": "string"}]:  # a decimal
                options = [{"type": "string"}]
            case [{"type": "integer"}, {"type": "number"}]:
                options = [{"type": "number"}]
        if len(options) == 1 and isinstance(options[0], dict):
            spec = options[0] | spec
        target = self._schema.get("$defs", {}).get(str(spec.get("$ref", "")).rpartition("/")[2])
        spec = target | spec if isinstance(target, dict) else spec
        return dict(spec | {"enum": [spec["const"]]} if "const" in spec else spec)


def arguments(values: Json) -> str:
    """The fields' values as a call's JSON. Raises Refused if one that should hold JSON does not."""

    def parsed(field: _JsonText) -> object:
        try:
            return json.loads(field.text)
        except (ValueError, RecursionError) as error:
            raise Refused(f"{field.label} must be JSON: {error}.") from None

    return json.dumps(values, ensure_ascii=False, default=parsed)


def _single(spec: Json, path: str, required: bool, key: str) -> object:
    label = plain(f"{path} (required)" if required else path)
    default = spec.get("default")
    common: Json = {"key": key, "help": _help(spec)}
    common["placeholder"] = FORMATS.get(spec.get("format"), "") if default in (None, "") else f"Default: {default}"
    value: object
    match spec.get("type"):
        case _ if isinstance(spec.get("enum"), list):
            value = st.selectbox(label, spec["enum"], index=None, **common)
        case "boolean":
            value = st.selectbox(label, [True, False], index=None, **common)
        case "integer":
            value = st.number_input(label, value=None, step=1, **common)
        case "number":
            value = st.number_input(label, value=None, format="%g", **common)
        case "string":
            is_long = path.rpartition(".")[2] in LONG_TEXTS
            value = st.text_area(label, **common) if is_long else st.text_input(label, **common)
        case _:
            text = st.text_area(f"{label}, as JSON", **common)
            value = _JsonText(path, text) if text else None
    return EMPTY if value in (None, "") else value


def _help(spec: Json) -> str | None:
    return plain(str(spec.get("description", ""))) or None
