"""A server that refuses an optional part of a request is sent the request without it."""

import json
from types import SimpleNamespace

import pytest

from tests.scripted.model import WIRES, call
from vitrina import Fault, Image
from vitrina.agent import providers
from vitrina.agent.providers import fallbacks
from vitrina.agent.providers.exchanges import exchanges
from vitrina.agent.transcript import Attachment, last_setup

SILENT = "Bad Request"
PHOTO = SimpleNamespace(attach=lambda *_: Attachment("a.png", "An image.", image=Image("image/png", "PIXELS")))


def refusing(*rules, **reply):
    """A step that answers with the error of the first rule whose text is in the request, or whose test it meets."""

    async def step(body):
        for part, *error in rules:
            if part(body) if callable(part) else part in json.dumps(body):
                return {"refuse": error}
        return reply or {"text": "Fine."}

    return step


def error(message, **fields):
    return {"error": {"message": message, **fields}}


def output_limit(body):
    limits = body.get("inferenceConfig", body)
    return next(limits[key] for key in limits if key.startswith("max"))


@pytest.mark.parametrize("named", [True, False])
@pytest.mark.parametrize(
    ("model_id", "sent", "words", "part"),
    [
        (
            "openai:x",
            '"summary"',
            error("Your organization must be verified", param="reasoning.summary"),
            "reasoning.summary",
        ),
        ("openai:x", '"summary"', "You must be verified to generate reasoning summaries.", "reasoning.summary"),
        ("openai:x", '"effort"', "Unsupported parameter: 'reasoning.effort'", "reasoning.effort"),
        ("compatible:x", '"max_tokens"', "'max_tokens' is not supported. Use 'max_completion_tokens'.", "max_tokens"),
        ("compatible:x", "stream_options", "unknown field `stream_options`, expected `temperature`", "stream_options"),
        (
            "compatible:x",
            "stream_options",
            {"detail": [{"input": {"a": "temperature"}, "loc": ["stream_options"]}]},
            "stream_options",
        ),
        ("compatible:x", "temperature", "Only the default (1) is supported for temperature", "temperature"),
        ("compatible:x", "reasoning_effort", '"x" does not support thinking', "reasoning_effort"),
        ("anthropic:x", "cache_control", "cache_control: Extra inputs are not permitted", "cache_control"),
        ("anthropic:x", '"thinking"', "adaptive thinking is not supported on this model", "thinking"),
        ("bedrock:claude-x", "cachePoint", {"message": "Your request did not allow prompt caching"}, "cachePoint"),
        ("bedrock:x", "outputConfig", {"message": "This model doesn't support the outputConfig field"}, "outputConfig"),
    ],
)
def test_only_the_refused_part_goes_and_that_is_remembered(model, bench, model_id, sent, words, part, named):
    agent = bench.agent(model=model_id, effort="low", temperature=0.5)
    step = refusing((sent, 400, words if named else SILENT))
    assert agent.ask(first := model.play(step)) == "Fine."
    assert last_setup(agent.chat.entries).without == (part,) and output_limit(model.bodies(first)[-1]) == 8192
    assert len(model.seen(first)) == 2 or not named
    assert [each.body for each in exchanges(agent.chat.entries, agent.chat.turn)] == model.bodies(first)
    assert agent.ask(second := model.play(step)) == "Fine." and len(model.seen(second)) == 1
    assert part in fallbacks.described(agent.equipment.client.provider, last_setup(agent.chat.entries))[0]


@pytest.mark.parametrize(
    ("wire", "words"),
    [
        ("openai", "Your organization must be verified to stream this model."),
        ("compatible", "Cannot use tools with stream"),
        ("bedrock", "This model doesn't support tool use in streaming mode."),
    ],
)
def test_a_model_that_may_not_stream_is_asked_for_whole_replies(model, bench, wire, words):
    calls = [call("lookup", key="a"), call("lookup", key="b")]
    play = model.play({"status": [[400, words]], "think": "Hm.", "text": "Wait.", "calls": calls}, "Yes.")
    turn = bench.ask(play, wire)
    assert turn.answer == "Yes." and bench.ran == ["a", "b"] and not turn.replies[-1].usage.estimated
    assert [part.text for part in turn.replies[1].parts[:2]] == ["Hm.", "Wait."] and "Hm." in model.seen(play)[2]["raw"]
    streams = [seen["path"].endswith("stream") or '"stream":true' in seen["raw"] for seen in model.seen(play)]
    assert streams == [True, False, False]


@pytest.mark.parametrize(
    ("second", "part"), [('"max_tokens"', "max_tokens"), ("8192", "output limit"), ('"stream": true', "streaming")]
)
def test_two_parts_that_are_refused_without_a_word_go_and_no_other(model, bench, second, part):
    step = refusing(("stream_options", 400, SILENT), (second, 400, SILENT))
    assert bench.ask(model.play(step), "compatible").answer == "Fine."
    assert {part} <= set(last_setup(bench.chat.entries).without) <= {"stream_options", part}


def test_what_one_model_refuses_is_still_sent_to_another(model, bench):
    client = providers.client_for("openai")
    bench.agent(model="openai:a", client=client).ask(model.play(refusing(('"summary"', 400, SILENT))))
    bench.agent(model="openai:b", client=client).ask(play := model.play("Hello."))
    assert model.bodies(play)[0]["reasoning"] == {"summary": "auto"}


@pytest.mark.parametrize("wire", WIRES)
def test_a_refusal_about_something_else_is_reported_and_costs_no_part(model, bench, wire):
    agent, refusals = bench.agent(wire), [[400, "Not in your country"], *[[400, "Another reason"]] * 20]
    with pytest.raises(Fault, match="Not in your country"):
        agent.ask(first := model.play({"status": refusals}))
    bodies = model.bodies(first)
    assert len(bodies) <= 9 and all(
        output_limit(body) and body["toolConfig" if wire == "bedrock" else "tools"] for body in bodies
    )
    assert wire != "openai" or all(body["store"] is False for body in bodies)
    assert agent.ask(model.play("Hello.")) == "Hello." and last_setup(agent.chat.entries).without == ()
    with pytest.raises(Fault, match="Not today"):  # the model has taken every part by now, so none is suspected
        agent.ask(later := model.play({"refuse": [400, "Not today"]}))
    assert len(model.seen(later)) == 1


@pytest.mark.parametrize("wire", WIRES)
@pytest.mark.parametrize(
    ("status", "words", "limit"),
    [
        (400, "max_tokens: 8192 > 4096, which is the maximum allowed number of output tokens", 4096),
        (400, "max_tokens is too large: 8192. This model supports at most 4,000 completion tokens", 4000),
        (400, "`max_completion_tokens` must be less than or equal to `3072`", 3072),
        (400, "The maximum tokens you requested exceeds the model limit of 5120.", 5120),
        (402, "This requires more credits, or fewer max_tokens. You requested 8192, but can only afford 3919.", 3919),
        (400, "This model's maximum context length is 8192 tokens, but you requested 8400 (208 + 8192).", 2048),
        (400, "Range of max_tokens should be [1, 4096]", 2048),
        (413, "Request too large on output tokens per minute (OTPM): Limit 1000, Requested 8192", 1000),
        (413, "Payload Too Large", 2048),
        (422, SILENT, 2048),
    ],
)
def test_an_output_limit_that_is_too_high_comes_down(model, bench, wire, status, words, limit):
    play = model.play(refusing((lambda body: output_limit(body) > limit, status, words)))
    assert bench.ask(play, wire).answer == "Fine." and output_limit(model.bodies(play)[-1]) == limit


def test_a_plan_that_counts_the_output_limit_against_the_minute_is_answered(model, bench):
    words = "Request too large in organization `org_01234` on tokens per minute (TPM): Limit 8000, Requested 8400"
    refusal = error(words, type="tokens", code="rate_limit_exceeded")
    too_large = (lambda body: len(json.dumps(body)) // 4 + body["max_tokens"] > 8000, 413, refusal)
    agent = bench.agent("compatible")
    plays = [model.play(refusing(too_large, calls=[call("lookup", size=9000)]), refusing(too_large)) for _ in range(9)]
    assert {agent.ask(play) for play in plays} == {"Fine."} and agent.chat.turn.replies[-1].left_out
    assert [len(model.seen(play)) for play in plays] == [3] + [2] * 8
    with pytest.raises(Fault, match="does not fit in the 8,000 tokens"):
        agent.ask("word " * 9000)


@pytest.mark.parametrize("wire", WIRES)
@pytest.mark.parametrize(
    "refusal",
    [
        [404, "No endpoints found that support image input"],
        [400, "messages[1].content must be a string"],
        [400, "unknown variant `image_url`, expected `text`"],
        [500, "this model is missing data required for image input"],
        [404, "Not Found"],
    ],
)
def test_a_model_that_takes_no_images_is_told_of_them_instead(model, bench, wire, refusal):
    agent, step = bench.agent(wire, reader=PHOTO), refusing(("PIXELS", *refusal))
    bench.chat.send(first := model.play(step), agent, [("a.png", b"")])
    assert bench.settle().answer == "Fine." and last_setup(bench.chat.entries).without == ("images",)
    assert "PIXELS" in model.seen(first)[0]["raw"] and "cannot see images" in model.seen(first)[-1]["raw"]
    bench.chat.send(second := model.play(step), agent)
    assert bench.settle().answer == "Fine." and len(model.seen(second)) == 1


def test_one_bad_image_does_not_blind_a_model_that_has_seen_others(model, bench):
    agent = bench.agent(reader=PHOTO)
    for step in ("A cat.", refusing(("PIXELS", 400, "Could not process image")), "A dog."):
        bench.chat.send(play := model.play(step), agent, [("a.png", b"")])
        assert bench.settle().replies[-1].unseen_images == callable(step)
    assert "PIXELS" in model.seen(play)[0]["raw"]


def test_a_server_that_haggles_for_ever_is_given_up_on(model, bench):
    async def step(body):
        return {"refuse": [400, f"max_tokens must be at most {body['max_tokens'] - 1}"]}

    assert "rejected" in bench.ask(play := model.play(step)).halt.text and len(model.seen(play)) == 20


def test_an_image_stays_when_another_part_is_at_fault(model, bench):
    play = model.play(refusing(("stream_options", 400, SILENT), ("temperature", 400, SILENT)))
    bench.chat.send(play, bench.agent("compatible", reader=PHOTO, temperature=1), [("a.png", b"")])
    assert bench.settle().answer == "Fine." and "PIXELS" in model.seen(play)[-1]["raw"]


def test_deepseek_gets_the_reasoning_field_and_a_server_that_refuses_it_does_not(model, bench):
    agent = bench.agent(model="compatible:deepseek-flash")
    agent.ask(model.play("One."))
    agent.ask(play := model.play(refusing(("reasoning_content", 400, "property 'reasoning_content' is unsupported"))))
    first, second = (body["messages"][2] for body in model.bodies(play))
    assert first == second | {"reasoning_content": ""} and second == {"role": "assistant", "content": "One."}
