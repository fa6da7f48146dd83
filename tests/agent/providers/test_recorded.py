"""Real providers' streams and errors, replayed through the real SDKs."""

import json

import pytest

from tests.conftest import RECORDED
from vitrina.agent.context import build_request
from vitrina.agent.providers import find

INDEX = RECORDED / "models" / "index.json"
RECORDINGS = json.loads(INDEX.read_text())["recordings"] if INDEX.exists() else []
WIRES = {"anthropic-messages": "anthropic", "openai-responses": "openai", "chat-completions": "compatible"}
ERRORS = {
    "context": "does not fit",
    "bad-key": "did not accept the API key",
    "quota": "out of credit",
    "orphan": "rejected the request",
    "groq": "rejected a tool call",
}


def replay(model, bench, recording):
    file = RECORDED / "models" / recording["file"]
    status = recording["http_status"]
    step = {"replay": str(file)} if status == 200 else {"refuse": [status, json.loads(file.read_text())]}
    return bench.ask(model.play(step), WIRES[recording["api"]], max_steps=1)


@pytest.mark.parametrize("recording", RECORDINGS, ids=lambda recording: recording["file"])
def test_a_recording_is_read_as_its_index_says(model, bench, recording):
    expected, turn = recording["expected"], replay(model, bench, recording)
    if expected["error"]:
        assert next(words for name, words in ERRORS.items() if name in recording["file"]) in turn.halt.text
        return
    reply = turn.replies[0]
    assert reply.text == expected["text"]
    assert "".join(part.text for part in reply.parts if part.kind == "thought") == expected["reasoning_text"]
    usage = expected["usage"]
    assert (reply.usage.input, reply.usage.output) == (usage["input_total"], usage["output"])
    assert reply.usage.cache_read == (usage["cache_read"] or 0)
    if "mid-tool" in recording["file"]:
        assert reply.calls == [] and "output limit cut a tool call" in turn.halt.text
    else:
        found = [{"id": c.id, "name": c.name, "arguments": json.loads(c.arguments or "{}")} for c in reply.calls]
        assert found == [{key: call[key] for key in ("id", "name", "arguments")} for call in expected["tool_calls"]]


@pytest.mark.parametrize(
    ("name", "returned"),
    [
        ("thinking-then-tool", '"signature": "E'),
        ("reasoning-then-tool", '"encrypted_content": "g'),
        ("commentary-then-tool", '"phase": "commentary"'),
        ("openrouter-reasoning-details", '"signature": "E'),
        ("llamacpp-reasoning", '"reasoning_content": "'),
    ],
)
def test_what_a_model_wants_back_is_returned_within_the_turn(model, bench, recorded, name, returned):
    replay(model, bench, next(recording for recording in RECORDINGS if name in recording["file"]))
    request = build_request(bench.chat.entries)
    assert returned in json.dumps(find(request.setup.model).encode(request))


def test_openais_phase_is_still_returned_in_later_turns(model, bench, recorded):
    replay(model, bench, next(recording for recording in RECORDINGS if "commentary" in recording["file"]))
    bench.ask(play := model.play("Next."), "openai")
    assert '"phase":"commentary"' in model.seen(play)[0]["raw"]
