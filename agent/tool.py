"""The `@tool` decorator: a typed function with a docstring becomes something that a model can call."""

import re
from collections.abc import Callable, Sequence
from contextvars import ContextVar
from dataclasses import replace
from typing import Any, TypedDict, Unpack, overload

from vitrina.agent import callables, docstrings, foreign_tools
from vitrina.agent.displays import Display
from vitrina.agent.signatures import Parameters
from vitrina.agent.tool_types import Output, Tool, ToolContext

__all__ = ["Output", "Tool", "ToolContext", "check_name", "set_aside", "tool"]

# While a tool file loads, a function that cannot be a tool is noted here, so that the rest of the file still runs.
set_aside: ContextVar[list[tuple[object, Exception]] | None] = ContextVar("set_aside", default=None)


class Options(TypedDict, total=False):
    confirm: bool  # It changes something, so each call waits for Allow or Deny.
    preview: Callable[..., Sequence[Display]]  # Takes the tool's arguments; shows what Allow would do.
    timeout: float  # Seconds.
    owner_only: bool  # Visitors are not offered it and cannot run it.
    address: str  # The parameter that holds a URL or host. One that nobody gave needs approval.
    computed: bool  # The model can make it return any text, so URLs in its results still need approval.


@overload
def tool(function: object, /, **options: Unpack[Options]) -> Tool: ...
@overload
def tool(**options: Unpack[Options]) -> Callable[[object], Tool]: ...
def tool(function: object = None, /, **options: Unpack[Options]) -> Any:
    """Make a function into a tool. Its type hints become the JSON schema, and its docstring the descriptions.

    A method, a partial, a callable object, or a tool of LangChain's or Strands' will do too.
    """
    if function is None:
        return lambda function: tool(function, **options)
    try:
        made = _convert(function)
        check_name(made.name)
        return replace(made, **options) if options else made
    except Exception as error:
        if (unusable := set_aside.get()) is None:
            raise
        unusable.append((function, error))
        return function


def check_name(name: str) -> None:
    if not re.fullmatch(r"[A-Za-z0-9_-]{1,64}", name):
        raise TypeError(f"A tool's name takes up to 64 ASCII letters, digits, `_` and `-`, unlike {name!r}.")


def _convert(function: object) -> Tool:
    if isinstance(function, Tool):
        return function
    if foreign_tools.is_foreign(function):
        return foreign_tools.convert(function)
    if isinstance(function, type):
        raise TypeError(f"{function.__name__} is a class. Make a tool from one of its objects, or from a method.")
    if not callable(function):
        raise TypeError(f"A tool is made from the function itself, not {function!r}. Import it, and pass that.")
    name = callables.name_of(function)
    written = [parameter.name for parameter in callables.parameters_of(callables.as_written(function))]
    description, notes = docstrings.split(callables.docstring_of(function), written)
    parameters = Parameters(function, notes)
    description = description or name.replace("_", " ")
    return Tool(name, description, parameters.schema, callables.by_name(function), parameters.parse, parameters.context)
