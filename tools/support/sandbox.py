"""Runs a model's Python in Monty, an interpreter in a child process that has no access to files or the network."""

import ast
import asyncio
import io
import os
import re
import signal
import time
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING

from vitrina import ToolError
from vitrina.agent.event_loop import cancelled_at_exit, in_thread
from vitrina.agent.hosting.limits import MB
from vitrina.agent.hosting.programs import give_way

if TYPE_CHECKING:
    from pydantic_monty import MontyError, OSPolicy, ResourceLimits

SECONDS = 5
MEMORY_BYTES = 48 * MB  # For each of the few children that `child_slot` lets run at once.
OUTPUT_CHARACTERS = 100_000
MODULES = (
    "math, statistics, decimal, random, re, json, datetime, time, collections, itertools, functools, csv, "
    "dataclasses, bisect, base64, hashlib, unicodedata"
)
ABOUT_BITS = re.compile(r"xor|\b0[xb]|[&|]|<<|>>|\b(bin|hex|ord|set)\(", re.IGNORECASE)


async def run_code(code: str) -> str:
    """Return what the code prints, followed by the value of its last expression. Raises ToolError if it fails."""
    program = await in_thread(_prepare, code)
    children: list[int] = []
    running = asyncio.ensure_future(in_thread(_run, program, children.append))
    with cancelled_at_exit():
        try:
            return await asyncio.shield(running)
        finally:
            while not running.done():  # The call was stopped, perhaps before its child had started.
                if children:
                    with suppress(OSError):
                        os.kill(children.pop(), getattr(signal, "SIGKILL", signal.SIGTERM))  # Windows has no SIGKILL.
                await asyncio.wait([running], timeout=0.01)
            running.exception()  # Marks it as seen, so that asyncio does not log it.


def _run(program: str, on_start: Callable[[int], None]) -> str:
    """Run the program and wait for it. `on_start` gets the id of the child process.

    `AsyncMonty` would need no thread, but it reports back from threads of its own, which Python does not know of. If
    one of them is still doing so when Python exits, the process aborts.
    """
    from pydantic_monty import Monty, MontyError

    printed = io.StringIO()

    def collect(stream: str, text: str) -> None:
        if printed.tell() + len(text) > OUTPUT_CHARACTERS:
            raise OverflowError(f"the output passed {OUTPUT_CHARACTERS:,} characters; print less")
        printed.write(text)

    limits: ResourceLimits = {
        "max_feed_duration_secs": SECONDS,
        "max_total_sleep_secs": SECONDS,
        "max_memory": MEMORY_BYTES,
    }
    # Monty's clock is UTC, where today may not be the date that the model was told.
    clock: OSPolicy = {"timezone": {"offset_seconds": time.localtime().tm_gmtoff}}
    try:
        with Monty(min_processes=0, max_processes=1) as pool, pool.checkout(limits=limits, os_policy=clock) as session:
            if session.worker_pid:
                on_start(session.worker_pid)
                give_way(session.worker_pid)
            session.feed_run(program, print_callback=collect)
    except MontyError as error:
        before = f"\nPrinted before that:\n{printed.getvalue()[-1000:]}" if printed.tell() else ""
        raise ToolError(_explain(error) + before) from None
    return printed.getvalue().removesuffix("\n")


def _prepare(code: str) -> str:
    """Rewrite the code to print its last expression, keeping the line numbers as they were.

    Returning the value instead would mean turning it into text outside the sandbox, where no limit applies.
    """
    try:
        tree = ast.parse(code)
    except SyntaxError as error:
        raise ToolError(f"SyntaxError on line {error.lineno or 1}: {error.msg}. Fix the code and run it.") from None
    except ValueError, RecursionError, MemoryError:
        raise ToolError("The code is too deeply nested, or cannot be parsed. Write it as simpler statements.") from None
    if any(isinstance(node, ast.BitXor) for node in ast.walk(tree)) and not ABOUT_BITS.search(code):
        raise ToolError("In Python, ^ is not a power: write ** for that. If you do mean XOR, add the comment # xor.")
    last = tree.body[-1] if tree.body else None
    if not isinstance(last, ast.Expr):
        return code
    lines = code.encode().splitlines(keepends=True)  # Columns count bytes.
    line = lines[last.lineno - 1]
    lines[last.lineno - 1] = line[: last.col_offset] + b"_ = " + line[last.col_offset :]
    return b"".join(lines).decode() + "\nif _ is not None: print(_)"


def _explain(error: MontyError) -> str:
    from pydantic_monty import MontyCrashedError, MontyRuntimeError

    cause = error.exception()
    if isinstance(cause, TimeoutError) or (isinstance(error, MontyCrashedError) and error.timed_out):
        return f"The code ran past the limit of {SECONDS} seconds. Make it do less."
    if isinstance(cause, MemoryError):
        return f"The code needed more than the limit of {MEMORY_BYTES // MB} MB of memory. Make it hold less."
    frames = error.traceback() if isinstance(error, MontyRuntimeError) else []
    where = f"Line {frames[-1].line}: " if frames else ""
    hint = f". These modules exist: {MODULES}." if isinstance(cause, ImportError) else ""
    return f"{where}{str(error)[:1000]}{hint}"
