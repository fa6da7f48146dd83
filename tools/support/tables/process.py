"""Runs the table engine in a child process, and explains its failures to the model."""

from vitrina import ToolError
from vitrina.agent.hosting.access import Access
from vitrina.agent.hosting.limits import MB, child_memory
from vitrina.agent.transcript import Json
from vitrina.tools.support.programs import run_in_child


async def run_job(job: str, arguments: Json, access: Access, seconds: float, advice: str) -> Json:
    """Return the result of `engine.<job>.run`. If it passes a limit or crashes, the ToolError ends with `advice`."""
    module, memory = f"vitrina.tools.support.tables.engine.{job}", child_memory(access)
    try:
        return await run_in_child(module, arguments | {"memory": memory}, access, seconds, heavy=True)
    except TimeoutError:
        raise ToolError(f"It took more than the limit of {seconds:g} seconds. {advice}") from None
    except MemoryError:
        raise ToolError(f"It needs more than the limit of {memory // MB} MB of memory. {advice}") from None
    except ChildProcessError as error:
        raise ToolError(f"The database process failed ({error}). {advice}") from None
