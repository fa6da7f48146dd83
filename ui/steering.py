"""The controls with which a person steers a turn: approvals, step mode, what-if, retry and edit."""

from dataclasses import replace
from functools import partial

import streamlit as st

from agent import Agent, library, limits
from agent.access import Refused
from agent.actions import undecided_calls
from agent.chat import Chat
from agent.draft import parsed_arguments
from agent.transcript import Call, Decision, Result, Turn, last_setup, turns
from ui import dialogs
from ui.render import html
from ui.session import Session

STAGES = ("Your message", "Ask the model", "Run the tools", "Answer")


def call_buttons(session: Session, chat: Chat, call: Call) -> None:
    with st.container(horizontal=True, gap="xsmall"):
        yes = "Allow" if call.gate == "approval" else "Run"
        st.button(
            yes, f"allow.{chat.id}.{call.id}", type="primary", on_click=session.later(chat.decide, Decision(call.id))
        )
        st.button("Deny", f"deny.{chat.id}.{call.id}", on_click=session.later(chat.deny, call.id))
        if chat.agent and chat.agent.stepping:
            for label, dialog in {"Edit arguments": _edit_arguments, "Type the result": _type_result}.items():
                opener = session.later(session.open_dialog, dialog, chat, call)
                st.button(label, f"{label}.{chat.id}.{call.id}", on_click=opener)


def turn_buttons(session: Session, chat: Chat) -> None:
    """What can be done with a chat's last turn while nothing is running."""
    turn = chat.turn
    if chat.agent and chat.agent.stepping:
        _pause_buttons(session, chat, chat.agent)
    elif turn.over:
        if turn.halt:
            label = "Retry" if turn.halt.reason == "fault" else "Continue"
            st.button(label, type="primary", on_click=session.later(resume, session, chat))
        if not (turn.halt and turn.halt.reason == "fault"):
            st.button(
                "Retry", icon=":material/refresh:", type="tertiary", on_click=session.later(_retry, session, chat)
            )
        edit = session.later(session.open_dialog, _edit_message, chat)
        st.button("Edit my message", icon=":material/edit:", type="tertiary", on_click=edit)


def loop_diagram(turn: Turn, stage: int) -> str:
    marks = ['<span aria-current="step">▶ ' if at == stage else "<span>" for at in range(len(STAGES))]
    message, model, tools, answer = (f"{mark}{name}</span>" for mark, name in zip(marks, STAGES, strict=True))
    return html.wrap(
        "div", "v-loop", f"<b>Step {len(turn.replies) + (stage == 1)}</b>{message}→{model}⇄{tools}→{answer}"
    )


def resume(session: Session, chat: Chat) -> None:
    """A tour goes on as a tour, until it meets something that only a model can follow."""
    turn = chat.turn
    lost = bool(turn.halt and turn.halt.reason == "fault")
    chat.resume(session.agent("" if lost else _tour(chat)))


def _retry(session: Session, chat: Chat) -> None:
    """A tour starts over in a new chat, as its script counts on untouched sample data."""
    if tour := _tour(chat):
        session.new_chat()
        session.send(chat.turn.user.text, tour)
    else:
        chat.redo(session.agent())


def _tour(chat: Chat) -> str:
    """The tour that is playing in the last turn, if one is."""
    setup = last_setup(chat.entries)
    return setup.model if setup and setup.model.startswith("tour:") and len(turns(chat.entries)) == 1 else ""


def _pause_buttons(session: Session, chat: Chat, agent: Agent) -> None:
    steps = [call for call in undecided_calls(chat.turn) if call.gate == "step"]
    if len(steps) > 1 or not chat.turn.open_calls:
        label = "Run them all" if steps else "Ask the model"
        st.button(label, type="primary", icon=":material/step:", on_click=session.later(chat.resume, agent))
    st.button("Run to the end", on_click=session.later(chat.resume, replace(agent, stepping=False)))


@st.dialog("Edit your message", width="medium", on_dismiss=dialogs.close)
def _edit_message(session: Session, chat: Chat) -> None:
    with st.form("edit message", border=False):
        text = st.text_area("Your message", chat.turn.user.text, height=160)
        if st.form_submit_button("Send again", type="primary"):
            dialogs.finish(lambda: chat.redo(session.agent(), text))


@st.dialog("Edit the arguments", width="medium", on_dismiss=dialogs.close)
def _edit_arguments(session: Session, chat: Chat, call: Call) -> None:
    def run(arguments: str) -> None:
        if parsed_arguments(replace(call, arguments=arguments)) is None:
            raise Refused('The arguments must be one JSON object, such as {"city": "Madrid"}.')
        chat.decide(Decision(call.id, arguments))

    with st.form("edit arguments", border=False):
        arguments = st.text_area("Arguments, as JSON", call.arguments, height=160)
        if st.form_submit_button("Run with these", type="primary"):
            dialogs.finish(lambda: run(arguments))


@st.dialog("Type the result", width="medium", on_dismiss=dialogs.close)
def _type_result(session: Session, chat: Chat, call: Call) -> None:
    if result := _result_form(call.id, "", "Use this result"):
        dialogs.finish(lambda: chat.decide(result))


@st.dialog("What if the tool had said…", width="medium", on_dismiss=dialogs.close)
def what_if(session: Session, call_id: str) -> None:
    def branch(result: Result) -> None:
        session.show(library.branch(session.chat, result))
        resume(session, session.chat)

    st.caption("The agent goes on from your version in a new chat. This chat stays as it is.")
    for turn in turns(session.chat.entries):
        if call_id in turn.results and (result := _result_form(call_id, turn.results[call_id].text, "Branch")):
            dialogs.finish(partial(branch, result))


def _result_form(call_id: str, text: str, label: str) -> Result | None:
    with st.form("result", border=False):
        text = st.text_area("What the model gets", text, height=200, max_chars=limits.MESSAGE_CHARACTERS)
        failed = st.checkbox("It is an error")
        if st.form_submit_button(label, type="primary"):
            return Result(call_id, "failed" if failed else "done", text.strip() or "(no output)", by_person=True)
    return None
