"""The first screen: what to ask, and three ways in for someone who has no model yet."""

import streamlit as st
from markupsafe import Markup

from vitrina.agent.problems import LENDING
from vitrina.agent.providers.ollama import Ollama, OllamaClient
from vitrina.agent.providers.tour import LABEL, scripts
from vitrina.agent.transcript import Turn
from vitrina.tools.support.assistants import YOUR_TOOLS
from vitrina.ui.render import html
from vitrina.ui.web import local_model, sidebar
from vitrina.ui.web.painter import BLANK
from vitrina.ui.web.session import Session
from vitrina.ui.web.widgets import notes, plain, show

STARTERS = 4
NAMED_TOOLS = 12
OLLAMA_MODELS = 6
ABOUT_THE_KEY = ("bad key", "odd key", "bad bedrock key", "workspace key", "private server", *LENDING)


def draw(session: Session) -> None:
    slot = st.empty()
    if session.chat.state.begun:
        return
    with slot.container():
        notes([session.notice], "error")  # on a phone, the end of the welcome is out of sight
        st.title("Watch an AI agent work", anchor=False)
        show(_introduction(session))
        if session.client.missing:
            _tours(session)
            _ways_to_a_model(session)
        else:
            _starters(session)
            _tours(session)


def offer_a_model(session: Session, turn: Turn) -> None:
    """Help with a turn that failed because there is no model or key. Once there is one, the turn carries on."""
    here, memory = (session.chat.id, turn.position), session.memory
    offered, memory.offered_a_model = memory.offered_a_model == here, None
    if not (turn.halt and turn.halt.reason == "fault"):
        return
    if session.client.missing:
        memory.offered_a_model = here
        st.markdown("Pick a model, and the chat carries on from here.")
        _ways_to_a_model(session)
    elif offered:
        session.soon(session.chat.resume, turn.position, session.choices)
        st.rerun()
    elif turn.halt.cause.code in ABOUT_THE_KEY:  # on a phone, the sidebar is out of sight
        sidebar.key_fields(session, "retry")


def _introduction(session: Session) -> Markup:
    yours = session.config.assistant == YOUR_TOOLS.name
    on = [tool.name for tool in session.equipment().tools if tool.name in session.catalog.added] if yours else []
    whose = "real tools"
    if yours:
        whose = "your tools" if session.access.owner else "the host's tools"
    lead = html.tag("p", "v-lead", f"The model calls {whose}. You see each call and its result as it happens.")
    if not yours:
        return lead
    if not on:
        return lead + html.join(html.note(text, "warning") for text in session.problems or ["None of them is on."])
    buttons = [html.button(name, action="show-tool", value=name) for name in on[:NAMED_TOOLS]]
    if len(on) > NAMED_TOOLS:
        buttons.append(html.button(f"and {len(on) - NAMED_TOOLS} more", action="show-tool", value=""))
    return lead + html.tag("div", "v-yours", *buttons)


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
        sidebar.provider_picker(session, "welcome")
        sidebar.key_fields(session, "welcome")
        st.caption("It stays in this tab's session, and is never saved. Gemini, Groq and OpenRouter have free plans.")


def _begin(session: Session, question: str, tour: str = "") -> None:
    if not session.chat.state.begun:  # a double click asks once
        session.send(question, tour=tour)


def _starters(session: Session) -> None:
    on = session.equipment().offered.keys()
    assistant = session.choices.assistants.get(session.config.assistant)
    fitting = [starter.ask for starter in (assistant.starters if assistant else ()) if on >= set(starter.needs)]
    with st.container(gap="xsmall", key="starters"):
        show(html.optional("p", "v-group", "Try asking" if fitting else "") or BLANK)
        for question in list(dict.fromkeys(fitting))[:STARTERS]:
            st.button(plain(question), width="stretch", wrap=True, on_click=session.later(_begin, session, question))


def _tours(session: Session) -> None:
    no_model = bool(session.client.missing)
    with st.container(gap="xsmall", key="tours"):
        show(html.tag("p", "v-group", "Take a tour · no key needed"))
        with st.container(horizontal=True, gap="xsmall"):
            for place, script in enumerate(scripts().values()):
                label = f"**{plain(script.title)} tour**  \n:small[{plain(script.about)}]"
                begin, stands_out = session.later(_begin, session, script.question, script.name), no_model and not place
                st.button(label, wrap=True, width=110, type="primary" if stands_out else "secondary", on_click=begin)
        st.caption(plain(f"{LABEL}."))


def _ollama(session: Session) -> None:
    memory, client = session.memory, session.choices.client(Ollama.name)
    if not memory.ollama_asked and isinstance(client, OllamaClient):
        memory.ollama_asked, memory.ollama_models = True, client.models_if_running()
    if (models := memory.ollama_models) is not None:
        st.caption(
            "Ollama is running, with:" if models else "Ollama is running, but has no model. Try `ollama pull qwen3`."
        )
        with st.container(horizontal=True, gap="xsmall"):
            for model in models[:OLLAMA_MODELS]:
                use = session.later(session.choices.pick_model, session.chat, Ollama.name, model)
                st.button(plain(model), icon=":material/play_arrow:", on_click=use)
