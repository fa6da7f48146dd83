"""The MCP client. The SDK is slow to import, so only `link` and `transports` use it, once a server is connected."""

from agent.mcp.config import ServerConfig, host_servers, parse_servers
from agent.mcp.connections import Connections, Server

__all__ = ["Connections", "Server", "ServerConfig", "host_servers", "parse_servers"]
