"""The host's models, lent to visitors within a budget and a rate."""

import pytest

from tests.scripted.model import until
from vitrina import Agent
from vitrina.agent import providers, settings
from vitrina.agent.errors import Refused
from vitrina.agent.hosting import limits
from vitrina.agent.hosting.access import Access
from vitrina.agent.storage import chats, store
from vitrina.agent.storage.history import History
from vitrina.agent.storage.state import State
from vitrina.agent.transcript import Halt, User

ANA, BEN = Access(user="ana"), Access(user="ben")


@pytest.fixture
def lent(model, monkeypatch):
    """The host lends one model, at $2 and $10 a million tokens."""
    monkeypatch.setenv("VITRINA_DAILY_BUDGET", "0.25")
    monkeypatch.setenv("VITRINA_VISITOR_MODELS", "anthropic:claude-sonnet-5-6, anthropic:unpriced, ollama:scripted")

    def start(access, text, name="anthropic:claude-sonnet-5-6"):
        agent = Agent(name, client=providers.client_for(name, access))
        agent.chat.send(text, agent)
        return agent.chat

    return start


def halt_of(chat):
    until(lambda: not chat.busy)
    return chat.turn.halt and chat.turn.halt.text


def test_the_budget_holds_under_concurrent_turns_and_a_restart(model, lent, database):
    play = model.play({"text": "Paid.", "wait": 1, "tokens": 100})
    chats = [lent(Access(user=str(number)), play) for number in range(10)]
    assert sum(halt_of(chat) is None for chat in chats) == len(model.seen(play)) == 2  # each sets 8 cents aside
    assert halt_of(lent(ANA, model.play({"text": "What was not spent came back.", "tokens": 100_000}))) is None
    database.flush()
    store._store.cache_clear()
    assert "budget for visitors is used up" in halt_of(lent(BEN, model.play("Never.")))
    assert halt_of(lent(BEN, model.play("Free."), "ollama:scripted")) is None


def test_only_listed_models_with_a_price_are_lent_and_only_once_the_host_opts_in(model, lent, monkeypatch):
    assert providers.client_for("anthropic", ANA).known_models == ["claude-sonnet-5-6"]
    play = model.play("Never.")
    for name in ("anthropic:unpriced", "anthropic:claude-opus-5-6", "ollama:scripted-2"):
        assert "does not offer this model" in halt_of(lent(ANA, play, name))
    assert "needs an API key" in halt_of(lent(ANA, play, "openai:gpt-6-luna"))
    monkeypatch.setenv("VITRINA_DAILY_BUDGET", "")
    assert "needs an API key" in halt_of(lent(ANA, play)) and model.seen(play) == []


def test_each_visitor_has_a_rate_of_their_own(model, lent, monkeypatch):
    monkeypatch.setenv("VITRINA_VISITOR_RATE", "1")
    halts = [halt_of(lent(access, model.play("Hello."))) for access in (ANA, ANA, BEN)]
    assert halts[0] is halts[2] is None and "this hour's 1 requests" in halts[1]


def test_nothing_is_lent_while_the_budget_cannot_be_counted(model, lent):
    settings.home().write_text("a file, where the folder should be")
    assert "cannot be checked" in halt_of(lent(ANA, play := model.play("Never."))) and model.seen(play) == []


def test_one_visitor_cannot_take_all_the_runs_or_keep_endless_chats(model, lent, monkeypatch):
    slow = model.play({"text": "Slow.", "wait": 60})
    running = [lent(ANA, slow, "ollama:scripted") for _ in range(limits.VISITOR_RUNS)]
    with pytest.raises(Refused, match="under way already"):
        lent(ANA, slow, "ollama:scripted")
    assert halt_of(lent(BEN, model.play("Quick."), "ollama:scripted")) is None
    for chat in running:
        chat.stop()
    monkeypatch.setattr(limits, "VISITOR_CHATS", 1)
    state = State(History.of([User("Hello"), Halt("stopped")]))
    chats.new(ANA, state)
    with pytest.raises(Refused, match="Delete one first"):
        chats.new(ANA, state)


def test_a_request_that_was_accepted_and_dropped_keeps_its_reservation(model, lent):
    def spent():
        database, statement = store.current(), "SELECT total FROM counters WHERE name LIKE 'spent%'"
        return database.query(lambda: database.sql(statement).fetchone()[0]).result()

    assert halt_of(lent(ANA, model.play({"status": [401]}))) and spent() == 0
    assert halt_of(lent(ANA, model.play({"text": "Second try.", "cut": 0}))) is None and spent() > 80_000
