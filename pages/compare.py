"""One question to several set-ups at once."""

from dataclasses import replace

import streamlit as st

from agent import Agent, library
from agent.access import Refused
from agent.chat import Chat
from agent.providers.tour import scripts
from ui import shell, warmup, widgets
from ui.choices import PICKABLE
from ui.conversation import LastTurn
from ui.painter import Painter, follow
from ui.render import comparison, html
from ui.render.turns import Answer

session = shell.enter("compare", wide=True)
choices, state = session.choices, st.session_state
NAMES = "ABCD"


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
    if not question:
        raise Refused("Type a question first.")
    stop()
    state.compared, state.compared_agents = {}, agents
    for name, agent in agents.items():
        chat = Chat.temporary(session.access)
        chat.send(question, agent)
        state.compared[f"{name} · {agent.model}{'' if agent.tools else ', no tools'}"] = chat


def continue_as_chat(chat: Chat, name: str) -> None:
    session.show(library.copy(chat, chat.entries))
    choices.adopt(state.compared_agents[name], session.assistant, session.catalog)


st.title("Compare", anchor=False)
count = st.segmented_control("Set-ups", [2, 3, 4], default=2, required=True, key="set-ups", persist_state="session")
for name, column in zip(NAMES, st.columns(count, border=True), strict=False):
    with column:
        st.selectbox(
            f"Model {name}", models(), accept_new_options=True, key=f"model of {name}", persist_state="session"
        )
        st.toggle(f"Tools for {name}", name != "B", key=f"tools of {name}", persist_state="session")
        st.text_area(
            f"Prompt for {name}",
            placeholder="The sidebar's",
            height=68,
            key=f"prompt of {name}",
            persist_state="session",
        )
with st.form("compare", border=False), st.container(horizontal=True, vertical_alignment="bottom"):
    st.text_input(
        "Question", placeholder="Leave it empty for a tour's own question", key="question", persist_state="session"
    )
    st.form_submit_button("Compare", type="primary", on_click=session.later(start))
widgets.notes([session.notice], "error")

compared: dict[str, Chat] = state.get("compared", {})
stop_slot, columns, summary = st.empty(), st.empty(), st.empty()
if any(not chat.turn.over for chat in compared.values()):
    stop_slot.container().button("Stop", icon=":material/stop:", on_click=session.later(stop))
views, buttons = [], []
for (title, chat), column in zip(compared.items(), columns.container().columns(len(compared) or 1), strict=False):
    column.html(html.tag("p", "v-group", title) + html.folded(chat.turn.user.text))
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
