"""A tool that yields. Each value is its progress, and the last one is its result."""

import asyncio
import inspect
from collections.abc import AsyncIterator, Callable, Generator
from contextlib import closing
from typing import Any

from vitrina.agent.activity import Recorder
from vitrina.agent.errors import ToolError
from vitrina.agent.event_loop import in_thread
from vitrina.agent.tool import Output
from vitrina.agent.values import Converter
from vitrina.agent.views import shortened

PROGRESS_CHARACTERS = 300
PROGRESS_VALUES = 200
MOST_COLLECTED = 1_000_000


def is_generator(function: Callable[..., Any]) -> bool:
    """Whether the tool itself yields. One that returns an iterator, such as `Path.glob`'s, means all of its values."""

    def yields(each: Callable[..., Any]) -> bool:
        return inspect.isgeneratorfunction(each) or inspect.isasyncgenfunction(each)

    return yields(inspect.unwrap(function, stop=yields)) or yields(type(function).__call__)


def last(values: Generator[object, Any, object], recorder: Recorder) -> object:
    """Run a generator, on the tool's thread. Its result is what it returns, or else what it last yielded."""
    value = None
    with closing(values):
        while not recorder.ended():
            try:
                value = next(values)
            except StopIteration as end:
                return value if end.value is None else end.value
            recorder.progress(_progress(value))
    raise TimeoutError


async def last_async(values: AsyncIterator[object], recorder: Recorder) -> object:
    value = None
    try:
        async for value in values:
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
