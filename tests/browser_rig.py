"""Starting the app and a browser on loopback. The browser tests and the benchmarks share this."""

import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

ROOT = Path(__file__).parents[1]
CHROMIUM = os.environ.get("CHROMIUM") or next(
    filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None
)
CHROMIUM_FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]
STREAMLIT_FLAGS = [
    "--server.address=127.0.0.1",
    "--server.headless=true",
    "--browser.gatherUsageStats=false",
    "--server.port={port}",
]
APP = [sys.executable, "-m", "streamlit", "run", str(ROOT / "app.py"), *STREAMLIT_FLAGS]


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def family(process):
    return [process, *process.children(recursive=True)]


def launch_browser(playwright):
    return playwright.chromium.launch(executable_path=CHROMIUM, args=CHROMIUM_FLAGS)


@contextmanager
def serve(command, environment, log=os.devnull, port=None, folder=ROOT):
    """Run a server whose command holds {port}; yield its address and its process."""
    port = port or free_port()
    with Path(log).open("a") as output:
        words = [word.replace("{port}", str(port)) for word in command]
        process = psutil.Popen(
            words, env=os.environ | environment, cwd=folder, stdin=subprocess.DEVNULL, stdout=output, stderr=output
        )
    try:
        deadline = time.monotonic() + 120
        while True:
            with suppress(OSError), socket.create_connection(("127.0.0.1", port), 1):
                break
            if process.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(f"{words} did not start; see {log}")
            time.sleep(0.02)
        yield f"http://127.0.0.1:{port}", process
    finally:
        with suppress(psutil.NoSuchProcess):
            for member in family(process):
                with suppress(psutil.NoSuchProcess):
                    member.kill()
        process.wait()
