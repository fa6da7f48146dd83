"""A user's tool file. Each run is noted in the file that RAN names; a held one lasts until `App.release`."""

import os
import time
from pathlib import Path

from vitrina import Chart, Output, tool


def note(key: str) -> None:
    with Path(os.environ["RAN"]).open("a") as ran:
        ran.write(key + "\n")


@tool(timeout=120)
def lookup(key: str = "", seconds: float = 0, repeat: int = 1, held: bool = False) -> str:
    """Look a key up."""
    note(key)
    while held and key not in Path(os.environ["RAN"]).with_name("released").read_text().splitlines():
        time.sleep(0.01)
    time.sleep(seconds)
    return f"value of {key} " * repeat


@tool(confirm=True, timeout=120)
def change(key: str, seconds: float = 0) -> str:
    """Change a key."""
    note(key)
    time.sleep(seconds)
    return f"changed {key}"


@tool
def draw(label: str = "label") -> Output:
    """Draw a chart."""
    note("draw")
    return Output("drawn", Chart("bar", [label, "other"], {label: [1, 2]}, label))
