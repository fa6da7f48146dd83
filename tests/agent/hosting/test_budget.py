"""The host's models, lent to visitors within a budget and a rate."""

import re
import subprocess
import sys
from datetime import UTC, datetime, timedelta, timezone

import pytest

from tests.scripted.model import call, until
from vitrina import Agent
from vitrina.agent import providers, settings
from vitrina.agent.errors import Refused
from vitrina.agent.event_loop import submit
from vitrina.agent.hosting import ledger, limits
from vitrina.agent.hosting.access import Access
from vitrina.agent.live_updates import snapshot
from vitrina.agent.providers.exchanges import exchanges
from vitrina.agent.storage import chats, store
from vitrina.agent.storage.history import History
from vitrina.agent.storage.state import State
from vitrina.agent.transcript import Halt, User, last_setup

ANA, BEN = Access(user="ana"), Access(user="ben")


@pytest.fixture
def lent(model, monkeypatch):
    """The host lends one model, at $2 and $10 a million tokens."""
    monkeypatch.setenv("VITRINA_DAILY_BUDGET", "0.25")
    monkeypatch.setenv("VITRINA_VISITOR_MODELS", "anthropic:claude-sonnet-5-6, anthropic:unpriced, ollama:scripted")

    def start(access, text, name="anthropic:claude-sonnet-5-6", **config):
        agent = Agent(name, client=providers.client_for(name, access), **config)
        agent.equipment.client.timezone = timezone(timedelta(hours=5, minutes=30))
        agent.chat.send(text, agent)
        return agent.chat

    return start


def halt_of(chat):
    until(lambda: not chat.busy)
    return chat.turn.halt and chat.turn.halt.text


def total(pattern):
    database, statement = store.current(), "SELECT coalesce(sum(total), 0) FROM counters WHERE name LIKE ?"
    return int(database.query(lambda: database.sql(statement, pattern).fetchone()[0]).result())


def spent():
    """The day's total in dollars, reservations included."""
    return total("spent ____-__-__") / 1e6


def test_the_budget_holds_under_concurrent_turns_and_a_restart(model, lent, database):
    play = model.play({"text": "Paid.", "wait": 0.5, "tokens": 100})
    chats = [lent(Access(user=str(number)), play) for number in range(7)]
    until(lambda: any("Waiting for other answers" in snapshot(chat)[1].status for chat in chats))
    assert [halt_of(chat) for chat in chats] == [None] * 7
    requests = model.seen(play)
    at_once = max(sum(r["received"] <= each["received"] < r["first_chunk"] for r in requests) for each in requests)
    assert at_once <= 5 and {body["max_tokens"] for body in model.bodies(play)} == {4096}  # each sets 4.5 cents aside
    assert halt_of(lent(ANA, model.play({"text": "What was not spent came back.", "tokens": 130_000}))) is None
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


def test_a_request_that_was_accepted_and_dropped_is_charged_its_whole_output(model, lent):
    assert halt_of(lent(ANA, model.play({"status": [401]}))) and spent() == 0
    assert halt_of(lent(ANA, model.play({"text": "Second try.", "cut": 0}))) is None and 0.04096 < spent() < 0.045


@pytest.mark.parametrize(
    ("name", "least", "most"),
    [("anthropic:claude-sonnet-5-6", 0.004, 0.03), ("bedrock:global.anthropic.claude-sonnet-5-6", 0.04, 0.05)],
)
def test_the_host_bounds_the_output_so_a_stopped_request_costs_cents(model, lent, monkeypatch, name, least, most):
    monkeypatch.setenv("VITRINA_VISITOR_MODELS", name)
    chat = lent(ANA, play := model.play({"text": "word " * 500, "rate": 50}), name, max_tokens=128_000, effort="high")
    until(lambda: snapshot(chat)[1].reply and snapshot(chat)[1].reply.text)
    chat.stop()
    until(lambda: not total("held %"))
    setup, sent = last_setup(chat.entries), model.seen(play)[0]["raw"]
    assert (setup.max_tokens, setup.effort) == (4096, "medium") and ":4096" in sent and "128000" not in sent
    assert least < spent() < most


def test_the_host_can_raise_the_output_and_a_cut_names_whose_limit_it_was(model, lent, monkeypatch):
    cut = {"text": "Half", "finish": "length"}
    assert "The host's limit of 4,096 tokens" in halt_of(lent(ANA, model.play(cut)))
    assert "raise the limit" in halt_of(lent(ANA, model.play(cut), max_tokens=100))
    monkeypatch.setenv("VITRINA_VISITOR_OUTPUT", "20000")
    monkeypatch.setenv("VITRINA_DAILY_BUDGET", "2")
    assert halt_of(lent(ANA, play := model.play("Long."), max_tokens=128_000, effort="high")) is None
    assert (model.bodies(play)[0]["max_tokens"], model.bodies(play)[0]["output_config"]) == (20000, {"effort": "high"})


def test_the_output_is_shortened_to_what_is_left_and_the_inspector_agrees(model, lent, monkeypatch):
    def lookup() -> str:
        """Look it up."""
        return "found"

    monkeypatch.setenv("VITRINA_DAILY_BUDGET", "0.02")
    play = model.play({"think": "Hm.", "calls": [call("lookup")]}, {"text": "Half", "finish": "length"})
    chat = lent(ANA, play, tools=[lookup])
    assert "the budget for visitors is nearly used up until 05:30 on" in halt_of(chat)
    steps = exchanges(chat.entries, chat.turn)
    assert [step.body for step in steps] == model.bodies(play) and not any(step.differs for step in steps)
    assert all(1000 < step.body["max_tokens"] < 1700 and "could pay for only" in step.concessions[0] for step in steps)


def test_a_lone_visitor_chats_for_long_on_ten_cents(model, lent, monkeypatch):
    monkeypatch.setenv("VITRINA_DAILY_BUDGET", "0.10")
    play = model.play({"text": "Hello.", "tokens": 2000})
    halts = [halt_of(lent(ANA, play)) for _ in range(30)]
    assert halts[:22] == [None] * 22 and "budget for visitors" in halts[-1] and 0.09 < spent() <= 0.10


def test_one_visitor_cannot_spend_the_day_at_once(model, lent, monkeypatch):
    monkeypatch.setenv("VITRINA_DAILY_BUDGET", "2")
    assert "the host pays at most $0.50 for one" in halt_of(lent(ANA, "é" * 150_000))
    large = model.play({"text": "Read.", "tokens": 60_000, "wait": 0.1}) + " x" * 30_000
    halts = [halt_of(chat) for _ in range(2) for chat in [lent(ANA, large) for _ in range(limits.VISITOR_RUNS)]]
    assert halts.count(None) == 3 and "your share of the host's budget has only $0.14 left until" in halts[-1]
    assert spent() < 0.5 and halt_of(lent(ANA, model.play("Small."))) is halt_of(lent(BEN, large)) is None


def test_a_refusal_says_when_it_ends_in_the_visitors_time(model, lent, monkeypatch):
    monkeypatch.setenv("VITRINA_VISITOR_RATE", "0")
    assert re.search(r"wait until \d\d:30 on \d+ \w+ \(UTC\+05:30\)", halt_of(lent(ANA, "Hi")))
    monkeypatch.setenv("VITRINA_DAILY_BUDGET", "0")
    tomorrow = datetime.now(UTC) + timedelta(days=1)
    assert f"used up until 05:30 on {tomorrow.day} {tomorrow:%B} (UTC+05:30)" in halt_of(lent(ANA, "Hi"))


def test_refusals_retries_and_fallbacks_do_not_use_up_the_rate(model, lent, monkeypatch):
    monkeypatch.setenv("VITRINA_VISITOR_RATE", "2")
    assert "pays at most" in halt_of(lent(ANA, "x" * 100_000))
    assert "host's side" in halt_of(lent(ANA, model.play({"refuse": [401]})))
    play = model.play({"status": [529, [400, "cache_control is not allowed"]], "cut": 0, "text": "At last."})
    assert halt_of(lent(ANA, play)) is None and len(model.seen(play)) == 4
    assert halt_of(lent(ANA, model.play("Second."))) is None and "this hour's 2" in halt_of(lent(ANA, "Third"))


def test_stop_while_waiting_costs_nothing_and_frees_the_line(model, lent, monkeypatch):
    monkeypatch.setenv("VITRINA_DAILY_BUDGET", "0.06")
    first = lent(ANA, slow := model.play({"text": "Slow.", "wait": 60}))
    until(lambda: model.seen(slow))
    reserved, waiting = spent(), [lent(BEN, never := model.play("Never.")), lent(BEN, model.play("Served."))]
    until(lambda: all(snapshot(chat)[1].status for chat in waiting))
    waiting[0].stop()
    assert spent() == reserved
    first.stop()
    assert halt_of(waiting[1]) is None and model.seen(never) == []


def test_what_a_crashed_process_reserved_stays_spent_and_nobody_waits_for_it(model, lent, monkeypatch):
    monkeypatch.setattr(ledger, "STALE_SECONDS", 1)
    allowance = ledger.Allowance(250_000, 250_000, 60)
    submit(ledger.Reservation(store.current(), "gone", ledger.Quote(230_000, 0, 1), allowance).make()).result()
    assert halt_of(lent(ANA, play := model.play("Short."))) is None
    assert model.bodies(play)[0]["max_tokens"] < 2000 and 0.23 < spent() < 0.25


SPENDER = """
import asyncio, random, sys
from vitrina.agent.hosting.ledger import Allowance, Quote, Reservation
from vitrina.agent.storage import store

dice, database = random.Random(sys.argv[1]), store.current()

async def spend(user):
    total = 0
    while True:
        quote = Quote(dice.randrange(1, 3000), 40_960, 4096)
        reservation = Reservation(database, user, quote, Allowance(1_000_000, 1_000_000, 10_000))
        try:
            verdict = await reservation.make()
        except store.Unavailable:
            verdict = None
        await asyncio.sleep(dice.random() / 100)
        granted = verdict and verdict.outcome == "granted"
        cost = quote.cost_of(dice.choice([0, 9, verdict.tokens])) if granted else 0
        total += cost
        reservation.settle(cost, True)
        reservation.settle(cost, True)  # as when a write is tried again
        if verdict and verdict.outcome == "refused":
            return total

async def main():
    print(sum(await asyncio.gather(*(spend(f"{sys.argv[1]}{number}") for number in range(10)))))

print(flush=True)
input()
asyncio.run(main())
database.flush()
"""


def test_the_cap_holds_across_processes(database):
    database.query(lambda: None).result()
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    processes = [subprocess.Popen([sys.executable, "-c", SPENDER, seed], **pipes) for seed in "abc"]
    for process in processes:
        process.stdout.readline()
    for process in processes:
        print(file=process.stdin, flush=True)
    paid = sum(int(process.communicate(timeout=60)[0]) for process in processes)
    assert 990_000 < paid <= 1_000_000 and spent() == paid / 1e6
