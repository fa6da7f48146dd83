"""The MCP client. The SDK is slow to import, so the modules that use it load only when a server connects."""

from vitrina.agent.mcp.config import ServerConfig, host_servers, parse_servers
from vitrina.agent.mcp.connections import Connections
from vitrina.agent.mcp.server import Server

__all__ = ["Connections", "Server", "ServerConfig", "host_servers", "parse_servers"]
