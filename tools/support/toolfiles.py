"""Loads the tools in a user's own Python file, and loads them again whenever the file changes."""

import hashlib
import sys
import threading
import traceback
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType

from vitrina.agent.tool import Tool

RENAMED = "Change 'from agent import' to 'from vitrina import', and 'from agent.x' to 'from vitrina.agent.x'."


@dataclass(frozen=True)
class ToolFile:
    path: Path
    tools: tuple[Tool, ...] = ()
    problem: str = ""


_loaded: dict[Path, tuple[bytes, ToolFile]] = {}
_lock = threading.Lock()


def load(path: Path) -> ToolFile:
    """Return the file's tools. A file that fails to load has none, and a `problem` that names the line at fault."""
    path = path.absolute()
    try:
        source = path.read_bytes()
    except OSError as error:
        return ToolFile(path, problem=f"{path} could not be read: {error.strerror}.")
    with _lock:
        if path not in _loaded or _loaded[path][0] != source:
            _loaded[path] = source, _run(path, source)
        return _loaded[path][1]


def _run(path: Path, source: bytes) -> ToolFile:
    module = ModuleType(f"vitrina_tools_{hashlib.sha256(bytes(path)).hexdigest()[:12]}")
    module.__file__ = str(path)
    sys.modules[module.__name__] = module  # Type hints and dataclasses look up their names here.
    if str(path.parent) not in sys.path:
        sys.path.append(str(path.parent))  # This lets it import the files beside it.
    try:
        exec(compile(source, path, "exec", dont_inherit=True), vars(module))
    except (Exception, SystemExit) as error:
        lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(path)]
        line = lines[-1] if lines else getattr(error, "lineno", None) or 1
        message = error.msg if isinstance(error, SyntaxError) else str(error).partition("\n")[0]
        if isinstance(error, ImportError) and (error.name or "").partition(".")[0] == "agent":
            message = f"{message.rstrip('.')}. {RENAMED}"
        return ToolFile(path, problem=f"{path}, line {line}: {type(error).__name__}: {message}")
    tools = {value.name: value for value in vars(module).values() if isinstance(value, Tool)}
    problem = "" if tools else f"{path} has no tools. Put @tool above a function, after `from vitrina import tool`."
    return ToolFile(path, tuple(tools.values()), problem)
