"""Reading a download in a child process, which can be stopped when a page takes too much time or memory."""

import faulthandler
import json
import os
import sys
from dataclasses import asdict, dataclass
from typing import IO

from vitrina import ToolError
from vitrina.agent.hosting.access import Access
from vitrina.tools.support.programs import run_program
from vitrina.tools.support.webpage.text import read

SECONDS = 20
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
    command = [sys.executable, "-P", "-m", __name__, json.dumps([url, media_type, charset, part])]
    try:
        reply = json.loads((await run_program(command, access, SECONDS, file)).stdout)
    except (TimeoutError, MemoryError, ValueError):
        raise ToolError(
            "The page is too complex to read within the limits of time and memory. Try another source."
        ) from None
    if "problem" in reply:
        raise ToolError(reply["problem"])
    return Part(**reply)


def _child(url: str, media_type: str, charset: str, part: int) -> None:
    faulthandler.dump_traceback_later(SECONDS + 5, exit=True)  # in case the app dies first
    try:
        title, text = read(sys.stdin.buffer.read(), url, media_type, charset)
        starts = range(0, len(text), PART_CHARACTERS)
        if part > len(starts):
            raise ToolError(f"There is no part {part}: the last is {len(starts)}.")
        reply = asdict(Part(title, text[starts[part - 1] :][:PART_CHARACTERS], len(starts)))
    except ToolError as error:
        reply = {"problem": str(error)}
    json.dump(reply, sys.stdout)


if __name__ == "__main__":
    _child(*json.loads(sys.argv[1]))
