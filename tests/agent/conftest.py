import asyncio

import pytest

from tests.scripted.model import until
from vitrina import Agent, tool
from vitrina.agent.actions import undecided_calls
from vitrina.agent.chat import Chat
from vitrina.agent.storage import store
from vitrina.agent.transcript import Decision, unrun


class Bench:
    """A chat with two tools that note their runs: `lookup` reads, `change` asks first."""

    def __init__(self, folder):
        self.chat, self.ran = Chat(folder), []

        @tool
        async def lookup(key: str = "", seconds: float = 0, size: int = 0) -> str:
            """Look a key up."""
            self.ran.append(key)
            await asyncio.sleep(seconds)
            return f"value of {key}" + "".join(f" {n}" for n in range(size))

        @tool(confirm=True)
        def change(key: str) -> str:
            """Change a key."""
            self.ran.append(key)
            return f"changed {key}"

        self.tools = [lookup, change]

    def agent(self, provider="anthropic", **settings):
        return Agent(**{"model": f"{provider}:scripted", "tools": self.tools} | settings)

    def ask(self, text, provider="anthropic", **settings):
        self.chat.send(text, self.agent(provider, **settings))
        return self.settle()

    def resume(self, provider="anthropic", **settings):
        self.chat.resume(self.chat.position, self.agent(provider, **settings))
        return self.settle()

    def redo(self, text=None, **settings):
        self.chat.redo(self.chat.position, self.agent(**settings), text)
        return self.settle()

    def decide(self, outcome, **settings):
        self.chat.decide(outcome, self.agent(**settings))
        return self.settle()

    def allow(self, **settings):
        return self.decide(Decision(undecided_calls(self.chat.turn)[0].id), **settings)

    def deny(self, **settings):
        return self.decide(unrun(undecided_calls(self.chat.turn)[0].id, "denied"), **settings)

    def settle(self):
        until(lambda: not self.chat.busy)
        return self.chat.turn

    @property
    def outcomes(self):
        turn = self.chat.turn
        return [turn.results[call.id].status if call.id in turn.results else None for call in turn.calls]

    @property
    def texts(self):
        return [self.chat.turn.results[call.id].text for call in self.chat.turn.calls]


@pytest.fixture
def new_bench(tmp_path):
    return lambda: Bench(tmp_path / "chat")


@pytest.fixture
def bench(new_bench):
    bench = new_bench()
    yield bench
    bench.chat.stop()


@pytest.fixture(params=["sqlite", "postgresql"])
def database(request, monkeypatch):
    if request.param == "postgresql":
        monkeypatch.setenv("VITRINA_DATABASE_URL", request.getfixturevalue("postgres"))
    return store.current()
