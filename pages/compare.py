"""One question to several set-ups at once."""

from dataclasses import replace

import streamlit as st

from vitrina.agent import providers
from vitrina.agent.chat import Chat
from vitrina.agent.errors import Refused
from vitrina.agent.providers.tour import Script, script_of, scripts
from vitrina.agent.storage import chats
from vitrina.agent.storage.state import State
from vitrina.agent.transcript import Json
from vitrina.ui.render import comparison, html
from vitrina.ui.render.turns import Answer
from vitrina.ui.web import layout, widgets
from vitrina.ui.web.choices import PICKABLE
from vitrina.ui.web.painter import Painter, follow
from vitrina.ui.web.transcript_view import LastTurn
from vitrina.ui.web.widgets import show

session = layout.begin_page()
choices, state = session.choices, st.session_state
NAMES = "ABCD"


def kept(key: str) -> Json:
    """Arguments for a widget whose value outlasts a visit to another page."""
    return {"key": key, "persist_state": "session"}


def models() -> list[str]:
    """The sidebar's model first, then those of every provider that is ready, then the tours."""
    set_up = [name for name in PICKABLE if choices.client(name).configured or name in choices.keys]
    ready = [name for name in set_up if not choices.client(name).missing]
    known = [f"{name}:{model}" for name in ready for model in choices.client(name).known_models or [""]]
    current = [] if session.client.missing else [choices.named_in_full(session.config.model)]
    return list(dict.fromkeys([*current, *known, *(f"tour:{name}" for name in scripts())]))


def column_of(name: str) -> tuple[str, Chat, Script | None]:
    """A column's title, its chat, and the tour that it plays. It starts from the sidebar's set-up."""
    model, prompt = state[f"model of {name}"].strip(), state[f"prompt of {name}"].strip()
    if not model:
        raise Refused(f"Pick a model for {name}.")
    config, tour = replace(session.config, stepping=False), script_of(model)
    providers.find(model)  # refuses a provider that does not exist
    config = tour.with_its_tools(config) if tour else replace(config, model=model)
    title = f"{name} · {model}"
    if not state[f"tools of {name}"]:
        config, title = replace(config.with_only([]), tool_choice=""), f"{title}, no tools"
    if prompt:
        config, title = replace(config, system=prompt), f"{title}, own prompt"
    return title, Chat.temporary(session.access, State(config=config)), tour


def stop(compared: dict[str, Chat]) -> None:
    for chat in compared.values():
        chat.stop()


def start() -> None:
    columns = [column_of(name) for name in NAMES[: state["set-ups"]]]
    question = state.question.strip() or next((tour.question for _, _, tour in columns if tour), "")
    if not question:
        raise Refused("Type a question first.")
    stop(session.memory.compared)
    compared = session.memory.compared = {}
    for title, chat, tour in columns:
        chat.send(question, choices, tour=tour.name if tour else "")
        compared[title] = chat


def continue_as_chat(chat: Chat) -> None:
    copied_already = session.chat.state.history is chat.state.history  # as after a double click
    session.show(session.chat if copied_already else chats.copy(chat, chat.state))


with st.container(horizontal=True, vertical_alignment="bottom"):
    st.title("Compare", anchor=False)
    count = st.segmented_control("Set-ups", [2, 3, 4], default=2, required=True, **kept("set-ups"))
for name, column in zip(NAMES, st.columns(count, border=True), strict=False):
    with column, st.container(gap="xsmall"):
        st.selectbox(f"Model {name}", models(), accept_new_options=True, **kept(f"model of {name}"))
        with st.container(horizontal=True, vertical_alignment="center"):
            st.toggle(f"Tools for {name}", name != "B", **kept(f"tools of {name}"))
            with st.popover(f"Prompt for {name}", type="tertiary"):
                st.text_area("System prompt", placeholder="The sidebar's", width=420, **kept(f"prompt of {name}"))
with st.form("compare", border=False), st.container(horizontal=True, vertical_alignment="bottom"):
    st.text_input("Question", placeholder="Leave it empty for a tour's own question", **kept("question"))
    st.form_submit_button("Compare", type="primary", on_click=session.later(start))
widgets.notes([session.notice], "error")

compared = session.memory.compared
asked, stop_slot, columns, summary = st.empty(), st.empty(), st.empty(), st.empty()
if compared:
    question = next(iter(compared.values())).turn.user.text
    show(html.tag("p", "v-lead v-text", f"Asked: {html.opening(question, 300, 3)}"), asked)
if any(not chat.turn.over for chat in compared.values()):
    stop_slot.container().button("Stop", icon=":material/stop:", on_click=session.later(stop, compared))
views, buttons = [], []
for (title, chat), column in zip(compared.items(), columns.container().columns(len(compared) or 1), strict=False):
    with column:
        show(html.tag("p", "v-group", title))
        views.append(LastTurn(Painter(session, chat, f"column-{title[0]}"), Answer(buttons=False), chat.turn))
        buttons.append(st.empty())
for _ in follow(session, *compared.values()):
    for view in views:
        view.paint()

for (title, chat), slot in zip(compared.items(), buttons, strict=True):
    if chat.turn.over:
        keep = session.later(continue_as_chat, chat)
        slot.container().button(f"Continue {title[0]} as a chat", f"continue.{chat.id}", on_click=keep)
if compared and all(chat.turn.over for chat in compared.values()):
    stop_slot.empty()
    table = comparison.table({title: chat.turn for title, chat in compared.items()})
    show(html.tag("div", "v-tall", table), summary.container())
layout.end_page(session)
