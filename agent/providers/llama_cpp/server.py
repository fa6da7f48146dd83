"""The one llama.cpp server that every chat shares, in a child process, so that its crash is not the app's."""

import json
import logging
import re
import secrets
import subprocess
import sys
import tempfile
import threading
from contextlib import suppress
from pathlib import Path
from subprocess import PIPE
from typing import Any

from vitrina.agent.errors import Fault

CHILD = Path(__file__).with_name("child.py")
CONTAINER_MEMORY = Path("/sys/fs/cgroup/memory.max")
WORKING_BYTES = 700_000_000  # The least memory that it needs besides the weights.
LOAD_SECONDS = 300
SIGKILL = 9  # The system kills a process with this signal when memory runs out.
NO_MEMORY = "There is too little memory for the built-in model{}: close other programs, or pick another model."


class Server:
    """A running llama.cpp server. The constructor blocks until the model is loaded, and raises Fault if it fails."""

    def __init__(self, path: Path, window: int) -> None:
        needed, free = path.stat().st_size + WORKING_BYTES, _free_memory()
        if free < needed:
            raise Fault(NO_MEMORY.format(f" (it needs {needed / 1e9:.1f} GB, and {free / 1e9:.1f} GB is free)"))
        self.started_with, self.key = (path, window), secrets.token_urlsafe(24)
        self.prefix: object = None  # The start of the prompt that is now in the server's cache.
        self._log = tempfile.TemporaryFile()  # noqa: SIM115 (it lives as long as the child)
        self.process = subprocess.Popen([sys.executable, "-P", CHILD], stdin=PIPE, stdout=PIPE, stderr=self._log)
        try:
            self.address = self._load(path, window)
            self.window: int = self._ask("/props")["default_generation_settings"]["n_ctx"]
            self.takes_tools = self._shows_tools()
        except BaseException:
            self.stop()
            raise

    @property
    def alive(self) -> bool:
        return self.process.poll() is None

    def crash(self) -> Fault | None:
        """Return why the server exited, if it has. This waits a moment, since its sockets close before it exits."""
        try:
            killed = self.process.wait(0.5) == -SIGKILL
        except subprocess.TimeoutExpired:
            return None
        cause = ", perhaps for lack of memory" if killed else ""
        return Fault(f"The built-in model stopped unexpectedly{cause}: retry to start it again.")

    def stop(self) -> None:
        self.process.kill()
        self.process.communicate()
        if log := self._read_log():
            logging.warning("The built-in model's server said:\n%s", log)
        self._log.close()

    def _load(self, path: Path, window: int) -> str:
        assert self.process.stdin and self.process.stdout
        timer = threading.Timer(LOAD_SECONDS, self.process.kill)
        timer.daemon = True
        timer.start()
        try:
            with suppress(OSError):  # It has exited already, and its log says why.
                options = {"path": str(path), "window": window, "key": self.key}  # Arguments would show in `ps`.
                self.process.stdin.write(json.dumps(options).encode() + b"\n")
                self.process.stdin.flush()
            for line in self.process.stdout:
                if line.startswith(b"http://"):
                    return line.decode().strip()
        finally:
            timer.cancel()
        raise Fault(_why_not_loaded(self.process.wait(), self._read_log()))

    def _shows_tools(self) -> bool:
        """Whether tools reach the prompt. llama.cpp silently drops them if the chat template has no place for them."""
        function = {"name": "probe_tool", "description": "A probe.", "parameters": {"type": "object", "properties": {}}}
        messages = [{"role": role, "content": "Hi"} for role in ("system", "user")]
        chat = {"messages": messages, "tools": [{"type": "function", "function": function}]}
        return "probe_tool" in self._ask("/apply-template", chat).get("prompt", "")

    def _ask(self, path: str, body: object = None) -> Any:
        import httpx2

        headers = {"Authorization": f"Bearer {self.key}"}
        try:
            with httpx2.Client(base_url=self.address, headers=headers, timeout=60, trust_env=False) as client:
                return client.request("POST" if body else "GET", path, json=body).json()
        except httpx2.RequestError:
            raise self.crash() or Fault("The built-in model does not answer: retry to start it again.") from None

    def _read_log(self) -> str:
        self._log.seek(0)
        return self._log.read()[-4000:].decode(errors="replace")


_starting = threading.Lock()
_server: Server | None = None


def running(path: Path, window: int) -> Server | None:
    server = _server
    return server if server and server.started_with == (path, window) and server.alive else None


def start(path: Path, window: int) -> Server:
    """Return the running server, or start one if it crashed or holds another model. It blocks, and raises Fault."""
    global _server
    with _starting:
        if server := running(path, window):
            return server
        stop()
        _server = Server(path, window)
        return _server


def stop() -> None:
    global _server
    server, _server = _server, None
    if server:
        server.stop()


def _free_memory() -> int:
    import psutil

    memory = psutil.virtual_memory()
    # macOS keeps memory full, and compresses it on demand.
    free = max(memory.available, memory.total // 2) if sys.platform == "darwin" else memory.available
    with suppress(OSError, ValueError):
        free = min(free, int(CONTAINER_MEMORY.read_text()) - psutil.Process().memory_info().rss)
    return free


def _why_not_loaded(code: int, log: str) -> str:
    if code == -SIGKILL or re.search("failed to allocate|bad_alloc|out of memory|MemoryError", log):
        return NO_MEMORY.format("")
    if "libgomp" in log:
        return "The built-in model needs the OpenMP library: install libgomp1 (or libgomp), then retry."
    if "failed to load model" in log:
        return "The built-in model's file is damaged, or of a kind that llama.cpp cannot run: replace it, then retry."
    return "The built-in model could not start on this computer (see Vitrina's log): pick another provider."
