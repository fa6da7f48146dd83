"""Saving a set-up as an assistant, copying it as code, and opening with the person's own tools."""

import subprocess
import sys
import tomllib

from tests.pages.conftest import OWN_TOOLS
from tests.scripted.model import call


def customise(tab):
    tab.set("Provider", "compatible")
    tab.open_settings()
    tab.set("System prompt", 'Say """hi""" \\ {x}\nand stop.')
    tab.set("Temperature", 0.3)
    tab.toggle("draw")
    tab.go("Tools")
    tab.press("lookup")
    tab.set("Description", 'Find "it".')
    tab.set("Description of key", "The key.")
    tab.toggle("Ask first")
    tab.go("Chat")


def request(model, tab):
    tab.ask(play := model.play("Hello."))
    (body,) = model.bodies(play)
    return body | {"messages": body["messages"][0]}


def test_a_saved_assistant_brings_back_the_whole_set_up(model, visit):
    customise(tab := visit())
    before = request(model, tab)
    tab.press("Save as assistant")
    tab.fill("Name", "general")
    tab.click("Save")
    assert "called “General” already" in tab.texts(".v-error", tab.dialog)[0]
    tab.fill("Name", "Mine")
    tab.click("Save")
    assert tab.field("Assistant").value == "Mine" and request(model, visit()) == before
    tab = visit()
    tab.set("Assistant", "General")
    tab.set("Provider", "anthropic")
    tab.go("Tools")
    tab.press("lookup")
    tab.set("Description", "For the others.")
    tab.toggle("Ask first")
    tab = visit()
    tab.set("Assistant", "Mine")
    assert request(model, tab) == before
    tab.ask(model.play({"calls": [call("lookup")]}, "End."))
    assert tab.states == ["Waiting for approval"]
    tab.go("Tools")
    tab.press("lookup")
    tab.set("Description", "")
    tab = visit()
    assert request(model, tab)["tools"][0]["function"]["description"] == "Look a key up."
    tab.open_settings()
    tab.click("Reset the prompt and tools")
    assert request(model, tab) == before
    tab.set("Assistant", "General")
    assert request(model, tab)["tools"][0]["function"]["description"] == "For the others."


def test_the_script_sends_the_request_that_the_page_sent(model, tab, tmp_path):
    customise(tab)
    tab.set("API key", "a-typed-key")
    tab.ask(play := model.play({"calls": [call("lookup", key="a")]}, "Found."))
    tab.press("Copy as code")
    script, diff = tab.texts(".v-source code", tab.dialog)
    (file := tmp_path / "run_agent.py").write_text(script, "utf-8")
    ran = subprocess.run([sys.executable, file], input="y\n", capture_output=True, text=True, cwd=tmp_path)
    assert ran.stdout == 'Allow lookup {"key": "a"}? [y/N] Found.\n', ran.stderr
    assert model.bodies(play)[1] == model.bodies(play)[0]
    assert "a-typed-key" not in script and "from own_tools import lookup, change" in script and "key: The key." in diff


def test_a_visitor_gets_files_with_none_of_the_hosts_paths_or_code(visit, tmp_path):
    tab = visit(VITRINA_MODE="public", VITRINA_VISITOR_TOOLS="lookup")
    tab.go("Tools")
    tab.press("lookup")
    tab.set("Description", "Find it.")
    tab.press("Copy as code")
    (script,) = tab.texts(".v-source code", tab.dialog)
    assert "lookup is left out" in script and OWN_TOOLS.stem not in script and "sys.path" not in script
    tab.press("Save as assistant")
    tab.fill("Name", "Mine")
    tab.click("Make the file")
    assert tomllib.loads(tab.texts(".v-source code", tab.dialog)[0])["descriptions"] == {"lookup": "Find it."}
    assert not (tmp_path / "home" / "assistants").exists()


def test_each_launch_opens_with_the_persons_tools_whatever_was_saved(visit, monkeypatch):
    theirs = {"lookup", "change", "draw"}
    visit().set("Assistant", "Customer support")
    tab = visit(VITRINA_ASSISTANT="Your tools")
    assert tab.tools_on == theirs and set(tab.texts(".v-yours button")) == theirs
    assert "calls your tools" in tab.text and "weather in Madrid" not in tab.text
    tab.toggle("lookup")
    tab.toggle("get_weather")
    assert visit().tools_on == {"change", "draw", "get_weather"}
    tab.set("Assistant", "General")
    monkeypatch.setattr("vitrina.ui.web.remembered._this_launch", {})  # as in a new process
    assert visit().tools_on == theirs


def test_many_added_tools_are_folded_in_the_sidebar(visit, monkeypatch):
    monkeypatch.setattr("vitrina.ui.web.sidebar.MOST_ADDED", 2)
    tab = visit()
    assert "lookup" not in tab.tools_on and "get_weather" in tab.tools_on
    tab.app.session_state["group.Your tools"] = True
    tab.run()
    assert "lookup" in tab.tools_on
