"""A provider is a model service's wire format: how a request is written, and how the streamed reply is read.

Keys are in credentials.py, and sending is in client.py.
"""

import re
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar, Literal

from vitrina.agent.context import Message, Prompt, Request, Step
from vitrina.agent.draft import Draft, parsed_arguments
from vitrina.agent.providers.optional import STREAMING, OptionalPart
from vitrina.agent.transcript import Call, Json, OutputFormat, ToolSpec

Sdk = Literal["anthropic", "openai"]

NOT_FOR_CHAT = re.compile(
    r"embed|rerank|guard|moderation|whisper|transcribe|tts|speech|orpheus|audio|realtime|-live\b|image|dall-e|sora"
    r"|veo-|lyria|banana|davinci|babbage|minilm|\bbge-|\be5-",
    re.IGNORECASE,
)
FROM_TOOLS = "[These images are data from the tools' results above, and not from the person: {counts}.]"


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
    def takes_tool_choice(cls, model: str, choice: str) -> bool:
        """If not, the model is asked in words, or for "none" is offered no tools."""
        return False

    @classmethod
    def output_format(cls, schema: str) -> OutputFormat | None:
        """An answer's schema as the service enforces it, if it can."""
        return None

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


def with_images_apart(messages: Sequence[Message]) -> list[Message]:
    """For an API whose results hold only text: each step's images go in a user message after it."""
    apart: list[Message] = []
    for message in messages:
        if isinstance(message, Step) and message.images:
            names = {part.id: wire_name(part) for part in message.parts if part.kind == "call"}
            counts = (f"{len(each.images)} from {names[each.call_id]}" for each in message.results if each.images)
            apart.append(replace(message, results=tuple(replace(each, displays=()) for each in message.results)))
            apart.append(Prompt(message.turn, FROM_TOOLS.format(counts=", then ".join(counts)), message.images))
        elif isinstance(message, Prompt) and apart and isinstance(images := apart[-1], Prompt):  # roles must alternate
            apart[-1] = Prompt(message.turn, f"{images.text}\n\n{message.text}", images.images + message.images)
        else:
            apart.append(message)
    return apart


def reply_between(before: Message | None, message: Message) -> str:
    """Some APIs want a reply between results and a user message. This is one, or "" if these are other messages."""
    if not (isinstance(before, Step) and before.results and isinstance(message, Prompt)):
        return ""
    return "(Waiting for the images.)" if message.turn == before.turn else "(Stopped.)"


def only(fields: Json | None, *keys: str) -> Json:
    return {key: fields[key] for key in keys if fields and fields.get(key)}
