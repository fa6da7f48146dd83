"""Works out how a script can import a tool."""

import inspect
import keyword
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from importlib.machinery import PathFinder
from pathlib import Path
from typing import Any

from vitrina.agent.tool import Tool
from vitrina.agent.tool import tool as make_tool
from vitrina.tools.support import discovery


@dataclass(frozen=True)
class Import:
    """`from module import name`, once `folder` is on the path. `confirm` is what the tool then has."""

    module: str
    name: str
    confirm: bool
    folder: Path | None = None


def is_built_in(tool: Tool) -> bool:
    return _module_name(tool).startswith("vitrina.tools.")


def is_mcp(tool: Tool) -> bool:
    return _module_name(tool).startswith("vitrina.agent.mcp")


def is_installed(file: Path) -> bool:
    return "site-packages" in file.parts or "dist-packages" in file.parts


def import_of(tool: Tool) -> Import | None:
    """None if no plain import gives this very tool, as for a method, or a file called my-tools.py."""
    if is_built_in(tool):
        return Import(_module_name(tool), tool.name, tool.confirm)
    function = inspect.unwrap(tool.function)
    if not (inspect.isfunction(function) and (file := function.__globals__.get("__file__"))):
        return None
    for name in _names_for(function):
        if (remade := _as_agent_takes(function.__globals__.get(name))) and _behaviour(remade) == _behaviour(tool):
            break
    else:
        return None
    module, folder = _place(Path(file), function.__globals__["__name__"])
    in_a_package = "." in module or Path(file).stem == "__init__"
    relative_imports_fail = function.__globals__.get("__package__") and not in_a_package
    if relative_imports_fail or not _is_importable(module, folder):
        return None
    return Import(module, name, remade.confirm, None if is_installed(folder) else folder)


def _module_name(tool: Tool) -> str:
    return getattr(tool.function, "__module__", "") or ""


def _names_for(function: Any) -> Iterator[str]:
    """The function's name, and those of the tools that its module makes from it."""
    yield function.__name__
    for name, value in function.__globals__.items():
        if discovery.is_tool(value) and discovery.source_of(value) is function:
            yield name


def _as_agent_takes(value: Any) -> Tool | None:
    try:
        return None if value is None else make_tool(value)
    except Exception:  # the name may have been given to anything since
        return None


def _behaviour(tool: Tool) -> object:
    return tool.spec, inspect.unwrap(tool.function), tool.timeout, tool.address, tool.computed, tool.preview


def _place(file: Path, loaded_as: str) -> tuple[str, Path]:
    """A file's name as a module, and the folder that this name starts from."""
    path = file.parent if file.stem == "__init__" else file.with_suffix("")
    parts = tuple(loaded_as.split("."))
    if path.parts[-len(parts) :] == parts:
        return loaded_as, path.parents[len(parts) - 1]
    folder = next((parent for parent in path.parents if not (parent / "__init__.py").is_file()), path.parent)
    return ".".join(path.relative_to(folder).parts), folder


def _is_importable(module: str, folder: Path) -> bool:
    """Whether the name is valid, and no library has it."""
    parts = module.split(".")
    if not all(part.isidentifier() and not keyword.iskeyword(part) for part in parts):
        return False
    if parts[0] in sys.stdlib_module_names or parts[0] == "vitrina":
        return False
    found = PathFinder.find_spec(parts[0], [*sys.path, str(folder)])
    places = [found.origin] if found and found.origin else found and found.submodule_search_locations
    return any(Path(place).is_relative_to(folder) for place in places or ())
