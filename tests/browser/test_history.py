"""Stops, faults and switches, as a person meets them. The `model` fixture fails a test on any invalid request."""

import re

from playwright.sync_api import expect

from tests.scripted.model import call

DONE = re.compile("Done")


def test_stop_keeps_the_finished_call_and_marks_the_other(model, tab):
    tab.send(model.play({"calls": [call("lookup", key="a"), call("lookup", key="b", seconds=30)]}))
    expect(tab.states).to_have_text([DONE, "Running"])
    tab.click("Stop")
    expect(tab.states).to_have_text([DONE, "Stopped"])
    tab.ask(after := model.play("Fine."), "Fine.")
    assert "value of a" in model.seen(after)[0]["raw"]


def test_after_stop_the_model_gets_its_sentences_and_no_half_call(model, tab):
    tab.send(model.play({"text": "One. Two.", "calls": [call("lookup", key="z" * 4000)], "rate": 30}))
    tab.sees("zzz")
    tab.click("Stop")
    tab.ask(f"go on {(after := model.play('Three.'))}", "Three.")
    assert "One. Two." in model.seen(after)[0]["raw"] and "zzz" not in model.seen(after)[0]["raw"]


def test_the_provider_can_change_after_a_turn_with_reasoning_and_an_odd_id(model, tab):
    labels = {"A": "Anthropic", "O": "OpenAI", "C": "OpenAI-compatible server"}
    paths = []
    for number, letter in enumerate("AOCACOA"):  # every ordered pair of wire protocols
        tab.pick("Provider", labels[letter])
        tab.settle()
        play = model.play({"think": "Hm.", "calls": [call("lookup") | {"id": "call.a:b"}]}, f"Answer {number}.")
        tab.ask(play, f"Answer {number}.")
        paths.append(model.seen(play)[0]["path"])
    assert paths[:3] == ["/v1/messages", "/v1/responses", "/v1/chat/completions"]


def test_with_every_tool_off_none_runs(model, app, tab):
    tab.pick("Assistant", "Customer support")
    tab.ask(model.play({"calls": [call("lookup", key="on")]}, "One."), "One.")
    for name in ("lookup", "change", "draw", "search_knowledge_base", "get_order", "cancel_order"):
        tab.toggle(name)
        tab.settle()
    tab.ask(play := model.play({"calls": [call("lookup", key="off")]}, "Two."), "Two.")
    assert app.ran == ["on"] and "tools" not in model.bodies(play)[0]


def test_odd_calls_each_get_a_card(model, app, tab):
    tab.pick("Provider", "OpenAI-compatible server")
    tab.settle()
    calls = [call("lookup", key=key) | {"index": 0, "id": None} for key in "abc"] + [{"name": "lookup", "raw": ""}]
    tab.ask(model.play({"calls": calls}, "Finished."), "Finished.")
    expect(tab.states).to_have_text([DONE] * 4)
    assert sorted(app.ran) == ["", "a", "b", "c"]


def test_a_call_cut_by_the_output_limit_does_not_run_and_says_why(model, app, tab):
    tab.ask(model.play({"calls": [{"name": "lookup", "raw": '{"key": "a'}], "finish": "length"}), "output limit cut")
    assert app.ran == []


def test_huge_results_show_what_was_cut(model, tab):
    tab.ask(model.play({"calls": [call("lookup", key=key, repeat=9000) for key in "abc"]}, "Finished."), "Finished.")
    expect(tab.main.get_by_text("the model got the start of 99,000 characters")).to_have_count(3)
    tab.main.get_by_text("What the model got").first.click()
    tab.sees("[Cut at 20,000 of 99,000 characters")
    tab.ask(model.play("Next."), "Next.")


def test_a_small_window_starts_with_few_tools_and_never_overflows_in_silence(model, tab):
    tab.pick("Provider", "Ollama")
    tab.settle()
    tab.ask(first := model.play("word " * 900 + "One."), "One.")
    assert len(model.bodies(first)[0]["tools"]) == 7  # the assistant's three, the person's three, and read_result
    for toggle in tab.locator(".st-key-toggles label").all():
        if not toggle.locator("input").is_checked():
            toggle.click()
            tab.settle()
    tab.ask(second := model.play("Two."), "the oldest turn was left out")
    assert len(model.seen(second)[0]["raw"]) / 4 < 4096 - 1024


def test_billed_tokens_and_context_are_separate_figures(model, tab):
    steps = [{"calls": [call("lookup")], "tokens": tokens} for tokens in (1000, 1500)]
    tab.ask(model.play(*steps, {"text": "Finished.", "tokens": 2200}), "Finished.")
    expect(tab.footers).to_contain_text(re.compile(r"3 steps .* billed 4,700 tokens in.* context 2,200"))


def test_a_fault_gets_a_sentence_and_retry_and_a_limit_gets_continue(model, tab):
    tab.ask(model.play({"status": [529] * 3}, "Never."), "Anthropic is overloaded")
    tab.ask(model.play({"text": "Half an answer here.", "cut": 2}), "dropped before the reply was finished")
    tab.click("Retry")
    tab.sees("answer here.")
    tab.send(model.play(*[{"calls": [call("lookup")]}] * 10, "Finished."))
    tab.sees("limit of 10 steps")
    tab.click("Continue")
    tab.sees("Finished.")
