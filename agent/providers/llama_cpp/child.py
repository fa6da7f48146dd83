"""llama.cpp's server, as a program. It is run by its path, so it imports nothing of Vitrina's.

It reads one line of JSON, prints its address once the model is loaded, and ends when its input does. The system
closes that pipe however the app ends, even by `kill -9`.
"""

import json
import os
import signal
import sys
import threading

import psutil
import xllamacpp  # type: ignore[import-untyped]

BATCH_TOKENS = 64  # The server handles Stop and reports progress only between batches.
SAVED_PROMPTS_MIB = 512
ERRORS_ONLY = 1


def serve(path: str, window: int, key: str) -> None:
    params = xllamacpp.CommonParams()
    params.model.path, params.model_alias = path, {"local"}
    params.n_ctx, params.n_batch, params.n_ubatch = window, BATCH_TOKENS, BATCH_TOKENS
    params.cache_ram_mib, params.verbosity = SAVED_PROMPTS_MIB, ERRORS_ONLY
    params.cpuparams.n_threads = params.cpuparams_batch.n_threads = _cores()
    params.hostnames, params.port, params.api_keys = ["127.0.0.1"], 0, [key]
    params.cors_origins, params.cors_credentials = "http://127.0.0.1", False
    params.ui = params.endpoint_slots = False
    server = xllamacpp.Server(params)
    print(server.listening_address, flush=True)
    threading.Event().wait()


def _cores() -> int:
    """Count the usable cores. llama.cpp does not, and it is far slower with more threads than cores."""
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(allowed, max(2, psutil.cpu_count(logical=False) or allowed))


def _end_with_the_app() -> None:
    while os.read(0, 1024):
        pass
    os._exit(0)


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The app handles Ctrl-C.
    options = json.loads(sys.stdin.readline())
    threading.Thread(target=_end_with_the_app, daemon=True).start()
    serve(**options)
