"""Structured output: reading the JSON schema that an answer must fit, and checking answers against it.

A visitor writes the schema, and can have a server of their own write the answer, so neither may take long to check.
"""

import json
import re
import time
from collections.abc import Iterator
from functools import cache, lru_cache
from itertools import islice
from typing import Any

from pydantic import BaseModel, ValidationError
lazy import jsonschema
lazy import referencing
lazy from referencing.exceptions import Unresolvable
lazy from referencing.jsonschema import DRAFT202012

from vitrina.agent.errors import Fault
from vitrina.agent.problems import Problem, problem
from vitrina.agent.transcript import Json, encodable
lazy from vitrina.agent.mcp import validation

SCHEMA_CHARACTERS, VISITOR_SCHEMA_CHARACTERS = 100_000, 8000
CPU_SECONDS, VISITOR_CPU_SECONDS = 5.0, 0.2
SHAPES = {"type", "properties", "items", "enum", "const", "anyOf", "oneOf", "allOf", "$ref"}
# These would be ignored, or would change how the rest of the schema is read.
UNSUPPORTED = {"$schema", "$id", "$dynamicRef", "$recursiveRef", "dependencies"}
# Once the check of one of these has begun, no time limit can end it.
OWNER_ONLY = {"pattern", "patternProperties", "unevaluatedProperties", "unevaluatedItems"}
FORMATS = ("date", "email", "uuid", "ipv4", "ipv6")
MOST_ERRORS = 5


def most_characters(owner: bool) -> int:
    return SCHEMA_CHARACTERS if owner else VISITOR_SCHEMA_CHARACTERS


def instruction(schema: str) -> str:
    """For the system prompt. Many servers only restrict what the model can write, and never show it the schema."""
    return f"Your final answer must be JSON that fits this schema, with no other words and no code fence:\n{schema}"


def why_unusable(schema: str, owner: bool) -> Problem | None:
    """What is wrong with a schema's text, if anything. A blank one asks for nothing."""
    schema, most = schema.strip(), most_characters(owner)
    why = f"it is longer than {most:,} characters" if len(schema) > most else schema and _mistake(schema, owner)
    return problem("bad schema", detail=encodable(why)) if why else None


def unfenced(answer: str) -> str:
    """Models often put JSON in a code block, whatever they are told."""
    fenced = re.fullmatch(r"```(?:json)?(.*)```", answer.strip(), re.DOTALL | re.IGNORECASE)
    return (fenced[1] if fenced else answer).strip()


def why_unfit(answer: str, schema: str | type[BaseModel], owner: bool) -> str:
    """What is wrong with an answer, or "" if it fits. Raises Fault if that cannot be found out.

    A schema that is text must have passed `why_unusable`.
    """
    try:
        value = _parsed(answer)
        errors = _errors(value, _read(schema), owner) if isinstance(schema, str) else _refusals(answer, schema)
    except ValueError as error:
        errors = [str(error)]
    except RecursionError, TimeoutError, OverflowError:
        raise Fault(problem("unchecked")) from None
    return encodable("; ".join(errors))


@lru_cache(maxsize=32)
def _mistake(text: str, owner: bool) -> str:
    try:
        _check(_read(text), owner)
    except jsonschema.SchemaError as error:
        return _described(error.context[0] if error.context else error)  # the first is the more telling
    except ValueError as error:
        return str(error)
    except RecursionError, TimeoutError:
        return "it is nested too deeply, or refers to itself without end"
    return ""


def _read(text: str) -> Json:
    schema = _parsed(text)
    if not (isinstance(schema, dict) and schema.keys() & SHAPES):
        raise ValueError('it must describe the answer, as {"type": "object", "properties": {…}} does')
    return {key: value for key, value in schema.items() if key not in ("$schema", "$id")}


def _check(schema: Json, owner: bool) -> None:
    regex = jsonschema.FormatChecker(["regex"] if owner else [])
    jsonschema.Draft202012Validator.check_schema(schema, format_checker=regex)
    parts = {id(part): part for part in _parts(schema)}
    for part in parts.values():
        if keywords := part.keys() & UNSUPPORTED:
            raise ValueError(f"{min(keywords)} is not supported there")
        if not owner and (keywords := part.keys() & OWNER_ONLY):
            raise ValueError(f"visitors cannot use {min(keywords)}, as checking it can take too long")
        if "$ref" in part and id(_target(part["$ref"], schema)) not in parts:
            raise ValueError('each $ref must point to a schema inside this one, as "#/$defs/item" does')
    _errors({}, schema, owner)  # this finds most loops


def _parts(schema: Json | bool) -> Iterator[Json]:
    """The schema and all those inside it."""
    if isinstance(schema, dict):
        yield schema
        for part in DRAFT202012.subresources_of(schema):
            yield from _parts(part)


def _target(reference: str, schema: Json) -> object:
    """An empty registry fetches nothing."""
    try:
        return referencing.Registry().resolver_with_root(DRAFT202012.create_resource(schema)).lookup(reference).contents
    except Unresolvable, ValueError, TypeError, AttributeError:  # the last three come from a path through plain values
        return None


def _parsed(text: str) -> Any:
    try:
        value = json.loads(text)
        json.dumps(value, allow_nan=False, ensure_ascii=False).encode()  # Python reads NaN and 1e999, which JSON lacks
    except ValueError as error:
        raise ValueError(f"it is not JSON: {error}") from None
    return value


def _errors(value: Any, schema: Json, owner: bool) -> list[str]:
    checker = _validator()(schema, registry=referencing.Registry(), format_checker=jsonschema.FormatChecker(FORMATS))
    validation.deadline.set(time.thread_time() + (CPU_SECONDS if owner else VISITOR_CPU_SECONDS))
    return [_described(error) for error in islice(checker.iter_errors(value), MOST_ERRORS)]


def _refusals(answer: str, model: type[BaseModel]) -> list[str]:
    """A model's own validators can ask for more than its schema says."""
    try:
        model.model_validate_json(answer)
    except ValidationError as error:
        return [_at(each["loc"], each["msg"]) for each in error.errors()[:MOST_ERRORS]]
    return []


@cache
def _validator() -> Any:
    """The validator for MCP's schemas, which also watches the time between keywords, as `false` has none."""
    made = jsonschema.validators.extend(validation.TimedValidator, {"uniqueItems": _unique})  # type: ignore[no-untyped-call]
    descend = made.descend
    made.descend = lambda *given, **named: validation.timed(lambda: descend(*given, **named))()
    return made


def _unique(validator: Any, wanted: bool, value: Any, schema: Json) -> Iterator[Exception]:
    """The library compares every pair of items, which takes minutes for a long list."""
    if wanted and isinstance(value, list):
        items = json.loads(json.dumps(value), parse_float=_number)
        if len({json.dumps(item, sort_keys=True) for item in items}) < len(items):
            yield jsonschema.ValidationError("the items must all differ")


def _number(text: str) -> float:
    """JSON counts 1.0 and 1 as the same."""
    return int(number) if (number := float(text)).is_integer() else number


def _described(error: jsonschema.ValidationError | jsonschema.SchemaError) -> str:
    return _at(error.absolute_path, error.message)


def _at(path: Any, message: str) -> str:
    text = f"{'.'.join(map(str, path))}: {message}" if path else message
    return text if len(text) <= 300 else f"{text[:100]} … {text[-200:]}"
