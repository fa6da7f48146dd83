"""Claude, over the Messages API."""

import re
from collections.abc import AsyncIterator
from typing import ClassVar

from vitrina.agent.context import Prompt, Request, Step
from vitrina.agent.displays import Image
from vitrina.agent.draft import Draft, parsed_arguments
from vitrina.agent.errors import Fault
from vitrina.agent.problems import problem
from vitrina.agent.providers import formats
from vitrina.agent.providers.base import Provider, Traits, wire_function, wire_name
from vitrina.agent.providers.optional import OptionalPart, optional_field
from vitrina.agent.tool_choice import is_forced, named_tool
from vitrina.agent.transcript import Finish, Json, OutputFormat, Part, Result, Usage

# Claude 4.5 and older take a budget of tokens for reasoning. Later models decide for themselves.
BEFORE_ADAPTIVE_THINKING = re.compile(r"claude-(3|\w+-4(-[0-5])?(?!-?\d{1,2}\b))")
CANNOT_BE_FORCED = re.compile(r"claude-((sonnet|opus)-(5-[5-9]|[6-9])|(fable|mythos)-(5-[1-9]|[6-9]))\b")
THINKING_BUDGETS = {"low": 1024, "medium": 4096, "high": 16384}
FINISHES: dict[str, Finish] = {"max_tokens": "length", "model_context_window_exceeded": "length", "refusal": "refused"}


class Anthropic(Provider):
    name = "anthropic"
    label = "Anthropic"
    sdk = "anthropic"
    path = "/v1/messages"
    models_path = "/v1/models?limit=1000"
    key_variable = "ANTHROPIC_API_KEY"
    key_page = "https://platform.claude.com/settings/keys"
    header_variables: ClassVar[dict[str, str]] = {"anthropic-workspace-id": "ANTHROPIC_WORKSPACE_ID"}
    url_variable = "ANTHROPIC_BASE_URL"
    default_url = "https://api.anthropic.com"
    curl_headers: ClassVar[Json] = {"anthropic-version": "2026-10-21"}
    suggested: ClassVar[tuple[str, ...]] = ("claude-sonnet-5-6", "claude-haiku-5-5", "claude-opus-5-6")
    stops_on_disconnect = True
    optional = (
        optional_field("cache_control", "cach"),
        OptionalPart("output_config", "output_config|effort", ("output_config.effort",)),
        optional_field("thinking"),
    )

    @classmethod
    def decode_models(cls, listed: list[Json]) -> dict[str, Traits]:
        return {
            model["id"]: Traits(model.get("max_input_tokens") or Traits.window, model.get("max_tokens"))
            for model in listed
            if model.get("lifecycle") != "retired"
        }

    @classmethod
    def takes_tool_choice(cls, model: str, choice: str) -> bool:
        return choice == "none" or not CANNOT_BE_FORCED.search(model)

    @classmethod
    def output_format(cls, schema: str) -> OutputFormat | None:
        return formats.output_format(schema, only_closed=True)

    @classmethod
    def encode(cls, request: Request) -> Json:
        setup = request.setup
        body: Json = {"model": request.model, "max_tokens": setup.max_tokens, "stream": True}
        body |= thinking(request)
        if format := request.output_format:
            body.setdefault("output_config", {})["format"] = {"type": "json_schema", "schema": format.schema}
        body["cache_control"] = {"type": "ephemeral"}  # what the next request repeats is then cheaper and quicker
        body["system"] = setup.system
        if request.tools:
            body["tools"] = [wire_function(tool, schema_key="input_schema") for tool in request.tools]
        if name := named_tool(request.tool_choice):
            body["tool_choice"] = {"type": "tool", "name": name}
        elif request.tool_choice:
            body["tool_choice"] = {"type": "any" if request.tool_choice == "required" else "none"}
        messages: list[Json] = []
        for message in request.messages:
            if isinstance(message, Step):
                messages.append({"role": "assistant", "content": [_block(part) for part in message.parts]})
            if blocks := _user_blocks(message):
                if messages and messages[-1]["role"] == "user":
                    messages[-1]["content"] += blocks
                else:
                    messages.append({"role": "user", "content": blocks})
        return body | {"messages": messages}

    async def decode(self, events: AsyncIterator[Json], draft: Draft) -> None:
        blocks: dict[int, Json] = {}  # the thinking blocks that are open, by index
        pieces: dict[int, dict[str, list[str]]] = {}  # of each thinking block's text and signature
        calls: dict[int, int] = {}  # each call's place in the draft, by index
        counts: Json = {}
        async for event in events:
            match event:
                case {"type": "content_block_delta", "delta": {"type": "text_delta", "text": text}}:
                    draft.write("text", text)
                case {"type": "content_block_delta", "index": index, "delta": {"partial_json": text}} if index in calls:
                    draft.write_arguments(calls[index], text)
                case {"type": "content_block_delta", "index": index, "delta": delta} if index in blocks:
                    draft.write("thought", delta.get("thinking", ""))
                    for field in delta.keys() & {"thinking", "signature"}:
                        pieces[index].setdefault(field, [blocks[index].get(field, "")]).append(delta[field])
                case {"type": "content_block_start", "index": index, "content_block": block}:
                    if block["type"] == "tool_use":
                        calls[index] = draft.begin_call(block.get("id"), block["name"])
                    elif block["type"] in ("thinking", "redacted_thinking"):
                        blocks[index], pieces[index] = block, {}
                    draft.write("text", block.get("text", ""))
                case {"type": "content_block_stop", "index": index} if index in blocks:
                    whole = {field: "".join(texts) for field, texts in pieces.pop(index).items()}
                    draft.seal("thought", blocks.pop(index) | whole)
                case {"type": "message_start", "message": {"usage": usage}}:
                    counts = usage
                    draft.usage = _usage(counts | {"output_tokens": 0})
                case {"type": "message_delta", "delta": delta}:
                    counts |= {name: count for name, count in (event.get("usage") or {}).items() if count is not None}
                    draft.usage = _usage(counts)
                    if (reason := delta.get("stop_reason")) in ("pause_turn", "schema_enforcement_failed"):
                        raise Fault(problem("ended early", provider=self.label, detail=reason), "temporary")
                    if reason:
                        draft.end(FINISHES.get(reason, "complete"))


def thinking(request: Request) -> Json:
    """The fields that ask Claude to reason, and to show it. It cannot reason before a call that is forced."""
    setup = request.setup
    if not BEFORE_ADAPTIVE_THINKING.search(setup.model):
        effort = {"output_config": {"effort": setup.effort}} if setup.effort else {}
        adaptive = {"thinking": {"type": "adaptive", "display": "summarized"}}
        return effort if is_forced(request.tool_choice) else adaptive | effort
    if is_forced(setup.tool_choice) and setup.choice_enforced:  # These models cannot begin to reason halfway through.
        return {}
    budget = min(THINKING_BUDGETS[setup.effort], setup.max_tokens // 2) if setup.effort else 0
    return {"thinking": {"type": "enabled", "budget_tokens": budget}} if budget >= THINKING_BUDGETS["low"] else {}


def _block(part: Part) -> Json:
    if part.kind == "call":
        return {"type": "tool_use", "id": part.id, "name": wire_name(part), "input": parsed_arguments(part) or {}}
    if part.kind == "text":
        return {"type": "text", "text": part.text}
    signed = part.opaque or {}  # an imported chat could claim any type here, so that is overwritten
    return signed | {"type": "redacted_thinking" if "data" in signed else "thinking"}


def _user_blocks(message: Prompt | Step) -> list[Json]:
    if isinstance(message, Step):
        return [
            {"type": "tool_result", "tool_use_id": r.call_id, "content": _content(r), "is_error": r.status != "done"}
            for r in message.results
        ]
    return [*map(_image, message.images), {"type": "text", "text": message.text}]


def _content(result: Result) -> str | list[Json]:
    if not result.images:
        return result.text
    text = [{"type": "text", "text": result.text}] if result.text.strip() else []  # a blank block is refused
    return [*text, *map(_image, result.images)]


def _image(image: Image) -> Json:
    return {"type": "image", "source": {"type": "base64", "media_type": image.media_type, "data": image.data}}


def _usage(counts: Json) -> Usage:
    read, written = counts.get("cache_read_input_tokens") or 0, counts.get("cache_creation_input_tokens") or 0
    return Usage((counts.get("input_tokens") or 0) + read + written, counts.get("output_tokens") or 0, read, written)
