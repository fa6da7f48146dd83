"""The controls with which a person steers a turn: stop, approvals, step mode, what-if, retry and edit.

A button's key names what it acts on. So a click on a button that is out of date cannot reach its successor.
"""

from dataclasses import replace
from functools import partial

import streamlit as st

from vitrina.agent.actions import undecided_calls
from vitrina.agent.chat import Chat
from vitrina.agent.draft import parsed_arguments
from vitrina.agent.errors import Refused
from vitrina.agent.hosting import limits
from vitrina.agent.providers.tour import scripts
from vitrina.agent.storage import chats
from vitrina.agent.transcript import Call, Decision, Result, Turn, turns, unrun
from vitrina.ui.render import html
from vitrina.ui.web import dialogs, widgets
from vitrina.ui.web.session import Session

STAGES = ("Your message", "Ask the model", "Run the tools", "Answer")
MOVED_ON = "The chat has moved on since you opened this, so nothing was changed."


def stop_button(session: Session, chat: Chat) -> None:
    state = chat.state
    id = state.queue[0].message.id if chat.reading and state.queue else state.history.last
    st.button("Stop", f"stop.{id}", icon=":material/stop:", on_click=session.later(chat.stop, id))


def call_buttons(session: Session, chat: Chat, turn: str, call: Call) -> None:
    """`turn` is the id of the call's turn, as a model may use the same call id again in another version."""
    source, name = session.choices.agent, f"{turn}.{call.id}"
    allow = session.later(chat.decide, Decision(call.id), source, turn)
    deny = session.later(chat.decide, unrun(call.id, "denied"), source, turn)
    with st.container(horizontal=True, gap="xsmall"):
        st.button("Allow" if call.gate == "approval" else "Run", f"allow.{name}", type="primary", on_click=allow)
        st.button("Deny", f"deny.{name}", on_click=deny)
        if chat.stepping or call.gate == "step":
            for label, dialog in {"Edit arguments": _edit_arguments, "Type the result": _type_result}.items():
                opener = session.later(session.open_dialog, dialog, chat, turn, call)
                st.button(label, f"{label}.{name}", on_click=opener)


def turn_buttons(session: Session, chat: Chat, turn: Turn) -> None:
    """What can be done with a chat's last turn while nothing is running."""
    at, source = turn.position, session.choices.agent
    resume = session.later(chat.resume, at, source)
    if not turn.over:
        steps = [call for call in undecided_calls(turn) if call.gate == "step"]
        if len(steps) > 1 or not turn.open_calls:
            label = "Run them all" if steps else "Ask the model"
            st.button(label, f"step.{at}", type="primary", icon=":material/step:", on_click=resume)
        if steps or not turn.open_calls or chat.stepping:
            st.button("Run to the end", f"finish.{at}", on_click=session.later(chat.resume, at, source, True))
        return
    failed = turn.halt is not None and turn.halt.reason == "fault"
    if turn.halt:
        st.button("Retry" if failed else "Continue", f"resume.{at}", type="primary", on_click=resume)
    if not failed:
        retry = session.later(_redo, session, chat, turn, turn.user.text, turn.tour)
        st.button("Retry", f"retry.{at}", icon=":material/refresh:", type="tertiary", on_click=retry)
    elif tour := _tour_of(chat, turn):
        replay = session.later(_redo, session, chat, turn, scripts()[tour].question, tour)
        st.button("Play the tour again", f"replay.{at}", icon=":material/replay:", on_click=replay)
    edit = session.later(session.open_dialog, _edit_message, chat, turn)
    st.button("Edit my message", f"edit.{at}", icon=":material/edit:", type="tertiary", on_click=edit)


def loop_diagram(turn: Turn) -> str:
    stage = 2 if turn.open_calls else 1
    step = sum(bool(reply.calls) for reply in turn.replies) + (stage == 1)
    marks = ['<span aria-current="step">▶ ' if at == stage else "<span>" for at in range(len(STAGES))]
    message, model, tools, answer = (f"{mark}{name}</span>" for mark, name in zip(marks, STAGES, strict=True))
    return html.wrap("div", "v-loop", f"<b>Step {step}</b>{message}→{model}⇄{tools}→{answer}")


def _redo(session: Session, chat: Chat, turn: Turn, text: str, tour: str) -> bool:
    if tour in scripts() and chat.position == turn.position:
        chat.configure(lambda config: config.with_tools(scripts()[tour].tools))
    return chat.redo(turn.position, session.choices.agent, text, tour)


def _tour_of(chat: Chat, turn: Turn) -> str:
    """The tour that some version of this turn played."""
    history = chat.state.history
    tours = [history.message(id).tour for id in history.versions(turn.user.id)]
    return next((tour for tour in tours if tour in scripts()), "")


@st.dialog("Edit your message", width="medium", on_dismiss=dialogs.close)
def _edit_message(session: Session, chat: Chat, turn: Turn) -> None:
    def send(text: str) -> None:
        tour = turn.user.tour if text.strip() == turn.user.text else ""
        if not _redo(session, chat, turn, turn.user.text if tour else text, tour):
            raise Refused(MOVED_ON)

    st.caption("This adds a version of the turn. You can step back to this one.")
    with st.form("edit message", border=False):
        text = st.text_area("Your message", turn.user.text, height=160)
        if st.form_submit_button("Send again", type="primary"):
            dialogs.finish(lambda: send(text))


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
    if not chat.decide(outcome, session.choices.agent, turn):
        raise Refused(MOVED_ON)


@st.dialog("What if the tool had said…", width="medium", on_dismiss=dialogs.close)
def what_if(session: Session, chat: Chat, call_id: str) -> None:
    def branch(result: Result) -> None:
        session.show(twin := chats.branch(chat, result))
        twin.resume(twin.position, session.choices.agent)

    turn = next((turn for turn in turns(chat.entries) if call_id in turn.results), None)
    if not turn:
        widgets.notes([MOVED_ON], "error")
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
