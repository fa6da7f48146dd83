"""Repairing a call's tool name and arguments, from the tool's JSON schema. A call that is valid is never changed."""

import json
import re
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

from vitrina.agent.repairs import loose_json
from vitrina.agent.tool import Tool
from vitrina.agent.transcript import Call, Json, Repair

NAME_PREFIX = re.compile(r"^(functions?|tools?|default_api)[./:]")
NAME_SUFFIX = re.compile(r"(<\|.*|:\d+|\(\))$", re.S)  # a token such as <|channel|>, a call's number, or parentheses
FENCE = re.compile(r"```\w*+(.*)```", re.S)
WRAPPERS = ("arguments", "parameters", "properties", "args", "params", "input", "kwargs")
NULL_WORDS = ("null", "none", "")
TEXT_FORMATS = ("date", "date-time", "time", "duration", "uuid", "uri", "email", "ipv4", "ipv6")
TYPES = {dict: "object", list: "array", str: "string", bool: "boolean", int: "integer", float: "number"}


def repaired(call: Call, tools: Mapping[str, Tool]) -> Call:
    """The call as it should run, with its repairs. What cannot be repaired is left to fail, which tells the model."""
    name = tool_named(call.name, tools)
    if name is None:
        return call
    repairs = [] if name == call.name else [Repair("tool name", {"written": call.name})]
    arguments = call.arguments
    if not _is_valid(arguments, tools[name]):
        mender = _Mender(tools[name].schema)
        with suppress(ValueError, RecursionError):
            mended = json.dumps(mender.arguments(arguments, name), ensure_ascii=False, allow_nan=False)
            if mender.repairs:
                arguments = mended.encode().decode()  # half a character raises here, and not when the chat is saved
                repairs += mender.repairs.values()
    if not repairs:
        return call
    written = call.written or f"{call.name} {call.arguments}"
    return replace(call, name=name, arguments=arguments, repairs=(*call.repairs, *repairs), written=written)


def tool_named(written: str, names: Collection[str]) -> str | None:
    """The one tool that a name can mean."""
    if written in names:
        return written
    return _same_name(NAME_SUFFIX.sub("", NAME_PREFIX.sub("", written.strip())).strip(), names)


def from_text(text: str, parameter: str, schema: Json) -> Any:
    """The value of an argument that was written with no type, as in XML. It stays text if the parameter takes text."""
    properties = schema.get("properties", {})
    options = _Mender(schema).options(properties.get(_same_name(parameter, properties), {}))
    if not any(_has_type(text, option) for option in options):
        with suppress(ValueError):
            return loose_json.loads(text)
    return text


def _same_name(written: str, names: Collection[str]) -> str | None:
    """The only name that differs at most in case and in how its words are joined, as `maxLines` and `max_lines` do."""

    def letters(name: str) -> str:
        return name.casefold().replace("_", "").replace("-", "")

    if written in names:
        return written
    wanted = letters(written)
    found = [name for name in names if letters(name) == wanted]
    return found[0] if len(found) == 1 else None


def _is_valid(arguments: str, tool: Tool) -> bool:
    try:
        tool.parse(arguments.strip() or "{}")
    except Exception:  # A tool's own validators can raise anything. Running the call reports it.
        return False
    return True


class _Mender:
    """Walks arguments beside their schema, and changes only the values that the schema does not allow."""

    def __init__(self, schema: Json) -> None:
        self.schema = schema
        self.repairs: dict[tuple[str, str], Repair] = {}  # one of each kind for a parameter, however long its list is

    def arguments(self, text: str, tool: str) -> Json:
        """Raises ValueError if the text is not one whole object."""
        value = self._read(text.strip() or "{}")
        if isinstance(value, str):
            self._note("encoded twice")
            value = self._read(value)
        if value is None:
            self._note("null arguments")
            value = {}
        if isinstance(value, dict) and (wrapper := self._wrapper(value, tool)):
            self._note("wrapped", wrapper)
            value = self._read(value[wrapper]) if isinstance(value[wrapper], str) else value[wrapper]
        if not isinstance(value, dict):
            raise ValueError("the arguments are not an object")
        return self._object(value, self.schema, "")

    def options(self, schema: Any) -> list[Json]:
        """The alternatives that a schema allows, with references followed."""
        if not isinstance(schema, dict):
            return [{}]
        if "$ref" in schema:
            return self.options(self.schema.get("$defs", {}).get(schema["$ref"].rpartition("/")[2]))
        if choices := schema.get("anyOf") or schema.get("oneOf"):
            shared = {key: value for key, value in schema.items() if key not in ("anyOf", "oneOf")}
            return [shared | option for choice in choices for option in self.options(choice)]
        return [schema]

    def _read(self, text: str) -> Any:
        if fenced := FENCE.fullmatch(text):
            self._note("fenced")
            text = fenced[1]
        try:
            return json.loads(text)
        except ValueError:
            self._note("loose JSON")
            return loose_json.loads(text)

    def _wrapper(self, value: Json, tool: str) -> str | None:
        """The key that holds all the arguments, if the others only name the tool or say "object"."""
        if any(_same_name(key, self.schema.get("properties", {})) for key in value):
            return None
        labels = [("name", tool), ("type", "object"), ("type", "function")]
        keys = [key for key in value if (key, value[key]) not in labels]
        return keys[0] if len(keys) == 1 and keys[0] in WRAPPERS else None

    def _object(self, members: Json, schema: Json, path: str) -> Json:
        properties, others = schema.get("properties", {}), schema.get("additionalProperties")
        mended: Json = {}
        for key, value in members.items():
            name = key if others else _same_name(key, properties) or key
            if name != key and name in members:
                name = key
            if name in mended:
                raise ValueError("two keys mean the same parameter")
            where = f"{path}.{name}" if path else name
            if name != key:
                self._note("parameter name", where)
            options = self.options(properties.get(name, others))
            mended[name] = value = self._value(value, options, where)
            if _is_unwanted_null(value, options):
                if any(_fits(None, option) for option in options):
                    self._note("null as text", where)
                    mended[name] = None
                elif name in properties and name not in schema.get("required", ()):
                    self._note("null", where)
                    del mended[name]
        return mended

    def _value(self, value: Any, options: list[Json], path: str) -> Any:
        if not any(_fits(value, option) for option in options):
            meanings = self._meanings(value, options)
            if len(meanings) != 1:
                return value
            code, value = meanings[0]
            self._note(code, path)
        fitting = [option for option in options if _fits(value, option)]
        if len(fitting) == 1 and isinstance(value, dict):
            return self._object(value, fitting[0], path)
        if len(fitting) == 1 and isinstance(value, list):
            items = self.options(fitting[0].get("items"))
            return [self._value(item, items, path) for item in value]
        return value

    def _meanings(self, value: Any, options: list[Json]) -> list[tuple[str, Any]]:
        """What a value that the schema does not allow could mean, each with the code of its repair."""
        if isinstance(value, str):
            choices = {each for option in options for each in _choices(option) or () if isinstance(each, str)}
            if alike := [choice for choice in choices if choice.casefold() == value.casefold()]:
                return [("choice", choice) for choice in alike]
            with suppress(ValueError):
                inside = loose_json.loads(value)
                if inside is not None and any(_fits(inside, option) for option in options):
                    return [("quoted", inside)]
            # "a, b" may be one item or two, and "[a" is a list that went wrong.
            if re.search(r"[,\n]|^\s*[\[{(]", value) or value.casefold() in NULL_WORDS:
                return []
        lists = [option for option in options if "type" in option and _has_type([], option)]
        if value is None or value == {} or len(lists) != 1:
            return []
        items = [item for item in self.options(lists[0].get("items")) if item.get("type") != "array"]
        is_an_item = any(_fits(value, item) for item in items) or (items and self._meanings(value, items))
        return [("one for a list", [value])] if is_an_item else []

    def _note(self, code: str, name: str = "") -> None:
        self.repairs[code, name] = Repair(code, {"name": name} if name else {})


def _choices(schema: Json) -> list[Any] | None:
    return [schema["const"]] if "const" in schema else schema.get("enum")


def _has_type(value: Any, schema: Json) -> bool:
    wanted, actual = schema.get("type"), TYPES.get(type(value), "null")
    allowed = wanted if isinstance(wanted, list) else [wanted]
    return wanted is None or actual in allowed or (actual == "integer" and "number" in allowed)


def _fits(value: Any, schema: Json) -> bool:
    """Whether the value has the right type and is one of any choices. What it contains is not looked at."""
    choices = _choices(schema)
    return _has_type(value, schema) and (choices is None or value in choices)


def _is_unwanted_null(value: Any, options: list[Json]) -> bool:
    """Whether this is null, or a word for it, where the schema does not allow that. "null" can be a real title."""
    if value is None:
        return not any(_fits(None, option) for option in options)
    if not (isinstance(value, str) and value.casefold() in NULL_WORDS):
        return False
    return not any(
        _fits(value, option)
        and option.get("format") not in TEXT_FORMATS
        and option.get("minLength", 0) <= len(value) <= option.get("maxLength", len(value))
        and _matches(option.get("pattern", ""), value)
        for option in options
    )


def _matches(pattern: str, text: str) -> bool:
    try:
        return bool(re.search(pattern, text))
    except re.error:  # Pydantic's patterns can use syntax that Python's lack.
        return True
