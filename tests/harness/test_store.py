"""Saved chats and the visitors' budget, on SQLite and on PostgreSQL."""

import gc
import sqlite3
import weakref
from contextlib import closing
from pathlib import Path

import pytest

from agent import Agent, library, limits, providers, settings, store
from agent.access import OWNER, Access, Refused
from agent.chat import Chat
from agent.serial import import_chat
from agent.transcript import Decision, Halt, Result, User, turns
from tests.scripted.model import call, until

SAVED = Path(__file__).parents[1] / "saved"
ANA, BEN = Access(user="ana"), Access(user="ben")


@pytest.fixture(params=["sqlite", "postgresql"])
def database(request, monkeypatch):
    if request.param == "postgresql":
        monkeypatch.setenv("VITRINA_DATABASE_URL", request.getfixturevalue("postgres"))
    return store.current()


def saved(access, text):
    return library.new(access, [User(text), Halt("stopped", "Stopped.")])


def in_another_process(database, chat):
    database.chats("")  # waits for the writes before it
    record = store.Store(database.place).load(chat.id, chat.access.user)
    return Chat(chat.folder, chat.access, record.saved, record)


def test_a_chat_comes_back_whole_and_an_edit_replaces_its_end(model, bench, database):
    chat = bench.chat = library.new(OWNER)
    bench.ask("Nul \0 and ☃ " + model.play({"think": "Hm.", "calls": [call("lookup", size=9000)]}, "One."))
    bench.ask(model.play({"calls": [call("lookup")]}, "Two."))
    chat.redo(bench.agent(), model.play("Three."))
    bench.settle()
    assert in_another_process(database, chat).entries == chat.entries
    assert database.chats("owner")[0].title.startswith("Nul and ☃")


def test_a_chat_opens_changes_and_goes_only_for_its_person(database):
    chat = saved(ANA, "Mine")
    (chat.context.workspace / "file").touch()
    library.rename(BEN, chat.id, "Taken")
    library.delete(BEN, chat.id)
    assert library.find(BEN, chat.id) is None and database.load(chat.id, "ben") is None and database.chats("ben") == []
    assert library.find(ANA, chat.id) is chat and database.chats("ana")[0].title == "Mine"
    library.delete(ANA, chat.id)
    assert (
        library.find(ANA, chat.id) is None and not chat.folder.exists() and database.rows("SELECT * FROM entries") == []
    )


def test_search_ignores_case_and_accents_and_takes_wildcards_as_text(database):
    for text in ("Hotel in CÁDIZ", "100% wool", "x" * 200 + " hidden word"):
        saved(OWNER, text)
    found = {
        search: len(database.chats("owner", search)) for search in ("cadiz hotel", "%", "_", "hidden", "'; --", "")
    }
    assert found == {"cadiz hotel": 1, "%": 1, "_": 0, "hidden": 1, "'; --": 0, "": 3}


def test_visitors_chats_expire_and_idle_ones_leave_memory(database, monkeypatch):
    ours, theirs = saved(OWNER, "Ours"), saved(ANA, "Theirs")
    folder, id, gone = theirs.context.workspace, ours.id, weakref.ref(ours)
    monkeypatch.setenv("VITRINA_VISITOR_DAYS", "0")
    monkeypatch.setattr(library, "IDLE_SECONDS", -1)
    database.chats("")
    del ours
    library.sweep()
    gc.collect()
    assert gone() is None and database.chats("ana") == [] and not folder.exists()
    assert library.find(OWNER, id).turn.user.text == "Ours"


def test_an_allowed_call_does_not_run_if_another_process_went_on_with_the_chat(model, bench, database):
    chat = bench.chat = library.new(OWNER)
    waiting = bench.ask(model.play({"calls": [call("change", key="a")]}, "Done.")).calls[0]
    twin = in_another_process(database, chat)
    assert twin.turn.halt.reason == "interrupted"
    twin.record.write(twin.entries).result()
    chat.decide(Decision(waiting.id))
    bench.settle()
    assert bench.ran == [] and "another window" in chat.record.problem


def test_a_write_that_fails_is_made_up_for_by_the_next(model, bench, monkeypatch):
    monkeypatch.setattr("agent.database.RECONNECT_SECONDS", 0)
    settings.home().write_text("a file, where the folder should be")
    chat = bench.chat = library.new(OWNER)
    assert bench.ask(model.play("One.")).answer == "One." and until(lambda: chat.record.problem)
    settings.home().unlink()
    bench.ask(model.play("Two."))
    assert in_another_process(store.current(), chat).entries == chat.entries and not chat.record.problem


def test_a_branch_has_its_own_files_and_the_other_results_of_its_step(model, bench):
    chat = bench.chat = library.new(OWNER)
    (chat.context.workspace / "file").write_text("before")
    first, _ = bench.ask(model.play({"calls": [call("lookup", key=key) for key in "ab"]}, "Done.")).calls
    bench.ask(model.play("Later."))
    bench.chat = library.branch(chat, Result(first.id, "done", "typed", by_person=True))
    (bench.chat.context.workspace / "file").write_text("after")
    assert (
        bench.resume().answer == "Done."
        and bench.texts == ["typed", "value of b"]
        and len(turns(bench.chat.entries)) == 1
    )
    assert (chat.context.workspace / "file").read_text() == "before" and len(turns(chat.entries)) == 2


def test_what_format_1_saved_and_exported_still_opens():
    """These samples must never be regenerated: each later release has to open them as they are."""
    settings.home().mkdir()
    with closing(sqlite3.connect(settings.home() / "vitrina.db")) as file:
        file.executescript((SAVED / "format-1.sql").read_text("utf-8"))
    (listed,) = store.current().chats("owner")
    chat = library.find(OWNER, listed.id)
    assert list(chat.entries) == import_chat((SAVED / "format-1.json").read_bytes())
    assert {entry.kind for entry in chat.entries} == {"user", "setup", "reply", "decision", "result", "halt", "resume"}
    shown = {display.kind for entry in chat.entries if entry.kind == "result" for display in entry.displays}
    assert shown == {"figure", "table", "chart", "code", "links", "file", "image"}
    assert turns(chat.entries)[0].user.attachments[0].name == "año.png" and chat.turn.answer == "A scripted answer."
    assert store.current().preferences("owner")["assistant"] == "School data"


@pytest.fixture
def lent(model, monkeypatch):
    """The host lends one model, at $2 and $10 a million tokens."""
    monkeypatch.setenv("VITRINA_DAILY_BUDGET", "0.25")
    monkeypatch.setenv("VITRINA_VISITOR_MODELS", "anthropic:claude-sonnet-5-6, anthropic:unpriced, ollama:scripted")

    def start(access, text, name="anthropic:claude-sonnet-5-6"):
        agent = Agent(name, login=providers.find(name)(access))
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
    database.chats("")
    store._store.cache_clear()
    assert "budget for visitors is used up" in halt_of(lent(BEN, model.play("Never.")))
    assert halt_of(lent(BEN, model.play("Free."), "ollama:scripted")) is None


def test_only_listed_models_with_a_price_are_lent_and_only_once_the_host_opts_in(model, lent, monkeypatch):
    assert providers.find("anthropic")(ANA).known_models == ["claude-sonnet-5-6"]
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
    chats = [lent(ANA, slow, "ollama:scripted") for _ in range(limits.VISITOR_RUNS)]
    with pytest.raises(Refused, match="under way already"):
        lent(ANA, slow, "ollama:scripted")
    assert halt_of(lent(BEN, model.play("Quick."), "ollama:scripted")) is None
    for chat in chats:
        chat.stop()
    monkeypatch.setattr(limits, "VISITOR_CHATS", 1)
    saved(ANA, "One")
    with pytest.raises(Refused, match="Delete one first"):
        saved(ANA, "Two")


def test_a_request_that_was_accepted_and_dropped_keeps_its_reservation(model, lent):
    def spent():
        return store.current().rows("SELECT total FROM counters WHERE name LIKE 'spent%'")[0][0]

    assert halt_of(lent(ANA, model.play({"status": [401]}))) and spent() == 0
    assert halt_of(lent(ANA, model.play({"text": "Second try.", "cut": 0}))) is None and spent() > 80_000


def test_a_chat_begun_before_the_browser_gave_its_secret_becomes_its_own():
    library.hand_over(chat := saved(Access(user="provisional"), "Quick"), ANA)
    assert [each.id for each in store.current().chats("ana")] == [chat.id] and library.find(ANA, chat.id) is chat
