"""Adds the files that make a package of the wheel's `vitrina` folder.

An editable install gets a pointer to the checkout's `vitrina.py`. Putting the whole checkout on `sys.path`, as is
usual, would make `agent`, `ui` and `tests` importable in the user's own projects.
"""

from pathlib import Path
from tempfile import TemporaryDirectory

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

FILES = {"vitrina.py": "__init__.py", "ui/cli/__main__.py": "__main__.py", "scripts/py.typed": "py.typed"}
POINTER = """import pathlib

_installed, __file__ = __path__, {!r}
exec(compile(pathlib.Path(__file__).read_bytes(), __file__, "exec"))
__path__ += _installed  # for __main__.py
"""


class WheelHook(BuildHookInterface):
    def initialize(self, version, build_data):
        if version == "editable":
            self.folder = TemporaryDirectory()
            pointer = Path(self.folder.name, "pointer.py")
            pointer.write_text(POINTER.format(str(Path(self.root, "vitrina.py"))), "utf-8")
            build_data["force_include"] |= {str(pointer): "__init__.py", "ui/cli/__main__.py": "__main__.py"}
        else:
            build_data["force_include"] |= FILES
