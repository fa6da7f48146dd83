"""Reading a request's history as strictly as the real services do. A fault raises ValueError."""

import hashlib
import json
import re


def require(condition, message):
    if not condition:
        raise ValueError(message)


def text_of(content):
    return " ".join(part.get("text", "") for part in content) if isinstance(content, list) else content or ""


def check_call(id, name, longest_id):
    require(re.fullmatch(rf"[A-Za-z0-9_-]{{1,{longest_id}}}", id), f"the call id {id!r} is not allowed")
    require(re.fullmatch(r"[A-Za-z0-9_-]{1,64}", name), f"the tool name {name!r} is not allowed")


def signature(body, messages):
    """Claude's covers the system prompt, the tools and all earlier messages."""
    text = json.dumps([body.get("system"), body.get("tools"), messages])
    return hashlib.sha256(text.encode()).hexdigest()


def anthropic_turns(body):
    """Yield ("user", text), ("calls", ids) and ("result", id)."""
    messages = body["messages"]
    require("temperature" not in body, "temperature was removed")
    require(messages[0]["role"] == messages[-1]["role"] == "user", "the user must speak first and last")
    for place, message in enumerate(messages):
        content = message["content"]
        blocks = [{"type": "text", "text": content}] if isinstance(content, str) else content
        kinds = [block["type"] for block in blocks]
        require(blocks and all(b["text"].strip() for b in blocks if b["type"] == "text"), "content must not be empty")
        require(kinds[-1] != "thinking", "the last block cannot be thinking")
        require(set(kinds[: kinds.count("tool_result")]) <= {"tool_result"}, "results must come first")
        if ids := [block["id"] for block in blocks if block["type"] == "tool_use"]:
            yield "calls", ids
        for block in blocks:
            if block["type"] == "tool_use":
                check_call(block["id"], block["name"], 64)
                require(isinstance(block["input"], dict), "a call's input must be an object")
            elif block["type"] == "thinking":
                signed = block.get("signature") == signature(body, messages[:place])
                require(signed, "a thinking block is bound to a different conversation")
            elif block["type"] == "tool_result":
                yield "result", block["tool_use_id"]
            elif block["type"] == "text" and message["role"] == "user":
                yield "user", block["text"]
            else:
                require(block["type"] in ("text", "image", "redacted_thinking"), f"unknown block {block['type']}")


def converse_turns(body):
    messages = body["messages"]
    require([each["role"] for each in messages] == ["user", "assistant"] * (len(messages) // 2) + ["user"], "roles")
    for place, message in enumerate(messages):
        blocks = [block for block in message["content"] if "cachePoint" not in block]
        kinds = {kind for block in blocks for kind in block}
        require(blocks and all(b["text"].strip() for b in blocks if "text" in b), "the text field is blank")
        require("toolConfig" in body or not kinds & {"toolUse", "toolResult"}, "the toolConfig field must be defined")
        require("toolResult" not in kinds or len(kinds) == 1, "results cannot be mixed with other blocks")
        if uses := [block["toolUse"] for block in blocks if "toolUse" in block]:
            yield "calls", [use["toolUseId"] for use in uses]
        for block in blocks:
            match block:
                case {"toolUse": use}:
                    check_call(use["toolUseId"], use["name"], 64)
                case {"reasoningContent": {"reasoningText": reasoning}}:
                    require(reasoning["signature"] == converse_signature(body, messages[:place]), "bad signature")
                case {"toolResult": result}:
                    yield "result", result["toolUseId"]
                case {"text": text} if text.startswith("[I called "):
                    yield "calls", []
                case {"text": text} if message["role"] == "user":
                    yield "user", text


def converse_signature(body, messages):
    said = [[block for block in message["content"] if "cachePoint" not in block] for message in messages]
    return signature({"system": body["system"][0], "tools": body.get("toolConfig")}, said)


def chat_turns(body):
    roles = [message["role"] for message in body["messages"]]
    require(roles[-1] != "assistant", "the last message cannot be the assistant's")
    for place, message in enumerate(body["messages"]):
        require(message["content"] or message.get("tool_calls"), "content must not be empty")
        require(message["role"] == "tool" or roles[place - 1 : place] != [message["role"]], "roles must alternate")
        require(message.keys() <= {"role", "content", "tool_calls", "tool_call_id", "reasoning_content"}, "odd field")
        for call in message.get("tool_calls", ()):
            check_call(call["id"], call["function"]["name"], 40)
            json.loads(call["function"]["arguments"])
        if message.get("tool_calls"):
            yield "calls", [call["id"] for call in message["tool_calls"]]
        elif message["role"] == "tool":
            yield "result", message["tool_call_id"]
        elif message["role"] == "user":
            yield "user", text_of(message["content"])


def responses_turns(body):
    items, ids = body["input"], []
    for item, following in zip(items, [*items[1:], {}], strict=True):
        if item.get("type") == "reasoning":
            require(item.get("encrypted_content") == f"secret-{item['id']}", "the reasoning is not ours")
            require(following.get("id"), "reasoning was provided without its required following item")
        elif item.get("type") == "function_call":
            check_call(item["call_id"], item["name"], 64)
            ids.append(item["call_id"])
            continue
        if ids:
            yield "calls", ids
            ids = []
        if item.get("type") == "function_call_output":
            yield "result", item["call_id"]
        elif item.get("role"):
            require(text_of(item["content"]).strip(), "content must not be empty")
            if item["role"] == "user":
                yield "user", text_of(item["content"])
    if ids:
        yield "calls", ids


def locate(turns):
    """Check that calls and results pair up; return the play that the history is in and how many steps are done."""
    play, done, waiting, seen = None, 0, set(), set()
    for kind, value in turns:
        if kind == "result":
            require(value in waiting, f"result {value} answers no open tool call")
            waiting.remove(value)
        elif waiting:
            break
        elif kind == "calls":
            require(len(set(value) - seen) == len(value), "call ids must be unique")
            waiting, done, seen = set(value), done + 1, seen | set(value)
        elif names := re.findall(r"play-(\w+)", value):
            play, done = names[-1], 0
    require(not waiting, f"tool calls without a result: {sorted(waiting)}")
    return play, done
