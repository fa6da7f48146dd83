"""The sidebar: the list of chats, and the open chat's set-up."""

from dataclasses import replace
from functools import partial
from typing import Any, get_args

import streamlit as st
from markupsafe import Markup

from vitrina.agent.config import Config, Effort
from vitrina.agent.hosting import budget, limits
from vitrina.agent.rewording import lapsed, reworded
from vitrina.agent.tool import Tool
from vitrina.ui.render import html
from vitrina.ui.web import chat_list, local_model, setup_dialogs, steering, warmup
from vitrina.ui.web.choices import OUTPUT_TOKENS, PICKABLE, TEMPERATURES
from vitrina.ui.web.session import Session
from vitrina.ui.web.widgets import bound, bound_choice, notes, plain, show, typed_field

MOST_ADDED = 30  # with more added tools than this, their groups start folded: each toggle slows every run


def draw(session: Session) -> None:
    with st.container(gap="xsmall", key="fields"):
        show(html.tag("p", "v-brand", "Vitrina"))
        chat_list.draw(session)
        _model(session)
        _assistant(session)
        settings = st.expander("Prompt and limits", type="compact", key="settings", on_change="rerun")
        if settings.open:  # a hidden widget costs the browser as much as one that shows
            with settings:
                _settings(session)
        steering.reminder(session)
        st.toggle("Step mode", **_setting(session, "stepping"), help="Pause before each request and each call.")
    with st.container(gap="xsmall", key="toggles"):
        _tools(session)


def key_fields(session: Session, place: str) -> None:
    """The chosen provider's address, region and key. `place` tells apart the copies of these fields on a page."""
    choices, client = session.choices, session.client
    provider, name, as_host = client.provider, client.provider.name, client.credentials.as_host

    def move(url: str) -> None:
        if choices.urls.get(name) or client.configured:  # the key was meant for the old address
            choices.keys.pop(name, None)
        choices.urls[name] = url

    if provider.asks_for_url:
        hint = "Set by the host" if as_host and client.configured else "https://host/v1"
        typed_field("Address", f"{place} url.{name}", choices.urls.get(name, ""), move, placeholder=hint)
    if provider.asks_for_region and not client.credentials.sponsored:
        region, keep_region = choices.regions.get(name, ""), partial(choices.regions.__setitem__, name)
        typed_field("Region", f"{place} region.{name}", region, keep_region, placeholder=client.region)
    if provider.key_variable:
        hint = "Paste a key"
        if choices.access.owner and as_host and client.configured:
            hint = "Already set up"
        elif place == "retry":
            hint = f"Paste your {provider.label} key, then Retry"
        elif client.credentials.sponsored and _model_id(session) in client.known_models:
            hint = "The host pays"
        secret = {"type": "password", "placeholder": hint, "autocomplete": "off"}
        keep = partial(choices.set_key, session.chat, name)
        typed_field("API key", f"{place} key.{name}", choices.keys.get(name, ""), keep, **secret)
    if provider.key_page:
        link = html.link(f"Get a {'free ' if provider.free_plan else ''}key", provider.key_page)
        slot = st.empty()  # it keeps its place, so that the fields below it are not drawn anew
        if not (client.credentials.key or (as_host and client.configured)):
            show(html.tag("small", "v-links", link), slot)


def provider_picker(session: Session, place: str) -> None:
    choices, current = session.choices, session.client.provider.name
    open_to_use = {name for name in PICKABLE if PICKABLE[name].key_variable or choices.client(name).credentials.as_host}
    usable = [name for name in PICKABLE if name == current or name in open_to_use]
    picked = bound_choice(f"{place} provider", usable, current, partial(choices.pick_model, session.chat))
    st.selectbox("Provider", format_func=lambda name: PICKABLE[name].label, filter_mode=None, **picked)


def _model(session: Session) -> None:
    provider, model = session.client.provider, _model_id(session)
    known = session.memory.models_shown = session.client.known_models
    with st.container(gap="xsmall"):
        provider_picker(session, "sidebar")
        if provider.name == "local":
            local_model.panel(session, "sidebar")
            return
        options = list(dict.fromkeys(filter(None, [*known, model])))
        pick = partial(session.choices.pick_model, session.chat, provider.name)
        picked = bound_choice(f"model.{provider.name}", options, model or None, pick)
        st.selectbox("Model", placeholder="Type an id", accept_new_options=True, **picked)
        key_fields(session, "sidebar")
        notes([warmup.problem(session)], "warning")


def _model_id(session: Session) -> str:
    return session.choices.named_in_full(session.config.model).partition(":")[2]


def _assistant(session: Session) -> None:
    choices, config = session.choices, session.config
    names = list(dict.fromkeys([*choices.assistants, config.assistant, *config.set_aside]))  # its file may be gone
    picked = bound_choice("assistant", names, config.assistant, partial(choices.pick_assistant, session.chat))
    st.selectbox("Assistant", filter_mode=None, **picked)
    show(setup_dialogs.buttons() + _warnings(session))


def _warnings(session: Session) -> Markup:
    """Where the model does not get what the person once chose."""
    config, tools, warnings = session.config, session.catalog.tools, []
    if overtaken := [name for name, tool in tools.items() if lapsed(tool, config)]:
        names = html.opening(", ".join(overtaken), 200)
        warnings.append(f"The code's new description replaces your rewording of {names}. The Tools page has both.")
    if not config.added_tools and (absent := [name for name in config.tools if name not in tools]):
        warnings.append(f"This assistant lists tools that are not loaded: {html.opening(', '.join(absent), 200)}.")
    return html.join(html.note(warning, "warning") for warning in warnings)


def _tools(session: Session) -> None:
    config, added = session.config, session.catalog.added
    on = {tool.name for tool in session.catalog.switched_on(config, session.client.provider.small)}

    def toggles(group: list[Tool]) -> None:
        for tool in group:
            summary = html.opening(reworded(tool, config).summary, 38)
            toggle = partial(session.choices.toggle, session.chat, tool.name)
            label = f"{plain(tool.name)}  \n:gray[:small[{plain(summary)}]]"
            st.toggle(label, **bound(f"tool.{tool.name}", tool.name in on, toggle))

    notes(session.problems, "error")
    for title, group in session.catalog.groups.items():
        show(html.tag("p", "v-group", title))
        if len(added) > MOST_ADDED and group[0].name in added:
            label = f"{sum(tool.name in on for tool in group)} of {len(group)} are on"
            fold = st.expander(label, type="compact", key=f"group.{title}", on_change="rerun")
            if fold.open:
                with fold:
                    toggles(group)
        else:
            toggles(group)


def _settings(session: Session) -> None:
    choices, config = session.choices, session.config
    typed = bound("system", config.system, partial(choices.set_prompt, session.chat))
    st.text_area("System prompt", height=170, max_chars=max(50_000, len(config.system)), **typed)
    assistant = choices.assistants.get(config.assistant)
    reset = session.later(choices.reset_assistant, session.chat, config.assistant)
    unchanged = not assistant or config == choices.usable(choices.after_reset(config))
    st.button("Reset the prompt and tools", icon=":material/undo:", type="tertiary", disabled=unchanged, on_click=reset)
    steering.draw(session)
    _output(session)
    st.number_input("Step limit", 1, limits.most_steps(session.access), **_setting(session, "max_steps"))
    if session.client.provider.takes_temperature(_model_id(session)):
        typed = _setting(session, "temperature")
        st.session_state.setdefault(typed["key"], typed.pop("value"))  # with a default, it could not be emptied
        st.number_input("Temperature", *TEMPERATURES, value=None, step=0.1, placeholder="The model's default", **typed)


def _output(session: Session) -> None:
    """The output limit and the effort. On the host's key, these show and offer only what the host allows."""
    config, (least, most), efforts, why = session.config, OUTPUT_TOKENS, list(get_args(Effort)), None
    if session.client.credentials.sponsored:
        most, efforts = budget.most_output(), list(dict.fromkeys(map(budget.lent_effort, efforts)))
        config = replace(config, max_tokens=min(config.max_tokens, most), effort=budget.lent_effort(config.effort))
        why = f"The host pays for up to {most:,} tokens in a reply. With a key of your own, you can ask for more."
    limit = _setting(session, "max_tokens", config)
    st.number_input("Output limit, in tokens", least, most, step=1024, help=why, **limit)
    effort = _setting(session, "effort", config)
    st.segmented_control("Reasoning effort", efforts, default=effort.pop("value"), format_func=str.title, **effort)


def _setting(session: Session, name: str, shown: Config | None = None) -> dict[str, Any]:
    return bound(name, getattr(shown or session.config, name), partial(session.choices.set, session.chat, name))
