"""Each usual way of writing a function gives the right schema, or an error that says what to change."""

import inspect
import json
import math
import sqlite3
from dataclasses import dataclass
from functools import partial, update_wrapper
from typing import TYPE_CHECKING, Annotated, Optional, TypedDict
lazy from decimal import Decimal

import pytest
from pydantic import BaseModel, Field
lazy from not_installed import Frame

from vitrina import Agent, ToolContext, tool

if TYPE_CHECKING:
    from uuid import UUID

type MaybeContext = ToolContext | None
type City = Annotated[str, "Where to."]


class Holder(BaseModel):
    context: ToolContext


class Special(ToolContext):
    pass


def taking(hint, default=inspect.Parameter.empty):
    def where(given):
        return str(given.folder)

    where.__annotations__ = {"given": hint}
    where.__defaults__ = None if default is inspect.Parameter.empty else (default,)
    return where


@pytest.mark.parametrize(
    "hint",
    [ToolContext | None, Optional[ToolContext], Annotated[ToolContext, "x"], "ToolContext | None", MaybeContext],  # noqa: UP045
)
def test_a_context_is_filled_in_however_its_hint_is_written(run, context, hint):
    where = tool(taking(hint, None))
    assert where.schema["properties"] == {} and run(where).text == str(context.folder)
    assert run(where, given={"folder": "elsewhere"}).status == "failed"


@pytest.mark.parametrize("hint", [list[ToolContext], dict[str, ToolContext], Holder, Special, ToolContext | str])
def test_a_context_that_a_model_could_choose_is_refused(hint):
    with pytest.raises(TypeError, match="cannot choose a ToolContext"):
        tool(taking(hint, None))


@pytest.mark.parametrize(
    "section",
    [
        "Args:\n    room (int): Its\n        number.\n\nNever book twice.\n\nReturns:\n    Cents.\n\n"
        "Note:\n    Closed.",
        "Parameters\n----------\nroom : int\n    Its\n    number.\n\nNever book twice.\n\nReturns\n-------\nint\n"
        "    Cents.\n\nNotes\n-----\nClosed.",
        "Args:\n    room: Its number.\n    Warning: Never book twice.\n\nCents. Closed.",
        ":param room: Its\n    number.\n:type room: int\n:returns: Cents.\n\nNever book twice. Closed.",
    ],
)
def test_all_of_a_docstring_reaches_the_model_once(section):
    def book(room: int): ...

    book.__doc__ = f"Book a room.\n\n{section}"
    made = tool(book)
    assert made.schema["properties"]["room"]["description"] == "Its number." and "Its" not in made.description
    assert all(words in made.description for words in ("Book a room.", "Never book twice.", "Cents.", "Closed."))


def test_notes_limits_and_defaults_come_from_wherever_they_are_written(run):
    def trip(city: City, /, days: int = Field(2, ge=1, description="How long."), most: float = math.inf, **rest):
        return f"{city} {days} {most}"

    made = tool(trip)
    assert made.schema["properties"]["city"]["description"] == "Where to."
    assert made.schema["properties"]["days"] == {
        "type": "integer",
        "default": 2,
        "minimum": 1,
        "description": "How long.",
    }
    assert made.schema["properties"]["most"] == {"type": "number"} and len(made.schema["properties"]) == 3
    assert run(made, city="Vigo").text == made("Vigo", 2) == "Vigo 2 inf"


def test_hints_may_be_lazy_or_for_type_checkers_and_the_return_hint_is_not_needed():
    @dataclass
    class Point:
        x: int

    class Box(TypedDict):
        corner: Point

    def place[T](price: Decimal, key: UUID, box: Box, anything: T) -> Frame: ...

    given = {"price": "1.5", "key": "0" * 32, "box": {"corner": {"x": 1}}, "anything": 3}
    parsed = tool(place).parse(json.dumps(given))
    assert (parsed["price"], parsed["key"].int, parsed["box"]) == (Decimal("1.5"), 0, {"corner": Point(1)})


def test_a_parameter_that_json_cannot_hold_keeps_its_default_and_defaults_are_not_copied(run):
    notes = []

    def note(text: str, into: list = notes, database: sqlite3.Connection | None = None):
        into.append(text)

    assert list(tool(note).schema["properties"]) == ["text", "into"]
    assert run(tool(note), text="Hi").status == "done" and notes == ["Hi"]


class Till:
    """Add up the items."""

    def total(self, items: int, price: int = 2):
        """Add up the items."""
        return items * price

    async def __call__(self, items: int):
        return items * 2


def total(key: str, items: int, price: int):
    """Add up the items."""
    return items * price


@pytest.mark.parametrize(
    ("function", "name", "written"),
    [
        (Till().total, "total", Till.total),
        (Till(), "till", Till.__call__),
        (partial(total, "secret", price=2), "total", total),
        (update_wrapper(partial(total, "secret", price=2), total), "total", total),
        (partial(total, key="secret", price=2), "total", total),
    ],
)
def test_an_agent_takes_methods_objects_and_partials(run, function, name, written):
    (made,) = Agent("anthropic:any", [function]).equipment.tools
    assert (made.name, made.description) == (name, "Add up the items.")
    assert not {"self", "key"} & made.schema["properties"].keys() and run(made, items=3).text == "6"
    assert inspect.getsource(inspect.unwrap(made.function)) == inspect.getsource(written)


@pytest.mark.parametrize(
    ("function", "advice"),
    [
        (Till.total, r"is a method.*TOOLS = \[Till\(\).total\]"),
        (Till, "is a class"),
        (lambda: None, "unlike '<lambda>'"),
        (lambda *args, **kwargs: None, "functools.wraps"),
        (lambda **filters: None, "cannot take"),
        (taking(sqlite3.Connection), "`given: sqlite3.Connection`. Change the type"),
        (taking("Missing"), "`given` in where fails: name 'Missing'"),
        (taking("Frame"), "`given` in where fails.*not_installed"),
    ],
)
def test_what_cannot_be_a_tool_is_told_why(function, advice):
    with pytest.raises(TypeError, match=advice):
        tool(function)
