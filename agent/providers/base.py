"""A provider is a model service's wire format: how a request is written, and how the streamed reply is read.

Keys are in credentials.py, and sending is in client.py.
"""

import re
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Iterator
from dataclasses import dataclass
from typing import ClassVar, Literal

from vitrina.agent.context import Request
from vitrina.agent.draft import Draft, parsed_arguments
from vitrina.agent.providers.optional import STREAMING, OptionalPart
from vitrina.agent.transcript import Call, Json, ToolSpec

Sdk = Literal["anthropic", "openai"]

NOT_FOR_CHAT = re.compile(
    r"embed|rerank|guard|moderation|whisper|transcribe|tts|speech|orpheus|audio|realtime|-live\b|image|dall-e|sora"
    r"|veo-|lyria|banana|davinci|babbage|minilm|\bbge-|\be5-",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Traits:
    """What a model accepts. The defaults are generous, because a request that is too large is retried with less."""

    window: int = 1_000_000
    max_tokens: int | None = None
    images: bool = True


class Provider(ABC):
    name: ClassVar[str]  # as in "name:model"
    label: ClassVar[str]  # as the person sees it
    sdk: ClassVar[Sdk | None]  # the library that carries the requests, unless its client does that itself
    path: ClassVar[str]
    models_path: ClassVar[str] = "/models"
    key_variable: ClassVar[str] = ""
    second_key_variable: ClassVar[str] = ""
    key_page: ClassVar[str] = ""  # where one gets a key
    free_plan: ClassVar[bool] = False
    header_variables: ClassVar[dict[str, str]] = {}  # headers that the host can set, each with its variable
    url_variable: ClassVar[str] = ""
    default_url: ClassVar[str] = ""
    asks_for_url: ClassVar[bool] = False  # the person can type an address in the sidebar
    asks_for_region: ClassVar[bool] = False
    suggested: ClassVar[tuple[str, ...]] = ()  # the first is the default model
    list_first: ClassVar[bool] = False  # the list of models is fetched before the first request, to learn their traits
    small: ClassVar[bool] = False  # its models are slow to read a prompt, so chats start with few tools
    stops_on_disconnect: ClassVar[bool] = False  # closing a stream ends the reply, and so its cost
    if_unreachable: ClassVar[str] = "check your connection and that its server is running"
    optional: ClassVar[tuple[OptionalPart, ...]] = ()  # what a request can do without, the least missed first
    curl_headers: ClassVar[Json] = {}  # for "Copy as curl": those that the SDK adds and the service needs

    @classmethod
    @abstractmethod
    def encode(cls, request: Request) -> Json:
        """The request's body. The messages come last, so that each request begins with the one before."""

    @abstractmethod
    async def decode(self, events: AsyncIterator[Json], draft: Draft) -> None:
        """Write the streamed events to the draft, and call `draft.end` if the stream ends properly."""

    @classmethod
    def as_events(cls, reply: Json) -> Iterator[Json]:
        """A reply that came whole, as the events that streaming it would have given."""
        raise ValueError("The reply was not streamed.")

    @classmethod
    def decode_models(cls, listed: list[Json]) -> dict[str, Traits]:
        """The models to offer, out of those that the service lists."""
        return chat_models({model["id"]: Traits() for model in listed})

    @classmethod
    def takes_temperature(cls, model: str) -> bool:
        return False

    @classmethod
    def path_for(cls, request: Request) -> str:
        return cls.path

    @classmethod
    def body(cls, request: Request) -> Json:
        """The exact body to send, which is without the optional parts that the server has refused."""
        body = cls.encode(request)
        for part in cls.optional:
            if part.name in request.setup.without:
                body = part.taken_from(body)
        return body


def chat_models(models: dict[str, Traits]) -> dict[str, Traits]:
    """Leave out the models for speech, pictures, search and safety. A name can mislead, so some model always stays."""
    return {id: traits for id, traits in models.items() if not NOT_FOR_CHAT.search(id)} or models


def streamed(request: Request) -> bool:
    return STREAMING.name not in request.setup.without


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
