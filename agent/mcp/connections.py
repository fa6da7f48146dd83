"""The MCP servers of one browser session. Any thread may call these methods; the work runs on the event loop."""

import asyncio
import threading
import time
from typing import TYPE_CHECKING, Literal
from weakref import WeakSet

from vitrina.agent.errors import Refused, ToolError
from vitrina.agent.event_loop import in_thread, on_loop
from vitrina.agent.hosting.access import Access
from vitrina.agent.mcp.config import ServerConfig, host_servers
from vitrina.agent.providers.sdks import load
from vitrina.agent.tool import Output, Tool
from vitrina.agent.transcript import Json

if TYPE_CHECKING:
    from vitrina.agent.mcp.link import Link

VISITOR_SERVERS = 3


class Server:
    """One server, as the page shows it. If it fails after being ready, it keeps its tools, which reconnect."""

    def __init__(self, config: ServerConfig, access: Access, *, from_host: bool) -> None:
        self.name, self.from_host = config.name, from_host
        self.where = "the host's server" if from_host and not access.owner else config.where
        self.state: Literal["connecting", "ready", "failed"] = "connecting"
        self.problem = ""
        self.tools: tuple[Tool, ...] = ()
        self._config, self._guarded, self._removed = config, not (access.owner or from_host), False
        self._settled = threading.Event()
        self._link: Link | None = None
        self._links: WeakSet[Link] = WeakSet()
        self._task = asyncio.create_task(self._stay_connected())

    def _reconnect(self) -> None:
        self._task.cancel()
        self._settled.clear()
        self.state, self.problem = "connecting", ""
        self._task = asyncio.create_task(self._stay_connected())

    def _close(self) -> None:
        self._task.cancel()
        self._settle("failed", "The connection was closed.")

    def _remove(self) -> None:
        self._removed = True
        self._close()
        for link in self._links:
            link.end("It was removed.")

    def _settle(self, state: Literal["ready", "failed"], problem: str = "") -> None:
        self.problem, self.state = problem, state
        self._settled.set()

    async def _stay_connected(self) -> None:
        link = None
        try:
            if self._config.problem:
                raise Refused(self._config.problem)
            await in_thread(load, "vitrina.agent.mcp.link")
            from vitrina.agent.mcp.tools import make_tools

            link = self._open(keep_open=True)
            await link.settled.wait()
            if link.problem:
                raise Refused(link.report)
            self.tools = await in_thread(make_tools, self.name, list(link.listing.values()), link.limits, self._call)
            link.listing.clear()
            self._settle("ready")
            await asyncio.wait([link.task])
            self._settle("failed", link.report)
        except Exception as error:
            self.tools = ()
            self._settle("failed", str(error))
        finally:
            if link:
                link.release()

    def _open(self, *, keep_open: bool) -> "Link":
        from vitrina.agent.mcp.link import Link
        from vitrina.agent.mcp.tools import TRUSTED, VISITOR

        self._link = Link(self._config, VISITOR if self._guarded else TRUSTED, keep_open=keep_open)
        self._links.add(self._link)
        return self._link

    async def _call(self, name: str, arguments: Json, retry: bool = True) -> Output:
        """Call a tool, connecting first if need be: a turn can outlive its browser session or the server's process."""
        from vitrina.agent.mcp.link import CallFailed, SessionExpired
        from vitrina.agent.mcp.results import as_output

        if self._removed:
            raise ToolError(f"The MCP server {self.name} was removed. Go on without its tools.")
        link = self._link if self._link and not self._link.problem else self._open(keep_open=False)
        try:
            result = await link.call(name, arguments)
        except CallFailed as error:
            if retry and isinstance(error, SessionExpired):
                return await self._call(name, arguments, retry=False)
            raise ToolError(f"The MCP server {self.name} {error}") from None
        output = await in_thread(as_output, result)
        if result.is_error:
            raise ToolError(self._config.hide(output.text) or "The tool failed, and its server did not say why.")
        return output


class Connections:
    """A session's servers. They connect in the background, so check each server's `state`, or call `wait`."""

    def __init__(self, access: Access) -> None:
        self.access = access
        self.servers: tuple[Server, ...] = ()
        self._closed = False

    @on_loop
    def add(self, config: ServerConfig) -> None:
        """Connect to a server that the person typed. Raises Refused unless they may, or if the name is taken."""
        if config.command and not (self.access.owner and self.access.at_machine):
            raise Refused("Only the owner, at the machine that runs this app, can add a server that is a command.")
        if self._named(config.name):
            raise Refused(f"There is a server called {config.name} already. Remove it, or choose another name.")
        if not self.access.owner and sum(not server.from_host for server in self.servers) >= VISITOR_SERVERS:
            raise Refused(f"You can add {VISITOR_SERVERS} servers. Remove one first.")
        self._start(config, from_host=False)

    def add_host_servers(self) -> None:
        """Connect to the host's servers that are not added yet. Raises Refused if their file cannot be read."""
        for config in host_servers(self.access):
            self._start(config, from_host=True)

    @on_loop
    def remove(self, name: str) -> None:
        """Disconnect for good: calls under way fail, and so do later ones."""
        if server := self._named(name):
            self.servers = tuple(other for other in self.servers if other is not server)
            server._remove()

    @on_loop
    def reconnect(self, name: str) -> None:
        """Connect afresh and list the tools again. Calls under way finish on the old connection."""
        if (server := self._named(name)) and not self._closed:
            server._reconnect()

    def wait(self, seconds: float) -> bool:
        """Block until no server is connecting. False if the time ran out first."""
        deadline = time.monotonic() + seconds
        return all(server._settled.wait(max(0, deadline - time.monotonic())) for server in self.servers)

    @on_loop
    def close(self) -> None:
        """Disconnect, once calls under way are over. A later call connects just for as long as it takes."""
        self._closed = True
        for server in self.servers:
            server._close()

    @on_loop
    def reopen(self) -> None:
        """Undo `close`."""
        if self._closed:
            self._closed = False
            for server in self.servers:
                server._reconnect()

    @on_loop
    def _start(self, config: ServerConfig, *, from_host: bool) -> None:
        if self._closed:
            raise Refused("This page's session has ended. Reload the page.")
        if not self._named(config.name):
            self.servers += (Server(config, self.access, from_host=from_host),)

    def _named(self, name: str) -> Server | None:
        return next((server for server in self.servers if server.name == name), None)
