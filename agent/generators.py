"""A tool that yields. Each value is its progress, and the last one is its result."""

import asyncio
import inspect
from annotationlib import Format
from collections.abc import AsyncIterator, Callable, Generator
from contextlib import closing, suppress
from dataclasses import is_dataclass
from inspect import Parameter
from types import NoneType
from typing import Any, get_args, is_typeddict

from pydantic import BaseModel

from vitrina.agent.activity import Recorder
from vitrina.agent.displays import Note
from vitrina.agent.errors import ToolError
from vitrina.agent.event_loop import in_thread
from vitrina.agent.hints import hint_of
from vitrina.agent.tool import Output
from vitrina.agent.values import Converter
from vitrina.agent.views import shortened

PROGRESS_CHARACTERS = 300
PROGRESS_VALUES = 200
MOST_COLLECTED = 1_000_000


def is_generator(function: Callable[..., Any]) -> bool:
    """Whether the tool yields progress. One that returns an iterator, such as `Path.glob`'s, means all of its values.

    So does one whose hint says that it yields records, as `Iterator[Order]` does.
    """

    def yields(each: Callable[..., Any]) -> bool:
        return inspect.isgeneratorfunction(each) or inspect.isasyncgenfunction(each)

    itself = yields(inspect.unwrap(function, stop=yields)) or yields(type(function).__call__)
    return itself and not _yields_records(function)


def _yields_records(function: Callable[..., Any]) -> bool:
    with suppress(NameError, TypeError, ValueError):  # a hint need not be valid
        written = inspect.signature(function, annotation_format=Format.FORWARDREF).return_annotation
        match get_args(hint_of(Parameter("result", Parameter.KEYWORD_ONLY, annotation=written), function)):
            case [type() as item, *sent_and_returned] if set(sent_and_returned) <= {None, NoneType}:
                return is_dataclass(item) or is_typeddict(item) or issubclass(item, BaseModel | tuple)
    return False


def with_warning(output: Output, recorder: Recorder) -> Output:
    """If a generator's last value looks like those before it, they may all have been rows, and not progress."""
    if recorder.alike < 2:
        return output
    warning = f"This is only the last of {recorder.alike:,} like values that the tool yielded."
    advice = Note(f"{warning} To give the model all of them, return a list.")
    return Output(f"{output.text}\n\n[{warning}]", *output.displays, advice, effects=output.effects)


def last(values: Generator[object, Any, object], recorder: Recorder) -> object:
    """Run a generator, on the tool's thread. Its result is what it returns, or else what it last yielded."""
    value = None
    with closing(values):
        while not recorder.ended():
            try:
                before, value = value, next(values)
            except StopIteration as end:
                if end.value is None:
                    return value
                recorder.alike = 0
                return end.value
            _count(before, value, recorder)
            recorder.progress(_progress(value))
    raise TimeoutError


async def last_async(values: AsyncIterator[object], recorder: Recorder) -> object:
    before = value = None
    try:
        async for value in values:
            _count(before, value, recorder)
            before = value
            recorder.progress(_progress(value) if isinstance(value, str | int) else await in_thread(_progress, value))
            await asyncio.sleep(0)  # it may never await anything itself
    finally:
        if inspect.isasyncgen(values):
            await values.aclose()
    return value


async def collect(values: AsyncIterator[object]) -> list[object]:
    """All the values of an async iterator that a tool returned."""
    found: list[object] = []
    async for value in values:
        if len(found) == MOST_COLLECTED:
            raise ToolError(f"The tool gave more than {MOST_COLLECTED:,} values. Ask it for less.")
        found.append(value)
        await asyncio.sleep(0)
    return found


def _count(before: object, value: object, recorder: Recorder) -> None:
    """Count the records of one kind that have come in a row. Text and numbers are the usual progress."""
    if isinstance(value, dict):
        alike = isinstance(before, dict) and before.keys() == value.keys()
    else:
        alike = type(before) is type(value) and not isinstance(value, str | int | float | Output | None)
    recorder.alike = recorder.alike + 1 if alike else 1


def _progress(value: object) -> str:
    if isinstance(value, Output):
        value = value.text
    if isinstance(value, str):
        value = value[: PROGRESS_CHARACTERS + 1]
    try:
        text = "" if value is None else Converter(PROGRESS_VALUES, peeks=True).label(value)
    except Exception:  # a value that is only progress must not fail the call
        return f"({type(value).__name__})"
    return shortened(text, PROGRESS_CHARACTERS)
