"""Turns a function's parameters into a JSON schema for the model, and the model's JSON into arguments."""

import json
from collections.abc import Callable
from inspect import Parameter, formatannotation
from typing import Annotated, Any, get_origin

from pydantic import BaseModel, ConfigDict, Field, PydanticUserError, create_model
from pydantic.fields import FieldInfo
from pydantic.json_schema import GenerateJsonSchema

from vitrina.agent import callables
from vitrina.agent.hints import hint_of, layers
from vitrina.agent.tool_types import ToolContext
from vitrina.agent.transcript import Json

type Fields = dict[str, tuple[Any, Any]]  # each parameter's hint and default, as Pydantic takes them


class Parameters:
    """What a function takes. Raises TypeError, with the way to fix it, if a model could not call the function."""

    def __init__(self, function: Callable[..., Any], notes: dict[str, str]) -> None:
        self.context: str | None = None  # the parameter that takes the ToolContext
        self._name = callables.name_of(function)
        self._defaults: Json = {}
        fields: Fields = {}
        for parameter in _named_parameters(function):
            key, hint = parameter.name, self._hint(parameter, function)
            if not self.context and _is_context(hint):
                self.context = key
                continue
            default = ... if parameter.default is parameter.empty else parameter.default
            if default is not ... and not isinstance(default, FieldInfo):
                self._defaults[key] = default
            note = notes.get(key) or next((layer for layer in layers(hint) if isinstance(layer, str)), "")
            described: Json = {"description": note} if note else {}
            fields[key] = (Annotated[hint, Field(alias=key, **described)], default)
        try:
            self._model, self.schema = _model_of(fields)
        except PydanticUserError:
            self._model, self.schema = _model_of({key: each for key, each in fields.items() if self._fits(key, each)})

    def parse(self, text: str) -> Json:
        """The arguments that a call's JSON stands for. Raises ValueError if they are not valid."""
        values = self._model.model_validate_json(text)
        arguments = {key.removeprefix("p_"): value for key, value in values}
        # Pydantic copies defaults, but a function may count on getting the very object.
        return arguments | {
            key: own for key, own in self._defaults.items() if f"p_{key}" not in values.model_fields_set
        }

    def _hint(self, parameter: Parameter, function: object) -> Any:
        try:
            return hint_of(parameter, function)
        except Exception as error:
            advice = "Import or define it above the function."
            raise TypeError(f"The hint of `{parameter.name}` in {self._name} fails: {error}. {advice}") from None

    def _fits(self, key: str, field: tuple[Any, Any]) -> bool:
        """Whether JSON can hold this parameter. One that it cannot, such as a connection, is left to its default."""
        try:
            _model_of({key: field})
        except PydanticUserError as error:
            if key in self._defaults:
                return False
            hint = formatannotation(field[0].__origin__)
            if error.code == "class-not-fully-defined":
                raise TypeError(f"`{key}: {hint}` in {self._name} uses a type that is not defined above it.") from None
            raise TypeError(
                f"A model writes JSON, so it cannot give {self._name} its `{key}: {hint}`. "
                "Change the type, give it a default, or fill it in with functools.partial."
            ) from None
        return True


def _named_parameters(function: Callable[..., Any]) -> list[Parameter]:
    """The parameters that a model can name. It does not need a `**kwargs` that comes after others."""
    name, parameters = callables.name_of(function), callables.parameters_of(function)
    owner = getattr(function, "__qualname__", "").rpartition(".")[0]
    if parameters and parameters[0].name in ("self", "cls") and owner and not owner.endswith("<locals>"):
        raise TypeError(
            f"{name} is a method, so it needs its object. Leave out @tool, and list it: TOOLS = [{owner}().{name}]"
        )
    for each in parameters:
        needed = len(parameters) == 1 or "Unpack[" in str(each.annotation)  # The hint may be a string.
        if each.kind is each.VAR_POSITIONAL or (each.kind is each.VAR_KEYWORD and needed):
            raise TypeError(
                f"A model must be told each argument's name, so {name} cannot take `{each}`. "
                "Name them or take a list; if a decorator hides them, give it functools.wraps."
            )
    return [each for each in parameters if each.kind is not each.VAR_KEYWORD]


def _is_context(hint: Any) -> bool:
    return [layer for layer in layers(hint) if isinstance(layer, type) or get_origin(layer)] == [ToolContext]


def _model_of(fields: Fields) -> tuple[type[BaseModel], Json]:
    """With a prefix on the field and the real name as its alias, a parameter may be called `json` or `_id`."""
    prefixed: Json = {f"p_{key}": field for key, field in fields.items()}
    model = create_model("Arguments", __config__=ConfigDict(extra="forbid", allow_inf_nan=False), **prefixed)
    schema = model.model_json_schema(schema_generator=_Lean)
    del schema["title"]
    return model, schema


class _Lean(GenerateJsonSchema):
    """Leaves out titles, which would only cost tokens, and defaults that JSON cannot hold, such as infinity."""

    ignored_warning_kinds = {"skipped-choice", "non-serializable-default"}  # noqa: RUF012

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def default_schema(self, schema: Any) -> Json:
        described = super().default_schema(schema)
        try:
            json.dumps(described.get("default"), allow_nan=False)
        except ValueError:
            del described["default"]
        return described
