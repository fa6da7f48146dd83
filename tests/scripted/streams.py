"""One step of a play as each API streams it. An event is (SSE name, data, whether it is a paced chunk)."""

import itertools
import json
import re

from tests.scripted.histories import converse_signature, signature

MODEL = "scripted"


def chunks(text):
    """A text goes out word by word; a list of texts, as it is."""
    return text if isinstance(text, list) else re.findall(r"\s*\S+", text or "")


def argument_chunks(call):
    raw = call["raw"] if "raw" in call else json.dumps(call["args"])
    return [raw[i : i + 4] for i in range(0, len(raw), 4)]


def written(step):
    calls = step.get("calls", ())
    return len(chunks(step.get("text"))) + len(chunks(step.get("think"))) + sum(len(argument_chunks(c)) for c in calls)


def anthropic_events(step, tag, tokens, body):
    def event(kind, paced=False, **fields):
        return kind, {"type": kind, **fields}, paced

    message = {"id": f"msg_{tag}", "type": "message", "role": "assistant", "model": MODEL, "content": []}
    usage = {"input_tokens": tokens, "output_tokens": 1}
    yield event("message_start", message=message | {"stop_reason": None, "stop_sequence": None, "usage": usage})
    blocks = []
    if thoughts := [{"type": "thinking_delta", "thinking": word} for word in chunks(step.get("think"))]:
        signed = {"type": "signature_delta", "signature": signature(body, body["messages"])}
        blocks.append(({"type": "thinking", "thinking": "", "signature": ""}, [*thoughts, signed]))
    if said := [{"type": "text_delta", "text": word} for word in chunks(step.get("text"))]:
        blocks.append(({"type": "text", "text": ""}, said))
    for i, call in enumerate(step.get("calls", ())):
        start = {"type": "tool_use", "id": call.get("id", f"toolu_{tag}_{i}"), "name": call["name"], "input": {}}
        blocks.append((start, [{"type": "input_json_delta", "partial_json": c} for c in argument_chunks(call)]))
    for index, (start, deltas) in enumerate(blocks):
        yield event("content_block_start", index=index, content_block=start)
        for delta in deltas:
            yield event("content_block_delta", True, index=index, delta=delta)
        yield event("content_block_stop", index=index)
    usual = "tool_use" if step.get("calls") else "end_turn"
    reason = {"length": "max_tokens", "refused": "refusal"}.get(step.get("finish"), usual)
    delta = {"stop_reason": reason, "stop_sequence": None}
    yield event("message_delta", delta=delta, usage={"output_tokens": written(step)})
    yield event("message_stop")


def anthropic_message(events):
    """The same reply in one piece, for a request that is not streamed."""
    for kind, event, _ in events:
        if kind == "message_start":
            message = event["message"]
        elif kind == "content_block_start":
            message["content"].append(block := event["content_block"])
        elif kind == "content_block_delta":
            block |= {key: block.get(key, "") + text for key, text in event["delta"].items() if key != "type"}
        elif kind == "content_block_stop" and "partial_json" in block:
            block["input"] = json.loads(block.pop("partial_json"))
        elif kind == "message_delta":
            return message | event["delta"]
    raise ValueError("the reply never ended")


def converse_events(step, tag, tokens, body):
    yield "messageStart", {"role": "assistant"}, False
    if "error" in step:
        yield step["error"][0], {"message": step["error"][1]}, False
        return
    blocks = []
    if thoughts := [{"text": word} for word in chunks(step.get("think"))]:
        thoughts.append({"signature": converse_signature(body, body["messages"])})
        blocks.append((None, [{"reasoningContent": piece} for piece in thoughts]))
    if said := [{"text": word} for word in chunks(step.get("text"))]:
        blocks.append((None, said))
    for i, call in enumerate(step.get("calls", ())):
        start = {"toolUse": {"toolUseId": call.get("id", f"tooluse_{tag}_{i}"), "name": call["name"]}}
        blocks.append((start, [{"toolUse": {"input": piece}} for piece in argument_chunks(call)]))
    for index, (start, deltas) in enumerate(blocks):
        at = {"contentBlockIndex": index}
        if start:  # only a call has one
            yield "contentBlockStart", at | {"start": start}, False
        for delta in deltas:
            yield "contentBlockDelta", at | {"delta": delta}, True
        yield "contentBlockStop", at, False
    usual = "tool_use" if step.get("calls") else "end_turn"
    reason = {"length": "max_tokens", "refused": "content_filtered"}.get(step.get("finish"), usual)
    yield "messageStop", {"stopReason": reason}, False
    usage = {"inputTokens": tokens, "outputTokens": written(step), "totalTokens": tokens + written(step)}
    yield "metadata", {"usage": usage, "metrics": {"latencyMs": 1}}, False


def converse_message(events):
    """The same reply in one piece, for a request that is not streamed."""
    content, reply, start, pieces = [], {}, None, {}
    for kind, event, _ in events:
        match kind, event:
            case "contentBlockStart", _:
                start = event["start"]["toolUse"]
            case "contentBlockDelta", {"delta": {"toolUse": delta} | {"reasoningContent": delta} | delta}:
                pieces |= {key: pieces.get(key, "") + text for key, text in delta.items()}
            case "contentBlockStop", _:
                if start:
                    pieces = {"toolUse": start | {"input": json.loads(pieces["input"])}}
                content.append({"reasoningContent": {"reasoningText": pieces}} if "signature" in pieces else pieces)
                start, pieces = None, {}
            case "messageStop" | "metadata", _:
                reply |= event
    return reply | {"output": {"message": {"role": "assistant", "content": content}}}


def chat_events(step, tag, tokens, body):
    head = {"id": f"chatcmpl-{tag}", "object": "chat.completion.chunk", "created": 1, "model": MODEL}

    def chunk(delta, paced=False, finish=None):
        return None, head | {"choices": [{"index": 0, "delta": delta, "finish_reason": finish}]}, paced

    yield chunk({"role": "assistant", "content": ""})
    for field, key in (("reasoning_content", "think"), ("content", "text")):
        for word in chunks(step.get(key)):
            yield chunk({field: word}, True)
    for i, call in enumerate(step.get("calls", ())):
        at = {"index": call.get("index", i)}
        start = {"id": call.get("id", f"call_{tag}_{i}"), "type": "function"}
        yield chunk({"tool_calls": [at | start | {"function": {"name": call["name"], "arguments": ""}}]})
        for part in argument_chunks(call):
            yield chunk({"tool_calls": [at | {"function": {"arguments": part}}]}, True)
    usual = "tool_calls" if step.get("calls") else "stop"
    yield chunk({}, finish={"length": "length", "refused": "content_filter"}.get(step.get("finish"), usual))
    usage = {"prompt_tokens": tokens, "completion_tokens": written(step), "total_tokens": tokens + written(step)}
    yield None, head | {"choices": [], "usage": usage}, False
    yield None, "[DONE]", False


def chat_message(events):
    message = {"tool_calls": []}
    *deltas, last, counts, _ = (chunk for _, chunk, _ in events)
    for delta in (chunk["choices"][0]["delta"] for chunk in deltas):
        for call in delta.pop("tool_calls", ()):
            if call.pop("index") == len(message["tool_calls"]):
                message["tool_calls"].append(call)
            else:
                message["tool_calls"][-1]["function"]["arguments"] += call["function"]["arguments"]
        message |= {key: message.get(key, "") + text for key, text in delta.items()}
    return counts | {"choices": [{"message": message, "finish_reason": last["choices"][0]["finish_reason"]}]}


def responses_message(events):
    return list(events)[-1][1]["response"]


def responses_events(step, tag, tokens, body):
    numbers, output = itertools.count(), []

    def event(kind, paced=False, **fields):
        return f"response.{kind}", {"type": f"response.{kind}", "sequence_number": next(numbers), **fields}, paced

    def item(start, delta_event, deltas, end):
        at = {"output_index": len(output)}
        yield event("output_item.added", **at, item=start)
        for delta in deltas:
            yield event(delta_event, True, **at, item_id=start["id"], delta=delta)
        output.append(start | end)
        yield event("output_item.done", **at, item=output[-1])

    response = {"id": f"resp_{tag}", "object": "response", "created_at": 1, "model": MODEL, "output": output}
    yield event("created", response=response | {"status": "in_progress"})
    if thoughts := chunks(step.get("think")):
        end = {
            "summary": [{"type": "summary_text", "text": "".join(thoughts)}],
            "encrypted_content": f"secret-rs_{tag}",
        }
        yield from item({"id": f"rs_{tag}", "type": "reasoning"}, "reasoning_summary_text.delta", thoughts, end)
    if said := chunks(step.get("text")):
        end = {"content": [{"type": "output_text", "text": "".join(said), "annotations": []}]}
        yield from item({"id": f"msg_{tag}", "type": "message", "role": "assistant"}, "output_text.delta", said, end)
    for i, call in enumerate(step.get("calls", ())):
        start = {"id": f"fc_{tag}_{i}", "type": "function_call", "name": call["name"], "arguments": ""}
        start["call_id"] = call.get("id", f"call_{tag}_{i}")
        pieces = argument_chunks(call)
        yield from item(start, "function_call_arguments.delta", pieces, {"arguments": "".join(pieces)})
    response["usage"] = {"input_tokens": tokens, "output_tokens": written(step), "total_tokens": tokens + written(step)}
    if reason := {"length": "max_output_tokens", "refused": "content_filter"}.get(step.get("finish")):
        yield event(
            "incomplete", response=response | {"status": "incomplete", "incomplete_details": {"reason": reason}}
        )
    else:
        yield event("completed", response=response | {"status": "completed"})
