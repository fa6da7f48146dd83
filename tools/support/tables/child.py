"""The child process: one JSON request on standard input, one JSON reply on standard output.

It is run by its path, which makes `engine` a top-level package. So it loads nothing of the app.
"""

import faulthandler
import gc
import json
import sys
from importlib import import_module

import duckdb


def main() -> None:
    request = json.load(sys.stdin.buffer)
    faulthandler.dump_traceback_later(request["seconds"] + 5, exit=True)  # in case the app dies first
    gc.disable()  # Rows hold no cycles, and looking for some takes a third of a big file's time.
    cap_memory(request["memory"])
    try:
        reply = import_module(f"engine.{request['job']}").run(request["memory"], **request["arguments"])
    except import_module("engine").Problem as problem:
        reply = {"problem": str(problem)}
    except (MemoryError, duckdb.OutOfMemoryException):
        reply = {"out_of_memory": True}
    json.dump(reply, sys.stdout)


def cap_memory(limit: int) -> None:
    """The app watches real memory on every system. Linux can also refuse a surge between two looks."""
    if sys.platform == "linux":
        import resource
        from pathlib import Path

        reserved = int(Path("/proc/self/statm").read_text().split()[5]) * resource.getpagesize()
        hard = resource.getrlimit(resource.RLIMIT_DATA)[1]
        if hard == resource.RLIM_INFINITY:
            resource.setrlimit(resource.RLIMIT_DATA, (reserved + 2 * limit, hard))  # It counts untouched pages too.


if __name__ == "__main__":
    main()
