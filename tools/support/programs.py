"""Running another program for a tool, within limits of time and memory, and without the host's keys."""

import asyncio
import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module
from subprocess import PIPE, CompletedProcess, Popen
from time import monotonic
from typing import IO, Any

from vitrina.agent.event_loop import in_thread
from vitrina.agent.hosting.access import Access
from vitrina.agent.hosting.limits import child_memory, child_slot

INHERITED = ("SYSTEMROOT", "PATH", "LD_LIBRARY_PATH", "PYTHONHOME", "TZ")


async def run_program(
    command: Sequence[str], access: Access, seconds: float, given: bytes | IO[bytes] = b""
) -> CompletedProcess[bytes]:
    """No shell is involved. Raises TimeoutError or MemoryError past a limit; that, or cancelling, ends the program."""
    psutil = await in_thread(import_module, "psutil")
    stdin, fed = (PIPE, given) if isinstance(given, bytes) else (given, None)
    async with child_slot(access):
        child, deadline = _start(command, stdin), monotonic() + seconds
        talk = asyncio.ensure_future(in_thread(child.communicate, fed))
        try:
            while not (await asyncio.wait([talk], timeout=0.01))[0]:
                if monotonic() > deadline:
                    raise TimeoutError
                if _memory(psutil, child.pid) > child_memory(access):
                    raise MemoryError(f"it passed the limit of {child_memory(access):,} bytes")
        finally:
            child.kill()
            await asyncio.wait([talk])
    return CompletedProcess(command, child.returncode, *talk.result())


def _start(command: Sequence[str], stdin: int | IO[bytes]) -> Popen[bytes]:
    environment = {name: os.environ[name] for name in INHERITED if name in os.environ}
    # A Python child must find its libraries wherever the app found them.
    environment |= {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path)), "PYTHONUTF8": "1"}
    return Popen(command, stdin=stdin, stdout=PIPE, stderr=PIPE, env=environment)


def _memory(psutil: Any, pid: int) -> int:
    with suppress(psutil.Error):
        process = psutil.Process(pid)
        # On Windows, a virtual environment's python.exe only launches the real one.
        family = [process, *process.children()] if sys.platform == "win32" else [process]
        return sum(member.memory_info().rss for member in family)
    return 0
