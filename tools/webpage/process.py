"""Reading a download in a child process, which can be stopped when a page takes too much time or memory."""

import asyncio
import faulthandler
import json
import os
import subprocess
import sys
import threading
import time
from dataclasses import asdict, dataclass
from typing import IO

from agent import ToolError
from agent.access import Access
from agent.limits import MB, child_slot
from agent.runner import in_thread
from tools.webpage.text import read

SECONDS = 20
MEMORY = 1000 * MB
VISITOR_MEMORY = 180 * MB
PART_CHARACTERS = 300_000  # The harness keeps this much of a result, and pages through it.


@dataclass(frozen=True)
class Part:
    title: str
    text: str
    parts: int


async def read_part(file: IO[bytes], url: str, media_type: str, charset: str, part: int, access: Access) -> Part:
    """One part of the file's text, counting from 1. Cancelling kills the child."""
    file.flush()
    os.lseek(file.fileno(), 0, os.SEEK_SET)  # The child shares the system's position, not that of Python's buffer.
    job = json.dumps([url, media_type, charset, part, MEMORY if access.owner else VISITOR_MEMORY])
    environment = {name: value for name, value in os.environ.items() if name in ("SYSTEMROOT", "LD_LIBRARY_PATH")}
    environment["PYTHONPATH"] = os.pathsep.join(map(os.path.abspath, sys.path))
    async with child_slot(access):
        command = [sys.executable, "-P", "-m", __name__, job]
        child = subprocess.Popen(
            command, stdin=file, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, env=environment
        )
        talk = asyncio.ensure_future(in_thread(child.communicate))
        try:
            finished, _ = await asyncio.wait([talk], timeout=SECONDS)
        finally:
            child.kill()
            output, _ = await talk
    if not finished or child.returncode:
        raise ToolError("The page is too complex to read within the limits of time and memory. Try another source.")
    reply = json.loads(output)
    if "problem" in reply:
        raise ToolError(reply["problem"])
    return Part(**reply)


def _child(url: str, media_type: str, charset: str, part: int, memory: int) -> None:
    faulthandler.dump_traceback_later(SECONDS + 5, exit=True)  # in case the app dies first
    threading.Thread(target=_exit_above, args=(memory,), daemon=True).start()
    try:
        title, text = read(sys.stdin.buffer.read(), url, media_type, charset)
        starts = range(0, len(text), PART_CHARACTERS)
        if part > len(starts):
            raise ToolError(f"There is no part {part}: the last is {len(starts)}.")
        reply = asdict(Part(title, text[starts[part - 1] :][:PART_CHARACTERS], len(starts)))
    except ToolError as error:
        reply = {"problem": str(error)}
    json.dump(reply, sys.stdout)


def _exit_above(memory: int) -> None:
    """Better than refusing memory, which the parsers would survive by leaving text out."""
    import psutil

    while psutil.Process().memory_info().rss < memory:
        time.sleep(0.01)
    os._exit(1)


if __name__ == "__main__":
    _child(*json.loads(sys.argv[1]))
