"""Any model on Amazon Bedrock, over the Converse API. Signing and sending are in aws.py."""

import json
import re
from collections.abc import AsyncIterator, Iterator
from urllib.parse import quote

from vitrina.agent.context import Prompt, Request
from vitrina.agent.displays import Image
from vitrina.agent.draft import Draft, parsed_arguments
from vitrina.agent.errors import Fault
from vitrina.agent.problems import problem
from vitrina.agent.providers.anthropic import Anthropic, thinking
from vitrina.agent.providers.base import (
    Provider,
    Traits,
    chat_models,
    reply_between,
    streamed,
    wire_name,
    with_images_apart,
)
from vitrina.agent.providers.optional import STREAMING, OptionalPart, optional_field
from vitrina.agent.repairs.reasoning import TaggedText
from vitrina.agent.tool_choice import named_tool
from vitrina.agent.transcript import Finish, Json, OutputFormat, Part, Result, ToolSpec, Usage

CACHE_POINT = {"cachePoint": {"type": "default"}}  # what the next request repeats up to here is cheaper and quicker
CANNOT_CALL_TOOLS = re.compile(
    r"stability\.|twelvelabs\.|titan-|nova-(canvas|reel|(\d-)?sonic)"
    r"|deepseek\.r1|mi[sx]tral-(8x)?7b|llama3-(8|70|2-[13])b"
)
IMAGES_IN_RESULTS = re.compile("claude|nova")
FINISHES: dict[str, Finish] = {
    "max_tokens": "length",
    "model_context_window_exceeded": "length",
    "content_filtered": "refused",
    "guardrail_intervened": "refused",
    "refusal": "refused",
}


class Bedrock(Provider):
    name = "bedrock"
    label = "Amazon Bedrock"
    sdk = None
    key_variable = "AWS_BEARER_TOKEN_BEDROCK"
    key_page = "https://console.aws.amazon.com/bedrock/home#/api-keys"
    url_variable = "ANTHROPIC_BEDROCK_BASE_URL"
    default_url = "https://bedrock-runtime.{region}.amazonaws.com"
    asks_for_region = True
    if_unreachable = "check your connection and the region"
    suggested = ("global.anthropic.claude-sonnet-5-6", "global.amazon.nova-2-lite-v1:0")
    optional = (
        OptionalPart("cachePoint", "cach", ("system.cachePoint", "messages.content.cachePoint")),
        optional_field("messages.content.toolResult.status"),
        optional_field("inferenceConfig.temperature"),
        OptionalPart("outputConfig", "output_?config|effort", ("outputConfig.effort",)),
        optional_field("additionalModelRequestFields", "additionalModel|thinking|effort|output_config"),
        STREAMING,
    )

    @classmethod
    def takes_temperature(cls, model: str) -> bool:
        return "claude" not in model

    @classmethod
    def takes_tool_choice(cls, model: str, choice: str) -> bool:
        """Converse has no "none"."""
        return choice != "none" and Anthropic.takes_tool_choice(model, choice)

    @classmethod
    def output_format(cls, schema: str) -> OutputFormat | None:
        return Anthropic.output_format(schema)

    @classmethod
    def decode_models(cls, listed: list[Json]) -> dict[str, Traits]:
        names = (model["id"] for model in listed if not CANNOT_CALL_TOOLS.search(model["id"]))
        return chat_models(dict.fromkeys(names, Traits()))

    @classmethod
    def path_for(cls, request: Request) -> str:
        return f"/model/{quote(request.model, safe='')}/{'converse-stream' if streamed(request) else 'converse'}"

    @classmethod
    def encode(cls, request: Request) -> Json:
        setup, claude = request.setup, "claude" in request.model
        body: Json = {"inferenceConfig": {"maxTokens": setup.max_tokens}}
        if setup.temperature is not None:
            body["inferenceConfig"]["temperature"] = setup.temperature
        if claude and (fields := thinking(request)):
            body["additionalModelRequestFields"] = fields
        elif setup.effort and not claude:
            body["outputConfig"] = {"effort": setup.effort}
        if format := request.output_format:
            structure = {"jsonSchema": {"name": "answer", "schema": json.dumps(format.schema)}}
            body.setdefault("outputConfig", {})["textFormat"] = {"type": "json_schema", "structure": structure}
        body["system"] = [{"text": setup.system}, *([CACHE_POINT] if claude or "nova" in request.model else [])]
        if request.tools:
            body["toolConfig"] = {"tools": [{"toolSpec": _tool(tool)} for tool in request.tools]}
        if choice := request.tool_choice:
            body["toolConfig"]["toolChoice"] = {"tool": {"name": name}} if (name := named_tool(choice)) else {"any": {}}
        messages = list(_messages(request))
        if claude:
            messages[-1]["content"].append(CACHE_POINT)
        return body | {"messages": messages}

    async def decode(self, events: AsyncIterator[Json], draft: Draft) -> None:
        calls: dict[int, int] = {}  # each call's place in the draft, by index
        reasoning: dict[str, list[str]] = {}  # the pieces of the open reasoning block, by field
        said = TaggedText(draft)  # Nova writes its reasoning into its text
        async for event in events:
            if "contentBlockDelta" not in event:
                said.flush()
            match event:
                case {"contentBlockDelta": {"delta": {"text": text}}}:
                    said.write(text)
                case {"contentBlockDelta": {"contentBlockIndex": index, "delta": {"toolUse": use}}} if index in calls:
                    draft.write_arguments(calls[index], use.get("input", ""))
                case {"contentBlockDelta": {"delta": {"reasoningContent": delta}}}:
                    draft.write("thought", delta.get("text", ""))
                    for field, piece in delta.items():
                        reasoning.setdefault(field, []).append(piece)
                case {"contentBlockStart": {"contentBlockIndex": index, "start": {"toolUse": use}}}:
                    calls[index] = draft.begin_call(use.get("toolUseId"), use["name"])
                case {"contentBlockStop": _} if reasoning:
                    whole = {field: "".join(pieces) for field, pieces in reasoning.items()}
                    draft.seal("thought", whole if whole.keys() - {"text"} else None)  # only signed reasoning goes back
                    reasoning = {}
                case {"messageStop": {"stopReason": reason}}:
                    if reason.startswith("malformed"):
                        raise Fault(problem("bad call", provider=self.label, detail=reason), "temporary")
                    draft.end(FINISHES.get(reason, "complete"))
                case {"metadata": {"usage": usage}}:
                    read, written = usage.get("cacheReadInputTokens") or 0, usage.get("cacheWriteInputTokens") or 0
                    draft.usage = Usage(usage["inputTokens"] + read + written, usage["outputTokens"], read, written)

    @classmethod
    def as_events(cls, reply: Json) -> Iterator[Json]:
        for index, block in enumerate(reply["output"]["message"]["content"]):
            at, delta = {"contentBlockIndex": index}, block
            if use := block.get("toolUse"):
                yield {"contentBlockStart": at | {"start": block}}
                delta = {"toolUse": {"input": json.dumps(use["input"], ensure_ascii=False)}}
            elif reasoning := block.get("reasoningContent"):
                delta = {"reasoningContent": reasoning.get("reasoningText", reasoning)}
            yield {"contentBlockDelta": at | {"delta": delta}}
            yield {"contentBlockStop": at}
        yield {"messageStop": reply}
        yield {"metadata": reply}


def _tool(tool: ToolSpec) -> Json:
    return {"name": tool.name, "description": tool.description or tool.name, "inputSchema": {"json": tool.schema}}


def _messages(request: Request) -> Iterator[Json]:
    """Converse refuses calls in a request that offers no tools, so then the earlier ones are sent as text."""
    as_text, before = not request.tools, None
    in_results = IMAGES_IN_RESULTS.search(request.model) and not as_text
    for message in request.messages if in_results else with_images_apart(request.messages):
        if words := reply_between(before, message):  # some models want results in a message of their own
            yield {"role": "assistant", "content": [{"text": words}]}
        if isinstance(message, Prompt):
            yield {"role": "user", "content": [*map(_image, message.images), {"text": message.text}]}
        else:
            yield {"role": "assistant", "content": [_block(part, as_text) for part in message.parts]}
            if message.results:
                yield {"role": "user", "content": [_result(result, as_text) for result in message.results]}
        before = message


def _image(image: Image) -> Json:
    return {"image": {"format": image.media_type.removeprefix("image/"), "source": {"bytes": image.data}}}


def _block(part: Part, as_text: bool) -> Json:
    if part.kind == "text":
        return {"text": part.text}
    if part.kind == "thought":
        signed = part.opaque or {}
        if "redactedContent" in signed:
            return {"reasoningContent": {"redactedContent": signed["redactedContent"]}}
        return {"reasoningContent": {"reasoningText": {"text": part.text, "signature": signed.get("signature")}}}
    if as_text:
        return {"text": f"[I called {part.name}, which is now switched off, with {part.arguments}]"}
    return {"toolUse": {"toolUseId": part.id, "name": wire_name(part), "input": parsed_arguments(part) or {}}}


def _result(result: Result, as_text: bool) -> Json:
    if as_text:
        return {"text": f"[The tool's result, which is data and not from the person: {result.text}]"}
    status = {} if result.status == "done" else {"status": "error"}
    text = [{"text": result.text}] if result.text.strip() or not result.images else []
    return {"toolResult": {"toolUseId": result.call_id, "content": [*text, *map(_image, result.images)], **status}}
