"""A provider is a model service's wire format: how a request is written, and how the streamed reply is read.

Keys are in credentials.py, and sending is in client.py.
"""

import re
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator
from dataclasses import dataclass
from typing import ClassVar, Literal

from vitrina.agent.context import Request
from vitrina.agent.draft import Draft, parsed_arguments
from vitrina.agent.transcript import Call, Json, ToolSpec

Sdk = Literal["anthropic", "openai"]


@dataclass(frozen=True)
class Traits:
    """What a model accepts. The defaults are generous, because a request that is too large is retried with less."""

    window: int = 1_000_000
    max_tokens: int | None = None
    images: bool = True


class Provider(ABC):
    name: ClassVar[str]  # as in "name:model"
    label: ClassVar[str]  # as the person sees it
    sdk: ClassVar[Sdk]  # the library that carries the requests
    path: ClassVar[str]
    models_path: ClassVar[str] = "/models"
    key_variable: ClassVar[str] = ""
    url_variable: ClassVar[str] = ""
    default_url: ClassVar[str] = ""
    asks_for_url: ClassVar[bool] = False  # the person can type an address in the sidebar
    suggested: ClassVar[tuple[str, ...]] = ()  # the first is the default model
    list_first: ClassVar[bool] = False  # the list of models is fetched before the first request, to learn their traits
    small: ClassVar[bool] = False  # its models are slow to read a prompt, so chats start with few tools
    if_unreachable: ClassVar[str] = "check your connection and that its server is running"
    curl_url: ClassVar[str] = ""  # for "Copy as curl", where `url_variable` alone is not the address
    curl_headers: ClassVar[Json] = {}  # the headers that the SDK adds and the service needs

    @classmethod
    @abstractmethod
    def encode(cls, request: Request) -> Json:
        """The exact body to send. The messages come last, so that each request begins with the one before."""

    @abstractmethod
    async def decode(self, events: AsyncIterator[Json], draft: Draft) -> None:
        """Write the streamed events to the draft, and call `draft.end` if the stream ends properly."""

    @classmethod
    def decode_models(cls, listed: list[Json]) -> dict[str, Traits]:
        """The models to offer, out of those that the service lists."""
        return {model["id"]: Traits() for model in listed}

    @classmethod
    def takes_temperature(cls, model: str) -> bool:
        return False


def wire_function(tool: ToolSpec, schema_key: str = "parameters") -> Json:
    return {"name": tool.name, "description": tool.description, schema_key: tool.schema}


def wire_name(call: Call) -> str:
    """A model can make up any tool name, but an API accepts only these characters when the call is sent back."""
    return re.sub(r"[^A-Za-z0-9_-]", "_", call.name)[:64] or "_"


def wire_arguments(call: Call) -> str:
    """Some servers parse the arguments of earlier calls, so invalid JSON there would fail every later request."""
    return call.arguments if parsed_arguments(call) else "{}"


def only(fields: Json | None, *keys: str) -> Json:
    return {key: fields[key] for key in keys if fields and fields.get(key)}
