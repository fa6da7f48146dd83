"""Stopping a turn while it is under way. The `model` fixture fails a test on any invalid request."""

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
