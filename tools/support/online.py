"""Calls a web service from a child process, for a service whose library is too large to stay loaded in the app."""

from vitrina import ToolContext, ToolError
from vitrina.agent.hosting.programs import run_in_child
from vitrina.agent.transcript import Json

SECONDS = 30
TOOL_SECONDS = SECONDS + 5  # The child's own limit gives the clearer error, so it must come first.


async def ask_in_child(service: str, module: str, arguments: Json, context: ToolContext) -> Json:
    """Return what the module's `run(**arguments)` returns. Every failure raises a ToolError that names the service."""
    try:
        return await run_in_child(module, arguments, context.access, SECONDS, online=True)
    except TimeoutError:
        raise ToolError(f"No answer came from {service} within {SECONDS} seconds. Try once more.") from None
    except MemoryError:
        raise ToolError(f"The answer from {service} was too large to read. Ask for less.") from None
    except ChildProcessError as error:
        raise ToolError(f"The program that asks {service} crashed ({error}). Tell the person.") from None
