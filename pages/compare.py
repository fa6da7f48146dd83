"""One question to several set-ups at once."""

from dataclasses import replace

import streamlit as st

from agent import Agent, library
from agent.access import Refused
from agent.chat import Chat
from agent.providers.tour import scripts
from agent.transcript import Json
from ui import shell, warmup, widgets
from ui.choices import PICKABLE
from ui.conversation import LastTurn
from ui.painter import Painter, follow
from ui.render import comparison, html
from ui.render.turns import Answer

session = shell.enter("compare")
choices, state = session.choices, st.session_state
NAMES = "ABCD"


def kept(key: str) -> Json:
    """Arguments for a widget whose value outlasts a visit to another page."""
    return {"key": key, "persist_state": "session"}


def models() -> list[str]:
    """The sidebar's model first, then those of every provider that is ready, then the tours."""
    ready = [
        name
        for name in PICKABLE
        if not choices.login(name).missing and (PICKABLE[name].configured() or name in choices.keys)
    ]
    known = [
        f"{name}:{model}" for name in ready for model in choices.login(name).known_models or [choices.model_of(name)]
    ]
    current = [] if choices.provider.missing else [choices.model]
    return list(dict.fromkeys([*current, *known, *(f"tour:{name}" for name in scripts())]))


def agent_of(name: str) -> Agent:
    agent = session.agent(state[f"model of {name}"])
    tools = agent.tools if state[f"tools of {name}"] else ()
    return replace(agent, tools=tools, system=state[f"prompt of {name}"].strip() or agent.system, stepping=False)


def stop() -> None:
    for chat in state.get("compared", {}).values():
        chat.stop()


def start() -> None:
    agents = {name: agent_of(name) for name in NAMES[: state["set-ups"]]}
    tours = [scripts()[model] for agent in agents.values() if (model := agent.model.removeprefix("tour:")) in scripts()]
    question = state.question.strip() or next((tour.question for tour in tours), "")
    state.question = question
    if not question:
        raise Refused("Type a question first.")
    stop()
    state.compared, state.compared_agents = {}, agents
    for name, agent in agents.items():
        chat = Chat.temporary(session.access)
        chat.send(question, agent)
        differences = ", no tools" * (not agent.tools) + ", own prompt" * bool(state[f"prompt of {name}"].strip())
        state.compared[f"{name} · {agent.model}{differences}"] = chat


def continue_as_chat(chat: Chat, name: str) -> None:
    session.show(library.copy(chat, chat.entries))
    choices.adopt(state.compared_agents[name], session.assistant, session.catalog)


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

compared: dict[str, Chat] = state.get("compared", {})
stop_slot, columns, summary = st.empty(), st.empty(), st.empty()
if any(not chat.turn.over for chat in compared.values()):
    stop_slot.container().button("Stop", icon=":material/stop:", on_click=session.later(stop))
views, buttons = [], []
for (title, chat), column in zip(compared.items(), columns.container().columns(len(compared) or 1), strict=False):
    column.html(html.tag("p", "v-group", title))
    views.append(
        LastTurn(Painter(session, chat, column.container(gap=None), f"column-{title[0]}"), Answer(buttons=False))
    )
    buttons.append(column.empty())
for _ in follow(session, *compared.values()):
    for view in views:
        view.paint()

for (title, chat), slot in zip(compared.items(), buttons, strict=True):
    if chat.turn.over:
        slot.container().button(
            f"Continue {title[0]} as a chat", on_click=session.later(continue_as_chat, chat, title[0])
        )
if compared and all(chat.turn.over for chat in compared.values()):
    stop_slot.empty()
    summary.container().html(
        html.wrap("div", "v-tall", comparison.table({title: chat.turn for title, chat in compared.items()}))
    )
warmup.start(session)
