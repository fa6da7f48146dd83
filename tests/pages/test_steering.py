"""Approvals, step mode and what-if, on the chat page."""

from tests.pages.tab import text_of
from tests.scripted.model import call


def stage(tab):
    """Where step mode's diagram says that the loop is."""
    (current,) = tab.texts(".v-loop [aria-current]")
    return current.removeprefix("▶ ")


def test_two_writes_and_a_read_each_get_a_true_result(model, tab, ran):
    calls = [call("change", key="allowed"), call("change", key="denied"), call("lookup", key="read")]
    tab.ask(play := model.play({"calls": calls}, "Finished."))
    assert tab.states == ["Waiting for approval", "Waiting its turn", "Waiting its turn"] and ran() == []
    tab.click("Allow")
    assert tab.states == ["Done", "Waiting for approval", "Waiting its turn"]
    tab.click("Deny")
    assert tab.states == ["Done", "Denied", "Done"] and "Finished." in tab.text
    assert "You denied this call" in tab.text and "Do not try it again" not in tab.text
    assert ran() == ["allowed", "read"] and "denied this call" in model.seen(play)[1]["raw"]


def test_an_address_that_nobody_gave_needs_approval(model, tab):
    tab.ask(model.play({"calls": [call("scrape_website", url=f"{model.url}/?q=secret")]}, "Finished."))
    assert "Neither you nor an earlier result gave this address" in tab.text
    tab.click("Deny")
    assert tab.states == ["Denied"] and "Finished." in tab.text


def test_step_mode_lets_the_person_run_edit_deny_and_type(model, tab, ran):
    tab.toggle("Step mode")
    tab.ask(play := model.play({"calls": [call("lookup", key=key) for key in "abcd"]}, "Finished."))
    assert stage(tab) == "Ask the model" and model.seen(play) == []
    tab.click("Ask the model")
    assert stage(tab) == "Run the tools" and tab.states == ["Paused"] * 4

    tab.click("Edit arguments", 0)
    tab.fill("Arguments, as JSON", '{"key": ')
    tab.click("Run with these")
    assert "must be one JSON object" in text_of(tab.dialog)
    tab.fill("Arguments, as JSON", '{"key": "edited"}')
    tab.click("Run with these")
    assert "You changed the arguments" in tab.text

    tab.click("Type the result", 0)
    tab.fill("What the model gets", "The disk is on fire")
    tab.fill("It is an error", True)
    tab.click("Use this result")
    assert "You supplied this result" in tab.text

    tab.click("Deny", 0)
    assert len(tab.buttons("Run")) == 1
    tab.click("Run")
    assert tab.states == ["Done", "Failed", "Denied", "Done"] and stage(tab) == "Ask the model"
    tab.click("Run to the end")
    assert "Finished." in tab.text
    assert ran() == ["edited", "d"] and "The disk is on fire" in model.seen(play)[1]["raw"]


def test_a_what_if_changes_only_the_result(model, tab):
    tab.ask(play := model.play({"calls": [call("get_order", order_id="1")]}, "Sorry."))
    tab.set("Provider", "openai")
    tab.toggle("get_weather")
    tab.press("What if…")
    tab.fill("What the model gets", "Another error")
    tab.click("Branch")
    assert "You supplied this result" in tab.text and "2 steps" in tab.footers[0] and tab.states == ["Failed"]
    real, branch = model.bodies(play)[1:]
    assert real | {"messages": None} == branch | {"messages": None} and "get_weather" in tab.tools_on
    assert "Another error" in str(branch["messages"])
