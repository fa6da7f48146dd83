"""The buttons and dialogs that act on one tool call: allow, deny, edit it, type its result, or ask "what if"."""

from dataclasses import replace
from functools import partial

import streamlit as st

from vitrina.agent.chat import Chat
from vitrina.agent.draft import parsed_arguments
from vitrina.agent.errors import Refused
from vitrina.agent.hosting import limits
from vitrina.agent.storage import chats
from vitrina.agent.transcript import Call, Decision, Result, turns, unrun
from vitrina.ui.web import dialogs, widgets
from vitrina.ui.web.session import Session


def buttons(session: Session, chat: Chat, turn: str, call: Call) -> None:
    """`turn` is the id of the call's turn, as a model may use the same call id again in another version."""
    name = f"{turn}.{call.id}"
    allow = session.later(chat.decide, Decision(call.id), session.choices, turn)
    deny = session.later(chat.decide, unrun(call.id, "denied"), session.choices, turn)
    with st.container(horizontal=True, gap="xsmall"):
        st.button("Allow" if call.gate == "approval" else "Run", f"allow.{name}", type="primary", on_click=allow)
        st.button("Deny", f"deny.{name}", on_click=deny)
        if chat.stepping or call.gate == "step":
            for label, dialog in {"Edit arguments": _edit_arguments, "Type the result": _type_result}.items():
                opener = session.later(session.open_dialog, dialog, chat, turn, call)
                st.button(label, f"{label}.{name}", on_click=opener)


@st.dialog("Edit the arguments", width="medium", on_dismiss=dialogs.close)
def _edit_arguments(session: Session, chat: Chat, turn: str, call: Call) -> None:
    def run(arguments: str) -> None:
        edited = parsed_arguments(replace(call, arguments=arguments))
        if edited is None:
            raise Refused('The arguments must be one JSON object, such as {"city": "Madrid"}.')
        _decide(session, chat, turn, Decision(call.id, None if edited == parsed_arguments(call) else arguments))

    with st.form("edit arguments", border=False):
        arguments = st.text_area("Arguments, as JSON", call.arguments, height=160)
        if st.form_submit_button("Run with these", type="primary"):
            dialogs.finish(lambda: run(arguments))


@st.dialog("Type the result", width="medium", on_dismiss=dialogs.close)
def _type_result(session: Session, chat: Chat, turn: str, call: Call) -> None:
    if result := _result_form(Result(call.id, "done", ""), "Use this result"):
        dialogs.finish(partial(_decide, session, chat, turn, result))


def _decide(session: Session, chat: Chat, turn: str, outcome: Decision | Result) -> None:
    if not chat.decide(outcome, session.choices, turn):
        raise Refused(dialogs.MOVED_ON)


@st.dialog("What if the tool had said…", width="medium", on_dismiss=dialogs.close)
def what_if(session: Session, chat: Chat, call_id: str) -> None:
    def branch(result: Result) -> None:
        twin = chats.branch(chat, result)
        session.show(twin)
        twin.resume(twin.position, session.choices)

    turn = next((turn for turn in turns(chat.entries) if call_id in turn.results), None)
    if not turn:
        widgets.notes([dialogs.MOVED_ON], "error")
        return
    real, changes = turn.results[call_id], any(call.id == call_id and call.why == "changes" for call in turn.calls)
    st.caption("The agent goes on from your version in a new chat, with the same model and tools. This chat stays.")
    if changes and real.effects:
        st.caption("What this call changed stays in the new chat, unless you tick **It is an error**.")
    if result := _result_form(real, "Branch"):
        dialogs.finish(partial(branch, result))


def _result_form(real: Result, label: str) -> Result | None:
    with st.form("result", border=False):
        text = st.text_area("What the model gets", real.text, height=200, max_chars=limits.MESSAGE_CHARACTERS)
        failed = st.checkbox("It is an error", real.status != "done")
        if st.form_submit_button(label, type="primary"):
            return Result(real.call_id, "failed" if failed else "done", text.strip() or "(no output)", by_person=True)
    return None
