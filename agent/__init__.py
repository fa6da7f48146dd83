"""The harness. Tool files and scripts import what they need from here.

Each name is loaded on first use, so that a child process or the page's first paint does not wait for all the rest.
"""

from importlib import import_module
from typing import TYPE_CHECKING

_HOMES = {
    "agent": ("Agent",),
    "displays": ("Chart", "Code", "Figure", "File", "Image", "Link", "Links", "Table"),
    "faults": ("Fault",),
    "toolkit": ("Output", "Tool", "ToolContext", "ToolError", "tool"),
}

if TYPE_CHECKING:
    from agent.agent import Agent as Agent
    from agent.displays import *  # noqa: F403
    from agent.faults import Fault as Fault
    from agent.toolkit import *  # noqa: F403
else:

    def __getattr__(name: str) -> object:
        for home, names in _HOMES.items():
            if name in names:
                return getattr(import_module(f"agent.{home}"), name)
        raise AttributeError(f"module 'agent' has no attribute {name!r}")
