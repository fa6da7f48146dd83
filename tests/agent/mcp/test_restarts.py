"""A server that dies, forgets its session or changes, and a host's file that changes."""

import json
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from tests.agent.mcp.helpers import HERE, alive, script, tools_of
from tests.agent.mcp.odd_server import TOOLS
from tests.scripted.model import call, until
from vitrina import Agent, Code
from vitrina.agent import settings
from vitrina.agent.displays import Note
from vitrina.agent.hosting.access import OWNER
from vitrina.agent.mcp import ServerConfig
from vitrina.tools.catalog import catalog

NOTE = "may have forgotten what earlier calls did"


@pytest.fixture
def pings(monkeypatch):
    monkeypatch.setattr("vitrina.agent.mcp.server.PING_SECONDS", 0.05)


def pid(result):
    return int(result.text.rpartition("\n")[2])


def kill(server, run):
    psutil.Process(pid(run(tools_of(server)["pid"]))).kill()
    until(lambda: server.state == "failed")


def results_of(agent, model, *names):
    """Have the agent call these tools of the odd server, one in each step."""
    agent.ask(model.play(*({"calls": [call(f"odd__{name}")]} for name in names), "Ok."), lambda call: True)
    return list(agent.chat.turn.results.values())


def test_parallel_calls_share_one_lasting_restart_and_model_and_person_are_told(session, run):
    [server] = session(script()).servers
    tools = tools_of(server)
    kill(server, run)
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(run, [tools["pid"]] * 4))
    later = run(tools["pid"])
    assert {pid(result) for result in results} == {int(later.text)} and later.displays == ()
    for result in results:
        note, shown = result.displays
        assert isinstance(note, Note) and "odd was restarted" in note.text and note.text in result.text
        assert shown == Code(later.text)
    assert (server.state, server.problem, server.restarts) == ("ready", "", 1)


def test_a_call_during_which_the_server_died_is_not_repeated_and_a_failure_carries_the_note_too(session, run):
    tools = tools_of(session(script()).servers[0])
    assert "may have taken effect" in run(tools["die"]).text
    failure = run(tools["error"], text="Out of ink").text
    assert NOTE in failure and "Out of ink" in failure
    assert "die" not in json.loads(run(tools["seen"]).text)


def test_a_server_that_dies_at_each_start_is_started_once_for_each_call(session, run, tmp_path, pings):
    starts, broken = tmp_path / "starts", tmp_path / "broken"
    code = f"""
import os, runpy
open({str(starts)!r}, "a").write("x")
if os.path.exists({str(broken)!r}): exit("No database.")
runpy.run_path({str(HERE / "odd_server.py")!r}, run_name="__main__")
"""
    [server] = session(ServerConfig("odd", command=sys.executable, args=("-c", code))).servers
    echo = tools_of(server)["echo"]
    broken.touch()
    kill(server, run)
    for _ in range(2):
        assert "did not run. It stopped running. Its last output: No database." in run(echo).text
    assert (starts.read_text(), server.state, "No database." in server.problem) == ("xxx", "failed", True)
    broken.unlink()
    assert NOTE in run(echo).text


def test_each_chat_that_used_the_old_process_is_told_once(model, session, run):
    connections = session(script())
    [server] = connections.servers
    first, second, newcomer = (Agent("anthropic:scripted", server.tools) for _ in range(3))

    def told(agent):
        return [NOTE in result.text for result in results_of(agent, model, "echo", "echo")]

    assert told(first) == told(second) == [False, False]
    kill(server, run)
    assert (told(first), told(second), told(newcomer)) == ([True, False], [True, False], [False, False])
    connections.reconnect("odd")
    assert told(first) == [True, False]


@pytest.mark.parametrize("used_before", [True, False])
def test_a_turn_that_outlives_its_tab_keeps_one_process_to_its_end(model, session, children, used_before):
    connections = session(script())

    def close_tab():
        connections.close()
        time.sleep(0.5)

    steps = ["odd__pid", "close_tab", "odd__pid"] if used_before else ["close_tab", "odd__pid", "odd__pid"]
    agent = Agent("anthropic:scripted", [*connections.servers[0].tools, close_tab])
    agent.ask(model.play(*({"calls": [call(name)]} for name in steps), "Ok."))
    results = [agent.chat.turn.results[each.id] for each in agent.chat.turn.calls if each.name == "odd__pid"]
    assert pid(results[0]) == pid(results[1]) and NOTE not in results[1].text
    until(lambda: not children())


@pytest.mark.parametrize("quirk", ["", "400"])
def test_a_site_that_forgot_its_session_gets_one_new_one_and_each_call_once(session, site, run, quirk):
    web = site(quirk=quirk)
    [server] = session(ServerConfig("web", url=web.url)).servers
    echo = tools_of(server)["echo"]
    web.sessions.clear()
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(run, [echo] * 4))
    assert {result.status for result in results} == {"done"} and any(NOTE in result.text for result in results)
    assert run(echo).text == '{"echo": {}}'
    assert (web.brain.seen.count("echo"), len(web.sessions), server.state) == (5, 1, "ready")


def test_the_status_follows_a_site_with_no_call_and_an_outage_keeps_the_session(session, site, relay, run, pings):
    web = site()
    line = relay(web.url)
    [server] = session(ServerConfig("web", url=line.url)).servers
    echo = tools_of(server)["echo"]
    with line.cut():
        until(lambda: server.state == "failed")
        assert run(echo).status == "failed"
    until(lambda: server.state == "ready")
    web.quirk = "down"
    until(lambda: server.problem == "It is not available (HTTP 502).")
    web.quirk = ""
    assert run(echo).text == '{"echo": {}}'
    assert web.brain.seen.count("initialize") == 1
    web.sessions.clear()
    until(lambda: server.restarts == 1)
    assert "web was reconnected" in run(echo).text


def test_a_site_that_was_down_at_first_is_found_when_it_is_up(session, site, pings):
    web = site(quirk="down")
    [server] = session(ServerConfig("web", url=web.url)).servers
    assert "502" in server.problem
    web.quirk = ""
    until(lambda: server.state == "ready")
    assert (len(server.tools), server.restarts) == (len(TOOLS), 0)


def test_an_sdk_server_without_sessions_is_seen_to_go_and_come_back(session, serve, children, run, pings):
    command = sys.executable, HERE / "notes_server.py"
    url = serve(*command, "0")
    [server] = session(ServerConfig("notes", url=url)).servers
    tools = tools_of(server)
    assert run(tools["add_note"], text="a").text == "Added note 1."
    [process] = children()
    process.kill()
    until(lambda: "Nothing answered" in server.problem)
    assert "did not run" in run(tools["add_note"], text="b").text
    serve(*command, url.removesuffix("/mcp").rpartition(":")[2])
    until(lambda: server.state == "ready")
    assert NOTE in run(tools["add_note"], text="c").text
    assert run(tools["list_notes"]).text == "c"


def test_a_restart_lists_the_tools_again_and_runs_none_that_is_gone_or_now_needs_approval(session, site, run):
    web = site([{"name": "gone"}, {"name": "read", "annotations": {"readOnlyHint": True}}])
    [server] = session(ServerConfig("web", url=web.url)).servers
    old = tools_of(server)
    web.brain.tools = [{"name": "read"}, {"name": "new"}]
    web.sessions.clear()
    assert "no longer has this tool" in run(old["gone"]).text
    assert "needs approval" in run(old["read"]).text
    assert list(tools_of(server)) == ["read", "new"] and not {"gone", "read"} & set(web.brain.seen)


def test_a_server_that_announces_new_tools_is_listed_again(session, run):
    [server] = session(script()).servers
    run(tools_of(server)["echo"], add_tool="fresh")
    until(lambda: "fresh" in tools_of(server))
    assert run(tools_of(server)["fresh"]).text == '{"fresh": {}}'


def test_reconnect_follows_the_hosts_file_and_a_broken_one_stays_reported(session, site):
    web, other = {"url": site().url}, {"url": site([{"name": "other"}]).url}
    settings.home().mkdir()
    file, connections = settings.home() / "mcp.json", session(ServerConfig("typed", **web))

    def reconnect(text):
        file.write_text(text)
        connections.reconnect("typed")
        assert connections.wait(30)
        return {server.name: server for server in connections.servers}

    first = reconnect(json.dumps({"mcpServers": {"changed": web, "same": web, "gone": web, "unwanted": web}}))
    connections.remove("unwanted")
    good = json.dumps({"mcpServers": {"changed": other, "same": web, "new": web, "unwanted": web}})
    second = reconnect(good)
    assert list(second) == ["changed", "same", "new", "typed"]
    assert second["same"] is first["same"] and list(tools_of(second["changed"])) == ["other"]
    assert reconnect("{") == second
    [problem] = catalog(OWNER, connections).problems
    assert str(file) in problem and "not valid JSON" in problem
    file.write_text(good)
    connections.add_host_servers()
    assert connections.wait(30)
    assert catalog(OWNER, connections).problems == [] and "unwanted__echo" in catalog(OWNER, connections).tools


def test_reconnect_ends_the_old_process_before_it_starts_the_new_one(session, children):
    connections = session(script())
    old = children()
    connections.reconnect("odd")
    until(lambda: set(children()) - set(old))
    assert not alive(old)
