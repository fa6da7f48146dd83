"""Running another program for a tool."""

import asyncio
from contextlib import suppress
from subprocess import DEVNULL, PIPE

from agent.access import Access
from agent.limits import child_slot


async def output_of(command: list[str], access: Access, seconds: float, given: bytes = b"") -> bytes:
    """What the program prints; no shell is involved. A TimeoutError or a cancellation ends the program."""
    async with child_slot(access), asyncio.timeout(seconds):
        process = await asyncio.create_subprocess_exec(*command, stdin=PIPE, stdout=PIPE, stderr=DEVNULL)
        try:
            return (await process.communicate(given))[0]
        finally:
            if process.returncode is None:
                with suppress(ProcessLookupError):
                    process.kill()
                await process.wait()
