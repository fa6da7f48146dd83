"""Running a job of the engine in a child process."""

import json
import sys
from pathlib import Path

from vitrina import ToolError
from vitrina.agent.hosting.access import Access
from vitrina.agent.hosting.limits import MB, child_memory
from vitrina.agent.transcript import Json
from vitrina.tools.support.programs import run_program

CHILD = Path(__file__).with_name("child.py")


async def run_job(job: str, arguments: Json, access: Access, seconds: float, advice: str) -> Json:
    """The reply of `engine.<job>.run`. `advice` follows the news of a passed limit."""
    memory = child_memory(access)
    too_big = ToolError(f"It needs more than the limit of {memory // MB} MB of memory. {advice}")
    request = json.dumps({"job": job, "arguments": arguments, "memory": memory, "seconds": seconds}).encode()
    try:
        child = await run_program([sys.executable, str(CHILD)], access, seconds, request)
    except TimeoutError:
        raise ToolError(f"It took more than the limit of {seconds:g} seconds. {advice}") from None
    except MemoryError:
        raise too_big from None
    if child.returncode:
        if b"alloc" in child.stderr:  # Rust and C++ abort when they are refused memory.
            raise too_big
        last = child.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise ToolError(f"The database process failed ({last[:200] or child.returncode}). {advice}")
    reply: Json = json.loads(child.stdout)
    if "problem" in reply:
        raise ToolError(reply["problem"])
    if "out_of_memory" in reply:
        raise too_big
    return reply
