"""Every tool: what the model is told about it, its source, and a form that runs it without a model."""

import inspect
from dataclasses import replace
from functools import partial

import streamlit as st
from markupsafe import Markup

from vitrina import Table, Tool
from vitrina.agent import settings
from vitrina.agent.chat import Chat
from vitrina.agent.context import tool_tokens
from vitrina.agent.displays import Cell
from vitrina.agent.execute import run_directly
from vitrina.agent.rewording import reworded
from vitrina.agent.storage import chats
from vitrina.agent.storage.state import State
from vitrina.agent.transcript import Call
from vitrina.tools.catalog import catalog
from vitrina.ui.render import displays, html, inspection
from vitrina.ui.render.cards import call_card
from vitrina.ui.web import layout, mcp_panel, schema_form, widgets
from vitrina.ui.web.painter import Painter
from vitrina.ui.web.widgets import show

session = layout.begin_page()
config, tools = session.config, session.catalog.tools


def module_of(tool: Tool) -> str:
    return getattr(tool.function, "__module__", "") or ""


def is_mcp(tool: Tool) -> bool:
    return module_of(tool).startswith("vitrina.agent.mcp")


def sees_files(tool: Tool) -> bool:
    return bool(tool.context_parameter) and not is_mcp(tool)


def source(tool: Tool) -> Markup:
    if is_mcp(tool):
        return html.note("This tool runs on an MCP server, which does not share its source.")
    if not (session.access.owner or module_of(tool).startswith("vitrina.tools.")):
        return html.note("The host's own source is not shown to visitors.")
    try:
        return html.code(inspect.getsource(tool.function), "python")
    except OSError, TypeError:
        return html.note("Python cannot find this tool's source.")


def try_out(tool: Tool, values: dict[str, object]) -> None:
    """A trial changes nothing in the open chat: it gets a copy of its files and shop, which later trials share."""
    chat, memory = session.chat, session.memory
    original = f"{chat.id} {chat.position}"
    if memory.trial_chat and memory.trial_chat[0] == original:
        _, copy, results = memory.trial_chat
    else:
        copy, results = Chat.temporary(session.access, State(chat.state.history)), []
        if sees_files(tool):
            chats.copy_files(chat, copy)
            memory.trial_chat = original, copy, results
    arguments = schema_form.arguments(values)
    result = run_directly(tool, arguments, replace(copy.context, entries=(*copy.entries, *results)))
    if result.effects:
        results.append(result)
    memory.trial_cards = {tool.name: [call_card(Call("trial", tool.name, arguments, True), result.status, result)]}


@st.fragment(run_every=1)
def keep_up() -> None:
    """Draw the page again when a tool file is saved, or an MCP server stops, comes back or changes its tools."""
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
        reword = partial(session.choices.reword, session.chat, name)
        typed = widgets.bound(f"description.{name}", tool.description, reword)
        st.text_area("Description", height=150, max_chars=20_000, **typed)
        hint = "Reword it to see the model's choice change"
        if name in config.descriptions:
            hint = "Reworded for this chat, and this tab's new ones; empty the box to undo"
        st.caption(f"{hint}. With its schema, it costs about {tool_tokens(tool.spec)} tokens in every request.")
        show(html.tag("div", "v-inside", html.code(inspection.pretty(tool.schema), "json")))
    with tried:
        st.subheader("Run it yourself", anchor=False)
        with st.form(f"try.{name}"):
            values = schema_form.fields(tool.schema, f"argument.{name}")
            if sees_files(tool):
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
        Painter(session, session.chat, "trial").paint(session.memory.trial_cards.get(name, []))
    st.subheader("Source", anchor=False)
    show(source(tool))

with overview:
    on = session.equipment().offered
    every = {name: reworded(tool, config) for name, tool in tools.items()} | on
    groups = {tool.name: title for title, group in session.catalog.groups.items() for tool in group}
    rows: list[list[Cell]] = [
        [name, groups.get(name, "Comes with any other"), "on" if name in on else "off", tool_tokens(tool.spec)]
        for name, tool in every.items()
    ]
    total = sum(tool_tokens(tool.spec) for tool in on.values())
    st.write(f"The tools that are on add about {total:,} tokens to every request, whether or not they are used.")
    show(html.tag("div", "v-tall", displays.table(Table(["Tool", "Group", "State", "Tokens, estimated"], rows))))

with mcp:
    mcp_panel.panel(session)

if session.servers.servers or (session.access.owner and settings.paths("VITRINA_TOOL_FILES")):
    keep_up()
layout.end_page(session)
