"""The first screen: what to ask, and three ways in for someone who has no model yet."""

import streamlit as st

from agent import budget
from agent.providers.ollama import Ollama
from agent.providers.tour import LABEL, scripts
from ui import local_model, sidebar, steering
from ui.render import html
from ui.session import Session
from ui.widgets import plain

STARTERS = 4
OLLAMA_MODELS = 6


def draw(session: Session) -> None:
    st.title("Watch an AI agent work", anchor=False)
    st.html(html.tag("p", "v-lead", "The model calls real tools. You see each call and its result as it happens."))
    if session.choices.provider.missing:
        _tours(session)
        _ways_to_a_model(session)
    else:
        _starters(session)
        _tours(session)


def offer_a_model(session: Session) -> None:
    """Under a turn that failed for want of a model or a key. Once there is a model, the turn goes on by itself."""
    chat = session.chat
    offered = st.session_state.pop("offered", None) == chat.id
    if not (chat.turn.halt and chat.turn.halt.reason == "fault"):
        return
    if session.choices.provider.missing:
        st.markdown("Pick a model, and the chat carries on from here.")
        _ways_to_a_model(session)
        st.session_state.offered = chat.id
    elif offered:
        session.later(steering.resume, session, chat)()
        st.rerun()
    elif "API key" in chat.turn.halt.text:  # on a phone, the sidebar is out of sight
        sidebar.login_fields(session.choices, "retry")


def _ways_to_a_model(session: Session) -> None:
    if session.access.owner:
        local, key = st.columns(2, border=True)
        with local:
            st.markdown("**Run a model on this computer**")
            _ollama(session)
            local_model.panel(session, "welcome")
    else:
        key = st.container(border=True)
    with key, st.container(gap="xsmall"):
        st.markdown("**Paste a key**")
        sidebar.provider_picker(session.choices, "welcome")
        sidebar.login_fields(session.choices, "welcome")
        st.caption("It stays in this tab's session, and is never saved.")
    if not session.access.owner and budget.daily_dollars() is None:
        st.caption(
            "You are a visitor here, so the host's models are closed. A host opens them with `VITRINA_DAILY_BUDGET`, "
            "`VITRINA_VISITOR_MODELS` and `VITRINA_VISITOR_RATE`: see docs/hosting.md."
        )


def _begin(session: Session, question: str, model: str = "") -> None:
    if not session.chat.begun:  # a double click asks once
        session.send(question, model)


def _starters(session: Session) -> None:
    on = session.agent().offered.keys()
    fitting = [starter.ask for starter in session.assistant.starters if on >= set(starter.needs)]
    with st.container(gap="xsmall", key="starters"):
        st.html(html.tag("p", "v-group", "Try asking"))
        for question in list(dict.fromkeys(fitting))[:STARTERS]:
            st.button(plain(question), width="stretch", wrap=True, on_click=session.later(_begin, session, question))


def _tours(session: Session) -> None:
    first_visit = bool(session.choices.provider.missing)
    with st.container(gap="xsmall", key="tours"):
        st.html(html.tag("p", "v-group", "Take a tour · no key needed"))
        with st.container(horizontal=True, gap="xsmall"):
            for place, script in enumerate(scripts().values()):
                st.button(
                    f"**{plain(script.title)} tour**  \n:small[{plain(script.about)}]",
                    wrap=True,
                    width=134,
                    type="primary" if first_visit and not place else "secondary",
                    on_click=session.later(_begin, session, script.question, f"tour:{script.name}"),
                )
        st.caption(plain(f"{LABEL}."))


def _ollama(session: Session) -> None:
    def use(model: str) -> None:
        chosen = session.choices.preferences
        chosen.provider, chosen.models[Ollama.name] = Ollama.name, model

    if "ollama's models" not in st.session_state:
        st.session_state["ollama's models"] = Ollama(session.access).glance()
    if (models := st.session_state["ollama's models"]) is not None:
        st.caption(
            "Ollama is running, with:" if models else "Ollama is running, but has no model. Try `ollama pull qwen3`."
        )
        with st.container(horizontal=True, gap="xsmall"):
            for model in models[:OLLAMA_MODELS]:
                st.button(plain(model), icon=":material/play_arrow:", on_click=session.later(use, model))
