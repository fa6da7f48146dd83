import contextlib
import sys
from pathlib import Path

import psutil

from vitrina.agent.hosting.access import Access
from vitrina.agent.mcp import ServerConfig

HERE = Path(__file__).parent
VISITOR = Access()


def script(name="odd", *args, file="odd_server.py", **settings):
    return ServerConfig(name, command=sys.executable, args=(str(HERE / file), *args), **settings)


def tools_of(server):
    assert server.state == "ready", server.problem
    return {tool.name.partition("__")[2]: tool for tool in server.tools}


def alive(processes):
    living = []
    for process in processes:
        with contextlib.suppress(psutil.NoSuchProcess):
            if process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                living.append(process)
    return living


def listening(process):
    return [link.laddr for link in psutil.Process(process.pid).net_connections() if link.status == "LISTEN"]
