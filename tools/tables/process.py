"""Running a job of the engine in a child process, under a time and a memory limit."""

import asyncio
import json
import os
import subprocess
import sys
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from time import monotonic
from typing import Any

from agent import ToolError
from agent.access import Access
from agent.limits import MB, child_slot
from agent.runner import in_thread
from agent.transcript import Json

MEMORY = 1000 * MB
VISITOR_MEMORY = 180 * MB  # About 50 MB of it is DuckDB's code, which all children share.
CHILD = Path(__file__).with_name("child.py")
INHERITED = ("SYSTEMROOT", "PATH", "LD_LIBRARY_PATH", "PYTHONHOME", "TZ")


async def run_job(job: str, arguments: Json, access: Access, seconds: float, advice: str) -> Json:
    """The reply of `engine.<job>.run`. Cancelling kills the child. `advice` follows the news of a passed limit."""
    memory = MEMORY if access.owner else VISITOR_MEMORY
    too_big = ToolError(f"It needs more than the limit of {memory // MB} MB of memory. {advice}")
    request = json.dumps({"job": job, "arguments": arguments, "memory": memory, "seconds": seconds}).encode()
    psutil = await in_thread(import_module, "psutil")
    async with child_slot(access):
        child, deadline = _start(), monotonic() + seconds
        talk = asyncio.ensure_future(in_thread(child.communicate, request))
        try:
            while not (await asyncio.wait([talk], timeout=0.01))[0]:
                if monotonic() > deadline:
                    raise ToolError(f"It took more than the limit of {seconds:g} seconds. {advice}")
                if _memory(psutil, child.pid) > memory:
                    raise too_big
        finally:
            child.kill()
            await asyncio.wait([talk])
    output, errors = talk.result()
    if child.returncode:
        if b"alloc" in errors:  # Rust and C++ abort when they are refused memory.
            raise too_big
        last = errors.decode(errors="replace").strip().rpartition("\n")[2]
        raise ToolError(f"The database process failed ({last[:200] or child.returncode}). {advice}")
    reply: Json = json.loads(output)
    if "problem" in reply:
        raise ToolError(reply["problem"])
    if "out_of_memory" in reply:
        raise too_big
    return reply


def _start() -> subprocess.Popen[bytes]:
    # The child gets none of the host's keys, but must find libraries wherever the app found them.
    environment = {name: os.environ[name] for name in INHERITED if name in os.environ}
    environment |= {"PYTHONPATH": os.pathsep.join(filter(None, sys.path)), "PYTHONUTF8": "1"}
    pipe = subprocess.PIPE
    return subprocess.Popen([sys.executable, CHILD], stdin=pipe, stdout=pipe, stderr=pipe, env=environment)


def _memory(psutil: Any, pid: int) -> int:
    with suppress(psutil.Error):
        process = psutil.Process(pid)
        # On Windows, a virtual environment's python.exe only launches the real one.
        family = [process, *process.children()] if sys.platform == "win32" else [process]
        return sum(member.memory_info().rss for member in family)
    return 0
