import subprocess

import psutil
import pytest

from tests.agent.mcp.helpers import alive, listening, script, tools_of
from tests.agent.mcp.odd_server import Site
from tests.scripted.model import until
from vitrina.agent.hosting.access import OWNER
from vitrina.agent.mcp import Connections, ServerConfig


@pytest.fixture
def children():
    """Lists the processes started since the test began."""
    before = set(psutil.Process().children(recursive=True))
    return lambda: alive(set(psutil.Process().children(recursive=True)) - before)


@pytest.fixture
def session():
    """Opens a page session with these servers, and waits for them."""
    opened = []

    def session(*configs, access=OWNER):
        opened.append(connections := Connections(access))
        for config in configs:
            connections.add(config)
        assert connections.wait(30)
        return connections

    yield session
    for connections in opened:
        connections.close()


@pytest.fixture
def site():
    sites = []

    def site(*args, **kwargs):
        sites.append(Site(*args, **kwargs))
        return sites[-1]

    yield site
    for each in sites:
        each.close()


@pytest.fixture(params=["stdio", "http"])
def odd(request, session, site):
    """The odd server's tools, over each transport."""
    config = script() if request.param == "stdio" else ServerConfig("odd", url=site().url)
    return tools_of(session(config).servers[0])


@pytest.fixture
def serve():
    """Starts an HTTP server's command, checks that it listens on loopback alone, and returns its URL."""
    started = []

    def serve(*command, **options):
        started.append(subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, **options))
        [(host, port)] = until(lambda: listening(started[-1]))
        assert host == "127.0.0.1"
        return f"http://{host}:{port}/mcp"

    yield serve
    for process in started:
        process.kill()
        process.wait()
