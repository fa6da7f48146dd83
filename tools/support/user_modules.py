"""Imports a user's modules, and notes their source, so that they can be imported afresh once one has been saved."""

import ast
import hashlib
import sys
import sysconfig
from collections.abc import Sequence
from importlib import import_module, invalidate_caches
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from importlib.util import spec_from_file_location
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

from vitrina.tools.support import unguarded
from vitrina.tools.support.locations import Location, places_of

STANDARD_LIBRARY = sysconfig.get_path("stdlib")

sources: dict[Path, bytes | None] = {}  # what each file held when it was imported
cut_short: dict[Path, int] = {}  # the files that ran only up to a line
_names: dict[str, Path] = {}
_folders: set[Path] = set()  # The user's modules are in these, or below.
_aliases: dict[str, Path] = {}


def import_at(location: Location) -> ModuleType:
    """Import the module under its own name if that is free, so that it runs once however it is reached."""
    if _Finder not in sys.meta_path:
        sys.meta_path.insert(sys.meta_path.index(PathFinder), _Finder)
    if not _is_installed(location.file):
        here = [Path.cwd()] if location.file.is_relative_to(Path.cwd()) else []
        for folder in (location.root, location.file.parent, *here):
            _folders.add(folder)
            if str(folder) not in sys.path:
                sys.path.append(str(folder))  # Last, so that a file of theirs cannot hide a library from Vitrina.
    invalidate_caches()
    for name, file in _names.copy().items():
        if file == location.file and name in sys.modules:
            return sys.modules[name]
    top, name = location.top, location.top.name.removesuffix(".py")
    if "." in name or not any(place.resolve() == top.resolve() for place in places_of(name)):
        name = f"vitrina_tools_{hashlib.sha256(bytes(top)).hexdigest()[:12]}"
        _aliases[name] = top
    return import_module(".".join([name, *location.below_top]))


def watch(file: Path) -> bytes | None:
    sources[file] = source = _read(file)
    return source


def have_changed() -> bool:
    """This compares contents, as two saves can have the same size and time."""
    return any(_read(file) != source for file, source in sources.copy().items())


def forget() -> None:
    """Forget all of them, as any may hold objects from the one that changed."""
    for name in _names.copy():
        sys.modules.pop(name, None)
        package, _, child = name.rpartition(".")
        if package in sys.modules:  # A folder with no __init__.py stays, and would hand out the old module.
            vars(sys.modules[package]).pop(child, None)
    for notes in (sources, cut_short, _names):
        notes.clear()


def _read(file: Path) -> bytes | None:
    try:
        return file.read_bytes()
    except OSError:
        return None


def _is_installed(file: Path) -> bool:
    return bool({"site-packages", "dist-packages"} & set(file.parts)) or file.is_relative_to(STANDARD_LIBRARY)


class _Finder:
    """Sees each import, also one that a tool makes while it runs, and gives the user's modules to `_Loader`."""

    @staticmethod
    def find_spec(name: str, path: Sequence[str] | None = None, target: ModuleType | None = None) -> ModuleSpec | None:
        if top := _aliases.get(name):
            file = top / "__init__.py" if top.is_dir() else top
            if file.exists():
                loader: Any = _Loader(name, str(file))
                return spec_from_file_location(name, file, loader=loader)
            folder = ModuleSpec(name, None)
            folder.submodule_search_locations = [str(top)]
            return folder
        spec = PathFinder.find_spec(name, path, target)
        if not (spec and isinstance(spec.loader, SourceFileLoader)) or name.partition(".")[0] == "vitrina":
            return spec
        file = Path(spec.loader.path)
        if not _is_installed(file) and not _folders.isdisjoint(file.parents):
            spec.loader = _Loader(name, str(file))
        return spec


class _Loader(SourceFileLoader):
    """Always compiles the source. Python would trust a .pyc after an edit of the same size within the same second."""

    def get_code(self, fullname: str) -> CodeType:
        file = _names[fullname] = Path(self.path)
        source = watch(file) or self.get_data(self.path)  # If it could not be read, this raises the reason.
        tree = ast.parse(source, self.path)
        if line := unguarded.cut_before_agent_runs(tree):
            cut_short[file] = line
        return compile(tree, self.path, "exec", dont_inherit=True)
