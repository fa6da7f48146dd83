"""Refusing the tool choices, answer schemas and images that the real services refuse. A fault raises ValueError."""

import json
import re

from tests.scripted.histories import require

NEVER_FORCED = re.compile(r"claude-(sonnet|opus)-5-[56]|claude-fable-5-[12]")
CLAUDE_KEYWORDS = {"type", "enum", "const", "description", "title", "anyOf", "items"}
CLAUDE_KEYWORDS |= {"properties", "required", "additionalProperties"}


def parts(schema):
    yield schema
    for part in [*schema.get("properties", {}).values(), *schema.get("anyOf", ())]:
        yield from parts(part)
    if "items" in schema:
        yield from parts(schema["items"])


def check_closed(schema):
    for part in parts(schema):
        require("type" in part or "anyOf" in part, "schema must have a 'type' key")
        require("object" not in part.get("type", "") or part.get("additionalProperties") is False, "schema is open")


def check_claude_schema(schema):
    check_closed(schema)
    require(all(part.keys() <= CLAUDE_KEYWORDS for part in parts(schema)), "schema has an unsupported keyword")


def check_openai_format(format):
    require(re.fullmatch(r"[\w-]{1,64}", format["name"]), "the schema's name is not allowed")
    require(format["schema"].get("type") == "object", "schema must be of type object")
    if format.get("strict"):
        check_closed(format["schema"])
        for part in parts(format["schema"]):
            require(set(part.get("required", ())) == set(part.get("properties", ())), "schema must require every key")


def check_forced(model, fields):
    require(not NEVER_FORCED.search(model), 'tool_choice: type "tool" and "any" are not supported for this model.')
    require("thinking" not in fields, "Thinking may not be enabled when tool_choice forces tool use.")


def check_openai_choice(body, choices):
    if "tool_choice" in body:
        require(body.get("tools"), "tool_choice is only allowed when tools are specified")
        require(body["tool_choice"] in ["auto", "none", "required", *choices], "Invalid value for tool_choice")


def messages(body, path):
    if choice := body.get("tool_choice"):
        named = [{"type": "tool", "name": tool["name"]} for tool in body.get("tools", ())]
        require(named, "tool_choice may only be specified while providing tools")
        require(choice in [{"type": "auto"}, {"type": "any"}, {"type": "none"}, *named], "tool_choice is invalid")
        if choice["type"] in ("any", "tool"):
            check_forced(body["model"], body)
    if format := body.get("output_config", {}).get("format"):
        require(format.keys() == {"type", "schema"}, "output_config.format: Extra inputs are not permitted")
        check_claude_schema(format["schema"])
    blocks = [block for each in body["messages"] if isinstance(each["content"], list) for block in each["content"]]
    images = 0
    for result in (block for block in blocks if block["type"] == "tool_result" and isinstance(block["content"], list)):
        for block in result["content"]:
            require(block["type"] == "image" or block["text"].strip(), "content must not be empty")
            require(block["type"] == "text" or not result.get("is_error"), "an error's content must all be text")
            require(block["type"] == "text" or len(block["source"]["data"]) <= 5 * 2**20, "image exceeds 5 MB")
            images += block["type"] == "image"
    require(images <= 100, "too many images")


def converse(body, path):
    if choice := body.get("toolConfig", {}).get("toolChoice"):
        named = [{"tool": {"name": tool["toolSpec"]["name"]}} for tool in body["toolConfig"]["tools"]]
        require(choice in [{"auto": {}}, {"any": {}}, *named], "toolConfig.toolChoice is invalid")
        if "auto" not in choice:
            check_forced(path, body.get("additionalModelRequestFields", {}))
    if format := body.get("outputConfig", {}).get("textFormat"):
        check_claude_schema(json.loads(format["structure"]["jsonSchema"]["schema"]))
    for message in body["messages"]:
        results = [block["toolResult"] for block in message["content"] if "toolResult" in block]
        inside = [block for result in results for block in result["content"] if "image" in block]
        require(not inside or re.search("claude|nova", path), "This model doesn't support images in a toolResult")
        require(len(inside) + sum("image" in block for block in message["content"]) <= 20, "too many images")


def completions(body, path):
    names = [tool["function"]["name"] for tool in body.get("tools", ())]
    check_openai_choice(body, [{"type": "function", "function": {"name": name}} for name in names])
    if format := body.get("response_format"):
        require(not names, "json mode cannot be combined with tool/function calling")
        check_openai_format(format["json_schema"])
    results = [message["content"] for message in body["messages"] if message["role"] == "tool"]
    require(all(isinstance(content, str) for content in results), "Image URLs are only allowed for role 'user'")


def responses(body, path):
    check_openai_choice(body, [{"type": "function", "name": tool["name"]} for tool in body.get("tools", ())])
    if format := body.get("text", {}).get("format"):
        check_openai_format(format)


CHECKS = {
    "messages": messages,
    "converse": converse,
    "converse-stream": converse,
    "completions": completions,
    "responses": responses,
}
