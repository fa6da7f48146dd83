"""Getting ready while the person types: the SDK's import, the list of models, prices, and a local model's cache."""

from concurrent.futures import Future, wait
from contextlib import suppress
from time import monotonic

import streamlit as st

from vitrina import Agent, Fault
from vitrina.agent import prices
from vitrina.agent.errors import Refused
from vitrina.agent.event_loop import in_thread, submit
from vitrina.agent.providers.base import Provider
from vitrina.agent.transcript import Usage
from vitrina.ui.render import markdown
from vitrina.ui.web.session import Session

RELIST_SECONDS = 10


def start(session: Session) -> None:
    """Call this last. It reruns the page if something arrives that the page should show."""
    provider = session.provider
    shown = _shown(session)
    if not provider.missing:
        listings = st.session_state.setdefault("listings", {})
        known, _, at = listings.get(provider.name, (None, None, 0))
        if known is not provider or (problem(provider) and monotonic() - at > RELIST_SECONDS):
            listings[provider.name] = provider, submit(_list_models(provider)), monotonic()
        while not wait([listings[provider.name][1]], 0.1).done:
            st.session_state.get("session")  # where Streamlit can end this run for a newer one
        agent = session.agent()
        settings = provider, agent.config, [tool.spec for tool in agent.offered.values()]
        if st.session_state.get("warmed") != settings and not session.chat.entries:
            st.session_state.warmed = settings
            submit(_warm(agent))
    while any(server.state == "connecting" for server in session.servers.servers):
        session.servers.wait(0.1)
        st.session_state.get("session")
    if shown != _shown(session) or session.drawn_servers != [server.state for server in session.servers.servers]:
        st.rerun()


def problem(provider: Provider) -> str:
    """Why the provider's models could not be listed, which is the first sign of a wrong key."""
    listing: Future[str] | None
    known, listing, _ = st.session_state.get("listings", {}).get(provider.name, (None, None, 0))
    return listing.result() if listing and known is provider and listing.done() else ""


def _shown(session: Session) -> object:
    return session.provider.known_models, problem(session.provider)


async def _list_models(provider: Provider) -> str:
    try:
        await provider.models()
    except (Fault, Refused) as fault:
        return f"Could not list the models. {fault}"
    return ""


async def _warm(agent: Agent) -> None:
    await in_thread(markdown.render, "*warm*")
    await in_thread(prices.cost, agent.config.model, Usage(1))
    with suppress(Fault, Refused):
        await agent.provider.warm(await agent.setup())
