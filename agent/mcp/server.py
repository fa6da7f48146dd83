"""One MCP server, through all its connections. Everything here runs on the event loop, and any thread may read it."""

import asyncio
import threading
from pathlib import Path
from time import time
from typing import TYPE_CHECKING, Literal
from weakref import WeakSet
lazy from importlib.metadata import version

from vitrina.agent.chat import busy_chats
from vitrina.agent.errors import ToolError
from vitrina.agent.event_loop import in_thread
from vitrina.agent.hosting import host_log
from vitrina.agent.hosting.access import Access
from vitrina.agent.mcp import restarts
from vitrina.agent.mcp.config import ServerConfig
from vitrina.agent.mcp.results import as_output
from vitrina.agent.providers.sdks import load
from vitrina.agent.tool import Output, Tool, ToolContext
from vitrina.agent.transcript import Json

if TYPE_CHECKING:
    from vitrina.agent.mcp.link import Link

PING_SECONDS = 15
HELD_BACK = "This needs version 2.4 of the mcp package, which strands-agents holds back. Run: pip install --upgrade mcp"
CLOSED = "The connection was closed."
HOSTS_PROBLEM = "It has a problem on the host's side. Try again later."


class Server:
    """A server has one connection, which all calls share. If that ends, its tools stay, and the next call replaces it.

    So a server that dies at every start is started once for each call, and never in a loop.
    """

    def __init__(self, config: ServerConfig, access: Access, *, from_host: bool) -> None:
        self.config, self.name, self.from_host = config, config.name, from_host
        self._lent = from_host and not access.owner
        self.where = "the host's server" if self._lent else config.where
        self.tools: tuple[Tool, ...] = ()
        self.restarts = 0  # How often a lost connection has been replaced without the person asking.
        self.settled = threading.Event()  # Set unless it is connecting.
        self._guarded = not (access.owner or from_host)
        self._link: Link | None = None  # The last connection that succeeded or failed.
        self._links: WeakSet[Link] = WeakSet()  # This includes older ones, on which calls may still be running.
        self._problem = ""  # Why there is no connection at all.
        self._connected_at = 0.0
        self._ever_lost = False  # Whether a connection has ended by itself.
        self._loss_untold = False  # Whether no result has reported the last such loss yet.
        self._closed = self._removed = False
        self._calls = 0
        self._chats: set[Path] = set()  # The folders of the chats that have called it.
        self._connecting = asyncio.create_task(self._connect(asked=True))
        self._pinging = asyncio.create_task(self._keep_pinging())

    @property
    def state(self) -> Literal["connecting", "ready", "failed"]:
        if not self.settled.is_set():
            return "connecting"
        return "failed" if self.problem else "ready"

    @property
    def problem(self) -> str:
        link = self._link
        return self._worded(link.report if link else self._problem)

    def reconnect(self) -> None:
        self.settled.clear()
        self.restarts = 0
        if self._connected_at and self._link and self._link.problem:
            self._ever_lost = self._loss_untold = True
        self._disconnect("")
        self._connecting = asyncio.create_task(self._connect(asked=True))

    def close(self) -> None:
        """Disconnect once no running turn uses the server. A turn can outlive its tab, and needs the server's state."""
        self._closed = True
        self._pinging.cancel()
        self._disconnect_when_unused()

    def reopen(self) -> None:
        self._closed = False
        self._pinging = asyncio.create_task(self._keep_pinging())
        if self._problem == CLOSED:
            self.reconnect()

    def remove(self) -> None:
        self._removed = True
        self._pinging.cancel()
        for link in self._links:
            link.end("It was removed.")
        self._disconnect(CLOSED)

    def _worded(self, problem: str) -> str:
        """A visitor cannot mend the host's server, and its errors can name its address. So those go to the log."""
        if not self._lent or problem in ("", CLOSED):
            return problem
        host_log.tell(f"MCP server {self.name}: {problem}", topic=f"MCP {self.name}")
        return HOSTS_PROBLEM

    # Connecting

    async def _connect(self, *, asked: bool) -> None:
        """`asked` is false when this replaces a lost connection."""
        try:
            link = None if self.config.problem else await self._open()
            self._problem = self.config.problem
        except Exception as error:  # The SDK could not be imported.
            link, self._problem = None, str(error)
        if link and not link.problem:
            if self._connected_at and not asked:
                self.restarts += 1
                self._ever_lost = self._loss_untold = True
            self._connected_at = time()
        elif asked:
            self.tools = ()
        self._link = link
        self.settled.set()

    async def _open(self) -> Link:
        if (await in_thread(version, "mcp")).startswith("2.3."):
            raise ImportError(HELD_BACK)
        await in_thread(load, "vitrina.agent.mcp.link")
        from vitrina.agent.mcp.link import Link
        from vitrina.agent.mcp.tools import TRUSTED, VISITOR, make_tools

        async def take_tools(listing: list[Json]) -> None:
            self.tools = await in_thread(make_tools, self.name, listing, limits, self._call)

        if self.config.command and (ending := [old.task for old in self._links if old.problem]):
            await asyncio.wait(ending, timeout=5)  # The old process may hold a lock or a port that the new one needs.
        limits = VISITOR if self._guarded else TRUSTED
        self._links.add(link := Link(self.config, limits, take_tools))
        await link.settled.wait()
        return link

    async def _connection(self) -> Link | None:
        """Return the connection, after one attempt to replace it if it has ended. Parallel calls share that attempt."""
        under_way = not (self._connecting.done() or self._connecting.cancelling())
        if not under_way and (not self._link or self._link.problem):
            self._connecting = asyncio.create_task(self._connect(asked=False))
        while not self._connecting.done():  # Reconnect may replace the attempt meanwhile.
            await asyncio.wait([self._connecting])
        return self._link

    async def _keep_pinging(self) -> None:
        """A process is seen to end, but only a request shows that an HTTP server has gone, or has come back."""
        while self.config.url:
            await asyncio.sleep(PING_SECONDS)
            if link := self._link:
                await link.ping()
                if link.may_return:
                    await self._connection()

    def _disconnect_when_unused(self) -> None:
        if not self._closed:
            return
        if self._calls or any(chat.folder in self._chats for chat in busy_chats):
            asyncio.get_running_loop().call_later(0.2, self._disconnect_when_unused)
        else:
            self._disconnect(CLOSED)

    def _disconnect(self, problem: str) -> None:
        self._connecting.cancel()
        self._problem, self._link = problem, None
        for link in self._links:
            link.release()
        if problem:
            self.settled.set()

    # Calling

    async def _call(self, tool: Tool, remote_name: str, arguments: Json, context: ToolContext | None) -> Output:
        """Call a tool. If the server has lost its state since the chat last used it, the result says so."""
        self._calls += 1
        if context:
            self._chats.add(context.folder)
        try:
            return await self._attempt(tool, remote_name, arguments, context)
        finally:
            self._calls -= 1
            self._disconnect_when_unused()

    async def _attempt(
        self, tool: Tool, remote_name: str, arguments: Json, context: ToolContext | None, retry: bool = True
    ) -> Output:
        from vitrina.agent.mcp.link import CallFailed, SessionExpired

        link = None if self._removed else await self._connection()
        if self._removed:
            raise ToolError(f"The MCP server {self.name} was removed or replaced. Go on without its tools.")
        if not link or link.problem:
            raise ToolError(f"The MCP server {self.name} could not be reached, so the call did not run. {self.problem}")
        note = restarts.note(self.config) if self._must_tell(link, context) else ""
        try:
            self._check_unchanged(tool)
            result = await link.call(remote_name, arguments)
        except CallFailed as error:
            if retry and isinstance(error, SessionExpired):  # No other failure proves that the call did not run.
                return await self._attempt(tool, remote_name, arguments, context, retry=False)
            failure = f"The MCP server {self.name} {error}"
            if report := link.report:
                failure = failure.replace(report, self._worded(report))
        else:
            output, failure = await in_thread(as_output, result), ""
            if result.is_error:
                failure = self.config.hide(output.text) or "The tool failed, and its server did not say why."
        if self._lent:
            failure = host_log.without_address(failure, self.config.url)
        if note:
            self._loss_untold = False
        if failure:
            raise ToolError(f"{note}\n\n{failure}" if note else failure)
        return restarts.with_note(output, note) if note else output

    def _must_tell(self, link: Link, context: ToolContext | None) -> bool:
        if self._loss_untold:
            return True
        if not context or not (link.has_session or self._ever_lost):  # Without a session, reconnecting loses nothing.
            return False
        names = {tool.name for tool in self.tools}
        return restarts.is_news(context.entries, names, self._connected_at, restarts.note(self.config))

    def _check_unchanged(self, tool: Tool) -> None:
        """A turn keeps the tools that it began with, and the server may have listed others since."""
        from vitrina.agent.mcp.link import CallFailed

        now = next((each for each in self.tools if each.name == tool.name), None)
        if not now:
            raise CallFailed("no longer has this tool, so the call did not run.")
        if now.confirm and not tool.confirm:
            raise CallFailed("no longer marks this tool as read-only, so the call did not run. It now needs approval.")
