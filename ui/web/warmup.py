"""Getting ready while the person types: the SDK's import, the list of models, prices, and a local model's cache."""

from concurrent.futures import wait
from contextlib import suppress
from time import monotonic

import streamlit as st

from vitrina import Fault
from vitrina.agent import prices
from vitrina.agent.equipment import Equipment
from vitrina.agent.errors import Refused
from vitrina.agent.event_loop import in_thread, submit
from vitrina.agent.providers.client import Client
from vitrina.agent.transcript import Usage
from vitrina.ui.render import markdown
from vitrina.ui.web.session import Session
from vitrina.ui.web.tab import allow_interruption

RELIST_SECONDS = 10


def start(session: Session) -> None:
    """Call this last. It reruns the page if something arrives that the page should show."""
    client, memory, name = session.client, session.memory, session.client.provider.name
    shown = memory.models_shown, problem(session)
    if not client.missing:
        listed_for, _, at = memory.listings.get(name, (None, None, 0))
        if listed_for is not client or (problem(session) and monotonic() - at > RELIST_SECONDS):
            memory.listings[name] = client, submit(_list_models(client)), monotonic()
        while not wait([memory.listings[name][1]], 0.1).done:
            allow_interruption()
        equipment = session.equipment()
        settings = client, equipment.config, [tool.spec for tool in equipment.offered.values()]
        if memory.warmed != settings and not session.chat.entries:
            memory.warmed = settings
            submit(_warm(equipment))
    while any(server.state == "connecting" for server in session.servers.servers):
        session.servers.wait(0.1)
        allow_interruption()
    if shown != (session.client.known_models, problem(session)) or session.drawn_servers != session.servers.status:
        st.rerun()


def problem(session: Session) -> str:
    """Why the provider's models could not be listed, which is the first sign of a wrong key."""
    listed_for, listing, _ = session.memory.listings.get(session.client.provider.name, (None, None, 0))
    return listing.result() if listing and listed_for is session.client and listing.done() else ""


async def _list_models(client: Client) -> str:
    try:
        await client.models()
    except (Fault, Refused) as fault:
        code = fault.problem.code if isinstance(fault, Fault) else ""
        if code == "forbidden":
            return "This key may not list the models. Pick a suggested one, or type an id."
        hint = " Most addresses end in /v1." if code == "unknown model" and client.provider.asks_for_url else ""
        return f"Could not list the models. {fault}{hint}"
    return ""


async def _warm(equipment: Equipment) -> None:
    await in_thread(markdown.render, "*warm*")
    await in_thread(prices.cost, equipment.config.model, Usage(1))
    with suppress(Fault, Refused):
        await equipment.client.warm(await equipment.setup())
