"""Every tool: what the model is told about it, its source, and a form that runs it without a model."""

import inspect
from dataclasses import replace
from functools import partial

import streamlit as st

from vitrina import Table, Tool
from vitrina.agent import settings
from vitrina.agent.chat import Chat
from vitrina.agent.context import tool_tokens
from vitrina.agent.event_loop import submit
from vitrina.agent.execute import execute
from vitrina.agent.paging import cap
from vitrina.agent.storage import chats
from vitrina.agent.storage.state import State
from vitrina.agent.transcript import Call
from vitrina.tools.catalog import catalog, reworded
from vitrina.ui.render import displays, html, inspection
from vitrina.ui.render.cards import call_card
from vitrina.ui.web import layout, mcp_panel, schema_form, widgets
from vitrina.ui.web.painter import Painter

session = layout.enter()
config, tools = session.config, session.catalog.tools


def source(tool: Tool) -> str:
    module = getattr(tool.function, "__module__", "") or ""
    if module.startswith("vitrina.agent.mcp"):
        return html.note("This tool runs on an MCP server, which does not share its source.")
    if not (session.access.owner or module.startswith("vitrina.tools.")):
        return html.note("The host's own source is not shown to visitors.")
    try:
        return html.code(inspect.getsource(tool.function), "python")
    except (OSError, TypeError):
        return html.note("Python cannot find this tool's source.")


def try_out(tool: Tool, values: dict[str, object]) -> None:
    """A trial changes nothing in the open chat: it gets a copy of its files and shop, which later trials share."""
    chat = session.chat
    place, bench, results = st.session_state.get("bench", (None, None, []))
    if place != (chat.id, chat.position):
        bench, results = Chat.temporary(session.access, State(chat.state.history)), []
        if tool.context_parameter:  # no other tool can see files
            chats.copy_files(chat, bench)
            st.session_state.bench = (chat.id, chat.position), bench, results
    call = Call("trial", tool.name, schema_form.arguments(values), whole=True)
    context = replace(bench.context, entries=(*bench.entries, *results))
    result = cap(submit(execute(call, tools, context)).result(), None)
    if result.effects:
        results.append(result)
    st.session_state.trial = tool.name, call_card(call, result.status, result)


@st.fragment(run_every=1)
def reload_when_saved() -> None:
    now = catalog(session.access, session.servers)
    if (now.tools, now.problems) != (tools, session.catalog.problems):
        st.rerun()


st.title("Tools", anchor=False)
widgets.notes([*session.problems, session.notice], "error")
one, overview, mcp = st.tabs(["Look and try", "What they cost", "MCP servers"])

with one:
    name = st.selectbox("Tool", tools, key="shown tool", persist_state="session", width=360)
    tool = reworded(tools[name], config)
    told, tried = st.columns(2, gap="medium")
    with told:
        st.subheader("What the model sees", anchor=False)
        typed = widgets.bound(
            f"description.{name}", tool.description, partial(session.choices.reword, session.chat, name)
        )
        st.text_area("Description", height=150, max_chars=20_000, **typed)
        hint = (
            "Reworded for this chat, and this tab's new ones; empty the box to undo"
            if name in config.descriptions
            else "Reword it to see the model's choice change"
        )
        st.caption(f"{hint}. With its schema, it costs about {tool_tokens(tool.spec)} tokens in every request.")
        st.html(html.wrap("div", "v-inside", html.code(inspection.pretty(tool.schema), "json")))
    with tried:
        st.subheader("Run it yourself", anchor=False)
        with st.form(f"try.{name}"):
            values = schema_form.fields(tool.schema, f"argument.{name}")
            if tool.context_parameter:
                st.caption("It works on a copy of the open chat's files and sample shop, so the chat stays as it is.")
            if tool.confirm:
                st.caption("This tool changes something. Running it here does so at once.")
            if st.form_submit_button("Run", type="primary"):
                session.notice = ""
                with st.spinner("Running"):
                    session.attempt(lambda: try_out(tool, values))
                if session.notice:
                    widgets.notes([session.notice], "error")
                    session.notice = ""
        tried_name, card = st.session_state.get("trial", ("", ""))
        Painter(session, session.chat, st.container(gap=None), "trial").paint([card] * (tried_name == name))
    st.subheader("Source", anchor=False)
    st.html(source(tool))

with overview:
    on = session.agent().offered
    specs = {name: reworded(tool, config).spec for name, tool in tools.items()} | {
        name: tool.spec for name, tool in on.items()
    }
    groups = {tool.name: title for title, group in session.catalog.groups.items() for tool in group}
    rows = [
        [name, groups.get(name, "Comes with any other"), "on" if name in on else "off", tool_tokens(spec)]
        for name, spec in specs.items()
    ]
    total = sum(tool_tokens(tool.spec) for tool in on.values())
    st.write(f"The tools that are on add about {total:,} tokens to every request, whether or not they are used.")
    st.html(html.wrap("div", "v-tall", displays.table(Table(["Tool", "Group", "State", "Tokens, estimated"], rows))))  # type: ignore[arg-type]

with mcp:
    mcp_panel.panel(session)

if session.access.owner and settings.paths("VITRINA_TOOL_FILES"):
    reload_when_saved()
layout.leave(session)
