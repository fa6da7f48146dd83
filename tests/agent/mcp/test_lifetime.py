import json
import subprocess
import sys

import psutil
import pytest

from tests.agent.mcp.helpers import HERE, alive, script, tools_of
from tests.scripted.model import until
from vitrina import ToolError
from vitrina.agent import settings
from vitrina.agent.errors import Refused
from vitrina.agent.event_loop import submit
from vitrina.agent.mcp import ServerConfig

APP = """
import sys, threading
from vitrina.agent.hosting.access import OWNER
from vitrina.agent.mcp import Connections, ServerConfig

class Spy:
    def find_spec(self, name, *rest):
        if threading.current_thread().name == "vitrina-loop" and name.startswith(("mcp", "http", "jsonschema")):
            on_loop.append(name)

on_loop = []
sys.meta_path.insert(0, Spy())
connections = Connections(OWNER)
connections.add_host_servers()
assert not {"mcp", "mcp_types", "httpx2", "jsonschema"} & sys.modules.keys()
connections.add(ServerConfig("odd", command=sys.executable, args=(sys.argv[1], "stubborn")))
connections.add(ServerConfig("web", url=sys.argv[2]))
connections.wait(30)
print(*[server.state for server in connections.servers], on_loop, flush=True)
sys.stdin.read()
"""


def test_two_servers_ten_reruns_one_removed_and_the_session_ended_leave_no_process(session, children, run):
    entry = {"command": sys.executable, "args": [str(HERE / "odd_server.py")]}
    settings.home().mkdir()
    (settings.home() / "mcp.json").write_text(json.dumps({"mcpServers": {"a": entry, "b": entry}}))
    connections, pids = session(), set()
    for _ in range(10):
        connections.add_host_servers()
        assert connections.wait(30)
        pids |= {int(run(tools_of(server)["pid"]).text) for server in connections.servers}
    assert len(pids) == 2
    both = len(children())
    connections.remove("a")
    until(lambda: len(children()) == both / 2)
    assert run(tools_of(connections.servers[0])["echo"]).status == "done"
    connections.close()
    until(lambda: not children())


def test_close_ends_a_stubborn_server_and_its_child(session, children):
    connections = session(script("odd", "stubborn"))
    started = children()
    assert len(started) >= 2
    connections.close()
    until(lambda: not alive(started), 10)


@pytest.mark.parametrize("killed", [False, True])
def test_the_sdk_loads_late_and_off_the_loop_and_no_server_outlives_the_app(site, killed):
    command = [sys.executable, "-c", APP, HERE / "odd_server.py", site().url]
    with subprocess.Popen(command, cwd=HERE.parents[2], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as app:
        assert app.stdout.readline().strip() == b"ready ready []"
        started = psutil.Process(app.pid).children(recursive=True)
        assert len(started) >= 2
        if killed:
            app.kill()
    until(lambda: not alive(started), 10)


def test_a_turn_that_outlives_its_session_can_still_call_and_leaves_nothing(session, children, run):
    connections = session(script())
    tools = tools_of(connections.servers[0])
    under_way = submit(tools["slow"].function())
    connections.close()
    assert under_way.result().text == '{"slow": {}}'
    until(lambda: not children())
    assert run(tools["echo"]).status == "done"
    until(lambda: not children())
    with pytest.raises(Refused, match="ended"):
        connections.add(script("late"))


def test_remove_ends_calls_for_good(session, children, run):
    connections = session(script())
    tools = tools_of(connections.servers[0])
    hanging = submit(tools["hang"].function())
    until(lambda: "hang" in run(tools["seen"]).text)
    connections.remove("odd")
    with pytest.raises(ToolError, match="removed"):
        hanging.result(10)
    assert "was removed" in run(tools["echo"]).text
    until(lambda: not children())


def test_a_server_that_dies_says_so_and_a_call_or_reconnect_starts_it_again(session, children, run):
    connections = session(script())
    [server] = connections.servers
    tools = tools_of(server)
    assert "may have taken effect. It stopped running." in run(tools["die"]).text
    until(lambda: server.state == "failed")
    assert run(tools["echo"]).status == "done"
    assert server.state == "ready"
    connections.reconnect("odd")
    assert connections.wait(30)
    assert tools_of(server).keys() == tools.keys()
    psutil.Process(int(run(tools["pid"]).text)).kill()
    until(lambda: server.problem == "It stopped running.")


def test_a_call_that_a_restarted_site_turned_away_runs_once_on_a_new_connection(session, site, run):
    web = site()
    tools = tools_of(session(ServerConfig("web", url=web.url)).servers[0])
    web.sessions.clear()
    assert run(tools["echo"]).status == "done"
    assert web.brain.seen.count("echo") == 1
    assert len(web.sessions) == 1
    web.close()
    assert "Nothing answered" in run(tools["echo"]).text


def test_a_server_that_cannot_start_says_why_and_hurts_no_other(session, site, tmp_path):
    crash = ("-c", "import os; exit('bad key ' + os.environ['KEY'])")
    *failed, good = session(
        ServerConfig("missing", command=str(tmp_path / "nothing")),
        ServerConfig("crash", command=sys.executable, args=crash, env={"KEY": "hunter2"}),
        script("lost", cwd=str(tmp_path / "nowhere")),
        ServerConfig("locked", url=site(quirk="locked").url),
        script(),
    ).servers
    for server, words in zip(failed, ["nothing could not be started", "bad key •••", "cwd", "401"], strict=True):
        assert (server.state, server.tools, words in server.problem) == ("failed", (), True), server.problem
    assert good.state == "ready"


def test_an_sdk_that_strands_holds_back_is_named_with_the_cure(session, monkeypatch):
    monkeypatch.setattr("vitrina.agent.mcp.server.version", lambda package: "2.3.0")
    (server,) = session(script()).servers
    assert server.state == "failed" and "pip install --upgrade mcp" in server.problem


def test_a_silent_server_is_given_up_on_or_closed_while_connecting(session, children, monkeypatch):
    silent = ServerConfig("silent", command=sys.executable, args=("-c", "import sys; sys.stdin.read()"))
    connections = session()
    connections.add(silent)
    until(children)
    assert not connections.wait(0.01)
    connections.close()
    assert connections.wait(0)
    monkeypatch.setattr("vitrina.agent.mcp.link.CONNECT_SECONDS", 0.2)
    assert session(silent).servers[0].problem == "It did not answer within 0.2 seconds."
    until(lambda: not children())
