"""The Inspector, Tools and Compare pages, and MCP."""

import json
import re
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
from playwright.sync_api import expect

from tests.scripted.model import call, until

MCP_SERVER = {"command": sys.executable, "args": [str(Path(__file__).parents[1] / "agent" / "mcp" / "notes_server.py")]}


@pytest.mark.parametrize("name", ["Inspector", "Tools", "Compare"])
def test_a_direct_link_works_on_a_cold_server(own_app, visit, name):
    tab = visit(f"{own_app().url}/{name.lower()}")
    expect(tab.get_by_role("heading", level=1)).to_have_text(name)
    tab.go("Chat")
    tab.sees("Watch an AI agent work")


def test_the_inspector_shows_the_very_bytes_that_the_server_got(model, tab):
    calls = [call("lookup", key="é'\"$HOME`x`", seconds=0.3), call("lookup", key="b", seconds=0.3)]
    tab.ask(play := model.play({"think": "Hm.", "calls": calls}, "One."), "One.")
    tab.ask(model.play("Two."), "Two.")
    tab.button("Inspect").first.click()
    expect(tab.locator(".v-timeline .v-tool")).to_have_count(2)
    first, second = (bar.bounding_box() for bar in tab.locator(".v-timeline .v-tool").all())
    assert second["x"] < first["x"] + first["width"]
    tab.main.get_by_text("Sent again as before").click()
    tab.main.get_by_text(re.compile("Show all")).click()
    tab.sees("Call it before writing SQL")
    sent = model.seen(play)[1]["raw"]
    assert tab.download("Download the exact body").decode() == sent
    tab.click("Copy as curl")
    command = tab.evaluate("navigator.clipboard.readText()")
    assert "host-anthropic-key" not in command + tab.content()
    if sys.platform != "win32":
        subprocess.run(["sh", "-c", command], check=True, capture_output=True)
        assert model.seen(play)[2]["raw"] == sent and model.seen(play)[2]["headers"]["Authorization"].endswith(
            "host-anthropic-key"
        )


def test_a_tool_runs_from_its_form_and_can_be_reworded(model, tab):
    tab.go("Tools")
    tab.main.get_by_role("button", name="run_diagnostic", exact=True).click()  # far down the list
    expect(tab.get_by_role("heading", name="run_diagnostic")).to_be_in_viewport()
    tab.click("‹ Back to the list")
    tab.main.get_by_role("button", name="lookup", exact=True).click()
    tab.sees("def lookup(")
    tab.main.get_by_label("key", exact=True).fill("by hand")
    tab.click("Run")
    tab.sees("value of by hand")
    tab.type("Description", "Costs $5 or 6$ -> :smile: *now*", tab.main)
    assert "Costs $5 or 6$ -> :smile: *now*" in tab.sidebar.inner_text().replace("\u2060", "")
    tab.click("Copy as code")
    assert b'+    """Costs $5 or 6$ -> :smile: *now*"""' in tab.download("Download rewordings.diff")
    tab.reload()
    tab.go("Chat")
    tab.ask(play := model.play("Hello."), "Hello.")
    assert model.bodies(play)[0]["tools"][0]["description"] == "Costs $5 or 6$ -> :smile: *now*"


def test_a_broken_tool_file_names_its_line_and_reloads_when_saved(own_app, visit, tmp_path):
    file = tmp_path / "mine.py"
    file.write_text("from vitrina import tool\n\n@tool\ndef double(n: int) -> int\n    return 2 * n\n")
    tab = visit(own_app(VITRINA_TOOL_FILES=str(file)).url + "/tools")
    tab.sees("mine.py, line 4: SyntaxError")
    file.write_text(file.read_text().replace("-> int", "-> int:"))
    expect(tab.sidebar).to_contain_text("double")
    expect(tab.main).not_to_contain_text("SyntaxError")


def test_compare_streams_side_by_side_and_one_failure_hurts_no_other(model, app, tab):
    tab.go("Compare")
    tab.main.get_by_text("3", exact=True).click()
    tab.pick("Model C", "tour:chart", tab.main)
    tab.main.get_by_label("Question").fill(
        model.play(
            {"calls": [call("write_file", path="a.txt", content="A's")]},
            {"calls": [call("list_directory")]},
            "Finished.",
        )
    )
    tab.click("Compare")
    tab.sees("A script cannot follow")
    tab.click("Allow")
    tab.sees("Outcome ≠")
    expect(tab.locator(".v-tall tr").nth(1)).to_have_text(re.compile("answered.*answered.*failed"))
    assert tab.main.inner_text().count("a.txt (") + tab.main.locator("td", has_text=re.compile("^a.txt$")).count() == 1
    tab.click("Continue A as a chat")
    tab.ask(model.play({"calls": [call("read_file", path="a.txt")]}, "Read."), "1: A's")


def test_mcp_servers_survive_reruns_and_leave_no_process(model, own_app, visit, tmp_path):
    (tmp_path / "mcp.json").write_text(json.dumps({"mcpServers": {"one": MCP_SERVER}}))
    app = own_app(VITRINA_MCP_CONFIG=str(tmp_path / "mcp.json"), STREAMLIT_SERVER_DISCONNECTED_SESSION_TTL="0")

    def servers():
        found = set()
        for child in app.process.children(recursive=True):
            with suppress(psutil.NoSuchProcess):  # one that is just ending
                found |= {child.pid} if child.cmdline()[1:2] == MCP_SERVER["args"] else set()
        return found

    tab = visit(app.url + "/tools")
    tab.get_by_role("tab", name="MCP servers").click()
    tab.main.get_by_label("Servers, in the usual").fill(json.dumps({"mcpServers": {"two": MCP_SERVER}}))
    tab.click("Connect")
    expect(tab.main.get_by_text("Ready, 2 tools")).to_have_count(2)
    started = servers()
    for _ in range(10):
        tab.toggle("get_weather")
    tab.settle()
    assert len(started) == 2 and servers() == started
    tab.click("Disconnect")
    until(lambda: len(servers()) == 1)
    tab.go("Chat")
    tab.send(model.play({"calls": [call("one__list_notes"), call("one__add_note", text="Hi")]}, "Finished."))
    expect(tab.states).to_have_text([re.compile("Done"), "Waiting for approval"])
    tab.click("Allow")
    tab.sees("Finished.")
    tab.close()
    until(lambda: not app.process.children(recursive=True))


def test_mcp_servers_connect_again_when_a_lost_tab_comes_back(own_app, visit, relay, tmp_path):
    (tmp_path / "mcp.json").write_text(json.dumps({"mcpServers": {"one": MCP_SERVER}}))
    app = own_app(VITRINA_MCP_CONFIG=str(tmp_path / "mcp.json"), VITRINA_MODE="private")
    line = relay(app.url)
    tab = visit(line.url)
    expect(tab.sidebar).to_contain_text("one__list_notes")
    with line.cut():
        until(lambda: not app.process.children())
    until(lambda: app.process.children() and tab.screen()["live"])
    tab.settle()
    expect(tab.sidebar).not_to_contain_text("connection was closed")


def test_no_page_loads_anything_from_outside(app, tab):
    asked = []
    tab.on("request", lambda request: asked.append(request.url))
    tab.reload()
    for page in ("Inspector", "Tools", "Compare", "Chat"):
        tab.go(page)
        tab.settle()
        asked.append(tab.locator("link[rel~=icon]").evaluate("icon => icon.href"))
    assert len(asked) > 10 and [url for url in asked if not url.startswith((app.url, "data:", "blob:"))] == []
