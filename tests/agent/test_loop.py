import datetime
import itertools
import json
import time

import pytest

from tests.scripted.model import WIRES, call, until
from vitrina import Agent, Fault, tool
from vitrina.agent.errors import Refused
from vitrina.agent.transcript import Decision, Result

every_wire = pytest.mark.parametrize("wire", WIRES)


@pytest.mark.parametrize("provider", [*WIRES, "ollama"])
def test_a_script_asks_and_the_agent_calls_answers_and_remembers(model, provider):
    def add(a: int, b: int) -> int:
        return a + b

    agent = Agent(model=f"{provider}:scripted", tools=[add])
    first = model.play({"think": "Add them.", "calls": [call("add", a=1200, b=34)]}, "It is 1234.")
    assert agent.ask(first) == "It is 1234."
    assert '"1234"' in model.seen(first)[1]["raw"]
    assert agent.chat.turn.replies[0].parts[0].text == "Add them."
    second = model.play("Again.")
    assert agent.ask(second) == "Again."
    assert "It is 1234." in model.seen(second)[0]["raw"]
    assert datetime.date.today().isoformat() in model.seen(second)[0]["raw"]


def test_ask_raises_when_the_turn_ends_without_an_answer(model):
    with pytest.raises(Fault, match="did not accept the API key"):
        Agent("anthropic:scripted").ask(model.play({"status": [401]}))


def test_ask_denies_a_change_unless_told_otherwise(model, bench):
    agent = bench.agent()
    agent.ask(model.play({"calls": [call("change", key="no")]}, "Done."))
    agent.ask(model.play({"calls": [call("change", key="yes")]}, "Done."), approve=lambda call: True)
    assert bench.ran == ["yes"]


@every_wire
def test_calls_run_together_and_start_while_the_model_is_still_writing(model, bench, wire):
    calls = [call("lookup", key="a", seconds=60), call("lookup", key="b", seconds=60), call("lookup", key="c" * 9000)]
    bench.chat.send(model.play({"calls": calls, "rate": 100}), bench.agent(wire))
    until(lambda: bench.ran == ["a", "b"])
    assert bench.chat.turn.replies == []


@every_wire
def test_each_kind_of_bad_call_becomes_an_error_that_says_how_to_fix_it(model, bench, wire):
    def broken() -> str:
        raise KeyError("missing")

    def leaves() -> str:
        raise SystemExit(1)

    slow = tool(timeout=0.05)(_hangs)
    calls = [call("no such.tool"), {"name": "lookup", "raw": '{"key": '}, {"name": "lookup", "raw": "[1]"}]
    calls += [call("lookup", seconds="soon", colour="red"), call("broken"), call("leaves"), call("_hangs")]
    turn = bench.ask(model.play({"calls": calls}, "Sorry."), wire, tools=[*bench.tools, broken, leaves, slow])
    assert turn.answer == "Sorry." and set(bench.outcomes) == {"failed"} and bench.ran == []
    hints = ["Use one of: lookup", "not valid JSON", "must be an object", "seconds: Input should be a valid number"]
    for text, hint in zip(bench.texts, [*hints, "KeyError", "SystemExit", "timed out after 0.05"], strict=True):
        assert hint in text


def _hangs() -> str:
    time.sleep(2)


@every_wire
def test_a_call_with_no_argument_deltas_runs_with_none(model, bench, wire):
    bench.ask(model.play({"calls": [{"name": "lookup", "raw": ""}]}, "Done."), wire)
    assert bench.texts == ["value of "]


@pytest.mark.parametrize("quirk", [{"index": 0}, {"id": None}, {"index": 0, "id": None}, {"index": 0, "id": "same"}])
def test_parallel_calls_are_told_apart_without_indexes_or_ids(model, bench, quirk):
    bench.ask(model.play({"calls": [call("lookup", key=key) | quirk for key in "abc"]}, "Done."), "compatible")
    assert bench.texts == ["value of a", "value of b", "value of c"]


@every_wire
def test_a_tool_that_was_switched_off_never_runs(model, bench, wire):
    bench.ask(model.play({"calls": [call("lookup", key="on")]}, "One."), wire)
    turn = bench.ask(model.play({"calls": [call("lookup", key="off")]}, "Two."), wire, tools=[])
    assert turn.answer == "Two." and bench.ran == ["on"] and "switched off" in bench.texts[0]


def test_the_step_limit_ends_a_turn_and_continue_carries_on(model, bench):
    play = model.play(*[{"calls": [call("lookup", key=str(n))]} for n in range(3)], "Done.")
    assert bench.ask(play, max_steps=2).halt.text == "This turn reached its limit of 2 steps."
    assert bench.ran == ["0", "1"]
    assert bench.resume(max_steps=2).answer == "Done." and bench.ran == ["0", "1", "2"]


def test_the_time_limit_ends_a_turn_but_waits_for_the_person_do_not_count(model, bench):
    bench.ask(model.play("Warm."))
    turn = bench.ask(
        model.play({"calls": [call("change", key="a")]}, {"calls": [call("lookup", seconds=60)]}), max_seconds=1
    )
    time.sleep(1.1)
    assert bench.decide(Decision(turn.calls[0].id), max_seconds=1).halt.reason == "limit" and bench.outcomes == [
        "done",
        "stopped",
    ]


@every_wire
def test_stop_keeps_the_finished_result_and_marks_the_other(model, bench, wire):
    play = model.play({"calls": [call("lookup", key="a"), call("lookup", key="b", seconds=60)]})
    bench.chat.send(play, bench.agent(wire))
    until(lambda: bench.outcomes == ["done", None] and len(bench.ran) == 2)
    bench.chat.stop()
    assert bench.outcomes == ["done", "stopped"]
    assert bench.ask(after := model.play("Fine."), wire).answer == "Fine."
    assert "value of a" in model.seen(after)[0]["raw"]


@every_wire
def test_stop_closes_the_stream_and_the_model_later_gets_its_words_but_no_half_call(model, bench, wire):
    play = model.play({"text": "One. Two.", "calls": [call("lookup", key="z" * 9000)], "rate": 100})
    bench.chat.send(play, bench.agent(wire))
    until(lambda: (draft := bench.chat.run.model.draft) and len(draft.parts) == 2 and "zzz" in draft.parts[1].arguments)
    bench.chat.stop()
    until(lambda: "closed" in model.seen(play)[0], seconds=5)
    bench.ask(after := model.play("Three."), wire)
    assert "One. Two." in model.seen(after)[0]["raw"] and "zzz" not in model.seen(after)[0]["raw"]


def test_a_message_sent_mid_answer_waits_its_turn(model, bench):
    first, second = model.play({"text": "One.", "wait": 0.2}), model.play("Two.")
    bench.chat.send(first, bench.agent())
    assert bench.ask(second).answer == "Two." and "One." in model.seen(second)[0]["raw"]


def test_an_oversized_message_is_refused_before_anything_is_sent(bench):
    with pytest.raises(Refused, match="200,000 characters"):
        bench.chat.send("x" * 200_001, bench.agent())
    assert bench.chat.entries == ()


def test_an_edit_is_sent_in_place_of_the_last_turn_only(model, bench):
    bench.ask(model.play("One."))
    bench.ask(model.play("Two."))
    assert bench.redo(edited := model.play("Three.")).answer == "Three."
    assert "One." in model.seen(edited)[0]["raw"] and "Two." not in model.seen(edited)[0]["raw"]


def test_each_write_gets_its_own_decision_and_later_calls_wait(model, bench):
    calls = [
        call("lookup", key="before"),
        call("change", key="a"),
        call("change", key="b"),
        call("lookup", key="after"),
    ]
    _, first, second, _ = bench.ask(model.play({"calls": calls}, "Done.")).calls
    assert bench.chat.waiting and bench.ran == ["before"]
    bench.decide(Decision(second.id))  # its turn has not come
    assert bench.ran == ["before"]
    for _ in range(3):
        bench.decide(Decision(first.id))
    assert bench.ran == ["before", "a"] and bench.deny().answer == "Done."
    assert bench.ran == ["before", "a", "after"] and bench.outcomes == ["done", "done", "denied", "done"]


def test_a_write_with_invalid_arguments_fails_without_asking(model, bench):
    assert bench.ask(model.play({"calls": [call("change")]}, "Oops.")).answer == "Oops."


def test_step_mode_pauses_before_each_request_and_round_and_takes_the_persons_changes(model, bench):
    play = model.play({"calls": [call("lookup", key=key) for key in "abcd"]}, "Done.")
    bench.ask(play, stepping=True)
    assert bench.chat.waiting and model.seen(play) == []
    a, b, _, _ = bench.resume(stepping=True).calls
    assert bench.ran == []
    bench.decide(Decision(a.id, '{"key": "edited"}'), stepping=True)
    bench.decide(Result(b.id, "failed", "Error: typed", by_person=True), stepping=True)
    bench.deny(stepping=True)
    bench.resume(stepping=True)
    assert bench.ran == ["edited", "d"] and bench.outcomes == ["done", "failed", "denied", "done"]
    assert bench.chat.waiting and len(model.seen(play)) == 1
    assert bench.resume(stepping=True).answer == "Done."
    assert "changed the arguments" in model.seen(play)[1]["raw"] and "Error: typed" in model.seen(play)[1]["raw"]


@every_wire
def test_each_request_of_a_turn_begins_with_the_whole_of_the_one_before(model, bench, wire):
    play = model.play(*[{"think": "Hm.", "calls": [call("lookup", key=key)]} for key in "ab"], "Done.")
    bench.ask(play, wire)
    sent = [request["raw"] for request in model.seen(play)]
    assert len(sent) == 3
    for before, after in itertools.pairwise(sent):
        assert after.startswith(before.removesuffix("]}"))
    assert wire != "anthropic" or json.loads(sent[0])["cache_control"] == {"type": "ephemeral"}
