"""An answer's schema as providers take it. They enforce only a part of JSON Schema, and Vitrina checks the rest."""

import json

from vitrina.agent.transcript import Json, OutputFormat
lazy from vitrina.agent.mcp.schemas import simplify

STRUCTURE = ("type", "enum", "description", "properties", "required", "additionalProperties", "items", "anyOf")


class _Open(Exception):
    """Some part of the schema allows any value, or any keys."""


def output_format(text: str, only_closed: bool, with_tools: bool = True) -> OutputFormat | None:
    """None if the provider cannot take this schema. `only_closed` says that it needs every key to be named."""
    schema = simplify(json.loads(text))
    if not schema["properties"]:  # the answer is not an object
        return None
    try:
        closed = _closed(schema)
    except _Open:
        return None if only_closed else OutputFormat(schema, strict=False, with_tools=with_tools)
    return OutputFormat(closed, strict=_all_required(closed), with_tools=with_tools)


def wire_format(format: OutputFormat) -> Json:
    return {"name": "answer", "schema": format.schema, "strict": format.strict}


def _closed(schema: Json) -> Json:
    """The schema with no keys but those that it names, and with limits such as `minimum` put in words."""
    closed: Json = {key: schema[key] for key in ("type", "enum", "description") if key in schema}
    if limits := [f"({key}: {json.dumps(value)})" for key, value in schema.items() if key not in STRUCTURE]:
        closed["description"] = " ".join([schema.get("description", ""), *limits]).strip()
    if "anyOf" in schema:
        closed.pop("type", None)
        return closed | {"anyOf": [_closed(option) for option in schema["anyOf"]]}
    if "enum" in schema and all(isinstance(value, str) for value in schema["enum"]):
        closed.setdefault("type", "string")
    if "type" not in closed:
        raise _Open
    if "array" in closed["type"]:
        closed["items"] = _closed(schema["items"])
    if "object" in closed["type"]:
        properties, required = schema.get("properties", {}), schema.get("required", [])
        if not properties or ("additionalProperties" in schema and schema["additionalProperties"] is not False):
            raise _Open
        if not properties.keys() >= set(required):
            raise _Open
        closed["properties"] = {key: _closed(value) for key, value in properties.items()}
        closed |= {"required": required, "additionalProperties": False}
    return closed


def _all_required(schema: Json) -> bool:
    """OpenAI's strict mode has no optional keys."""
    properties = schema.get("properties", {})
    inside = [*properties.values(), *schema.get("anyOf", ()), *filter(None, [schema.get("items")])]
    return len(schema.get("required", ())) == len(properties) and all(map(_all_required, inside))
