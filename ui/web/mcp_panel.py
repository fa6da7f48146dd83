"""The panel for MCP servers."""

import streamlit as st
from markupsafe import Markup

from vitrina.agent.mcp import Server, parse_servers
from vitrina.ui.render import html
from vitrina.ui.web.session import Session
from vitrina.ui.web.widgets import show

EXAMPLE = '{"mcpServers": {"docs": {"url": "https://example.com/mcp"}}}'


def panel(session: Session) -> None:
    def add() -> None:
        for config in parse_servers(st.session_state["servers to add"]):
            session.servers.add(config)
        st.session_state["servers to add"] = ""

    servers = session.servers
    for server in servers.servers:
        with st.container(horizontal=True, vertical_alignment="center", border=True):
            show(_status(server))
            st.button("Reconnect", f"reconnect.{server.name}", on_click=session.later(servers.reconnect, server.name))
            st.button("Disconnect", f"remove.{server.name}", on_click=session.later(servers.remove, server.name))
    if session.access.owner:
        hint = "Starts the servers that are new in the file, ends those that are gone, and restarts those that changed."
        st.button("Reread mcp.json", help=hint, on_click=session.later(servers.add_host_servers))
    elif servers.problem:
        st.button("Try the host's servers again", on_click=session.later(servers.add_host_servers))
    with st.form("add servers"):
        st.text_area("Servers, in the usual mcpServers JSON", placeholder=EXAMPLE, key="servers to add")
        if session.access.owner and session.access.at_machine:
            st.caption(
                "A `command` runs on this computer with your rights. These servers last as long as this tab's session."
            )
        else:
            st.caption("From here, only servers with a `url` can be added. They last as long as this tab's session.")
        st.form_submit_button("Connect", on_click=session.later(add))


def _status(server: Server) -> Markup:
    tools = "1 tool" if len(server.tools) == 1 else f"{len(server.tools)} tools"
    state = {"ready": f"Ready, {tools}", "connecting": "Connecting…", "failed": "Failed"}[server.state]
    parts = [html.tag("strong", "", server.name), html.tag("div", "v-lead v-text", f"{state} · {server.where}")]
    if problem := server.problem:
        parts.append(html.note(problem, "error"))
        if server.tools:
            parts.append(html.note("The next call to one of its tools tries again."))
    elif server.restarts:
        what = "Restarted" if server.config.command else "Reconnected"
        times = "once" if server.restarts == 1 else f"{server.restarts} times"
        parts.append(html.note(f"{what} {times}, so it may have forgotten what earlier calls did.", "warning"))
    return html.join(parts)
