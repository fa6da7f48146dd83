"""Works out what a parameter's type hint means. Hints are taken one at a time, as a tool does not need them all."""

import ast
import inspect
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from types import NoneType, SimpleNamespace
from typing import Annotated, Any, TypeAliasType, Union, get_args, get_origin, get_type_hints

from vitrina.agent.callables import as_written

# With no hint, the default tells the type. A whole number may stand for any number, as in `rate=1`.
LIKE_DEFAULT: dict[type, Any] = {str: str, bool: bool, float: float, int: int | float}


def hint_of(parameter: inspect.Parameter, function: object) -> Any:
    """The hint as a type, also if it is written as a string. Raises NameError if it names what is not there."""
    if parameter.annotation is parameter.empty:
        return LIKE_DEFAULT.get(type(parameter.default), Any)
    written = as_written(function)
    holder = SimpleNamespace(__annotations__={"hint": parameter.annotation})
    names = getattr(written, "__globals__", {})
    variables = {each.__name__: each for each in getattr(written, "__type_params__", ())}
    try:
        return get_type_hints(holder, names, variables, include_extras=True)["hint"]
    except NameError:
        return get_type_hints(holder, names, _for_type_checkers(written) | variables, include_extras=True)["hint"]


def layers(hint: Any) -> Iterator[Any]:
    """What the hint is made of, without `Annotated`, aliases and `| None`: its types, and any notes beside them."""
    if isinstance(hint, TypeAliasType):
        yield from layers(hint.__value__)
    elif get_origin(hint) in (Annotated, Union):
        for part in get_args(hint):
            yield from layers(part)
    elif hint is not NoneType:
        yield hint


def _for_type_checkers(function: Any) -> dict[str, Any]:
    """What the function's module imports under `if TYPE_CHECKING:`, as far as that can be imported."""
    try:
        lines, _ = inspect.findsource(function)
    except OSError, TypeError:
        return {}
    names = {key: function.__globals__.get(key) for key in ("__name__", "__package__")}  # for relative imports
    for statement in _imports_for_type_checkers("".join(lines)):
        with suppress(ImportError):
            exec(statement, names)
    return names


@lru_cache(maxsize=1)  # A module's tools are made one after another.
def _imports_for_type_checkers(source: str) -> list[str]:
    return [
        ast.unparse(statement)
        for block in ast.parse(source).body
        if isinstance(block, ast.If) and ast.unparse(block.test).endswith("TYPE_CHECKING")
        for statement in block.body
        if isinstance(statement, ast.Import | ast.ImportFrom)
    ]
