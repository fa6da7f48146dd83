"""The panel for MCP servers."""

import streamlit as st

from vitrina.agent.mcp import parse_servers
from vitrina.ui.render import html
from vitrina.ui.web.session import Session
from vitrina.ui.web.widgets import show

EXAMPLE = '{"mcpServers": {"docs": {"url": "https://example.com/mcp"}}}'


def panel(session: Session) -> None:
    def add() -> None:
        for config in parse_servers(st.session_state["servers to add"]):
            session.servers.add(config)
        st.session_state["servers to add"] = ""

    for server in session.servers.servers:
        with st.container(horizontal=True, vertical_alignment="center", border=True):
            state = {"ready": f"Ready, {len(server.tools)} tools", "connecting": "Connecting…", "failed": "Failed"}
            about = html.tag("div", "v-lead v-text", f"{state[server.state]} · {server.where}")
            problem = html.note(server.problem, "error") if server.problem else html.NOTHING
            show(html.tag("strong", "", server.name) + about + problem)
            name, servers = server.name, session.servers
            st.button("Reconnect", f"reconnect.{name}", on_click=session.later(servers.reconnect, name))
            st.button("Disconnect", f"remove.{name}", on_click=session.later(servers.remove, name))
    with st.form("add servers"):
        st.text_area("Servers, in the usual mcpServers JSON", placeholder=EXAMPLE, key="servers to add")
        if session.access.owner and session.access.at_machine:
            st.caption(
                "A `command` runs on this computer with your rights. These servers last as long as this tab's session."
            )
        else:
            st.caption("From here, only servers with a `url` can be added. They last as long as this tab's session.")
        st.form_submit_button("Connect", on_click=session.later(add))
