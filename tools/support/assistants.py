"""Assistants: a system prompt, tools and starter questions, each in a TOML file."""

import os
import re
import tomllib
from dataclasses import asdict, dataclass, field, replace
from functools import cache, lru_cache
from pathlib import Path
from typing import Annotated

from pydantic import Field, TypeAdapter, ValidationError

from vitrina.agent import providers, settings
from vitrina.agent.config import Config, Effort
from vitrina.agent.errors import Refused
from vitrina.agent.hosting.access import Access

FOLDER = Path(__file__).parents[2] / "assistants"
DEFAULT = "General"


@dataclass(frozen=True)
class Starter:
    """A suggested first question. It is offered only while all the tools that it `needs` are on."""

    ask: str
    needs: tuple[str, ...] = ()


@dataclass(frozen=True)
class Limits:
    max_tokens: Annotated[int, Field(ge=1)] = Config.max_tokens
    effort: Effort | None = None
    temperature: Annotated[float, Field(ge=0, le=2)] | None = None
    max_steps: Annotated[int, Field(ge=1)] = Config.max_steps


@dataclass(frozen=True)
class Assistant:
    """One without a `model`, `limits` or changes to its tools leaves those as the person has them."""

    name: str
    system: str
    tools: tuple[str, ...] = ()
    starters: tuple[Starter, ...] = ()
    delegates: tuple[str, ...] = ()  # the names of the assistants that it can hand a task to
    about: str = ""  # what an assistant that delegates to this one is told about it
    added_tools: bool = True  # whether it also gets the tools from tool files and MCP servers that it does not list
    model: str = ""
    tool_choice: str = ""
    output_schema: str = ""
    limits: Limits | None = None
    descriptions: dict[str, str] | None = None
    reworded_from: dict[str, str] = field(default_factory=dict)
    ask_first: dict[str, bool] = field(default_factory=dict)

    @property
    def edits_tools(self) -> bool:
        return self.descriptions is not None or bool(self.ask_first)

    @property
    def config(self) -> Config:
        return Config(
            model=self.model,
            assistant=self.name,
            system=self.system,
            tools=(*map(tool_name, self.delegates), *self.tools),  # a small model gets only the first few
            added_tools=self.added_tools,
            descriptions=self.descriptions or {},
            reworded_from=self.reworded_from,
            ask_first=self.ask_first,
            tool_choice=self.tool_choice,
            output_schema=self.output_schema,
            **asdict(self.limits or Limits()),
        )


YOUR_TOOLS = Assistant("Your tools", Config.system, starters=(Starter("What can you do with your tools?"),))


def tool_name(assistant: str) -> str:
    """The name of the tool that hands a task to this assistant."""
    return "_".join(["ask", *re.findall("[a-z0-9]+", assistant.lower())])[:64]


def assistants(access: Access) -> tuple[dict[str, Assistant], list[str]]:
    """Return the assistants by name, and what is wrong with their files. Visitors get only built-in ones."""
    loaded = [*_shipped(), *(own_files().values() if access.owner else ())]
    found = {each.name: each for each in loaded if isinstance(each, Assistant)}
    found, problems = {DEFAULT: found[DEFAULT]} | found, [each for each in loaded if isinstance(each, str)]
    if settings.paths("VITRINA_TOOL_FILES") and (access.owner or settings.listed("VITRINA_VISITOR_TOOLS")):
        if YOUR_TOOLS.name in found:
            problems.append(f"The name “{YOUR_TOOLS.name}” is for your tool files. Rename your assistant.")
        found[YOUR_TOOLS.name] = YOUR_TOOLS
    if not access.owner:
        return {name: _for_visitors(each) for name, each in found.items()}, []
    if (first := starting_assistant()) and first not in found:
        problems.append(f"VITRINA_ASSISTANT names “{first}”, but the assistants are: {', '.join(found)}.")
    for each in found.values():
        for delegate in each.delegates:
            if delegate not in found:
                problems.append(f"“{each.name}” delegates to “{delegate}”, but no assistant has that name.")
    return found, problems


def starting_assistant() -> str:
    """The name of the assistant that the app opens with, if the host has chosen one."""
    return os.environ.get("VITRINA_ASSISTANT", "").strip()


def own_folder() -> Path:
    return settings.home() / "assistants"


def own_files() -> dict[Path, Assistant | str]:
    """The owner's files, each with its assistant or an error message."""
    files = sorted(own_folder().glob("*.toml"))
    return {file: _load(file, file.stat().st_mtime_ns) for file in files if file.is_file()}


def _for_visitors(assistant: Assistant) -> Assistant:
    return replace(assistant, ask_first=assistant.config.only_adding_approval().ask_first)


@cache
def _shipped() -> list[Assistant | str]:
    return [_load(file, 0) for file in sorted(FOLDER.glob("*.toml"))]


@lru_cache(maxsize=100)
def _load(file: Path, modified: int) -> Assistant | str:
    """Return the assistant or an error message. `modified` is part of the cache key, so an edit is noticed."""
    try:
        assistant = _adapter().validate_python(tomllib.loads(file.read_text("utf-8-sig")))
        if assistant.model:
            providers.find(assistant.model)
        return assistant
    except Refused as refusal:
        return f"{file}: {refusal}"
    except ValidationError as error:
        first = error.errors()[0]
        return f"{file}: {'.'.join(map(str, first['loc']))}: {first['msg']}."
    except (OSError, ValueError) as error:
        return f"{file}: {error}."


@cache
def _adapter() -> TypeAdapter[Assistant]:
    return TypeAdapter(Assistant)
