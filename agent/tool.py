"""The `@tool` decorator: a typed function with a docstring becomes something that a model can call."""

import inspect
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, TypedDict, Unpack, get_type_hints, overload

import docstring_parser
from pydantic import ConfigDict, Field, create_model
from pydantic.json_schema import GenerateJsonSchema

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


class Options(TypedDict, total=False):
    confirm: bool  # It changes something, so each call waits for Allow or Deny.
    preview: Callable[..., Sequence[Display]]  # Takes the tool's arguments; shows what Allow would do.
    timeout: float  # Seconds.
    owner_only: bool  # Visitors are not offered it and cannot run it.
    address: str  # The parameter that holds a URL or host. One that nobody gave needs approval.
    computed: bool  # The model can make it return any text, so URLs in its results still need approval.


@overload
def tool(function: Callable[..., Any], /) -> Tool: ...
@overload
def tool(**options: Unpack[Options]) -> Callable[[Callable[..., Any]], Tool]: ...
def tool(function: Callable[..., Any] | None = None, /, **options: Unpack[Options]) -> Any:
    """Make a function into a tool. Its type hints become the JSON schema, and its docstring the descriptions."""
    return _build(function, options) if function else lambda function: _build(function, options)


def check_name(name: str) -> None:
    if not (name.isascii() and name.isidentifier() and len(name) <= 64):
        raise TypeError(f"A tool's name takes up to 64 ASCII letters, digits and underscores, unlike {name!r}.")


def _build(function: Callable[..., Any], options: Options) -> Tool:
    if not callable(function):
        raise TypeError(f"A tool is made from the function itself, not {function!r}. Import it, and pass that.")
    name = function.__name__
    check_name(name)
    doc = docstring_parser.parse(inspect.getdoc(function) or "")
    notes = {parameter.arg_name: " ".join((parameter.description or "").split()) for parameter in doc.params}
    hints = get_type_hints(function, include_extras=True)
    context_parameter = next((key for key, hint in hints.items() if hint is ToolContext), None)

    # Pydantic makes the schema and validates. With aliases, a parameter may be called `json`, `schema` or `_id`.
    fields: dict[str, Any] = {}
    for key, parameter in inspect.signature(function).parameters.items():
        if parameter.kind not in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY):
            raise TypeError(f"A model passes arguments by name, so {name} cannot take `{parameter}`.")
        if key != context_parameter:
            described: Json = {"description": notes[key]} if notes.get(key) else {}
            default = ... if parameter.default is parameter.empty else parameter.default
            annotation: Any = Annotated[hints.get(key, Any), Field(alias=key, **described)]
            fields[f"p_{key}"] = (annotation, default)
    model = create_model(name, __config__=ConfigDict(extra="forbid", allow_inf_nan=False), **fields)

    def parse(arguments: str) -> Json:
        return {key.removeprefix("p_"): value for key, value in model.model_validate_json(arguments)}

    schema = model.model_json_schema(schema_generator=_Untitled)
    del schema["title"]
    description = "\n\n".join(filter(None, (doc.short_description, doc.long_description)))
    return Tool(name, description or name.replace("_", " "), schema, function, parse, context_parameter, **options)


class _Untitled(GenerateJsonSchema):
    """Leaves out the schema's titles, which only repeat the names and would cost tokens in every request."""

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False
