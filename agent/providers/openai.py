"""OpenAI, over the Responses API: Chat Completions does not let its newer models both reason and call tools."""

import re
from collections.abc import AsyncIterator, Iterator
from typing import Any

from vitrina.agent.context import Prompt, Request, Step
from vitrina.agent.displays import Image
from vitrina.agent.draft import Draft
from vitrina.agent.errors import Fault
from vitrina.agent.problems import problem
from vitrina.agent.providers import formats
from vitrina.agent.providers.base import (
    Provider,
    Traits,
    chat_models,
    only,
    streamed,
    wire_arguments,
    wire_function,
    wire_name,
)
from vitrina.agent.providers.diagnosis import diagnose
from vitrina.agent.providers.optional import STREAMING, optional_field
from vitrina.agent.tool_choice import named_tool
from vitrina.agent.transcript import Json, OutputFormat, Usage

NO_REASONING = re.compile(r"(ft:)?(gpt-[34]|chatgpt)|.*-chat")
VERIFY = "To see the model's reasoning, verify your organisation in OpenAI's settings."


class OpenAI(Provider):
    name = "openai"
    label = "OpenAI"
    sdk = "openai"
    path = "/responses"
    key_variable = "OPENAI_API_KEY"
    key_page = "https://platform.openai.com/api-keys"
    url_variable = "OPENAI_BASE_URL"
    default_url = "https://api.openai.com/v1"
    suggested = ("gpt-6.2-sol", "gpt-6-luna", "gpt-6.1-terra")
    stops_on_disconnect = True
    optional = (
        optional_field("reasoning.summary", r"(reasoning\W)?summar", advice=VERIFY),
        optional_field("reasoning.effort", r"(reasoning\W)?effort"),
        optional_field("temperature"),
        STREAMING,
    )

    @classmethod
    def takes_temperature(cls, model: str) -> bool:
        return bool(NO_REASONING.match(model))

    @classmethod
    def takes_tool_choice(cls, model: str, choice: str) -> bool:
        return True

    @classmethod
    def output_format(cls, schema: str) -> OutputFormat | None:
        return formats.output_format(schema, only_closed=False)

    @classmethod
    def decode_models(cls, listed: list[Json]) -> dict[str, Traits]:
        names = sorted((model["id"] for model in listed), reverse=True)
        return chat_models(dict.fromkeys(names, Traits()))

    @classmethod
    def encode(cls, request: Request) -> Json:
        setup = request.setup
        body: Json = {"model": request.model, "max_output_tokens": setup.max_tokens, "stream": streamed(request)}
        body["store"] = False  # or OpenAI would keep the chat
        if not NO_REASONING.match(request.model):
            body["reasoning"] = {"summary": "auto"} | ({"effort": setup.effort} if setup.effort else {})
        if setup.temperature is not None:
            body["temperature"] = setup.temperature
        if request.tools:  # strict mode would make optional parameters required
            body["tools"] = [{"type": "function", **wire_function(tool), "strict": False} for tool in request.tools]
        if choice := request.tool_choice:
            body["tool_choice"] = {"type": "function", "name": name} if (name := named_tool(choice)) else choice
        if format := request.output_format:
            body["text"] = {"format": {"type": "json_schema", **formats.wire_format(format)}}
        system = {"role": "developer", "content": setup.system}  # as `instructions`, some models never cache it
        return body | {"input": [system, *(item for message in request.messages for item in _items(message))]}

    async def decode(self, events: AsyncIterator[Json], draft: Draft) -> None:
        calls: dict[Any, int] = {}  # each call's place in the draft, by output index (None from llama.cpp)
        refused = False
        async for event in events:
            kind = event.get("type", "").removeprefix("response.")
            item, index = event.get("item") or {}, event.get("output_index")
            match kind, item:
                case "output_text.delta" | "refusal.delta", _:
                    draft.write("text", event["delta"])
                    refused |= kind == "refusal.delta"
                case "reasoning_summary_text.delta" | "reasoning_text.delta", _:
                    draft.write("thought", event["delta"])
                case "reasoning_summary_part.added", _ if event.get("summary_index"):
                    draft.write("thought", "\n\n")
                case "function_call_arguments.delta", _ if index in calls:
                    draft.write_arguments(calls[index], event["delta"])
                case "output_item.added", {"type": "function_call"}:
                    calls[index] = draft.begin_call(item.get("call_id"), item["name"])
                case "output_item.done", {"type": "function_call"} if index in calls:
                    if not draft.call(calls[index]).arguments:
                        draft.write_arguments(calls[index], item.get("arguments", ""))
                    draft.attach(calls[index], only(item, "id"))
                case "output_item.done", {"type": "reasoning"}:
                    draft.seal("thought", item if item.get("encrypted_content") else None)
                case "output_item.done", {"type": "message"}:
                    draft.seal("text", only(item, "id", "phase"))
                case "completed" | "incomplete", _:
                    self._end(event["response"], draft, refused)
                case "failed" | "error", _:
                    raise diagnose(self.label, None, event.get("response", {}).get("error") or event)

    @classmethod
    def as_events(cls, reply: Json) -> Iterator[Json]:
        for index, item in enumerate(reply.get("output") or ()):
            at = {"output_index": index, "item": item}
            yield {"type": "output_item.added"} | at
            for part in [*(item.get("summary") or ()), *(item.get("content") or ())]:
                kind = "reasoning_summary_text" if part["type"] == "summary_text" else part["type"]
                yield {"type": f"{kind}.delta", "delta": part.get("text") or part.get("refusal", "")}
            yield {"type": "output_item.done"} | at
        yield {"type": reply.get("status", "failed"), "response": reply}

    def _end(self, response: Json, draft: Draft, refused: bool) -> None:
        if usage := response.get("usage"):
            cache = usage.get("input_tokens_details") or {}
            read, written = cache.get("cached_tokens") or 0, cache.get("cache_write_tokens") or 0
            draft.usage = Usage(usage["input_tokens"], usage["output_tokens"], read, written)
        reason = (response.get("incomplete_details") or {}).get("reason")
        if refused or reason == "content_filter":
            draft.end("refused")
        elif reason in (None, "max_output_tokens"):
            draft.end("length" if reason else "complete")
        else:
            raise Fault(problem("ended early", provider=self.label, detail=reason))


def _items(message: Prompt | Step) -> Iterator[Json]:
    if isinstance(message, Prompt):
        yield {"role": "user", "content": _content(message.text, message.images)}
        return
    after_reasoning = False  # A reasoning item needs the ids of the items after it. Without it, they are invalid.
    for part in message.parts:
        extra = only(part.opaque, "phase", "id") if after_reasoning else only(part.opaque, "phase")
        if part.kind == "thought":
            after_reasoning = True
            yield (part.opaque or {}) | {"type": "reasoning"}  # an imported chat can claim any type
        elif part.kind == "text":
            content = [{"type": "output_text", "text": part.text, "annotations": []}]
            yield {"type": "message", "role": "assistant", "content": content, **extra}
        else:
            call = {"call_id": part.id, "name": wire_name(part), "arguments": wire_arguments(part)}
            yield {"type": "function_call", **call, **extra}
    for result in message.results:
        output = _content(result.text, result.images) if result.images else result.text
        yield {"type": "function_call_output", "call_id": result.call_id, "output": output}


def _content(text: str, images: tuple[Image, ...]) -> list[Json]:
    return [{"type": "input_text", "text": text}, *({"type": "input_image", "image_url": each.url} for each in images)]
