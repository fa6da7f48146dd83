"""Rewrites a server's tool schema in the subset of JSON Schema that every provider accepts.

The result has no references and no regular expressions. What it cannot express is left for the server to check.
"""

import json
from typing import Any
from urllib.parse import unquote

from vitrina.agent.transcript import Json

DEPTH = 24
INLINED_CHARACTERS = 40_000
TYPES = ("object", "array", "string", "number", "integer", "boolean", "null")
BOUNDS = ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum")
COUNTS = ("minLength", "maxLength", "minItems", "maxItems")


def simplify(schema: Any) -> Json:
    """Return the schema as an object with properties, and with no `anyOf` at the top level."""
    top = _flatten(_Rewriter(schema).rewrite(schema, ()))
    required = top.get("required", [])
    properties = top.get("properties", {})
    result = {"type": "object", "properties": properties | {key: {} for key in required if key not in properties}}
    return result | {key: top[key] for key in ("description", "required", "additionalProperties") if key in top}


class _Rewriter:
    def __init__(self, root: Any) -> None:
        self.root, self.room = root, INLINED_CHARACTERS
        self.sizes: dict[int, int] = {}

    def rewrite(self, node: Any, above: tuple[int, ...]) -> Json:
        """`above` holds the ids of the nodes that lead here. A schema that contains itself is cut at that point."""
        if not isinstance(node, dict) or id(node) in above or len(above) > DEPTH:
            return {}
        above = (*above, id(node))
        plain = _keywords(node)
        if isinstance(properties := node.get("properties"), dict):
            kept = {key: value for key, value in properties.items() if value is not False}
            plain["properties"] = {key: self.rewrite(value, above) for key, value in kept.items()}
        if "patternProperties" not in node:
            if (others := node.get("additionalProperties")) is False:
                plain["additionalProperties"] = False
            elif isinstance(others, dict):
                plain["additionalProperties"] = self.rewrite(others, above)
        if options := _list(node.get("anyOf")) or _list(node.get("oneOf")):
            plain["anyOf"] = [self.rewrite(option, above) for option in options]
        if places := _list(node.get("prefixItems")) or _list(node.get("items")):  # A tuple.
            rest = node.get("items" if "prefixItems" in node else "additionalItems")
            closed = rest is False or plain.get("maxItems") == len(places)
            plain["items"] = {"anyOf": [self.rewrite(place, above) for place in places]} if closed else {}
        elif "items" in node:
            plain["items"] = self.rewrite(node["items"], above)

        parts = [self.rewrite(part, above) for part in [self._target(node.get("$ref")), *_list(node.get("allOf"))]]
        plain = _all_of([*filter(None, parts), plain])
        if "array" in _list(plain.get("type")) or plain.get("type") == "array":
            plain.setdefault("items", {})  # OpenAI rejects an array without it.
        if node.get("nullable") is True:  # This is how OpenAPI allows null.
            return {"anyOf": [plain, {"type": "null"}]}
        return plain

    def _target(self, reference: Any) -> Any:
        """Return what a local `$ref` points to, or None once inlining it would make the schema too large."""
        if not (isinstance(reference, str) and reference.startswith("#/")):
            return None
        node = self.root
        try:
            for step in unquote(reference).split("/")[1:]:
                node = node[int(step) if isinstance(node, list) else step.replace("~1", "/").replace("~0", "~")]
        except LookupError, TypeError, ValueError:
            return None
        size = self.sizes[id(node)] = self.sizes.get(id(node)) or len(json.dumps(node))
        if size > self.room:
            return None
        self.room -= size
        return node


def _keywords(node: Json) -> Json:
    """Copy the keywords that hold no nested schema, if they are well formed."""
    plain: Json = {}
    types = _list(node.get("type")) or [node.get("type")]
    if all(kind in TYPES for kind in types):
        plain["type"] = list(dict.fromkeys(types)) if len(types) > 1 else types[0]
    notes = [node["description"]] if isinstance(node.get("description"), str) else []
    notes += [f"({key}: {node[key]})" for key in ("format", "pattern") if isinstance(node.get(key), str)]
    if notes:
        plain["description"] = " ".join(notes)
    if values := [node["const"]] if "const" in node else _list(node.get("enum")):
        plain["enum"] = values
    if required := [key for key in _list(node.get("required")) if isinstance(key, str)]:
        plain["required"] = list(dict.fromkeys(required))
    plain |= {key: node[key] for key in BOUNDS if type(node.get(key)) in (int, float)}
    plain |= {key: node[key] for key in COUNTS if type(node.get(key)) is int and node[key] >= 0}
    if "default" in node:
        plain["default"] = node["default"]
    return {key: value for key, value in plain.items() if _is_finite(value)}


def _all_of(parts: list[Json]) -> Json:
    """Merge schemas, keeping the properties and requirements of all. For other keywords the last one wins."""
    merged: Json = {}
    properties: Json = {}
    for part in parts:
        merged |= part
        for key, value in part.get("properties", {}).items():
            properties[key] = properties.get(key, {}) | value
    if properties:
        merged["properties"] = properties
    if required := [key for part in parts for key in part.get("required", [])]:
        merged["required"] = list(dict.fromkeys(required))
    return merged


def _flatten(schema: Json) -> Json:
    """Replace `anyOf` with the properties of all its options. Require what they all require, and describe the rest."""
    options = [_flatten(option) for option in schema.pop("anyOf", []) if option.get("type") != "null"]
    if not options:
        return schema
    shapes: dict[str, dict[str, Json]] = {}
    for option in options:
        for key, value in option.get("properties", {}).items():
            shapes.setdefault(key, {})[json.dumps(value)] = value
    properties = {key: {"anyOf": [*of.values()]} if len(of) > 1 else of.popitem()[1] for key, of in shapes.items()}
    needs = [option.get("required", []) for option in options]
    common = set(needs[0]).intersection(*needs)
    union: Json = {"properties": properties, "required": [key for key in needs[0] if key in common]}
    merged = _all_of([union, schema])
    if all(len(keys) > len(common) for keys in needs):
        choice = f"Give {', or '.join(' and '.join(keys) for keys in needs)}."
        merged["description"] = f"{schema.get('description', '')} {choice}".strip()
    return merged


def _list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def _is_finite(value: Any) -> bool:
    try:
        json.dumps(value, allow_nan=False)
    except ValueError:
        return False
    return True
