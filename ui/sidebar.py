"""The sidebar: chats, the model, the tools, and the settings that only experts need."""

import streamlit as st

from agent import limits
from ui import chats, local_model, warmup
from ui.choices import PICKABLE, Choices
from ui.render import html
from ui.session import Session
from ui.widgets import attribute, bound, item, notes, plain


def draw(session: Session) -> None:
    with st.container(gap="xsmall", key="fields"):
        st.html(html.tag("p", "v-brand", "Vitrina"))
        chats.draw(session)
        _model(session)
        _assistant(session)
        settings = st.expander("Prompt and limits", type="compact", key="settings", on_change="rerun")
        if settings.open:  # a hidden widget costs the browser as much as one that shows
            with settings:
                _settings(session)
        st.toggle(
            "Step mode", **attribute(session.choices, "stepping"), help="Pause before each request and each call."
        )
    with st.container(gap="xsmall", key="toggles"):
        _tools(session)


def login_fields(choices: Choices, place: str) -> None:
    """The chosen provider's address and key. `place` tells apart the copies of these fields on a page."""
    provider = choices.provider
    name = provider.name

    def move(url: str) -> None:
        if choices.urls.get(name) or provider.configured():  # the key was meant for the old address
            choices.keys.pop(name, None)
        choices.urls[name] = url

    if provider.asks_for_url:
        hint = "Set by the host" if provider.as_host and provider.configured() else "https://host/v1"
        st.text_input("Address", placeholder=hint, **bound(f"{place} url.{name}", choices.urls.get(name, ""), move))
    if provider.key_variable:
        hosts = provider.as_host and not provider.missing
        hint = "Paste a key" if not hosts else "Already set up" if choices.access.owner else "The host pays"
        typed = item(choices.keys, name, choices.keys.get(name, ""), f"{place} key")
        st.text_input("API key", type="password", placeholder=hint, autocomplete="off", **typed)


def provider_picker(choices: Choices, place: str) -> None:
    chosen = choices.preferences
    usable = [name for name in PICKABLE if PICKABLE[name].key_variable or choices.login(name).as_host]
    picked = bound(f"{place} provider", chosen.provider, lambda name: setattr(chosen, "provider", name))
    st.selectbox("Provider", usable, format_func=lambda name: PICKABLE[name].label, filter_mode=None, **picked)


def _model(session: Session) -> None:
    choices = session.choices
    provider, model = choices.provider, choices.model_of(choices.preferences.provider)
    with st.container(gap="xsmall"):
        provider_picker(choices, "sidebar")
        if provider.name == "local":
            local_model.panel(session, "sidebar")
            return
        options = list(dict.fromkeys(filter(None, [*provider.known_models, model])))
        picked = item(choices.preferences.models, provider.name, model or None, "model")
        st.selectbox(
            "Model", options, index=0 if options else None, placeholder="Type an id", accept_new_options=True, **picked
        )
        login_fields(choices, "sidebar")
        notes([warmup.problem(provider)], "warning")


def _assistant(session: Session) -> None:
    chosen = session.choices.preferences

    def switch(name: str) -> None:
        chosen.assistant, chosen.toggled, chosen.system = name, {}, None

    st.selectbox(
        "Assistant", session.assistants, filter_mode=None, **bound("assistant", session.assistant.name, switch)
    )


def _tools(session: Session) -> None:
    choices = session.choices
    notes(session.problems, "error")
    for title, group in session.catalog.groups.items():
        st.html(html.tag("p", "v-group", title))
        for tool in group:
            on = choices.is_on(tool.name, session.assistant, session.catalog)
            summary = html.opening(choices.reworded(tool).summary, 38)
            label = f"{plain(tool.name)}  \n:gray[:small[{plain(summary)}]]"
            st.toggle(label, **item(choices.preferences.toggled, tool.name, on, "tool"))


def _settings(session: Session) -> None:
    choices, chosen = session.choices, session.choices.preferences
    system = session.assistant.system if chosen.system is None else chosen.system
    typed = bound("system", system, lambda text: setattr(chosen, "system", text))
    st.text_area("System prompt", height=170, max_chars=50_000, **typed)
    st.number_input("Output limit, in tokens", 16, 128_000, step=1024, **attribute(chosen, "max_tokens"))
    efforts = ["low", "medium", "high"]
    st.segmented_control("Reasoning effort", efforts, format_func=str.title, **attribute(chosen, "effort"))
    most_steps = 200 if session.access.owner else limits.VISITOR_STEPS
    st.number_input("Step limit", 1, most_steps, **attribute(chosen, "max_steps"))
    if choices.provider.takes_temperature(choices.model_of(chosen.provider)):
        typed = attribute(chosen, "temperature")
        st.number_input("Temperature", 0.0, 2.0, None, 0.1, placeholder="The model's default", **typed)
