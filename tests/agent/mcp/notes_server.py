"""A tiny MCP server: `list_notes` only reads, `add_note` asks first. It speaks stdio, or HTTP if given a port."""

import sys

from mcp.server.mcpserver import MCPServer
from mcp_types import ToolAnnotations

server = MCPServer("notes", log_level="ERROR")
notes = []


@server.tool(annotations=ToolAnnotations(read_only_hint=True))
def list_notes() -> str:
    """List the notes"""
    return "\n".join(notes) or "There are no notes."


@server.tool()
def add_note(text: str) -> str:
    """Add a note"""
    notes.append(text)
    return f"Added note {len(notes)}."


if __name__ == "__main__":
    if sys.argv[1:]:
        server.run("streamable-http", host="127.0.0.1", port=int(sys.argv[1]))
    else:
        server.run()
