"""A tool, what it is given and what it can return. `tool.py` makes tools from functions."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NoReturn

from pydantic_core import core_schema

from vitrina.agent.displays import Display
from vitrina.agent.errors import Refused
from vitrina.agent.hosting.access import OWNER, Access
from vitrina.agent.transcript import Effect, Entry, Json, ToolSpec


class Output:
    """A tool's return value, when the person should see more than the text that the model gets."""

    def __init__(self, text: str, *displays: Display, effects: Sequence[Effect] = ()) -> None:
        self.text, self.displays, self.effects = text, displays, tuple(effects)


@dataclass(frozen=True)
class ToolContext:
    """The chat that a call belongs to. A parameter of this type is filled in, and hidden from the model."""

    folder: Path
    access: Access = OWNER
    entries: Sequence[Entry] = ()
    deleted: threading.Event = field(default_factory=threading.Event, compare=False)

    @property
    def workspace(self) -> Path:
        """The chat's files: attachments, and what tools write for the person."""
        return self._subfolder("workspace")

    @property
    def state(self) -> Path:
        """Where tools keep the chat's indexes and records, out of the model's reach."""
        return self._subfolder("state")

    def _subfolder(self, name: str) -> Path:
        if self.deleted.is_set():  # a tool's thread can outlive its chat, and must not bring the folder back
            raise Refused("That chat has been deleted.")
        (self.folder / name).mkdir(parents=True, exist_ok=True)
        return self.folder / name

    # Wherever a hint hides one, Pydantic must neither build it from a model's JSON nor describe it to the model.
    @classmethod
    def __get_pydantic_core_schema__(cls, *_: object) -> core_schema.CoreSchema:
        return core_schema.is_instance_schema(cls)

    @classmethod
    def __get_pydantic_json_schema__(cls, *_: object) -> NoReturn:
        raise TypeError("A model cannot choose a ToolContext. Take it as one parameter: `context: ToolContext`.")


@dataclass(frozen=True)
class Tool:
    """A function, with what the model is told about it. `parse` turns a call's JSON into arguments, or raises."""

    name: str
    description: str
    schema: Json
    function: Callable[..., Any]
    parse: Callable[[str], Json]
    context_parameter: str | None = None
    confirm: bool = False
    preview: Callable[..., Sequence[Display]] | None = None
    timeout: float = 30
    owner_only: bool = False
    address: str | None = None
    computed: bool = False

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self.function(*args, **kwargs)

    @property
    def spec(self) -> ToolSpec:
        return ToolSpec(self.name, self.description, self.schema)

    @property
    def may_ask(self) -> bool:
        return self.confirm or self.address is not None

    @property
    def summary(self) -> str:
        return self.description.partition("\n")[0]
