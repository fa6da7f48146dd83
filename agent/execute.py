"""Running one call. Whatever goes wrong becomes an error result that tells the model how to fix it."""

import asyncio
import inspect
import json
from collections.abc import AsyncIterator, Callable, Mapping
from time import time
from typing import Any, cast

from pydantic import ValidationError

from vitrina.agent import generators, outputs, pictures, tracebacks
from vitrina.agent.activity import Activity, Recorder
from vitrina.agent.displays import Code
from vitrina.agent.errors import Refused, ToolError
from vitrina.agent.event_loop import in_thread, submit
from vitrina.agent.hosting import host_log
from vitrina.agent.hosting.slots import TimeLimit, watching
from vitrina.agent.paging import cap, kept, most_kept
from vitrina.agent.tool import Output, Tool, ToolContext
from vitrina.agent.transcript import Call, Json, Preview, Result, Status, encodable

TRY_AGAIN = "Check the arguments and try again, or tell the person that it failed."
ONLY_PRINTED = "The tool returned nothing. What it printed is shown to the person, and is not sent to the model."


class _TimedOut(ToolError):
    pass


async def execute(
    call: Call, tools: Mapping[str, Tool], context: ToolContext, report: Callable[[Activity], None] = lambda _: None
) -> Result:
    """Run the call, if it is valid, and return its whole result. This raises nothing unless the turn is stopped."""
    started, waits = time(), list[float]()  # when each wait for a child process began and ended
    access, trace = context.access, ""
    status: Status = "failed"
    with Recorder(report, prints=access.owner) as recorder:
        try:
            tool, arguments = resolve(call, tools, context)
            with watching(lambda _: waits.append(time())):
                output = await _invoke(
                    tool.function, arguments, tool, recorder, lambda value: outputs.of(value, access, recorder.ended)
                )
                output = generators.with_warning(await pictures.fit_for_models(output, access), recorder)
            status = "done"
            if output.text == "null" and recorder.activity.printed:
                output = Output(ONLY_PRINTED, effects=output.effects)
        except BaseException as error:
            _raise_if_stopped(error)
            why = error if isinstance(error, ToolError | Refused) else f"{_crash(call, error, context)}. {TRY_AGAIN}"
            output = Output(kept(encodable(f"Error: {why}"), most_kept(access)))
            trace = tracebacks.from_own_line(error) if access.owner else ""
    started += sum(end - start for start, end in zip(waits[::2], waits[1::2], strict=False))  # not the tool's time
    return Result(
        call.id,
        status,
        output.text,
        output.displays,
        effects=output.effects,
        printed=recorder.activity.printed,
        traceback=trace,
        at=started,
        seconds=time() - started,
    )


def run_directly(tool: Tool, arguments: str, context: ToolContext) -> Result:
    """Run a call that the person wrote, and wait for it. No model is involved, and no approval is needed."""
    call = Call("call", tool.name, arguments, whole=True)
    return cap(submit(execute(call, {tool.name: tool}, context)).result(), None)


async def preview(call: Call, tools: Mapping[str, Tool], context: ToolContext) -> Preview | Result:
    """What allowing the call would do, if its tool can say. If the call cannot succeed, this is its error result."""
    try:
        tool, arguments = resolve(call, tools, context)
        if not tool.preview:
            return Preview(call.id)
        with Recorder(lambda _: None, prints=False) as recorder:
            displays = await _invoke(
                tool.preview, arguments, tool, recorder, lambda shown: outputs.saveable(shown or (), context.access)
            )
        return Preview(call.id, displays)
    except BaseException as error:
        _raise_if_stopped(error)
        if isinstance(error, ToolError) and not isinstance(error, _TimedOut):
            return Result(call.id, "failed", encodable(f"Error: {error}"))
        why = error if context.access.owner or isinstance(error, ToolError | Refused) else _crash(call, error, context)
        return Preview(call.id, (Code(encodable(f"No preview: {why}")),))


def _crash(call: Call, error: BaseException, context: ToolContext) -> str:
    """An unexpected error can name the host's paths and addresses, so a visitor learns only its type."""
    what, where = f"{call.name} raised {type(error).__name__}", tracebacks.place(error)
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


async def _invoke[T](
    function: Callable[..., Any], arguments: Json, tool: Tool, recorder: Recorder, convert: Callable[[Any], T]
) -> T:
    """Call the function and convert its value, within the tool's time limit. Only async code runs on the event loop."""
    yields = generators.is_generator(function)

    def finish(value: object) -> T:
        return convert(generators.last(value, recorder) if yields and inspect.isgenerator(value) else value)

    def call_and_finish() -> Any:
        """One thread does both, because a SQLite cursor can be read only on the thread that made it."""
        value = function(**arguments)
        return value if _is_async(value) else finish(value)

    limit = TimeLimit(tool.timeout)
    try:
        async with limit.running():
            value = function(**arguments) if inspect.iscoroutinefunction(function) else await in_thread(call_and_finish)
            if not _is_async(value):
                return cast(T, value)
            if inspect.isawaitable(value):
                value = await value
            if isinstance(value, AsyncIterator):
                value = await (generators.last_async(value, recorder) if yields else generators.collect(value))
            return await in_thread(finish, value)
    except TimeoutError:
        if not limit.expired:
            raise
    advice = "It may still take effect: check before repeating it" if tool.confirm else "Ask for less, or try once more"
    raise _TimedOut(f"{tool.name} timed out after {tool.timeout:g} seconds. {advice}.")


def _is_async(value: object) -> bool:
    return inspect.isawaitable(value) or isinstance(value, AsyncIterator)


def _raise_if_stopped(error: BaseException) -> None:
    """Stopping a turn cancels its calls. A CancelledError that a tool raises by itself is just a failure."""
    task = asyncio.current_task()
    if isinstance(error, GeneratorExit) or (isinstance(error, asyncio.CancelledError) and task and task.cancelling()):
        raise error
