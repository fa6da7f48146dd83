import json
import sys

from tests.agent.mcp.helpers import HERE
from tests.scripted.model import call


def test_a_field_that_is_left_empty_gets_the_tools_default(tab, ran):
    tab.go("Tools")
    tab.fill("key", "twice")
    tab.fill("repeat", 2)
    tab.click("Run")
    assert tab.texts(".v-arguments span") == ["key twice", "repeat 2"]
    assert tab.texts(".v-result") == ["value of twice value of twice"] and ran() == ["twice"]


def test_a_trial_sees_the_chats_files_and_changes_none(model, tab):
    tab.ask(model.play("Attached."), {"notes.txt": b"Original"})
    tab.go("Tools")
    tab.set("Tool", "write_file")
    tab.fill("path (required)", "notes.txt")
    tab.fill("content (required)", "From the trial")
    tab.click("Run")
    assert "-Original" in tab.text and "+From the trial" in tab.text
    tab.go("Chat")
    tab.ask(model.play({"calls": [call("read_file", path="notes.txt")]}, "Read."))
    assert "1: Original" in tab.text


def test_the_table_of_costs_counts_only_the_tools_that_are_on(tab):
    tab.go("Tools")
    tab.toggle("get_weather")
    costs = tab.rows(".v-tall")
    on = {name: int(tokens) for name, (_, state, tokens) in costs.items() if state == "on"}
    assert on.keys() == tab.tools_on | {"read_result"} and costs["get_weather"][1] == "off"
    assert f"add about {sum(on.values()):,} tokens" in tab.text


def test_the_source_of_the_hosts_own_tool_is_shown_only_to_the_host(visit):
    owner = visit()
    owner.go("Tools")
    assert "def lookup(" in owner.text
    visitor = visit(VITRINA_MODE="public", VITRINA_VISITOR_TOOLS="lookup")
    visitor.go("Tools")
    assert visitor.field("Tool").value == "lookup"
    assert "source is not shown to visitors" in visitor.text and "def lookup(" not in visitor.text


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
    tab.set("Tool", "odd__die")
    assert "copy of the open chat" not in tab.text
    tab.click("Run")
    assert "Failed · " in tab.texts(".v-lead")[-1] and "The next call" in tab.text
    tab.set("Tool", "odd__echo")
    tab.click("Run")
    assert tab.states == ["Done"] and "odd was restarted before this call" in tab.text
    assert "Ready, 8 tools" in tab.text and "Restarted once" in tab.text
    tab.click("Disconnect")
