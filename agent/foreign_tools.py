"""Makes LangChain's and Strands' tools into ours. Neither library is imported unless the user's code has done so."""

import inspect
import re
import sys
from collections.abc import Awaitable, Callable, Iterator
from contextlib import suppress
from copy import deepcopy
from functools import wraps
from typing import Any, NoReturn
from uuid import uuid4

from pydantic_core import from_json

from vitrina.agent import callables, docstrings, foreign_results
from vitrina.agent.errors import ToolError
from vitrina.agent.hints import hint_of, layers
from vitrina.agent.tool_types import Tool
from vitrina.agent.transcript import Json
lazy from vitrina.agent.mcp.schemas import simplify
lazy from vitrina.agent.mcp.validation import validate

LANGCHAIN, STRANDS = "langchain_core.tools.base", "strands.tools.decorator"
ONE_TEXT = {"type": "object", "properties": {"tool_input": {"type": "string"}}, "required": ["tool_input"]}


def is_foreign(value: object) -> bool:
    """Whether this is a tool of either library, or a class of LangChain tools."""
    kind: Any = value if issubclass(type(value), type) else type(value)
    return _is_a(kind, LANGCHAIN, "BaseTool") or _is_a(type(value), STRANDS, "DecoratedFunctionTool")


def convert(theirs: Any) -> Tool:
    if _is_a(type(theirs), STRANDS, "DecoratedFunctionTool"):
        return _from_strands(theirs)
    return _from_langchain(theirs() if isinstance(theirs, type) else theirs)


def function_of(theirs: Any) -> Any:
    """The user's function inside a tool, or the value itself if it is no LangChain tool."""
    if not _is_a(type(theirs), LANGCHAIN, "BaseTool"):
        return theirs
    return getattr(theirs, "func", None) or getattr(theirs, "coroutine", None) or theirs._run


def _is_a(kind: type, module: str, name: str) -> bool:
    return getattr(sys.modules.get(module), name, None) in kind.__mro__


def _tool(name: str, description: str, schema: Json, function: Callable[..., Any]) -> Tool:
    """Arguments that the schema does not list are refused, so that a model cannot set the hidden ones."""
    description, notes = docstrings.split(description, schema.get("properties", {}))
    schema = deepcopy(schema)
    for key in notes.keys() & schema.get("properties", {}).keys():
        schema["properties"][key].setdefault("description", notes[key])
    schema = {"additionalProperties": False} | simplify(schema)
    schema.pop("description", None)

    def parse(text: str) -> Json:
        arguments: Json = from_json(text, allow_inf_nan=False)
        validate(arguments, schema)
        return arguments

    return Tool(re.sub(r"[ .]+", "_", name), description or name, schema, function, parse)


def _from_langchain(theirs: Any) -> Tool:
    from langchain_core.messages import ToolMessage
    from langchain_core.tools import BaseTool, ToolException

    function = function_of(theirs)
    hidden, wants_id = _hidden_by_langchain(theirs, function)
    # This copy raises its errors and returns its values whole. LangChain would turn both into text.
    plain = theirs.model_copy(update={"handle_tool_error": False})
    if not wants_id:  # Given an id, LangChain makes a message anyway, and must know which part is its content.
        plain.response_format = "content"
    schema = _langchain_schema(plain, hidden)

    def result(value: Any) -> Any:
        if isinstance(value, ToolMessage):
            if value.status == "error":
                raise ToolError(value.text)
            value = value.content
        elif theirs.response_format == "content_and_artifact":
            value, _artifact = value
        return foreign_results.from_langchain(value)

    def fail(error: Exception) -> NoReturn:
        handler = theirs.handle_tool_error
        raise ToolError(handler(error) if callable(handler) else handler if isinstance(handler, str) else error)

    async def finish(running: Awaitable[Any]) -> Any:
        try:
            return result(await running)
        except ToolException as error:
            fail(error)

    @wraps(callables.as_written(function))
    def run(**arguments: Any) -> Any:
        call = {"type": "tool_call", "name": plain.name, "id": uuid4().hex, "args": arguments}
        request = call if wants_id else arguments
        try:
            return result(plain.invoke(request))
        except ToolException as error:
            fail(error)
        except NotImplementedError:  # This is how a LangChain tool says that it is async only.
            if getattr(theirs, "func", None) or type(theirs)._arun is BaseTool._arun:
                raise
            return finish(plain.ainvoke(request))

    return _tool(theirs.name, theirs.description, schema, run)


def _hidden_by_langchain(theirs: Any, function: Callable[..., Any]) -> tuple[list[str], bool]:
    """The parameters that LangChain fills in, and whether one of them is the call's id."""
    from langchain_core.runnables import RunnableConfig
    from langchain_core.tools import InjectedToolCallId
    from langchain_core.tools.base import _is_injected_arg_type

    hidden, wants_id = ["run_manager", "callbacks"], False
    for key, hint, required in _declared(theirs.args_schema, function):
        if _is_injected_arg_type(hint, InjectedToolCallId):
            wants_id = True
        elif _is_injected_arg_type(hint) and required:
            raise TypeError(f"{theirs.name} needs `{key}` from a LangChain agent. Give that parameter a default.")
        if _is_injected_arg_type(hint) or RunnableConfig in layers(hint):
            hidden.append(key)
    return hidden, wants_id


def _declared(args_schema: object, function: Callable[..., Any]) -> Iterator[tuple[str, Any, bool]]:
    """Each parameter's name and hint, and whether it is required, from both places that can mark it as injected."""
    for key, field in getattr(args_schema, "model_fields", {}).items():
        yield key, field.rebuild_annotation(), field.is_required()
    if inspect.isfunction(callables.as_written(function)):  # `Tool(func=str)` has no signature to read.
        for parameter in callables.parameters_of(function):
            with suppress(NameError):  # The `args_schema` may say all that is needed.
                yield parameter.name, hint_of(parameter, function), parameter.default is parameter.empty


def _langchain_schema(theirs: Any, hidden: list[str]) -> Json:
    from langchain_core import tools
    from langchain_core.utils.pydantic import model_json_schema

    if theirs.args_schema is None:
        if isinstance(theirs, tools.Tool):
            return ONE_TEXT
        theirs.args_schema = tools.create_schema_from_function(theirs.name, theirs._run, filter_args=hidden)
    described = theirs.args_schema
    if not hasattr(described, "model_fields") or described.model_fields.keys() & hidden:
        described = theirs.tool_call_schema  # This leaves out what is injected, but is slow to make.
    schema: Json = described if isinstance(described, dict) else model_json_schema(described)
    properties = {key: value for key, value in schema.get("properties", {}).items() if key not in hidden}
    return schema | {
        "properties": properties,
        "required": [key for key in schema.get("required", []) if key in properties],
    }


class _NoAgent:
    def __getattr__(self, name: str) -> NoReturn:
        raise AttributeError(f"there is no Strands agent here, so no `agent.{name}`")


def _from_strands(theirs: Any) -> Tool:
    """This calls the function itself, as Strands' own `stream` turns its value and its errors into text."""
    spec, function, metadata = theirs.tool_spec, theirs.__wrapped__, theirs._metadata
    if "self" in metadata.signature.parameters and not inspect.ismethod(function):
        raise TypeError(f"{spec['name']} is a method, so it needs its object. Take it from one, not from the class.")

    @wraps(callables.as_written(function))
    def run(**arguments: Any) -> Any:
        use = {"toolUseId": uuid4().hex, "name": spec["name"], "input": arguments}
        try:
            values = metadata.validate_input(arguments)
        except ValueError as error:
            raise ToolError(error) from None
        metadata.inject_special_parameters(values, use, {"agent": _NoAgent()})
        return foreign_results.from_strands(function(**values))

    return _tool(spec["name"], spec["description"], spec["inputSchema"].get("json", spec["inputSchema"]), run)
