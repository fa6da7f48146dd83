"""The program that `programs.run_in_child` starts. It calls one module's `run` function and prints the result as JSON.

Standard input holds the bytes of a file, if there is one, and then the request as JSON.
"""

import faulthandler
import gc
import json
import sys
from importlib import import_module
from pathlib import Path

from vitrina.agent.errors import ToolError

REPLY_SHARE = 0.03  # Of the child's memory. The app has to hold the reply, at several times its size.


def main(file_size: int) -> None:
    data = sys.stdin.buffer.read(file_size)
    request = json.load(sys.stdin.buffer)
    faulthandler.dump_traceback_later(request["seconds"] + 5, exit=True)  # Exit even if the app dies first.
    run = import_module(request["module"]).run
    if request["heavy"]:
        gc.disable()  # Rows hold no reference cycles, and looking for them takes a third of a big file's time.
    _cap_memory(request["memory"])
    try:
        reply = {"result": run(data, **request["arguments"]) if request["has_file"] else run(**request["arguments"])}
    except ToolError as error:
        reply = {"error": str(error)}
    except MemoryError:
        reply = {"out_of_memory": True}
    text = json.dumps(reply)
    sys.stdout.write(text if len(text) <= request["memory"] * REPLY_SHARE else '{"out_of_memory": true}')


def _cap_memory(limit: int) -> None:
    """Have Linux refuse a sudden large allocation, which could come between two of the app's memory checks."""
    if sys.platform == "linux":
        import resource

        reserved = int(Path("/proc/self/statm").read_text().split()[5]) * resource.getpagesize()
        hard = resource.getrlimit(resource.RLIMIT_DATA)[1]
        if hard == resource.RLIM_INFINITY:
            resource.setrlimit(resource.RLIMIT_DATA, (reserved + 2 * limit, hard))  # It counts untouched pages too.


if __name__ == "__main__":
    main(int(sys.argv[1]))
