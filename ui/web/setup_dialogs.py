"""Two ways to take a set-up home: "Save as assistant" and "Copy as code"."""

import streamlit as st
from markupsafe import Markup

from vitrina.agent.errors import Refused
from vitrina.agent.transcript import turns
from vitrina.tools.support import assistant_files
from vitrina.tools.support.as_code.patch import Patch
from vitrina.tools.support.as_code.script import Script
from vitrina.tools.support.assistants import Assistant
from vitrina.ui.render import html
from vitrina.ui.web import dialogs
from vitrina.ui.web.session import Session
from vitrina.ui.web.widgets import notes, plain, show

KEPT = "It keeps the model, prompt, tools, rewordings, Ask first, tool choice, answer schema and limits, and no key."
QUESTION = "What can you do with your tools?"


def buttons() -> Markup:
    save, copy = (
        html.button("Save as assistant", action="save-assistant", value=""),
        html.button("Copy as code", action="copy-code", value=""),
    )
    return html.tag("div", "v-actions", save, copy)


@st.dialog("Save as assistant", on_dismiss=dialogs.close)
def save_assistant(session: Session) -> None:
    owner = session.access.owner
    st.caption(KEPT)
    with st.form("save assistant", border=False):
        name = st.text_input("Name", max_chars=assistant_files.NAME_CHARACTERS)
        replace = owner and st.checkbox("Replace the assistant that has this name")
        submitted = st.form_submit_button("Save" if owner else "Make the file", type="primary")
    if submitted and owner:
        dialogs.finish(lambda: _save(session, _assistant(session, name), replace))
    elif not owner and (submitted or name):
        _offer_file(session, name)


def _assistant(session: Session, name: str) -> Assistant:
    """A tool that the assistant lists but that is not loaded now, as when its MCP server is down, stays listed."""
    equipment = session.equipment()
    config, loaded = equipment.config, session.catalog.tools
    absent = [tool for tool in config.tools if tool not in loaded and config.toggled.get(tool, True)]
    tools = [*(tool.name for tool in equipment.tools), *absent]
    return assistant_files.from_config(name, config, tools, session.choices.assistants)


def _save(session: Session, assistant: Assistant, replace: bool) -> None:
    file = assistant_files.save(assistant, replace)
    session.choices.assistants[assistant.name] = assistant
    session.choices.pick_assistant(session.chat, assistant.name)
    session.choices.reset_assistant(session.chat, assistant.name)  # what was changed by hand is in the file now
    st.toast(plain(f"Saved as {file}"))


def _offer_file(session: Session, name: str) -> None:
    try:
        assistant = _assistant(session, name)
    except Refused as refusal:
        notes([str(refusal)], "error")
        return
    st.caption("It cannot be saved on this server. Put it in `assistants/` under your own Vitrina's `VITRINA_HOME`.")
    show(_file(assistant_files.file_name(assistant.name), assistant_files.as_toml(assistant), "toml"))


@st.dialog("Copy as code", width="large", on_dismiss=dialogs.close)
def copy_code(session: Session) -> None:
    equipment, choices = session.equipment(), session.choices
    first_question = next((turn.user.text for turn in turns(session.chat.entries)), "")
    script, provider = Script(equipment, first_question or QUESTION), equipment.client.provider.name
    st.caption("This script runs the same set-up. It holds no key and no attached file, and names your tools' folders.")
    if choices.urls.get(provider) or choices.regions.get(provider):
        script.left_out.append("The address or region that you typed is left out. Set it in the environment.")
    notes(script.left_out, "warning")
    show(_file("run_agent.py", script.text, "python"))
    if session.access.owner:
        _docstrings(Patch(session.catalog.tools.values(), equipment.config))


def _docstrings(patch: Patch) -> None:
    if patch.text:
        commands = "“git apply rewordings.diff” or “patch -p1 < rewordings.diff”"
        how = f"To put your rewordings into your own files, run {commands} in {patch.folder}"
        show(html.tag("p", "v-lead v-text", how) + _file("rewordings.diff", patch.text, "diff"))
    if patch.left_out:
        keys = ", ".join(patch.left_out)
        notes([f"No diff for these rewordings, as no place for them was found in your own files: {keys}."], "plain")


def _file(name: str, text: str, language: str) -> Markup:
    buttons = html.button("Copy", f"Copy {name}", copy=text), html.button(f"Download {name}", download=name, text=text)
    return html.tag("div", "v-actions", *buttons) + html.tag("div", "v-source", html.code(text, language))
