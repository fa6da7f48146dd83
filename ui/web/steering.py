"""The settings that steer the model: tool choice, and a schema for the answer.

They belong to the open chat. As defaults they would surprise the person in the next one.
"""

from dataclasses import replace
from functools import partial

import streamlit as st

from vitrina.agent import output_schema, tool_choice
from vitrina.agent.chat import Chat
from vitrina.agent.transcript import Json, encodable
from vitrina.ui.render import html
from vitrina.ui.web.session import Session
from vitrina.ui.web.widgets import bound, bound_choice, notes

LABELS = {"": "Auto", "none": "None", "required": "Required (step 1)"}
EXAMPLE = '{"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]}'


def draw(session: Session) -> None:
    _tool_choice(session)
    _schema(session)


def reminder(session: Session) -> None:
    """One line for when the settings are out of sight."""
    config, set_up = session.config, []
    if choice := tool_choice.parse(config.tool_choice):
        set_up.append(f"Tool choice: {html.opening(tool_choice.named_tool(choice) or choice, 64)}")
    if config.output_schema.strip():
        set_up.append("Answers in JSON")
    broken = _choice_problem(session) or _schema_problem(session)
    notes([" · ".join([*set_up, "Needs fixing"] if broken else set_up)], "warning" if broken else "plain")


def _tool_choice(session: Session) -> None:
    choice = tool_choice.parse(session.config.tool_choice)
    named = [f"tool:{name}" for name in session.equipment().offered if name != "read_result"]
    options = list(dict.fromkeys([*LABELS, *named, choice]))  # the chosen tool may have been switched off since
    st.selectbox(
        "Tool choice",
        format_func=lambda option: LABELS.get(option) or f"{tool_choice.named_tool(option)} (step 1)",
        **bound_choice("tool_choice", options, choice, partial(_keep, session.chat, "tool_choice")),
    )
    notes([_choice_problem(session)], "warning")


def _schema(session: Session) -> None:
    text = session.config.output_schema
    st.text_area(
        "Answer schema",
        placeholder=EXAMPLE,
        max_chars=max(output_schema.most_characters(session.access.owner), len(text)),
        help="A JSON schema. The model must answer with JSON that fits it, and each answer is checked.",
        **bound("output_schema", text, partial(_keep, session.chat, "output_schema")),
    )
    notes([_schema_problem(session)], "warning")


def _keep(chat: Chat, setting: str, text: str) -> None:
    change: Json = {setting: encodable(text)}
    chat.configure(lambda config: replace(config, **change))


def _choice_problem(session: Session) -> str:
    choice = tool_choice.parse(session.config.tool_choice)
    why = choice and tool_choice.why_impossible(choice, session.equipment().offered)
    return why.text if why else ""


def _schema_problem(session: Session) -> str:
    why = output_schema.why_unusable(session.config.output_schema, session.access.owner)
    return why.text if why else ""
