"""Lets a method, a partial or a callable object be treated like a plain function."""

import inspect
import re
from annotationlib import Format
from collections.abc import Callable
from functools import partial, wraps
from typing import Any


def as_written(function: Any) -> Any:
    """The `def` behind a callable, which has its source code and the names that its hints use."""
    if isinstance(function, partial):
        return as_written(function.func)
    if inspect.ismethod(function):
        return as_written(function.__func__)
    if hasattr(function, "__wrapped__"):
        return as_written(function.__wrapped__)
    if callable(function) and inspect.isfunction(method := type(function).__call__):
        return as_written(method)
    return function


def name_of(function: Any) -> str:
    if hasattr(function, "__name__"):
        return str(function.__name__)
    if isinstance(function, partial):
        return name_of(function.func)
    return re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", type(function).__name__).lower()


def docstring_of(function: Any) -> str:
    if isinstance(function, partial):
        return vars(function).get("__doc__") or docstring_of(function.func)
    if hasattr(function, "__name__"):
        return inspect.getdoc(function) or ""
    of_both = (function.__doc__, as_written(function).__doc__)  # the object's class, and its `__call__`
    return "\n\n".join(inspect.cleandoc(text) for text in of_both if text)


def parameters_of(function: Callable[..., Any]) -> list[inspect.Parameter]:
    """The parameters that are left for the caller. What a partial has fixed, such as a key, is not among them."""
    fixed = {}
    if isinstance(function, partial):
        fixed = function.keywords
        function = partial(function.func, *function.args, **fixed)  # `update_wrapper` would hide its arguments.
    signature = inspect.signature(function, annotation_format=Format.FORWARDREF)
    return [parameter for parameter in signature.parameters.values() if parameter.name not in fixed]


def by_name(function: Callable[..., Any]) -> Callable[..., Any]:
    """A function that takes every argument by name, and that `inspect.unwrap` follows to the user's own."""
    positional = [each for each in parameters_of(function) if each.kind is each.POSITIONAL_ONLY]
    if inspect.isroutine(function) and not isinstance(function, partial) and not positional:
        return function

    @wraps(as_written(function))
    def call(*args: Any, **kwargs: Any) -> Any:
        moved = [kwargs.pop(each.name, each.default) for each in positional[len(args) :]]
        return function(*args, *moved, **kwargs)

    return call
