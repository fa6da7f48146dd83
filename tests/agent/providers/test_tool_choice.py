"""Tool choice holds for a turn's first step, and the person is told wherever it could not. All replies are scripted."""

import json

import pytest

from tests.agent.providers.test_fallbacks import SILENT, refusing
from tests.scripted.model import WIRES, call
from vitrina import Agent, Refused
from vitrina.agent.equipment import Equipment
from vitrina.agent.providers.exchanges import exchanges

LOOK = {"calls": [call("lookup", key="a")]}


def choice_in(body):
    return body.get("tool_choice") or body.get("toolConfig", {}).get("toolChoice")


def notes(turn):
    return [note.code for reply in turn.replies for note in reply.notes]


def assert_rebuilt(chat, bodies):
    rebuilt = exchanges(chat.entries, chat.turn)
    assert [each.body for each in rebuilt] == bodies and not any(each.differs for each in rebuilt)


@pytest.mark.parametrize(
    ("model_id", "choice", "sent"),
    [
        ("anthropic:claude-haiku-5-5", "required", {"type": "any"}),
        ("anthropic:claude-sonnet-5-20260301", "lookup", {"type": "tool", "name": "lookup"}),
        ("openai:x", "required", "required"),
        ("openai:x", "tool:lookup", {"type": "function", "name": "lookup"}),
        ("compatible:x", "required", "required"),
        ("compatible:x", "lookup", {"type": "function", "function": {"name": "lookup"}}),
        ("bedrock:claude-haiku-5-5", "required", {"any": {}}),
        ("bedrock:nova", "lookup", {"tool": {"name": "lookup"}}),
    ],
)
def test_a_call_is_forced_in_the_first_step_of_each_turn_and_no_other(model, bench, model_id, choice, sent):
    for _ in range(2):
        play = model.play(LOOK, LOOK | {"think": "Again."}, "Done.")
        turn = bench.ask(play, model=model_id, tool_choice=choice, effort="low")
        assert turn.answer == "Done." and not notes(turn)
        assert list(map(choice_in, model.bodies(play))) == [sent, None, None]
        assert "Again." in model.seen(play)[2]["raw"]  # signed reasoning still goes back
        assert_rebuilt(bench.chat, model.bodies(play))


@pytest.mark.parametrize(("name", "thinks"), [("claude-haiku-5-5", [False, True]), ("claude-haiku-4-5", [False] * 2)])
def test_claude_reasons_again_after_a_forced_call_if_it_can(model, bench, name, thinks):
    bench.ask(play := model.play(LOOK, "Done."), model=f"anthropic:{name}", tool_choice="required", effort="high")
    assert ["thinking" in body for body in model.bodies(play)] == thinks


@pytest.mark.parametrize(
    "model_id", ["anthropic:claude-sonnet-5-6", "bedrock:us.anthropic.claude-fable-5-2", "ollama:x"]
)
def test_a_model_that_cannot_be_forced_is_asked_in_words_and_the_person_is_told(model, bench, model_id):
    play = model.play(LOOK | {"think": "As asked."}, "Done.")
    turn = bench.ask(play, model=model_id, tool_choice="lookup")
    first, second = (seen["raw"] for seen in model.seen(play))
    assert "you must call lookup" in first and not choice_in(json.loads(first)) and "As asked." in second
    assert [note.text for reply in turn.replies for note in reply.notes] == [
        "This model cannot be forced to call lookup here, so it was asked to in words."
    ]
    bench.ask(later := model.play("Hello."), model=model_id)
    assert "must call" not in model.seen(later)[0]["raw"]


@pytest.mark.parametrize(
    ("wire", "refusal"),
    [
        ("anthropic", [400, 'tool_choice: types "any" and "tool" are not supported for this model.']),
        ("bedrock", [400, "This model doesn't support the toolConfig.toolChoice.tool field."]),
        ("compatible", [404, "No endpoints found that support the provided 'tool_choice' value."]),
        ("compatible", [400, "Thinking mode does not support this tool_choice"]),
        ("openai", [400, SILENT]),
    ],
)
def test_a_refused_choice_is_asked_in_words_and_costs_no_other_kind(model, bench, wire, refusal):
    agent = bench.agent(wire, tool_choice="lookup", effort="low")
    play = model.play(refusing((choice_in, *refusal), **LOOK), "Done.")
    with pytest.warns(UserWarning, match="cannot be forced to call lookup"):
        assert agent.ask(play) == "Done."
    assert len(model.seen(play)) == 3 and "you must call lookup" in model.seen(play)[1]["raw"]
    assert_rebuilt(agent.chat, model.bodies(play))
    bench.ask(play := model.play(LOOK, "Done."), wire, tool_choice="required", client=agent.equipment.client)
    assert choice_in(model.bodies(play)[0])


@pytest.mark.parametrize(("choice", "first"), [("required", "No need."), ("change", LOOK)])
def test_the_person_is_told_when_the_choice_was_ignored(model, bench, choice, first):
    assert notes(bench.ask(model.play(first, "Done."), "compatible", tool_choice=choice)) == ["choice ignored"]


@pytest.mark.parametrize(
    ("wire", "sent"),
    [("anthropic", {"type": "none"}), ("openai", "none"), ("compatible", "none"), ("bedrock", None), ("ollama", None)],
)
def test_none_is_sent_or_else_the_tools_are_withheld(model, bench, wire, sent):
    bench.ask(model.play(LOOK, "Earlier."), wire)
    turn = bench.ask(play := model.play("From memory."), wire, tool_choice="none")
    (body,) = model.bodies(play)
    assert choice_in(body) == sent and bool(body.keys() & {"tools", "toolConfig"}) == bool(sent)
    assert turn.answer == "From memory." and notes(turn) == ([] if sent else ["tools withheld"])


@pytest.mark.parametrize("step", [LOOK, '<tool_call>{"name": "lookup", "arguments": {"key": "a"}}</tool_call>'])
def test_under_none_no_call_runs_whatever_the_server_does(model, bench, step):
    turn = bench.ask(model.play(step, "Done."), "compatible", tool_choice="none")
    assert "the model wrote a call. It did not run" in turn.halt.text and not bench.ran


@pytest.mark.parametrize("wire", WIRES)
def test_a_choice_without_tools_sends_nothing_that_would_be_refused(model, wire):
    assert Agent(f"{wire}:scripted", tool_choice="none").ask(model.play("Hello.")) == "Hello."


def test_a_chosen_tool_that_is_off_halts_the_turn_before_any_request(model, bench):
    agent = bench.agent(tool_choice="change")
    agent.equipment = Equipment(agent.equipment.config, bench.tools[:1], agent.equipment.client)
    bench.chat.send(play := model.play("Hello."), agent)
    assert "is change, but that tool is not switched on" in bench.settle().halt.text and not model.seen(play)
    assert bench.resume().answer == "Hello."


@pytest.mark.parametrize("choice", ["any", "tool:", "tool:nope", "Required", None, {"type": "any"}])
def test_a_script_is_refused_nonsense_at_once(model, bench, choice):
    with pytest.raises(Refused, match="It can be: auto, none, required, lookup, change"):
        bench.agent(tool_choice=choice)


def test_a_call_cannot_be_required_without_tools(model):
    assert Agent("anthropic:scripted", tool_choice="auto").equipment.config.tool_choice == ""
    with pytest.raises(Refused, match=r"It can be: auto, none\."):
        Agent("anthropic:scripted", tool_choice="required")
