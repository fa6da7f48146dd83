"""Running one call. Whatever goes wrong becomes an error result that tells the model how to fix it."""

import asyncio
import inspect
import json
import traceback
from collections.abc import AsyncIterator, Callable, Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path
from time import monotonic, time
from typing import Any

from pydantic import TypeAdapter, ValidationError
from pydantic_core import to_json

from vitrina.agent.activity import Activity
from vitrina.agent.displays import Chart, Code, Display, Figure, File, Image, Links, Table
from vitrina.agent.errors import Refused, ToolError
from vitrina.agent.event_loop import in_thread, submit
from vitrina.agent.hosting import host_log
from vitrina.agent.hosting.slots import TimeLimit, watching
from vitrina.agent.paging import cap
from vitrina.agent.tool import Output, Tool, ToolContext
from vitrina.agent.transcript import Call, Effect, Json, Preview, Result, Status, encodable

MOST_YIELDS = 100_000
TRY_AGAIN = "Check the arguments and try again, or tell the person that it failed."


class _TimedOut(ToolError):
    pass


async def execute(
    call: Call, tools: Mapping[str, Tool], context: ToolContext, report: Callable[[Activity], None] = lambda _: None
) -> Result:
    """Run the call, if it is valid, and return its whole result. This raises nothing unless the turn is stopped."""
    started, waits = time(), list[float]()  # when each wait for a child process began and ended
    status: Status = "failed"
    displays: tuple[Display, ...] = ()
    effects: tuple[Effect, ...] = ()
    try:
        tool, arguments = resolve(call, tools, context)
        with watching(lambda _: waits.append(time())):
            output = _as_output(await _invoke(tool.function, arguments, tool))
        text, displays, effects, status = output.text, _saveable(output.displays), output.effects, "done"
    except (ToolError, Refused) as error:
        text = f"Error: {error}"
    except BaseException as error:
        _raise_if_stopped(error)
        text = f"Error: {_crash(call, error, context)}. {TRY_AGAIN}"
    text = encodable(text) if text.strip() else "(no output)"
    started += sum(end - start for start, end in zip(waits[::2], waits[1::2], strict=False))  # not the tool's time
    return Result(call.id, status, text, displays, effects=effects, at=started, seconds=time() - started)


def run_directly(tool: Tool, arguments: str, context: ToolContext) -> Result:
    """Run a call that the person wrote, and wait for it. No model is involved, and no approval is needed."""
    call = Call("call", tool.name, arguments, whole=True)
    return cap(submit(execute(call, {tool.name: tool}, context)).result(), None)


async def preview(call: Call, tools: Mapping[str, Tool], context: ToolContext) -> Preview | Result:
    """What allowing the call would do, if its tool can say. If the call cannot succeed, this is its error result."""
    try:
        tool, arguments = resolve(call, tools, context)
        return Preview(call.id, _saveable(await _invoke(tool.preview, arguments, tool)) if tool.preview else ())
    except BaseException as error:
        _raise_if_stopped(error)
        if isinstance(error, ToolError) and not isinstance(error, _TimedOut):
            return Result(call.id, "failed", encodable(f"Error: {error}"))
        why = error if context.access.owner or isinstance(error, ToolError | Refused) else _crash(call, error, context)
        return Preview(call.id, (Code(encodable(f"No preview: {why}")),))


def _crash(call: Call, error: BaseException, context: ToolContext) -> str:
    """An unexpected error can name the host's paths and addresses, so a visitor learns only its type."""
    frame = traceback.extract_tb(error.__traceback__)[-1]
    what, where = f"{call.name} raised {type(error).__name__}", f"{Path(frame.filename).name}, line {frame.lineno}"
    if context.access.owner:
        return f"{what}: {error} ({where})"
    host_log.tell(f"{what}: {error} ({where})", topic=what + where)
    return what


def resolve(call: Call, tools: Mapping[str, Tool], context: ToolContext) -> tuple[Tool, Json]:
    """The call's tool and its validated arguments. Raises ToolError if it cannot run."""
    tool = tools.get(call.name)
    if tool is None or (tool.owner_only and not context.access.owner):
        others = f"Use one of: {', '.join(tools)}." if tools else "No tools are on, so answer without one."
        raise ToolError(f"The tool {call.name!r} is unknown or switched off. {others}")
    text = call.arguments.strip() or "{}"
    try:
        if not isinstance(json.loads(text), dict):
            raise ValueError("it must be an object")
    except (ValueError, RecursionError) as error:
        raise ToolError(f"The arguments are not valid JSON ({error}). Call again with one JSON object.") from None
    try:
        arguments = tool.parse(text)
    except ValueError as error:
        takes = ", ".join(tool.schema.get("properties", {})) or "no arguments"
        raise ToolError(f"Invalid arguments: {_problems(error)}. Fix them and call again; it takes {takes}.") from None
    return tool, arguments | ({tool.context_parameter: context} if tool.context_parameter else {})


def _problems(error: ValueError) -> str:
    if isinstance(error, ValidationError):
        return "; ".join(f"{'.'.join(map(str, problem['loc']))}: {problem['msg']}" for problem in error.errors())
    return str(error)


async def _invoke(function: Callable[..., Any], arguments: Json, tool: Tool) -> Any:
    limit = TimeLimit(tool.timeout)
    try:
        async with limit.running():
            if inspect.iscoroutinefunction(function):
                value = await function(**arguments)
            else:
                value = await in_thread(function, **arguments)
                value = await value if inspect.isawaitable(value) else value
            if isinstance(value, AsyncIterator):
                return await _drain_async(value)
            return await in_thread(_drain, value, tool.timeout) if isinstance(value, Iterator) else value
    except TimeoutError:
        if not limit.expired:
            raise
    advice = "It may still take effect: check before repeating it" if tool.confirm else "Ask for less, or try once more"
    raise _TimedOut(f"{tool.name} timed out after {tool.timeout:g} seconds. {advice}.")


def _drain(values: Iterator[object], seconds: float) -> list[object]:
    """Collect a generator's values. This runs on a thread, which cannot be killed, so it checks the time itself."""
    found: list[object] = []
    deadline = monotonic() + seconds
    try:
        for value in values:
            _collect(value, found)
            if monotonic() > deadline:
                raise TimeoutError
    finally:
        if inspect.isgenerator(values):
            values.close()  # its clean-up may block too
    return found


async def _drain_async(values: AsyncIterator[object]) -> list[object]:
    found: list[object] = []
    async for value in values:
        _collect(value, found)
        await asyncio.sleep(0)  # it may never await anything itself
    return found


def _collect(value: object, found: list[object]) -> None:
    if len(found) == MOST_YIELDS:
        raise ToolError(f"The tool yielded more than {MOST_YIELDS:,} values. Ask it for less.")
    found.append(value)


def _raise_if_stopped(error: BaseException) -> None:
    """Stopping a turn cancels its calls. A CancelledError that a tool raises by itself is just a failure."""
    task = asyncio.current_task()
    if isinstance(error, GeneratorExit) or (isinstance(error, asyncio.CancelledError) and task and task.cancelling()):
        raise error


def _as_output(value: object) -> Output:
    if isinstance(value, Output):
        return Output(_as_output(value.text).text, *value.displays, effects=value.effects)
    if isinstance(value, str):
        return Output(value)
    if isinstance(value, Image):
        return Output("An image, which the person can see.", value)
    text = to_json(value, fallback=_python_value).decode()
    return Output(text, value) if isinstance(value, Figure | Table | Chart | Code | Links | File) else Output(text)


def _saveable(displays: Sequence[Display]) -> tuple[Display, ...]:
    """Convert displays to JSON and back, so that dates, decimals and NaN become values that can be saved."""
    if not displays:
        return ()
    return _displays().validate_json(to_json(displays, fallback=_python_value, inf_nan_mode="null"))


def _python_value(value: Any) -> object:
    return value.tolist() if hasattr(value, "tolist") else str(value)  # NumPy's arrays and numbers


@cache
def _displays() -> TypeAdapter[tuple[Display, ...]]:
    return TypeAdapter(tuple[Display, ...], config={"coerce_numbers_to_str": True})
