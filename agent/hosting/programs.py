"""Runs a program or a Python function in a child process, with time and memory limits and without the host's keys."""

import asyncio
import json
import logging
import os
import re
import sys
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from subprocess import PIPE, CompletedProcess, Popen
from time import monotonic
from typing import IO, Any

from vitrina.agent.errors import ToolError
from vitrina.agent.event_loop import cancelled_at_exit, in_thread
from vitrina.agent.hosting.access import Access
from vitrina.agent.hosting.limits import MB, child_memory
from vitrina.agent.hosting.slots import child_slot
from vitrina.agent.transcript import Json

INHERITED = ("SYSTEMROOT", "PATH", "LD_LIBRARY_PATH", "PYTHONHOME", "TZ")
ONLINE = re.compile(r"\w+_PROXY|\w+_CA_BUNDLE|SSL_CERT_\w+|HOME|USERPROFILE|LOCALAPPDATA|XDG_CACHE_HOME", re.IGNORECASE)


class TooDemanding(ToolError):
    """A job passed its limit of time or memory."""


async def run_job(
    module: str, arguments: Json, access: Access, seconds: float, advice: str, heavy: bool = False
) -> Json:
    """Like `run_in_child`, but every failure is a ToolError. Past a limit or after a crash, it ends with `advice`."""
    try:
        return await run_in_child(module, arguments, access, seconds, heavy=heavy)
    except TimeoutError:
        raise TooDemanding(f"It took more than the limit of {seconds:g} seconds. {advice}") from None
    except MemoryError:
        most = child_memory(access) // MB
        raise TooDemanding(f"It needs more than the limit of {most} MB of memory. {advice}") from None
    except ChildProcessError as error:
        raise ToolError(f"The process that worked on it failed ({error}). {advice}") from None


async def run_in_child(
    module: str,
    arguments: Json,
    access: Access,
    seconds: float,
    file: IO[bytes] | None = None,
    heavy: bool = False,
    online: bool = False,
) -> Json:
    """Call `run(**arguments)` of the module in a child process, which can be killed as a thread cannot.

    With a temporary `file`, `run` gets its bytes first. `heavy` sets the child up to hold millions of rows.
    `online` gives it the host's settings for proxies, certificates and caches.
    Raises the function's own ToolError, TimeoutError or MemoryError past a limit, or ChildProcessError on a crash.
    """
    options = {"seconds": seconds, "memory": child_memory(access), "heavy": heavy, "has_file": file is not None}
    request, file_size = json.dumps({"module": module, "arguments": arguments} | options).encode(), 0
    if file:  # It becomes the child's standard input, so the app never holds it in memory.
        file_size = file.seek(0, os.SEEK_END)
        file.write(request)
        file.flush()
        os.lseek(file.fileno(), 0, os.SEEK_SET)  # The child shares the system's position, not that of Python's buffer.
    command = [sys.executable, "-P", "-m", "vitrina.agent.hosting.child", str(file_size)]
    child = await run_program(command, access, seconds, file or request, online)
    try:
        reply: Json = json.loads(child.stdout)
    except ValueError:
        if b"alloc" not in child.stderr:
            last_line = child.stderr.decode(errors="replace").strip().rpartition("\n")[2]
            if not access.owner:  # It may name the host's paths.
                logging.warning("%s failed: %s", module, last_line[:1000])
                last_line = last_line.partition(":")[0]
            raise ChildProcessError(last_line[:200] or child.returncode) from None
        reply = {"out_of_memory": True}  # Rust and C++ abort when an allocation fails.
    if "out_of_memory" in reply:
        raise MemoryError("it ran out of memory")
    if "error" in reply:
        raise ToolError(reply["error"])
    return dict(reply["result"])


async def run_program(
    command: Sequence[str], access: Access, seconds: float, given: bytes | IO[bytes] = b"", online: bool = False
) -> CompletedProcess[bytes]:
    """Run a command without a shell. Past a limit it raises TimeoutError or MemoryError. Cancelling kills it too."""
    psutil = await in_thread(import_module, "psutil")
    stdin, fed = (PIPE, given) if isinstance(given, bytes) else (given, None)
    async with child_slot(access):
        with cancelled_at_exit():
            child, deadline = _start(command, stdin, online), monotonic() + seconds
            if not access.owner:
                give_way(child.pid)
            output = asyncio.ensure_future(in_thread(child.communicate, fed))
            try:
                while True:
                    await asyncio.wait([output], timeout=0.01)
                    if output.done():
                        return CompletedProcess(command, child.returncode, *output.result())
                    if monotonic() > deadline:
                        raise TimeoutError
                    if _memory(psutil, child.pid) > child_memory(access):
                        raise MemoryError(f"it passed the limit of {child_memory(access):,} bytes")
            finally:
                child.kill()
                await asyncio.wait([output])


def give_way(pid: int) -> None:
    """Let the app have the processor before this child, and have Linux end the child first if memory runs out."""
    with suppress(OSError):
        if sys.platform != "win32":
            os.setpriority(os.PRIO_PROCESS, pid, os.getpriority(os.PRIO_PROCESS, 0) + 10)
        if sys.platform == "linux":
            Path(f"/proc/{pid}/oom_score_adj").write_text("1000")


def _start(command: Sequence[str], stdin: int | IO[bytes], online: bool) -> Popen[bytes]:
    names = [name for name in os.environ if name in INHERITED or (online and ONLINE.fullmatch(name))]
    environment = {name: os.environ[name] for name in names}
    # A Python child finds libraries where the app does. The working directory is left out, since a user's own
    # `duckdb.py` there would hide the real one, unless Vitrina itself is imported from it.
    folders, here = [Path(entry).absolute() for entry in sys.path], Path.cwd()
    if Path(str(sys.modules["vitrina"].__file__)) not in (here / "vitrina.py", here / "vitrina" / "__init__.py"):
        folders = [folder for folder in folders if folder != here]
    environment |= {"PYTHONPATH": os.pathsep.join(map(str, folders)), "PYTHONUTF8": "1"}
    return Popen(command, stdin=stdin, stdout=PIPE, stderr=PIPE, env=environment)


def _memory(psutil: Any, pid: int) -> int:
    with suppress(psutil.Error):
        process = psutil.Process(pid)
        # On Windows, a virtual environment's python.exe only launches the real one.
        family = [process, *process.children()] if sys.platform == "win32" else [process]
        return sum(member.memory_info().rss for member in family)
    return 0
