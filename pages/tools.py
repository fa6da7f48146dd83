"""A list of all tools. Each opens to what the model is told, its source, and a form that runs it without a model."""

import inspect
from dataclasses import replace

import streamlit as st
from markupsafe import Markup

from vitrina import Tool
from vitrina.agent import settings
from vitrina.agent.chat import Chat
from vitrina.agent.context import tool_tokens
from vitrina.agent.delegation import AgentTool
from vitrina.agent.execute import run_directly
from vitrina.agent.storage import chats
from vitrina.agent.storage.state import State
from vitrina.agent.transcript import Call
from vitrina.tools.catalog import catalog
from vitrina.tools.support.as_code.imports import is_built_in, is_mcp
from vitrina.ui.render import html, tool_list
from vitrina.ui.render.cards import call_card
from vitrina.ui.web import layout, mcp_panel, schema_form, setup_dialogs, tool_editor, widgets
from vitrina.ui.web.painter import Painter
from vitrina.ui.web.widgets import show

session = layout.begin_page()
tools = session.catalog.tools


def sees_files(tool: Tool) -> bool:
    return bool(tool.context_parameter) and not is_mcp(tool)


def source(tool: Tool) -> Markup:
    if isinstance(tool, AgentTool):
        if not (session.access.owner or tool.config.assistant):
            return html.note("The host's own agent is not shown to visitors.")
        own_tools = ", ".join(each.name for each in tool.tools()) or "none"
        about = f"This tool is an agent, so it has no source. Its tools: {own_tools}. Its system prompt:"
        return html.note(about) + html.folded(tool.config.system)
    if is_mcp(tool):
        return html.note("This tool runs on an MCP server, which does not share its source.")
    if not (session.access.owner or is_built_in(tool)):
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


def list_all() -> None:
    on = session.equipment().offered
    total = sum(tool_tokens(tool.spec) for tool in on.values())
    st.write(f"The tools that are on add about {total:,} tokens to every request, whether or not they are used.")
    hint = "Show the tools that mention any of these words"
    words = st.text_input(
        hint,
        key="tool words",
        type="search",
        placeholder=hint,
        live=True,
        label_visibility="collapsed",
        persist_state="session",
        width=420,
    )
    show(tool_list.table(session.catalog.groups, session.config, on, session.access.owner, words))


def show_one(tool: Tool) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        show(html.button("‹ Back to the list", action="show-tool", value=""), width="content")
        show(html.tag("h2", "v-tool-name", tool.name))
        tool_editor.ask_first(session, tool)
    told, tried = st.columns(2, gap="medium")
    with told:
        st.subheader("What the model sees", anchor=False)
        tool_editor.draw(session, tool)
    with tried:
        st.subheader("Run it yourself", anchor=False)
        if isinstance(tool, AgentTool):
            show(html.note("This tool is an agent, so it runs only when a model calls it in a chat."))
        else:
            form(tool)
    st.subheader("Source", anchor=False)
    show(source(tool))


def form(tool: Tool) -> None:
    fields = schema_form.Fields(tool.schema, tool.name, session.memory.form_sizes)
    with st.form(f"try.{tool.name}", enter_to_submit=not fields.has_buttons):
        values = fields.draw()
        if sees_files(tool):
            st.caption("It works on a copy of the open chat's files and sample shop, so the chat stays as it is.")
        if tool.confirm:
            st.caption("This tool may change something. Running it here does so at once, without asking.")
        if st.form_submit_button("Run", type="primary"):
            session.notice = ""
            with st.spinner("Running"):
                session.attempt(lambda: try_out(tool, values))
            if session.notice:
                widgets.notes([session.notice], "error")
                session.notice = ""
    Painter(session, session.chat, "trial").paint(session.memory.trial_cards.get(tool.name, []))


@st.fragment(run_every=1)
def keep_up() -> None:
    """Draw the page again when a tool file is saved, or an MCP server stops, comes back or changes its tools."""
    now = catalog(session.access, session.servers)
    if (now.tools, now.problems) != (tools, session.catalog.problems):
        st.rerun()


with st.container(horizontal=True, vertical_alignment="bottom"):
    st.title("Tools", anchor=False)
    show(setup_dialogs.buttons())
widgets.notes([*session.problems, session.notice], "error")
all_tools, mcp = st.tabs(["All tools", "MCP servers"])

with all_tools:
    if session.memory.shown_tool in tools:
        show_one(tools[session.memory.shown_tool])
    else:
        list_all()

with mcp:
    mcp_panel.panel(session)

if session.servers.servers or (session.access.owner and settings.paths("VITRINA_TOOL_FILES")):
    keep_up()
layout.end_page(session)
