"""Assistants: a system prompt, tools and starter questions, each in a TOML file."""

import re
import tomllib
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from vitrina.agent import settings
from vitrina.agent.config import Config
from vitrina.agent.hosting.access import Access

FOLDER = Path(__file__).parents[2] / "assistants"
DEFAULT = "General"


@dataclass(frozen=True)
class Starter:
    """A suggested first question. It is offered only while all the tools that it `needs` are on."""

    ask: str
    needs: tuple[str, ...] = ()


@dataclass(frozen=True)
class Assistant:
    name: str
    system: str
    tools: tuple[str, ...] = ()
    starters: tuple[Starter, ...] = ()
    delegates: tuple[str, ...] = ()  # the names of the assistants that it can hand a task to
    about: str = ""  # what an assistant that delegates to this one is told about it

    @property
    def config(self) -> Config:
        return Config(assistant=self.name, system=self.system, tools=(*self.tools, *map(tool_name, self.delegates)))


def tool_name(assistant: str) -> str:
    """The name of the tool that hands a task to this assistant."""
    return "_".join(["ask", *re.findall("[a-z0-9]+", assistant.lower())])[:64]


def assistants(access: Access) -> tuple[dict[str, Assistant], list[str]]:
    """Return the assistants by name, and an error for each file that did not load. Visitors get only built-in ones."""
    own = sorted((settings.home() / "assistants").glob("*.toml")) if access.owner else []
    loaded = [*_shipped(), *(_load(file, file.stat().st_mtime_ns) for file in own if file.is_file())]
    found = {each.name: each for each in loaded if isinstance(each, Assistant)}
    return {DEFAULT: found[DEFAULT]} | found, [each for each in loaded if isinstance(each, str)]


@cache
def _shipped() -> list[Assistant | str]:
    return [_load(file, 0) for file in sorted(FOLDER.glob("*.toml"))]


@lru_cache(maxsize=100)
def _load(file: Path, modified: int) -> Assistant | str:
    """Return the assistant or an error message. `modified` is part of the cache key, so an edit is noticed."""
    try:
        return _adapter().validate_python(tomllib.loads(file.read_text("utf-8-sig")))
    except ValidationError as error:
        first = error.errors()[0]
        return f"{file}: {'.'.join(map(str, first['loc']))}: {first['msg']}."
    except (OSError, ValueError) as error:
        return f"{file}: {error}."


@cache
def _adapter() -> TypeAdapter[Assistant]:
    return TypeAdapter(Assistant)
