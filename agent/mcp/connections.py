"""The MCP servers of one browser session. Any thread may call these methods; the work runs on the event loop."""

import time
from collections.abc import Sequence

from vitrina.agent.errors import Refused
from vitrina.agent.event_loop import on_loop
from vitrina.agent.hosting.access import Access
from vitrina.agent.mcp.config import ServerConfig, host_servers
from vitrina.agent.mcp.server import Server

VISITOR_SERVERS = 3


class Connections:
    """A session's servers. They connect in the background, so check each server's `state`, or call `wait`."""

    def __init__(self, access: Access) -> None:
        self.access = access
        self.servers: tuple[Server, ...] = ()
        self.problem = ""  # What was wrong with the host's file when it was last read.
        self._removed: set[str] = set()  # The names of the host's servers that the person has disconnected.
        self._closed = False

    @property
    def status(self) -> object:
        """A value that changes whenever a page that shows the servers must be drawn again."""
        return [(server.state, server.problem, server.tools) for server in self.servers]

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
        """Read the host's file, and connect to all its servers, including those that the person has disconnected."""
        self._removed.clear()
        self._read_file()

    @on_loop
    def remove(self, name: str) -> None:
        """Disconnect for good: calls under way fail, and so do later ones."""
        if server := self._named(name):
            self._drop(server)
            if server.from_host:
                self._removed.add(name)

    def reconnect(self, name: str) -> None:
        """Read the host's file again, and connect afresh. If its entry is unchanged, calls under way may finish."""
        server = self._named(name)
        if server and not self._closed:
            self._read_file()
            self._restart(server)

    def wait(self, seconds: float) -> bool:
        """Block until no server is connecting. False if the time ran out first."""
        deadline = time.monotonic() + seconds
        return all(server.settled.wait(max(0, deadline - time.monotonic())) for server in self.servers)

    @on_loop
    def close(self) -> None:
        """Disconnect each server once no running turn uses it. A later call connects for the rest of its turn."""
        self._closed = True
        for server in self.servers:
            server.close()

    @on_loop
    def reopen(self) -> None:
        """Undo `close`."""
        if self._closed:
            self._closed = False
            for server in self.servers:
                server.reopen()

    def _read_file(self) -> None:
        """If the file cannot be read, the servers stay as they are."""
        try:
            configs, self.problem = host_servers(self.access), ""
        except Refused as refusal:
            self.problem = str(refusal)
        else:
            self._follow(configs)

    @on_loop
    def _follow(self, configs: Sequence[ServerConfig]) -> None:
        """Start the entries that are new, end those that are gone, and replace those that have changed."""
        for server in self.servers:
            if server.from_host and server.config not in configs:
                self._drop(server)
        for config in configs:
            if not (self._named(config.name) or config.name in self._removed):
                self._start(config, from_host=True)
        places = {config.name: place for place, config in enumerate(configs)}
        self.servers = tuple(sorted(self.servers, key=lambda server: places.get(server.name, len(places))))

    @on_loop
    def _restart(self, server: Server) -> None:
        if server in self.servers and not self._closed:
            server.reconnect()

    def _start(self, config: ServerConfig, *, from_host: bool) -> None:
        if self._closed:
            raise Refused("This page's session has ended. Reload the page.")
        self.servers += (Server(config, self.access, from_host=from_host),)

    def _drop(self, server: Server) -> None:
        self.servers = tuple(other for other in self.servers if other is not server)
        server.remove()

    def _named(self, name: str) -> Server | None:
        return next((server for server in self.servers if server.name == name), None)
