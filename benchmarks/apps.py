"""Starting Vitrina and its peers, each with a folder of its own."""

import os
import subprocess
import sys
import time
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import psutil

from benchmarks.report import OURS
from tests.browser_rig import APP, ROOT, STREAMLIT_FLAGS, serve

HERE = Path(__file__).parent
PEERS = HERE / "peers"
PEER_COMMANDS = {
    "streamlit": ["-m", "streamlit", "run", PEERS / "streamlit_app.py", *STREAMLIT_FLAGS],
    "chainlit": ["-m", "chainlit", "run", PEERS / "chainlit_app.py", "--headless", "--host=127.0.0.1", "--port={port}"],
    "gradio": [PEERS / "gradio_app.py", "{port}"],
}
VITRINA = [sys.executable, str(ROOT / "vitrina.py")]


@dataclass(frozen=True)
class App:
    url: str
    process: psutil.Process
    folder: Path
    launched: float

    @property
    def log(self):
        return (self.folder / "log").read_text("utf-8", "replace")


@cache
def peer_python():
    """The Python of the peers' own environment, which is made on first use and when their list changes."""
    folder, wanted = ROOT / ".cache" / "peers", HERE / "requirements.txt"
    python = folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    stamp, contents = folder / "made-from.txt", f"{sys.version}\n{wanted.read_text()}"
    if not stamp.exists() or stamp.read_text() != contents:
        print(f"Installing the peers in {folder}", file=sys.stderr)
        subprocess.run(["uv", "venv", "-q", "--no-project", "--clear", "--python", sys.executable, folder], check=True)
        subprocess.run(["uv", "pip", "install", "-q", "--compile-bytecode", "-p", python, "-r", wanted], check=True)
        stamp.write_text(contents)
    return str(python)


def peer_settings(folder):
    """Keeps a peer's files out of the checkout."""
    return {"CHAINLIT_APP_ROOT": str(folder), "GRADIO_TEMP_DIR": str(folder), "PYTHONDONTWRITEBYTECODE": "1"}


@contextmanager
def launch(name, folder, prefix=(), **settings):
    """Peers run in their folder, where our .streamlit/config.toml does not apply. For ours it is the home.

    `prefix` is a command that runs the app's own.
    """
    if name == OURS:
        # The host's secrets would become settings, and could name a real provider or database.
        command, place = [*APP, f"--secrets.files={folder / 'no-secrets.toml'}"], ROOT
        usual = {
            "VITRINA_HOME": str(folder),
            "VITRINA_MODEL": "anthropic:scripted",
            "VITRINA_TOOL_FILES": str(HERE / "lookup_tool.py"),
        }
    else:
        command, place, usual = [peer_python(), *map(str, PEER_COMMANDS[name])], folder, peer_settings(folder)
    launched = time.time()
    try:
        with serve([*prefix, *command], usual | settings, folder / "log", folder=place) as (url, process):
            yield App(url, process, folder, launched)
    except Exception as error:
        error.add_note(f"The end of the log of {name}:\n{(folder / 'log').read_text('utf-8', 'replace')[-3000:]}")
        raise
