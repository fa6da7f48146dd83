import json
import sys

import pytest

from tests.agent.mcp.helpers import HERE
from tests.scripted.model import call
from vitrina.tools.python import run_python

SHIPPING = '''
from typing import Literal
from pydantic import BaseModel, Field
from vitrina import tool

class Part(BaseModel):
    sku: str = Field(description="Its code.")
    size: Literal["S", "L"] | None = None
    parts: list[Part] = []

class Address(BaseModel):
    city: str
    notes: dict[str, int] = {}

@tool
def ship(parts: list[Part], to: Address, bill: Address | None = None, tags: list[int] = []) -> str:
    """Ship parts.

    Args:
        tags: Numbers for the box.
    """
    return repr((parts, to, bill, tags))
'''


@pytest.fixture
def shipping(tmp_path):
    (file := tmp_path / "shipping.py").write_text(SHIPPING)
    return file


def open_tool(tab, name):
    tab.go("Chat")
    tab.go("Tools")
    tab.press(name)


def sent(model, tab, name):
    """Ask something, and return the tool's definition as the model got it."""
    tab.go("Chat")
    tab.ask(play := model.play("Hello."))
    return next(tool for tool in model.bodies(play)[0]["tools"] if tool["name"] == name)


def test_a_field_that_is_left_empty_gets_the_tools_default(tab, ran):
    open_tool(tab, "lookup")
    tab.fill("key", "twice")
    tab.fill("repeat", 2)
    tab.click("Run")
    assert tab.texts(".v-arguments span") == ["key twice", "repeat 2"]
    assert tab.texts(".v-result") == ["value of twice value of twice"] and ran() == ["twice"]


def test_a_trial_sees_the_chats_files_and_changes_none(model, tab):
    tab.ask(model.play("Attached."), {"notes.txt": b"Original"})
    open_tool(tab, "write_file")
    tab.fill("path (required)", "notes.txt")
    tab.fill("content (required)", "From the trial")
    tab.click("Run")
    assert "-Original" in tab.text and "+From the trial" in tab.text
    tab.go("Chat")
    tab.ask(model.play({"calls": [call("read_file", path="notes.txt")]}, "Read."))
    assert "1: Original" in tab.text


def test_the_list_has_whole_descriptions_and_counts_only_the_tools_that_are_on(tab):
    tab.go("Tools")
    tab.press("get_weather is on. Switch it off")
    rows = tab.rows(".v-tools")
    on = {name: int(tokens) for name, (_, state, _, tokens) in rows.items() if state == "on"}
    assert on.keys() == tab.tools_on | {"read_result"} and rows["get_weather"][1] == "off"
    assert f"add about {sum(on.values()):,} tokens" in tab.text
    assert rows["run_python"][0] == run_python.description and rows["change"][2] == "yes"
    tab.press("Stop asking for change")
    assert tab.rows(".v-tools")["change"][2] == "no" and "No longer asks first" in tab.text
    tab.set("Show the tools that mention any of these words", "LOOKUP get_weather")
    assert tab.rows(".v-tools").keys() == {"lookup", "get_weather"}


def test_the_source_of_the_hosts_own_tool_is_shown_only_to_the_host(visit):
    open_tool(owner := visit(), "lookup")
    assert "def lookup(" in owner.text
    open_tool(visitor := visit(VITRINA_MODE="public", VITRINA_VISITOR_TOOLS="lookup"), "lookup")
    assert "source is not shown to visitors" in visitor.text and "def lookup(" not in visitor.text


def test_nested_arguments_have_fields_of_their_own(visit, shipping):
    open_tool(tab := visit(VITRINA_TOOL_FILES=str(shipping)), "ship")
    tab.fill("to.city (required)", "Vic")
    tab.click("Add an item", 0)
    tab.click("Add an item", 0)
    tab.click("Add an item")
    tab.fill("parts[0].sku (required)", "a")
    tab.fill("parts[0].parts[0].sku (required)", "b")
    tab.fill("parts[0].parts[0].size", "L")
    tab.fill("tags[0] (required)", 0)
    tab.fill("to.notes, as JSON", "{")
    tab.click("Run")
    assert "to.notes must be JSON" in tab.text and not tab.fields("bill.city (required)")
    tab.fill("to.notes, as JSON", '{"floor": 2}')
    tab.click("Run")
    parts = "[Part(sku='a', size=None, parts=[Part(sku='b', size='L', parts=[])])]"
    assert tab.texts(".v-result") == [f"({parts}, Address(city='Vic', notes={{'floor': 2}}), None, [0])"]


def test_rewordings_outlast_the_tab_until_the_code_says_something_else(model, visit, shipping):
    open_tool(tab := visit(VITRINA_TOOL_FILES=str(shipping)), "ship")
    tab.set("Description", "Send a parcel.")
    tab.set("Description of Part.sku", "As in the catalogue.")
    tab = visit()
    tab.set("Assistant", "Customer support")
    ship = sent(model, tab, "ship")
    assert ship["description"] == "Send a parcel." and "As in the catalogue." in str(ship["input_schema"])
    shipping.write_text(SHIPPING.replace("Ship parts.", "Ship spare parts."))
    ship = sent(model, tab, "ship")
    assert ship["description"] == "Ship spare parts." and "As in the catalogue." in str(ship["input_schema"])
    assert "replaces your rewording of ship" in tab.texts(".v-warning", tab.sidebar)[0]
    open_tool(tab, "ship")
    tab.click("Use mine again")
    assert tab.field("Description").value == "Send a parcel." and not tab.texts(".v-warning", tab.sidebar)
    tab.set("Description", "")
    assert sent(model, visit(), "ship")["description"] == "Ship spare parts."


def test_the_owner_switches_asking_either_way_for_good_but_an_import_never_switches_it_off(model, visit, ran):
    def states(tab):
        tab.go("Chat")
        tab.ask(model.play({"calls": [call("change", key="a")]}, {"calls": [call("lookup", key="b")]}, "End."))
        return tab.states

    open_tool(tab := visit(), "change")
    tab.toggle("Ask first")
    assert states(tab) == ["Done", "Done"]
    exported = tab.exported()
    open_tool(tab, "lookup")
    tab.toggle("Ask first")
    tab = visit()
    assert states(tab) == ["Done", "Waiting for approval"]
    tab.import_chat(exported)
    chat = tab.app.session_state.session.chat
    configs = [chat.config, *(entry.config for entry in chat.entries if entry.kind == "setup")]
    assert [config.ask_first for config in configs] == [{"lookup": True}] * 2
    assert states(tab)[-1] == "Waiting for approval" and ran() == ["a", "b", "a"]


def test_a_visitor_can_only_add_asking_and_rewords_within_a_limit(visit, monkeypatch):
    monkeypatch.setattr("vitrina.ui.web.choices.VISITOR_REWORDING", 100)
    open_tool(tab := visit(VITRINA_MODE="public", VITRINA_VISITOR_TOOLS="lookup,change"), "change")
    assert tab.field("Ask first").disabled
    session = tab.app.session_state.session
    session.choices.set_ask_first(session.chat, "change", False)
    open_tool(tab, "lookup")
    tab.toggle("Ask first")
    assert session.equipment().offered["change"].confirm and session.equipment().offered["lookup"].confirm
    tab.set("Description", "long " * 30)
    assert "100 characters in all" in tab.text and tab.field("Description").value == "Look a key up."


def test_an_assistant_as_a_tool_says_why_it_has_no_form_or_source(visit, shipping):
    shipping.write_text('from vitrina import Agent\nhelper = Agent("tour:").as_tool("helper", "It helps.")')
    open_tool(tab := visit(VITRINA_TOOL_FILES=str(shipping)), "helper")
    assert "so it has no source" in tab.text and "only when a model calls it" in tab.text and not tab.buttons("Run")


def test_a_broken_mcp_file_stays_reported_until_it_is_read_again_and_a_restart_shows(visit, tmp_path):
    file = tmp_path / "mcp.json"
    file.write_text("{")
    tab = visit(VITRINA_MCP_CONFIG=str(file))
    tab.go("Tools")
    tab.toggle("get_weather")
    assert tab.text.count("servers could not be read") == 1
    odd = {"command": sys.executable, "args": [str(HERE / "odd_server.py")]}
    file.write_text(json.dumps({"mcpServers": {"odd": odd}}))
    tab.click("Reread mcp.json")
    assert "could not be read" not in tab.text and "Ready, 8 tools" in tab.text
    tab.press("odd__die")
    assert "copy of the open chat" not in tab.text
    tab.click("Run")
    assert "Failed · " in tab.texts(".v-lead")[-1] and "The next call" in tab.text
    tab.press("‹ Back to the list")
    tab.press("odd__echo")
    tab.click("Run")
    assert tab.states == ["Done"] and "odd was restarted before this call" in tab.text
    assert "Ready, 8 tools" in tab.text and "Restarted once" in tab.text
    tab.click("Disconnect")
