"""Decides which of the things in a user's module are its tools."""

import inspect
from collections.abc import Iterator, Mapping
from types import ModuleType
from typing import Any

from vitrina.agent import callables, foreign_tools
from vitrina.agent.tool import Tool


def marked(module: ModuleType) -> list[object]:
    """What is in its TOOLS list, and its @tool functions. With no such list, also other libraries' tools."""
    everything = list(vars(module).values())
    if listed := _listed(module):
        names = [each.name for each in listed if isinstance(each, Tool)]  # as in `tool(mine, confirm=True)`
        ours = [each for each in everything if issubclass(type(each), Tool) and each.name not in names]
        return _once_each([*listed, *ours])
    found = [each for value in everything for each in _with_members(value) if is_tool(each)]
    return _once_each([*found, *(each for each in everything if _is_unused_class(each, module, found))])


def documented(module: ModuleType) -> list[object]:
    """Its own public functions that have a docstring. `main` is how a script starts, and so is no tool."""
    names = vars(module).get("__all__") or [name for name in vars(module) if not name.startswith("_")]
    values = [vars(module).get(name) for name in names if name != "main"]
    functions = [each for each in values if inspect.isfunction(each) or inspect.getattr_static(each, "__wrapped__", 0)]
    own = [each for each in functions if "__all__" in vars(module) or _is_own(each, module)]
    return _once_each([each for each in own if each.__doc__])


def source_of(value: object) -> Any:
    """The `def` that the user wrote for a tool, or for what is to become one."""
    return callables.as_written(value.function if isinstance(value, Tool) else foreign_tools.function_of(value))


def _once_each(values: list[object]) -> list[object]:
    """Strands makes a new tool each time that a method is read, so those are compared by the method inside."""
    unique: dict[object, object] = {}
    for value in values:
        method = getattr(value, "__wrapped__", None) if foreign_tools.is_foreign(value) else None
        unique.setdefault(method if inspect.ismethod(method) else id(value), value)
    return list(unique.values())


def _listed(module: ModuleType) -> list[object]:
    listed = getattr(module, "TOOLS", ())
    if isinstance(listed, Mapping):
        listed = list(listed.values())
    if not isinstance(listed, list | tuple) or all(isinstance(each, dict | str) for each in listed):
        return []  # Code for a provider's own SDK keeps its JSON schemas under this name.
    return list(listed)


def _with_members(value: object) -> Iterator[object]:
    """The value, what it holds if it is a list, and its methods that are Strands tools."""
    yield value
    if type(value) in (list, tuple):
        yield from value  # type: ignore[misc]
    for kind in type(value).__mro__[:-1]:
        yield from (getattr(value, name) for name, member in vars(kind).items() if is_tool(member))


def is_tool(value: object) -> bool:
    """This asks `type`, as `isinstance` would wake a proxy such as Flask's `request`."""
    return issubclass(type(value), Tool) or (not issubclass(type(value), type) and foreign_tools.is_foreign(value))


def _is_unused_class(value: Any, module: ModuleType, found: list[object]) -> bool:
    """Whether the module defines this class of LangChain tools, but neither makes one nor builds on it."""
    if not (issubclass(type(value), type) and foreign_tools.is_foreign(value) and _is_own(value, module)):
        return False
    return not (inspect.isabstract(value) or value.__subclasses__() or any(type(each) is value for each in found))


def _is_own(value: object, module: ModuleType) -> bool:
    """What a package takes from its own modules counts as its own."""
    return f"{getattr(value, '__module__', '')}.".startswith(f"{module.__name__}.")
