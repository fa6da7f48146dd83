"""A tool's images go to a model that takes them, within every limit. All replies are scripted."""

import base64
import json
import struct

import botocore.session
import pytest
from botocore.validate import validate_parameters

from tests.agent.providers.test_fallbacks import refusing
from tests.agent.providers.test_tool_choice import assert_rebuilt, notes
from tests.scripted.model import WIRES, call
from vitrina import Agent, Image, Output
from vitrina.agent import result_images
from vitrina.agent.context import IMAGE_TOKENS, build_request
from vitrina.agent.hosting import bounds
from vitrina.agent.providers.exchanges import exchanges
from vitrina.agent.transcript import Nested, Result, User

MODELS = [*(f"{wire}:x" for wire in WIRES), "bedrock:claude-x", "compatible:mistral-x"]


@pytest.fixture(autouse=True)
def unfitted(monkeypatch):
    """These images are marks that can be counted in a request. tests/agent/test_pictures.py has real ones."""

    async def as_it_is(output, access):
        return output

    monkeypatch.setattr("vitrina.agent.pictures.fit_for_models", as_it_is)


def draw(label: str = "a", count: int = 1) -> Output:
    """Draw pictures."""
    return Output("Drawn.", *(Image("image/png", f"PIXELS{label}{number:03}") for number in range(count)))


def drawing(name="a", count=1, **more):
    return {"calls": [call("draw", label=name, count=count)], **more}


def png(width, height):
    return Image(
        "image/png", base64.b64encode(b"\x89PNG" + bytes(8) + b"IHDR" + struct.pack(">II", width, height)).decode()
    )


@pytest.mark.parametrize("model_id", MODELS)
def test_the_model_gets_the_images_with_their_result_or_right_after_it(model, bench, model_id):
    play = model.play({"calls": [call("draw", count=2), call("draw", count=0)]}, "Two.")
    turn = bench.ask(play, model=model_id, tools=[draw])
    assert turn.answer == "Two." and not notes(turn)
    last = model.bodies(play)[1]
    holders = [json.dumps(each) for each in last.get("input") or last["messages"] if "PIXELS" in json.dumps(each)]
    assert len(holders) == 1 and holders[0].count("PIXELS") == 2
    apart = model_id.startswith(("compatible", "bedrock:x"))
    assert ("not from the person: 2 from draw" if apart else "Drawn.") in holders[0]
    assert "Stopped" not in model.seen(play)[1]["raw"]
    assert_rebuilt(bench.chat, model.bodies(play))


@pytest.mark.parametrize("model_id", MODELS)
def test_a_chat_goes_on_after_a_turn_that_ended_on_an_image_even_with_the_tools_off(model, bench, model_id):
    assert bench.ask(model.play(drawing()), model=model_id, tools=[draw], max_steps=1).halt
    play = model.play("Next.")
    assert bench.ask(play, model=model_id, tools=[]).answer == "Next."
    assert model.seen(play)[0]["raw"].count("PIXELS") == 1


@pytest.mark.parametrize("name", ["claude-haiku-5-5", "llama"])
def test_a_steered_converse_request_with_images_fits_botocores_model(model, bench, name):
    schema = '{"type": "object", "properties": {"a": {"type": "string"}}}'
    settings = {"tools": [draw], "tool_choice": "draw", "output_schema": schema, "effort": "low"}
    bench.ask(play := model.play(drawing(), "{}"), model=f"bedrock:{name}", **settings)
    shape = botocore.session.get_session().get_service_model("bedrock-runtime").shape_for("ConverseStreamRequest")
    first, second = model.bodies(play)
    assert "toolChoice" in first["toolConfig"] and "textFormat" in second["outputConfig"]
    for body in (first, second):
        validate_parameters(body | {"modelId": name}, shape)


def test_a_model_that_takes_no_images_is_told_and_so_is_the_person(model, bench):
    turn = bench.ask(play := model.play(drawing(), "None seen."), "ollama", tools=[draw])
    sent = model.seen(play)[1]["raw"]
    assert "PIXELS" not in sent and "[Images left out: 1 of 1 (this model cannot see images).]" in sent
    assert notes(turn) == ["images left out"]


@pytest.mark.parametrize("wire", WIRES)
def test_images_that_a_server_refuses_are_left_out(model, bench, wire):
    play = model.play(drawing(), refusing(("PIXELS", 400, "This model does not take image input")))
    turn = bench.ask(play, wire, tools=[draw])
    assert turn.answer == "Fine." and notes(turn) == ["images left out"]
    assert "Images left out" in model.seen(play)[2]["raw"]
    assert_rebuilt(bench.chat, model.bodies(play))


@pytest.mark.parametrize("model_id", ["anthropic:x", "bedrock:claude-x"])
def test_only_the_newest_images_are_sent_and_no_stale_signature_goes_with_them(model, bench, model_id):
    play = model.play(*(drawing(name, 15, think="Hm.") for name in "abcdefgh"), "Done.")
    assert bench.ask(play, model=model_id, tools=[draw]).answer == "Done." and len(model.seen(play)) == 9
    last = model.seen(play)[-1]["raw"]
    assert (last.count("PIXELS"), last.count("PIXELSh"), last.count("Images left out")) == (20, 15, 7)
    assert_rebuilt(bench.chat, model.bodies(play))


def test_images_that_would_overflow_a_small_window_are_left_out(model, monkeypatch):
    monkeypatch.setenv("VITRINA_CONTEXT_TOKENS", "4096")
    agent = Agent("compatible:x", [draw])
    for name in "ab":
        with pytest.warns(UserWarning, match="did not get every image"):
            agent.ask(play := model.play(drawing(name, 10), "One."))
        assert model.seen(play)[1]["raw"].count("PIXELS") == model.seen(play)[1]["raw"].count(f"PIXELS{name}") == 1


def test_images_that_an_api_would_refuse_are_never_sent():
    heavy, huge = (Image("image/gif", "A" * size) for size in (4_800_000, 5_000_004))
    results = [
        Result("heavy", "done", "", (heavy,) * 3),
        Result("failed", "failed", "Error.", (png(1, 1),)),
        Result("large", "done", "", (huge, png(1280, 9000), png(1280, 8000))),
    ]
    assert [(each.text, len(each.images)) for each in result_images.with_newest_images(results, 99, True)] == [
        ("[Images left out: 1 of 3 (the request has no room for more).]", 2),
        ("Error.\n\n[Images left out: 1 of 1 (the call failed).]", 0),
        ("[Images left out: 2 of 3 (too large to send).]", 1),
    ]


@pytest.mark.parametrize("model_id", MODELS)
def test_images_count_in_the_estimate_and_in_what_a_loan_reserves(model, model_id):
    def sizes(count):
        agent = Agent(model_id, [draw])
        agent.ask(model.play(drawing(count=count), "Done."))
        last = exchanges(agent.chat.entries, agent.chat.turn)[-1]
        return last.request.tokens, bounds.input_tokens(last.request, last.body)

    (estimate, bound), (estimate_with, bound_with) = sizes(0), sizes(2)
    assert estimate_with - estimate == 2 * IMAGE_TOKENS
    assert bound_with - bound >= 2 * bounds.image_tokens(model_id, *bounds.UNKNOWN_SIZE)


def test_a_request_ignores_the_entries_of_sub_agents(model, bench):
    bench.ask(model.play(drawing(), "Done."), tools=[draw])
    *before, result, _ = bench.chat.entries
    inner = [User("Task", from_agent=True), *bench.chat.entries[1:]]
    nested = [Nested(result.call_id, entry) for entry in inner]
    assert build_request([*before, *nested, result]) == build_request([*before, result])
