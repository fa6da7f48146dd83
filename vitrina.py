"""Vitrina shows an AI agent at work. Tool files and scripts import what they need from here.

This file is the package: `vitrina.agent`, `vitrina.tools` and `vitrina.ui` are the folders beside it. Each public name
is loaded on first use, so that a child process or the page's first paint does not wait for all the rest.
"""

import os
import sys
from importlib import import_module, machinery
from types import ModuleType
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from vitrina.agent.agent import Agent
    from vitrina.agent.displays import Chart, Code, Figure, File, Image, Link, Links, Table
    from vitrina.agent.errors import Fault, Refused, ToolError
    from vitrina.agent.tool import Output, Tool, ToolContext, tool

__all__ = ["Agent", "Fault", "Output", "Refused", "Tool", "ToolContext", "ToolError", "tool"]
__all__ += ["Chart", "Code", "Figure", "File", "Image", "Link", "Links", "Table"]  # what a tool can show
__path__ = [os.path.dirname(__file__)]  # noqa: PTH120


class _Finder(machinery.FileFinder):
    """`streamlit run` puts our folder first on `sys.path`, where it would hide a user's own `tools` or `agent`."""

    def find_spec(self, fullname: str, target: ModuleType | None = None) -> machinery.ModuleSpec | None:
        return None if fullname in ("agent", "app", "pages", "tools", "ui") else super().find_spec(fullname, target)


sys.path_importer_cache[__path__[0]] = _Finder(__path__[0], (machinery.SourceFileLoader, [".py"]))

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name in __all__:
            for module in ("errors", "displays", "tool", "agent"):  # the lightest first
                if value := getattr(import_module(f"vitrina.agent.{module}"), name, None):
                    return value
        raise AttributeError(f"module 'vitrina' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __all__


if __name__ == "__main__":
    import runpy

    runpy.run_module("vitrina.ui.cli", run_name="__main__")
