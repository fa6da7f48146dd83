"""A repaired call is approved, run, sent back, saved and shown like any other."""

import json

import pytest

from tests.scripted.model import WIRES, call
from vitrina import tool
from vitrina.agent.live_updates import frames
from vitrina.agent.storage.serial import dump_entry, parse_entries
from vitrina.agent.transcript import Decision
from vitrina.ui.cli.main import main
from vitrina.ui.cli.terminal import Printer
from vitrina.ui.render import export, inspection


def as_text(name, **arguments):
    return f"<tool_call>{json.dumps({'name': name, 'arguments': arguments})}</tool_call>"


@pytest.mark.parametrize("wire", WIRES)
@pytest.mark.parametrize("lead_in", ["", "Let me look. "])
def test_a_call_written_as_text_runs_and_goes_back_as_a_proper_call(model, bench, wire, lead_in):
    written = as_text("Lookup", key="a" * 2000, size=None)
    play = model.play({"think": "Hm.", "text": lead_in + written}, "Done.")
    turn = bench.ask(play, wire)
    assert turn.answer == "Done." and bench.ran == ["a" * 2000] and turn.replies[0].text == lead_in.strip()
    assert [repair.code for repair in turn.calls[0].repairs] == ["call as text", "tool name", "null"]
    assert turn.calls[0].written == written
    sent = model.seen(play)[1]["raw"]
    assert turn.calls[0].id in sent and "<tool_call>" not in sent and "Lookup" not in sent
    assert parse_entries([json.loads(dump_entry(entry)) for entry in turn.entries]) == list(turn.entries)


def test_a_repaired_change_waits_for_approval_and_no_call_overtakes_it(model, bench):
    calls = [{"name": "functions.change", "raw": "{'Key': 'a'}"}, call("lookup", key="b")]
    turn = bench.ask(model.play({"calls": calls}, as_text("change", key="c"), "Done."), "compatible")
    assert bench.ran == [] and (turn.calls[0].name, turn.calls[0].arguments) == ("change", '{"key": "a"}')
    assert bench.allow(provider="compatible").calls[2].gate == "approval" and bench.ran == ["a", "b"]
    assert bench.deny(provider="compatible").answer == "Done." and bench.ran == ["a", "b"]


def test_an_address_is_judged_as_repaired(model, bench):
    @tool(address="url")
    def fetch(url: str = "") -> str: ...

    play = model.play({"calls": [call("fetch", arguments={"URL": "https://made.example"})]})
    assert bench.ask(play, tools=[fetch]).calls[0].why == "new address"


def test_step_mode_pauses_it_and_the_persons_edit_is_not_repaired(model, bench):
    bench.ask(model.play(as_text("lookup", key="a"), "Done."), stepping=True)
    (paused,) = bench.resume(stepping=True).calls
    assert paused.gate == "step"
    bench.decide(Decision(paused.id, '{"Key": "b"}'), stepping=True)
    assert bench.outcomes == ["failed"] and bench.ran == []


def test_a_reply_that_was_cut_off_runs_nothing(model, bench):
    turn = bench.ask(model.play({"text": as_text("lookup", key="a"), "finish": "length"}))
    assert turn.halt.cause.code == "reply cut" and bench.ran == []


def test_text_beside_a_real_call_is_not_run_as_well(model, bench):
    bench.ask(model.play({"text": as_text("lookup", key="a"), "calls": [call("lookup", key="a")]}, "Done."))
    assert bench.ran == ["a"]


def test_a_broken_attempt_is_a_fault_and_stays_marked_after_a_retry(model, bench):
    play = model.play(as_text("lookup", key="a")[:-15])
    turn = bench.ask(play)
    assert turn.halt.cause.code == "call as text" and turn.answer == "" and bench.ran == []
    assert export.as_html("", bench.chat.entries).count("as plain text") == 1
    model.plays[play.removeprefix("play-")]["steps"] = [{"text": as_text("lookup", key="a")}, {"text": "Done."}]
    assert bench.resume().answer == "Done." and bench.ran == ["a"]
    assert "make a proper call" in model.seen(play)[1]["raw"] and "cut off" not in model.seen(play)[1]["raw"]
    assert "wrote that tool call as plain text" in export.as_html("", bench.chat.entries)


def test_the_terminal_prints_streamed_text_once_when_it_turns_out_to_be_something_else(model, bench, capsys):
    step = {"text": f"Three and four.</think>Let me look. {as_text('lookup', key='a')}", "rate": 30}
    printer = Printer(bench.chat)
    bench.chat.send(model.play(step, "Seven."), bench.agent("compatible"))
    for _ in frames(bench.chat):
        printer.update()
    printed = capsys.readouterr().out
    assert [printed.count(words) for words in ("four.", "look.", "→ lookup", "Seven.")] == [1, 1, 1, 1]


def test_the_card_and_the_terminal_name_each_repair_and_show_what_was_written(model, bench, capsys):
    example = f"Hm.</think>A call looks like this:\n{as_text('change', key='b')}"
    bench.ask(model.play(as_text("lookup", key="<b>", size=None), example), "compatible")
    Printer(bench.chat).update()
    page, printed = export.as_html("", bench.chat.entries), capsys.readouterr().out
    for words in ("this call as plain text", "“size” was null", "What the model wrote", "no opening tag", "only text"):
        assert words in page and words in printed
    assert as_text("lookup", key="<b>", size=None) in printed and '"size": null' in page and "<b>" not in page
    assert bench.ran == ["<b>"]


def test_the_inspector_and_the_markdown_export_show_what_was_written(model, bench):
    turn = bench.ask(model.play("lookup(key='a')", "Done."))
    for shown in (inspection.readable_reply(turn.replies[0]), export.as_markdown(bench.chat.entries)):
        assert "lookup(key='a')" in shown and "Repaired: " in shown


def test_the_call_command_repairs_as_the_loop_does(capsys, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    assert main(["call", "list_directory", '{"path": null}']) == 0
    assert "“path” was null" in capsys.readouterr().err
