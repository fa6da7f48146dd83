import socket

import pytest

from tests.scripted.model import WIRES, call

pytestmark = pytest.mark.parametrize("wire", WIRES)

NO_CREDIT = [400, "Your credit balance is too low"], [429, {"error": {"code": "insufficient_quota"}}]


@pytest.mark.parametrize(
    ("errors", "words"),
    [
        ([401], "did not accept the API key"),
        *(([error], "out of credit") for error in NO_CREDIT),
        ([429] * 3, "rate limit"),
        ([529] * 3, "overloaded"),
        ([500] * 3, "error of its own"),
        ([[413, "Request too large (rate_limit_exceeded)"]] * 2, "does not fit"),
        ([404], "does not know this model"),
        ([[400, "This model does not support tools"]], "cannot call tools"),
        ([[502, "<html><h1>Bad gateway</h1><img alt='image'></html>"]] * 3, "its own (HTTP 502 Bad Gateway):"),
        ([[200, "<html>Sign in to this network</html>"]], "could not be read"),
    ],
)
def test_a_fault_is_named_and_retry_works(model, bench, wire, errors, words):
    play = model.play({"status": list(errors), "text": "Back."})
    halt = bench.ask(play, wire).halt
    assert halt.reason == "fault" and words in halt.text and len(model.seen(play)) == len(errors)
    assert bench.resume(wire).answer == "Back."


def test_passing_faults_are_retried_and_kept_as_attempts_that_are_no_steps(model, bench, wire):
    turn = bench.ask(model.play({"status": [429, 529], "text": "Here."}), wire, max_steps=1)
    assert turn.answer == "Here." and turn.steps == 1
    assert [reply.problem and reply.problem.code for reply in turn.replies] == ["rate limit", "overloaded", None]


def test_a_stopped_server_is_named(model, bench, wire, monkeypatch):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        for name in ("ANTHROPIC_BASE_URL", "OPENAI_BASE_URL", "VITRINA_COMPATIBLE_URL", "ANTHROPIC_BEDROCK_BASE_URL"):
            monkeypatch.setenv(name, f"http://127.0.0.1:{unused.getsockname()[1]}")
        assert "could not be reached" in bench.ask("Hello", wire).halt.text


def test_a_dropped_stream_keeps_its_words_and_retry_goes_on_from_them(model, bench, wire):
    play = model.play({"text": "One two three four.", "cut": 2})
    turn = bench.ask(play, wire)
    assert "dropped" in turn.halt.text and turn.answer == "One two"
    assert bench.resume(wire).halt is None and "One two" in model.seen(play)[1]["raw"]


def test_a_call_that_started_stays_when_the_stream_then_drops(model, bench, wire):
    calls = [call("lookup", key="a", seconds=0.2), call("lookup", key="b" * 200)]
    assert "dropped" in bench.ask(model.play({"calls": calls, "cut": 20}, "Done."), wire).halt.text
    assert bench.texts == ["value of a"]
    assert bench.resume(wire).answer == "Done." and bench.ran == ["a"]


@pytest.mark.parametrize("raw", ['{"key": "a', ""])
def test_a_call_cut_by_the_output_limit_never_runs(model, bench, wire, raw):
    turn = bench.ask(model.play({"calls": [{"name": "lookup", "raw": raw}], "finish": "length"}), wire)
    assert "output limit cut a tool call short" in turn.halt.text and bench.ran == []
    assert bench.ask(model.play("Next."), wire).answer == "Next."


@pytest.mark.parametrize(("step", "words"), [({"finish": "refused"}, "declined"), ({"think": "Hm."}, "empty")])
def test_a_refusal_or_an_empty_reply_is_named(model, bench, wire, step, words):
    assert words in bench.ask(model.play(step), wire).halt.text
    assert bench.ask(model.play("Next."), wire).answer == "Next."


def test_three_huge_results_are_each_capped_and_can_be_read_on(model, bench, wire):
    calls = [call("lookup", key=key, size=50_000) | {"id": f"id_{key}"} for key in "abc"]
    play = model.play({"calls": calls}, {"calls": [call("read_result", id="id_b", start=20_000)]}, "Done.")
    turn = bench.ask(play, wire)
    assert turn.answer == "Done." and all(len(text) < 20_200 for text in bench.texts)
    assert bench.texts[1].endswith('read_result(id="id_b", start=20000)]')
    assert bench.texts[3].startswith(turn.results["id_b"].full[20_000:40_000])


def test_whole_old_turns_are_left_out_when_the_window_fills(model, bench, wire, monkeypatch):
    monkeypatch.setenv("VITRINA_CONTEXT_TOKENS", "4096")
    plays = [model.play({"think": "Hm.", "calls": [call("lookup", size=300)]}, "word " * 100) for _ in range(10)]
    left_out = [bench.ask(play, wire).replies[-1].left_out for play in plays]
    assert left_out[0] == 0 < left_out[-1] and left_out == sorted(left_out) and len(set(left_out)) < 5
    last = model.seen(plays[-1])[-1]["raw"]
    assert [play in last for play in plays] == [n >= left_out[-1] for n in range(10)] and len(last) < 4096 * 4


def test_a_server_that_finds_the_request_too_long_is_sent_less(model, bench, wire):
    for _ in range(4):
        bench.ask(model.play("word " * 1000), wire)
    turn = bench.ask(model.play({"text": "It fits.", "window": 2000}), wire)
    assert turn.answer == "It fits." and turn.replies[-1].left_out == 3


def test_a_turn_that_cannot_fit_is_not_sent(model, bench, wire, monkeypatch):
    monkeypatch.setenv("VITRINA_CONTEXT_TOKENS", "4096")
    play = model.play("Never.")
    assert "does not fit" in bench.ask(f"{play} {'word ' * 5000}", wire).halt.text and model.seen(play) == []
    assert bench.ask(model.play("Next."), wire).answer == "Next."
