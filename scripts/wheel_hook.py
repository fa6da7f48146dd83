"""Adds the files that make a package of the wheel's `vitrina` folder.

An editable install must not get them: the copies would hide the checkout's own `vitrina.py`.
"""

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

FILES = {"vitrina.py": "__init__.py", "ui/cli/__main__.py": "__main__.py", "scripts/py.typed": "py.typed"}


class WheelHook(BuildHookInterface):
    def initialize(self, version, build_data):
        if version != "editable":
            build_data["force_include"] |= FILES
