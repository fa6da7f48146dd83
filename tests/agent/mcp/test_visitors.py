import asyncio
import gc
import json
import weakref
from urllib.parse import urlsplit

import psutil
import pytest

from tests.agent.mcp.helpers import VISITOR, script, tools_of
from tests.scripted.model import until
from vitrina.agent import settings
from vitrina.agent.errors import Refused
from vitrina.agent.event_loop import submit
from vitrina.agent.hosting.access import Access
from vitrina.agent.mcp import Connections, ServerConfig


@pytest.fixture
def visit(session, monkeypatch):
    """A visitor adds a loopback site, which passes for a public one."""
    monkeypatch.setattr("vitrina.agent.hosting.addresses.is_public", lambda address: True)
    return lambda web: session(ServerConfig("web", url=web.url), access=VISITOR).servers[0]


@pytest.mark.parametrize("access", [VISITOR, Access(owner=True), Access(at_machine=True)])
def test_a_command_takes_the_owner_at_the_machine(session, access):
    with pytest.raises(Refused, match="Only the owner"):
        session(script(), access=access)


def test_a_visitor_gets_three_servers_and_no_private_address(session, site):
    web = site()
    connections = session(*(ServerConfig(name, url=web.url) for name in "abc"), access=VISITOR)
    assert all("private or local" in server.problem for server in connections.servers)
    assert web.headers == []
    for name, words in [("a", "already"), ("d", "3 servers")]:
        with pytest.raises(Refused, match=words):
            connections.add(ServerConfig(name, url=web.url))


def test_a_listed_server_of_the_hosts_serves_a_visitor_without_showing_its_address(session, site, monkeypatch, run):
    settings.home().mkdir()
    (settings.home() / "mcp.json").write_text(json.dumps({"mcpServers": {"shared": {"url": site().url}}}))
    monkeypatch.setenv("VITRINA_VISITOR_MCP", "shared")
    connections = session(access=VISITOR)
    connections.add_host_servers()
    assert connections.wait(30)
    assert run(tools_of(connections.servers[0])["echo"]).status == "done"
    assert connections.servers[0].where == "the host's server"


def test_a_visitors_server_gets_no_proxy_cookie_or_open_stream(visit, site, monkeypatch, run):
    web, proxy = site(), site()
    monkeypatch.setenv("ALL_PROXY", proxy.url.removesuffix("/mcp"))
    web.url = web.url.replace("127.0.0.1", "tools.example")
    monkeypatch.setattr("vitrina.agent.hosting.addresses.public_addresses", loopback)
    assert run(tools_of(visit(web))["echo"]).status == "done"
    assert proxy.headers == []
    assert not any(headers["cookie"] for headers in web.headers)
    assert "GET /mcp" not in web.brain.seen


async def loopback(host, port):
    return ["127.0.0.1"]


def test_the_limit_is_on_what_is_held_at_once(visit, site, run):
    echo = tools_of(visit(site()))["echo"]
    assert [run(echo, pad=1_500_000).status for _ in range(3)] == ["done"] * 3
    assert "limit of 2 MB" in run(echo, pad=2_100_000).text
    assert run(echo).status == "done"


def test_a_visitors_server_cannot_fill_memory_another_way(visit, site, run):
    assert "compressed" in visit(site(quirk="gzip")).problem
    assert "past the limit" in visit(site([{"name": f"t{n}"} for n in range(101)])).problem
    assert "past the limit" in visit(site([{"name": "t", "description": "x" * 300_000}])).problem
    assert "too many requests" in run(tools_of(visit(site(quirk="pings")))["echo"]).text


def test_the_failure_of_a_hosts_server_is_for_the_log(session, site, monkeypatch, run, caplog):
    web = site()
    settings.home().mkdir()
    (settings.home() / "mcp.json").write_text(json.dumps({"mcpServers": {"failing": {"url": web.url}}}))
    monkeypatch.setenv("VITRINA_VISITOR_MCP", "failing")
    connections = session(access=VISITOR)
    connections.add_host_servers()
    assert connections.wait(30)
    web.close()
    text = run(tools_of(connections.servers[0])["echo"]).text
    assert "a problem on the host's side" in text and "Check the URL" not in text
    assert caplog.text.count("MCP server failing: ") == 1


def test_sessions_that_have_gone_leave_no_socket_task_or_server(site, monkeypatch):
    async def count_tasks():
        return len(asyncio.all_tasks())

    def sockets():
        return [each for each in psutil.Process().net_connections() if each.raddr and each.raddr.port == port]

    monkeypatch.setattr("vitrina.agent.hosting.addresses.is_public", lambda address: True)
    web, tasks, servers = site(), submit(count_tasks()).result(), weakref.WeakSet()
    port = urlsplit(web.url).port
    for access in [VISITOR, Access(owner=True)] * 5:
        connections = Connections(access)
        connections.add(ServerConfig("web", url=web.url))
        assert connections.wait(30) and connections.servers[0].tools
        servers.update(connections.servers)
        connections.close()
    del connections
    until(lambda: submit(count_tasks()).result() <= tasks and not sockets())
    gc.unfreeze()  # The first of them was alive when the SDK was imported.
    until(lambda: gc.collect() >= 0 and not servers, 5)
