"""Any server that speaks Chat Completions: vLLM, llama.cpp, LM Studio and most hosted services."""

import hashlib
import re
from collections.abc import AsyncIterator, Iterator
from typing import ClassVar

from vitrina.agent.context import Prompt, Request, Step
from vitrina.agent.draft import Draft
from vitrina.agent.providers import formats
from vitrina.agent.providers.base import (
    Provider,
    Traits,
    chat_models,
    only,
    reply_between,
    streamed,
    wire_arguments,
    wire_function,
    wire_name,
    with_images_apart,
)
from vitrina.agent.providers.chat_deltas import ChatDeltas
from vitrina.agent.providers.diagnosis import diagnose
from vitrina.agent.providers.optional import STREAMING, OptionalPart, optional_field
from vitrina.agent.tool_choice import named_tool
from vitrina.agent.transcript import Finish, Json, OutputFormat, Usage

FINISHES: dict[str, Finish] = {"length": "length", "content_filter": "refused"}
WINDOW_FIELDS = ("context_length", "context_window", "max_model_len", "max_context_length")
MISTRAL = re.compile(r"(mi[sx]|mini|code|dev|magi|pix)s?tral", re.IGNORECASE)
DEEPSEEK = re.compile(r"deepseek-(?!r1|coder)[\w.-]+")
UNSIGNED = {"extra_content": {"google": {"thought_signature": "skip_thought_signature_validator"}}}


class Compatible(Provider):
    name = "compatible"
    label = "OpenAI-compatible server"
    sdk = "openai"
    path = "/chat/completions"
    key_variable = "VITRINA_COMPATIBLE_KEY"
    url_variable = "VITRINA_COMPATIBLE_URL"
    asks_for_url = True
    list_first = True
    optional: ClassVar[tuple[OptionalPart, ...]] = (
        optional_field("stream_options", "stream_?options|include_usage"),
        optional_field("messages.reasoning_content", "reasoning_content"),
        optional_field("messages.reasoning_details", "reasoning_details"),
        optional_field("reasoning_effort", r"reasoning(?!_[cd])|effort|think"),
        optional_field("temperature"),
        optional_field("max_tokens", r"max_completion_tokens", renamed="max_completion_tokens"),
        STREAMING,
    )

    @classmethod
    def takes_temperature(cls, model: str) -> bool:
        return True

    @classmethod
    def takes_tool_choice(cls, model: str, choice: str) -> bool:
        return True

    @classmethod
    def output_format(cls, schema: str) -> OutputFormat | None:
        """Given both a schema and tools, some servers refuse, and others silently never call a tool."""
        return formats.output_format(schema, only_closed=False, with_tools=False)

    @classmethod
    def decode_models(cls, listed: list[Json]) -> dict[str, Traits]:
        """Some services say which of their models can call tools."""
        able = [model for model in listed if "tools" in (model.get("supported_parameters") or ["tools"])]
        return chat_models({model["id"]: _traits(model) for model in able or listed})

    @classmethod
    def encode(cls, request: Request) -> Json:
        setup = request.setup
        body: Json = {"model": request.model, "max_tokens": setup.max_tokens, "stream": streamed(request)}
        if body["stream"]:
            body["stream_options"] = {"include_usage": True}
        if setup.effort:
            body["reasoning_effort"] = setup.effort
        if setup.temperature is not None:
            body["temperature"] = setup.temperature
        if request.tools:
            body["tools"] = [{"type": "function", "function": wire_function(tool)} for tool in request.tools]
        if name := named_tool(request.tool_choice):
            body["tool_choice"] = {"type": "function", "function": {"name": name}}
        elif request.tool_choice:
            body["tool_choice"] = request.tool_choice
        if format := request.output_format:
            body["response_format"] = {"type": "json_schema", "json_schema": formats.wire_format(format)}
        messages: list[Json] = [{"role": "system", "content": setup.system}]
        before = None
        for message in with_images_apart(request.messages):
            if (words := reply_between(before, message)) and MISTRAL.search(request.model):  # only it needs one
                messages.append({"role": "assistant", "content": words})
            before = message
            messages += _messages(message, request.model)
        return body | {"messages": messages}

    async def decode(self, events: AsyncIterator[Json], draft: Draft) -> None:
        reader = ChatDeltas(draft)
        reason, counted = None, False
        try:
            async for chunk in events:
                if usage := chunk.get("usage"):
                    draft.usage, counted = _usage(usage), not chunk.get("choices")
                for choice in chunk.get("choices") or ():
                    reader.read(choice.get("delta") or {})
                    reason = choice.get("finish_reason") or reason
                    if reason == "error":
                        raise diagnose(self.label, None, choice.get("error"))
        finally:
            reader.close()
        # Some servers give no finish reason, but a chunk with nothing but counts is always the last.
        if reason or counted:
            draft.end("refused" if reader.refused else FINISHES.get(reason or "", "complete"))

    @classmethod
    def as_events(cls, reply: Json) -> Iterator[Json]:
        if not reply.get("choices"):
            raise diagnose(cls.label, None, reply.get("error") or reply)
        choice, message = reply["choices"][0], reply["choices"][0].get("message") or {}
        calls = [call | {"index": index} for index, call in enumerate(message.get("tool_calls") or ())]
        delta = {"delta": message | {"tool_calls": calls}, "finish_reason": choice.get("finish_reason") or "stop"}
        yield reply | {"choices": [delta]}


def _messages(message: Prompt | Step, model: str) -> Iterator[Json]:
    if isinstance(message, Prompt):
        images = [{"type": "image_url", "image_url": {"url": image.url}} for image in message.images]
        yield {"role": "user", "content": [{"type": "text", "text": message.text}, *images] if images else message.text}
        return
    reply: Json = {"role": "assistant", "content": "".join(part.text for part in message.parts if part.kind == "text")}
    if DEEPSEEK.fullmatch(model):  # it wants the field on every reply, also those whose reasoning is left out
        reply["reasoning_content"] = ""
    for part in message.parts:
        if part.kind == "thought":
            reply |= only(part.opaque, "reasoning_content", "reasoning_details")
        elif part.kind == "call":
            function = {"name": wire_name(part), "arguments": wire_arguments(part)}
            extra = only(part.opaque, "extra_content")
            if not extra and re.match("(models/)?gemini", model) and "tool_calls" not in reply:
                extra = UNSIGNED  # Gemini wants a reply's first call signed, and takes this for another model's call
            call = {"id": _call_id(part.id, model), "type": "function", "function": function, **extra}
            reply.setdefault("tool_calls", []).append(call)
    yield reply
    for result in message.results:
        yield {"role": "tool", "tool_call_id": _call_id(result.call_id, model), "content": result.text}


def _traits(model: Json) -> Traits:
    """What a list says about a model. Services differ in that, and most say nothing."""

    def size(*fields: str) -> int | None:
        return next((model[field] for field in fields if isinstance(model.get(field), int) and model[field] > 0), None)

    match model:
        case {"architecture": {"input_modalities": list(kinds)}}:
            images = "image" in kinds
        case _:
            images = True
    return Traits(size(*WINDOW_FIELDS) or Traits.window, size("max_completion_tokens"), images)


def _call_id(id: str, model: str) -> str:
    """Mistral's models take exactly nine letters and digits."""
    return hashlib.sha256(id.encode()).hexdigest()[:9] if MISTRAL.search(model) else id


def _usage(usage: Json) -> Usage:
    sent, cache = usage.get("prompt_tokens") or 0, usage.get("prompt_tokens_details") or {}
    # Gemini counts reasoning in the total only.
    written = max(usage.get("completion_tokens") or 0, (usage.get("total_tokens") or 0) - sent)
    cost = usage["cost"] if isinstance(usage.get("cost"), int | float) else None
    return Usage(sent, written, cache.get("cached_tokens") or 0, cache.get("cache_write_tokens") or 0, cost=cost)
