"""Connections are shared, and none outlives its use."""

import asyncio
import gc
import weakref

import psutil
import pytest
from httpcore2._backends.anyio import AnyIOStream

from tests.scripted.model import WIRES, until
from tests.tools.web_stubs import Reply, Server
from vitrina import Agent
from vitrina.agent import providers
from vitrina.agent.event_loop import submit
from vitrina.agent.hosting.access import Access
from vitrina.agent.providers import pools


def sockets_to(url):
    port = int(url.rpartition(":")[2])
    return [each for each in psutil.Process().net_connections() if each.raddr and each.raddr.port == port]


def test_over_a_hundred_streams_run_at_once_and_leave_nothing_behind(model, relay, monkeypatch):
    monkeypatch.setattr(pools, "IDLE_SECONDS", 0.2)
    url, everyone, count = relay(model.url).url, asyncio.Event(), 120
    for name, value in model.environment.items():
        monkeypatch.setenv(name, value.replace(model.url, url))

    async def step(body):
        if len(model.seen(play)) == count:
            everyone.set()
        await everyone.wait()
        return {"text": "Together."}

    play = model.play(step)
    agents = [Agent(f"{WIRES[number % len(WIRES)]}:scripted") for number in range(count)]

    async def ask_all():
        return await asyncio.gather(*(agent.ask_async(play) for agent in agents))

    assert set(submit(ask_all()).result(60)) == {"Together."}
    until(lambda: not sockets_to(url))
    clients = [weakref.ref(agent.equipment.client._sdk.result()) for agent in agents]
    agents.clear()
    gc.unfreeze()  # They may have been alive when an SDK was imported.
    until(lambda: gc.collect() >= 0 and not any(client() for client in clients), 10)


def test_people_share_a_connection_but_no_key_or_cookie(monkeypatch):
    listing = Reply(b'{"data": []}', headers={"Content-Type": "application/json", "Set-Cookie": "who=ana"})
    with Server(listing) as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        monkeypatch.setenv("VITRINA_ALLOW_HOSTS", "127.0.0.1")
        for name in ("ana", "ben"):
            submit(providers.client_for("openai", Access(user=name), name).models()).result()
    sent = [(request.headers["Authorization"], request.headers["Cookie"]) for request in server.requests]
    assert sent == [("Bearer ana", None), ("Bearer ben", None)]


@pytest.mark.parametrize("wire", WIRES)
def test_in_a_crowd_words_are_read_in_bursts_and_none_is_lost(model, monkeypatch, wire):
    reads, read = [], AnyIOStream.read
    monkeypatch.setattr(AnyIOStream, "read", lambda *arguments, **more: reads.append(1) or read(*arguments, **more))
    monkeypatch.setattr(pools, "CROWD", 0)
    monkeypatch.setattr(pools, "BURST_SECONDS", 0.1)
    words = [f"{number} " for number in range(100)]
    assert Agent(f"{wire}:scripted").ask(model.play({"text": words, "rate": 500})).split() == "".join(words).split()
    assert len(reads) < 50
