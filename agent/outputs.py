"""A tool's return value as an `Output`: text for the model, and displays for the person."""

import json
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace
from functools import cache

from pydantic import TypeAdapter
from pydantic_core import to_json

from vitrina.agent import pictures, views
from vitrina.agent.displays import AnyDisplay, Code, Display, Table
from vitrina.agent.errors import ToolError
from vitrina.agent.hosting.access import Access
from vitrina.agent.paging import kept, most_kept
from vitrina.agent.tool import Output
from vitrina.agent.transcript import encodable
from vitrina.agent.values import MOST_VALUES, VISITOR_VALUES, Converter, Data, as_json, as_text

JSON_TEXT_CHARACTERS = 400_000  # longer text is not parsed to see whether it is JSON


def of(value: object, access: Access, ended: Callable[[], bool]) -> Output:
    """This can be slow, so it is not for the event loop. Raises ToolError if the value has no form as data."""
    chosen, effects = (value.displays, value.effects) if isinstance(value, Output) else ((), ())
    content = value.text if isinstance(value, Output) else value
    converter = _converter(access, ended)
    data = encodable(content) if type(content) is str else converter.data(content)
    text = data if isinstance(data, str) else as_json(data)
    displays = (*saveable(chosen, access), *converter.images) if chosen else _show(content, data, converter, access)
    return Output(kept(text, most_kept(access)) if text.strip() else "(no output)", *displays, effects=effects)


def saveable(chosen: Iterable[object], access: Access) -> tuple[Display, ...]:
    """The displays that a tool chose, with values that can be saved. A DataFrame or a figure may be among them."""
    displays: list[Display] = []
    for value in chosen:
        converter = _converter(access)
        data = None if _shows_itself(value) else converter.data(value)
        displays += _show(value, data, converter, access) or [Code(as_text(data))]
    return tuple(displays)


def _show(value: object, data: Data, converter: Converter, access: Access) -> tuple[Display, ...]:
    """The displays for a value, which `converter` has made into `data`."""
    if _shows_itself(value):  # To JSON and back, so that dates, decimals and NaN become values that can be saved.
        return (_displays().validate_json(to_json(value, fallback=converter.data, inf_nan_mode="null")),)
    if data == [pictures.mention(number + 1) for number in range(len(converter.images))]:
        return tuple(converter.images)  # a list of nothing else needs no tree
    displays = views.of(_parsed(data) if isinstance(data, str) else data)
    partial = isinstance(value, Table) and bool(value.partial)
    for at, display in enumerate(displays):
        if display.kind == "table":
            displays[at] = views.packed(replace(display, partial=partial), most_kept(access))
    return *displays, *converter.images


def _shows_itself(value: object) -> bool:
    """A table's cells can hold anything, so it is converted like any other value."""
    return isinstance(value, AnyDisplay) and not isinstance(value, Table)


def _parsed(text: str) -> Data:
    """Many tools, and most MCP servers, return JSON as text."""
    if text.startswith(("{", "[")) and len(text) <= JSON_TEXT_CHARACTERS:
        with suppress(ValueError, RecursionError, ToolError):
            return Converter().data(json.loads(text))
    return text


def _converter(access: Access, ended: Callable[[], bool] = lambda: False) -> Converter:
    return Converter(MOST_VALUES if access.owner else VISITOR_VALUES, ended)


@cache
def _displays() -> TypeAdapter[Display]:
    return TypeAdapter(Display, config={"coerce_numbers_to_str": True})
