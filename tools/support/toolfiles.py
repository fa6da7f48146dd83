"""Loads the tools in a user's own file or module, and loads them again whenever their code changes."""

import os
import sqlite3
import sys
import threading
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from types import ModuleType

from vitrina.agent.errors import Refused
from vitrina.agent.tool import Tool, set_aside, tool
from vitrina.tools.support import discovery, unguarded, user_modules
from vitrina.tools.support.locations import Location, locate

RENAMED = "Change 'from agent import' to 'from vitrina import', and 'from agent.x' to 'from vitrina.agent.x'."
NO_TOOLS = "has no tools. Give a public function a docstring, put @tool above it, or list it in TOOLS."

type Refusal = tuple[object, Exception]


@dataclass(frozen=True)
class ToolFile:
    path: Path
    tools: tuple[Tool, ...] = ()
    problems: tuple[str, ...] = ()

    @property
    def problem(self) -> str:
        return "\n".join(self.problems)


_loaded: dict[Path, ToolFile] = {}
_refused: list[Refusal] = []  # by @tool, in any of the modules that are loaded
_lock = threading.RLock()


def load(source: Path) -> ToolFile:
    """Return the tools of a file, or of the module with this name. Each problem names the line at fault."""
    with _lock:
        if user_modules.have_changed():
            forget()
        if source.absolute() not in _loaded:
            try:
                _loaded[source.absolute()] = _load(locate(source))
            except Refused as refusal:
                return ToolFile(source, problems=(str(refusal),))
        return _loaded[source.absolute()]


def forget() -> None:
    user_modules.forget()
    _loaded.clear()
    _refused[:] = [each for each in _refused if getattr(each[0], "__module__", "") in sys.modules]


def _load(location: Location) -> ToolFile:
    file, refused_before, cut_before = location.file, len(_refused), set(user_modules.cut_short)
    os.environ.setdefault("MPLBACKEND", "agg")  # Tools run on threads, where a backend with windows would crash.
    try:
        with unguarded.no_terminal(file), _connections_for_any_thread():
            with set_aside.set(_refused):
                module = user_modules.import_at(location)
            tools, unusable = _tools_of(module)
    except (Exception, SystemExit) as error:
        if isinstance(error, ModuleNotFoundError) and error.name:  # It may be the next file that they write.
            user_modules.watch(file.with_name(error.name.rpartition(".")[2] + ".py"))
        return ToolFile(file, problems=(_why_it_stopped(error, file),))
    if not tools and (inside := _tools_module(file)):
        return _load(Location(inside, location.root))
    problems = [_why_unusable(value, error, file) for value, error in [*_refused[refused_before:], *unusable]]
    for path, line in user_modules.cut_short.copy().items():
        if path not in cut_before:
            problems.append(f"{path}, line {line}: This runs an agent, so loading stopped here. {unguarded.ADVICE}")
    named: dict[str, Tool] = {}
    for each in tools:
        if named.setdefault(each.name, each) is not each:
            problems.append(f"{file}: two tools are called {each.name}, so the second was left out. Rename it.")
    return ToolFile(file, tuple(named.values()), tuple(problems) if named or problems else (f"{file} {NO_TOOLS}",))


@contextmanager
def _connections_for_any_thread() -> Iterator[None]:
    """Each call has a thread of its own, so the connection that a module opens at its top must serve them all."""
    usual = sqlite3.connect
    if sqlite3.threadsafety == 3:  # SQLite does its own locking, as it does in nearly every build.
        sqlite3.connect = partial(usual, check_same_thread=False)  # type: ignore[assignment]
    try:
        yield
    finally:
        sqlite3.connect = usual


def _tools_module(file: Path) -> Path | None:
    """For a package that has no tools at its top, the module in it that is called `tools`."""
    places = [file.with_name("tools.py"), file.with_name("tools") / "__init__.py"] if file.stem == "__init__" else []
    return next((place for place in places if place.is_file()), None)


def _tools_of(module: ModuleType) -> tuple[list[Tool], list[Refusal]]:
    # A function that @tool refused is still there, undecorated. It must not come back without its `confirm`.
    refused = [discovery.source_of(value) for value, _ in _refused]
    marked, unusable = discovery.marked(module), list[Refusal]()
    with set_aside.set(unusable):
        if marked or any(getattr(each, "__globals__", None) is vars(module) for each in refused):
            made = [tool(each) for each in marked if isinstance(each, Tool) or discovery.source_of(each) not in refused]
        else:
            made = [tool(each, confirm=True) for each in discovery.documented(module)]
    return [each for each in made if isinstance(each, Tool)], unusable


def _why_it_stopped(error: BaseException, file: Path) -> str:
    """This names the last line of the user's own code that ran."""
    frames = [(Path(frame.filename), frame.lineno) for frame in traceback.extract_tb(error.__traceback__)]
    message = str(error).partition("\n")[0]
    if isinstance(error, SyntaxError):
        frames, message = [*frames, (Path(error.filename or file), error.lineno)], error.msg
    elif isinstance(error, SystemExit):
        message = f"{message.rstrip('.') if isinstance(error.code, str) else 'This line ends the program'}. "
        message += unguarded.ADVICE
    elif isinstance(error, ImportError) and (error.name or "").partition(".")[0] == "agent":
        message = f"{message.rstrip('.')}. {RENAMED}"
    path, line = next((frame for frame in reversed(frames) if frame[0] in user_modules.sources), (file, 1))
    return f"{path}, line {line or 1}: {type(error).__name__}: {message}"


def _why_unusable(value: object, error: Exception, file: Path) -> str:
    place = str(file)
    with suppress(AttributeError):
        code = discovery.source_of(getattr(value, "_run", value) if isinstance(value, type) else value).__code__
        place = f"{code.co_filename}, line {code.co_firstlineno}"
    return f"{place}: A tool was left out. {' '.join(str(error).split())}"
