"""Finds the file that a path or a module's name stands for, and the package that it is in. None of its code runs."""

import os
import re
from contextlib import suppress
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from vitrina.agent.errors import Refused

RELATIVE_IMPORT = re.compile(rb"^\s*(?:lazy )?from (\.+)", re.MULTILINE)


@dataclass(frozen=True)
class Location:
    file: Path
    root: Path  # the folder that Python imports it from

    @property
    def top(self) -> Path:
        """Its outermost package, or the file itself if it is in none."""
        return self.root / self.file.relative_to(self.root).parts[0]

    @property
    def below_top(self) -> list[str]:
        """The rest of its dotted name."""
        return [part for part in self.file.relative_to(self.root).with_suffix("").parts[1:] if part != "__init__"]


def locate(source: Path) -> Location:
    """Raises Refused if there is no such file or module."""
    path, parts = Path(os.path.abspath(source)), str(source).split(".")  # noqa: PTH100 (`resolve` would follow links)
    if source.suffix != ".py" and all(part.isidentifier() for part in parts) and not path.is_file():
        return _module(parts)
    file = path / "__init__.py" if path.is_dir() else path
    try:
        levels = max(map(len, RELATIVE_IMPORT.findall(file.read_bytes())), default=0)
    except OSError as error:
        raise Refused(f"{file} could not be read: {error.strerror}.") from None
    if file.suffix != ".py" or "." in file.stem:  # No import could name it.
        return Location(file, file.parent)
    # A folder needs no __init__.py to be the package that a relative import means.
    return Location(file, _above_packages(file.parents[min(levels, len(file.parents) - 1)]))


def _module(parts: list[str]) -> Location:
    here = Path.cwd()
    for root in (here, here / "src", _above_packages(here), *_installed_in(parts[0])):
        for file in (root.joinpath(*parts, "__init__.py"), root.joinpath(*parts).with_suffix(".py")):
            if file.is_file():
                return Location(file, _above_packages(root) if root == here else root)
    raise Refused(f"There is no file or module called {'.'.join(parts)}, in {here} or among the installed packages.")


def _above_packages(folder: Path) -> Path:
    return next((each for each in (folder, *folder.parents) if not (each / "__init__.py").is_file()), folder)


def _installed_in(name: str) -> list[Path]:
    return [place.parent for place in places_of(name)]


def places_of(name: str) -> list[Path]:
    """The file or the folders that `import name` would use now, for a name with no dot."""
    with suppress(ImportError, ValueError):
        if spec := find_spec(name):
            return [Path(place) for place in spec.submodule_search_locations or [spec.origin or ""]]
    return []
