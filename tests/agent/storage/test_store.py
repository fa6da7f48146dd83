"""Saved chats, on SQLite and on PostgreSQL."""

import gc
import sqlite3
import weakref
from contextlib import closing, contextmanager
from dataclasses import replace
from time import time

import pytest

from tests.scripted.model import call, until
from vitrina.agent import settings
from vitrina.agent.chat import Chat
from vitrina.agent.errors import Refused
from vitrina.agent.hosting.access import OWNER, Access
from vitrina.agent.storage import chats, store
from vitrina.agent.storage.history import History
from vitrina.agent.storage.state import State
from vitrina.agent.transcript import Decision, Halt, Nested, User

ANA, BEN = Access(user="ana"), Access(user="ben")


@pytest.fixture(autouse=True)
def quick_retries(monkeypatch):
    monkeypatch.setattr("vitrina.agent.storage.connection.RETRY_SECONDS", 0.05)
    monkeypatch.setattr("vitrina.agent.storage.connection.STALLED_SECONDS", 0.3)


def saved(access, text):
    return chats.new(access, State(History.of([User(text), Halt("stopped")])))


def titles(database, person="owner", search=""):
    return [chat.title for chat in database.chats(person, search).result()]


def in_another_process(database, chat, flush=True):
    if flush:
        database.flush()
    record = store.Store(database.place).load(chat.id, chat.access.user)
    return Chat(chat.folder, chat.access, record.saved, record)


@contextmanager
def locked(database):
    """Another connection holds the write lock."""
    database.flush()
    if database.remote:
        import psycopg

        with psycopg.connect(database.place) as other:
            other.execute("LOCK chats, preferences IN EXCLUSIVE MODE")
            yield
    else:
        with closing(sqlite3.connect(database.place, isolation_level=None)) as other:
            other.execute("BEGIN IMMEDIATE")
            yield


def test_a_chat_comes_back_whole_with_its_versions_its_set_up_and_its_queue(model, bench, database):
    chat = bench.chat = chats.new(OWNER)
    chat.configure(lambda config: replace(config, system="Mine \0", toggled={"lookup": False}))
    bench.ask("Nul \0 and ☃ " + model.play({"think": "Hm.", "calls": [call("lookup", size=9000)]}, "One."))
    first = bench.ask(model.play({"status": [401], "text": "Two."})).user.id
    bench.redo(model.play("Three."))
    chat.show_version(first)
    assert bench.resume().answer == "Two."  # so the older version has the newer entries
    bench.ask(model.play({"calls": [call("change", key="a")]}))
    chat.send("Queued", bench.agent())
    twin = in_another_process(database, chat)
    assert twin.state == chat.state and twin.waiting and len(twin.queue) == 1
    assert titles(database)[0].startswith("Nul and ☃")


def test_a_sub_agents_entries_are_saved_inside_its_callers(database):
    nested = Nested("id", Nested("deeper", User("Inner", from_agent=True)))
    chat = chats.new(OWNER, State(History.of([User("Outer"), nested, Halt("stopped")])))
    assert in_another_process(database, chat).entries[1] == nested


def test_a_chat_opens_and_goes_only_for_its_person(database):
    chat = saved(ANA, "Mine")
    (chat.context.workspace / "file").touch()
    chats.delete(BEN, chat.id)
    assert chats.find(BEN, chat.id) is None and database.load(chat.id, "ben") is None and titles(database, "ben") == []
    assert chats.find(ANA, chat.id) is chat and titles(database, "ana") == ["Mine"]
    chats.delete(ANA, chat.id)
    assert chats.find(ANA, chat.id) is None and not chat.folder.exists()
    assert database.query(lambda: database.sql("SELECT * FROM entries").fetchall()).result() == []


def test_nothing_brings_a_deleted_chat_back(bench, database):
    chat = saved(OWNER, "Gone")
    context = chat.context
    chats.delete(OWNER, chat.id)
    with pytest.raises(Refused, match="deleted"):
        chat.send("From another tab", bench.agent(), [("a.txt", b"words")])
    with pytest.raises(Refused, match="deleted"):
        context.workspace.touch()
    chat.rename("Back")
    assert titles(database) == [] and not chat.folder.exists()


def test_a_deleted_chats_words_leave_the_disk_even_if_somebody_is_reading():
    def on_disk():
        return any(b"zanzibar" in file.read_bytes() for file in settings.home().glob("vitrina.db*"))

    saved(OWNER, "Other")
    chat = saved(OWNER, "The password is zanzibar. " * 500)
    store.current().flush()
    with closing(sqlite3.connect(store.current().place, isolation_level=None)) as reader:
        reader.execute("BEGIN")
        reader.execute("SELECT * FROM chats").fetchall()
        chats.delete(OWNER, chat.id)
        store.current().flush()
        reader.execute("COMMIT")
        until(lambda: not on_disk())


def test_the_title_follows_the_first_message_unless_the_person_named_the_chat(model, bench, database):
    chat = bench.chat = chats.new(OWNER)
    bench.ask("My secret")
    bench.redo("Edited")
    assert titles(database) == ["Edited"]
    chat.rename("Named")
    bench.redo("Edited again")
    assert titles(database) == ["Named"]
    chat.rename("  ")
    assert titles(database) == ["Edited again"]


def test_search_ignores_case_and_accents_and_takes_wildcards_as_text(database):
    for text in ("Hotel in CÁDIZ", "100% wool", "x" * 200 + " hidden word"):
        saved(OWNER, text)
    found = {word: len(titles(database, search=word)) for word in ("cadiz hotel", "%", "_", "hidden", "'; --", "")}
    assert found == {"cadiz hotel": 1, "%": 1, "_": 0, "hidden": 1, "'; --": 0, "": 3}


def test_visitors_chats_expire_and_idle_ones_leave_memory(database, monkeypatch):
    ours, theirs = saved(OWNER, "Ours"), saved(ANA, "Theirs")
    folder, id, gone = theirs.context.workspace, ours.id, weakref.ref(ours)
    monkeypatch.setenv("VITRINA_VISITOR_DAYS", "0")
    monkeypatch.setattr(chats, "IDLE_SECONDS", -1)
    database.flush()
    del ours
    chats.sweep()
    gc.collect()
    assert gone() is None and titles(database, "ana") == [] and not folder.exists()
    assert chats.find(OWNER, id).turn.user.text == "Ours"


def test_a_chat_that_is_used_while_it_expires_is_kept(database, monkeypatch):
    used, idle, sql = saved(ANA, "Used"), saved(ANA, "Idle"), database.sql
    database.flush()

    def use_it_just_before_the_delete(statement, *values):
        if statement.startswith("DELETE FROM chats"):
            sql("UPDATE chats SET updated = ? WHERE id = ?", time() + 120, used.id)
        return sql(statement, *values)

    monkeypatch.setattr(database, "sql", use_it_just_before_the_delete)
    assert database.expire(time() + 60) == [idle.id]
    assert titles(database, "ana") == ["Used"]


def test_a_call_that_two_processes_allow_runs_once(model, bench, database):
    chat = bench.chat = chats.new(OWNER)
    bench.ask(model.play({"calls": [call("change", key="a")]}, "Done."))
    bench.chat = twin = in_another_process(database, chat)
    assert bench.allow().answer == "Done."
    twin.record.store.flush()
    bench.chat = chat
    assert bench.allow().halt and bench.ran == ["a"]
    chats.refresh(chat)
    assert chat.state == twin.state and not chat.record.problem


def test_what_two_processes_add_at_once_becomes_two_versions(model, bench, database):
    chat = bench.chat = chats.new(OWNER)
    bench.ask(model.play("One."))
    bench.chat = twin = in_another_process(database, chat)
    bench.ask(model.play("Theirs."))
    twin.record.store.flush()
    bench.chat = chat
    bench.ask(model.play("Ours."))
    assert until(lambda: chat.record.problem) == "it has been changed on another server"
    chats.refresh(chat)
    history = in_another_process(database, chat).state.history
    assert [history.turns[id][-1].text for id in history.versions(history.last)] == ["Theirs.", "Ours."]


def test_a_store_that_was_locked_catches_up_by_itself_and_says_so_until_then(model, bench, database):
    chat = bench.chat = chats.new(OWNER)
    bench.ask(model.play("One."))
    with locked(database):
        database.prefer("owner", {"max_steps": 3})
        assert bench.ask(model.play("Two.")).answer == "Two." and until(lambda: chat.record.problem)
        assert database.preferences("owner") == {"max_steps": 3}
    until(lambda: not chat.record.behind and store.Store(database.place).preferences("owner"))
    assert in_another_process(database, chat, flush=False).state == chat.state and not chat.record.problem


def test_an_allowed_call_waits_until_that_is_saved(model, bench, database):
    chat = bench.chat = chats.new(OWNER)
    waiting = bench.ask(model.play({"calls": [call("change", key="a")]}, "Done.")).calls[0]
    with locked(database):
        chat.decide(Decision(waiting.id), bench.agent())
        until(lambda: chat.record.problem)
        assert bench.ran == [] and in_another_process(database, chat, flush=False).waiting
    assert bench.settle().answer == "Done." and bench.ran == ["a"]


def test_stopping_a_call_that_waits_for_the_store_says_truly_that_it_never_ran(model, bench):
    chat = bench.chat = chats.new(OWNER)
    waiting = bench.ask(model.play({"calls": [call("change", key="a")]}, "Done.")).calls[0]
    with locked(store.current()):
        chat.decide(Decision(waiting.id), bench.agent())
        until(lambda: chat.record.problem)
        chat.stop()
    until(lambda: not chat.record.behind)
    assert chat.turn.results[waiting.id].unrun == "not started" and bench.ran == []


def test_a_store_that_never_worked_holds_up_no_call_and_lists_the_chat_from_memory(model, bench):
    settings.home().write_text("a file, where the folder should be")
    chat = bench.chat = chats.new(OWNER)
    bench.ask(model.play({"calls": [call("change", key="a")]}, "Done."))
    assert bench.allow().answer == "Done." and chat.record.problem and chats.unsaved(OWNER)[0].id == chat.id
    settings.home().unlink()
    until(lambda: not chat.record.behind)
    assert in_another_process(store.current(), chat).state == chat.state


def test_a_write_whose_confirmation_is_lost_is_not_taken_for_somebody_elses(model, bench, database, monkeypatch):
    chat = bench.chat = chats.new(OWNER)
    sql, losses = database.sql, [1, 2]

    def forgetful(statement, *values):
        cursor = sql(statement, *values)
        if statement == "COMMIT" and losses:
            raise ConnectionError(losses.pop())
        return cursor

    titles(database)
    monkeypatch.setattr(database, "sql", forgetful)
    bench.ask(model.play("One."))
    until(lambda: not chat.record.behind)
    assert not losses and in_another_process(database, chat).state == chat.state


def test_nobody_waits_long_for_a_postgresql_that_does_not_answer(postgres, relay):
    line = relay(postgres)
    database = store.Store(line.url)
    assert titles(database) == []
    with line.frozen():
        database.prefer("owner", {"max_steps": 3})
        assert until(lambda: database.outage) == "the database is not answering"
        assert database.time_left(0.25) == 0 and database.preferences("owner") == {"max_steps": 3}
        with pytest.raises(store.Unavailable, match="not answering"):
            database.wait(database.chats("owner"), 1)
    until(lambda: store.Store(postgres).preferences("owner"))


def test_two_tabs_choices_are_both_kept(database):
    database.prefer("owner", {"toggled": {"General": {"a": True}}, "effort": "low"})
    database.prefer("owner", {"toggled": {"General": {"b": False}}, "effort": None})
    database.flush()
    assert store.Store(database.place).preferences("owner") == {"toggled": {"General": {"a": True, "b": False}}}


def test_a_chat_begun_before_the_browser_gave_its_secret_becomes_its_own():
    chats.hand_over(chat := saved(Access(user="provisional"), "Quick"), ANA)
    assert titles(store.current(), "ana") == ["Quick"] and chats.find(ANA, chat.id) is chat


def test_an_answer_is_kept_when_another_process_took_its_turn_for_interrupted(model, bench, database):
    chat = bench.chat = chats.new(OWNER)
    chat.send(play := model.play({"text": "Finished.", "wait": 1}), bench.agent())
    until(lambda: model.seen(play))
    twin = in_another_process(database, chat)
    twin.rename("Elsewhere")
    twin.record.store.flush()
    bench.settle()
    until(lambda: chat.record.changed_elsewhere)
    chats.refresh(chat)
    state = in_another_process(database, chat).state
    assert state.title == "Elsewhere" and state.history.entries[-1].text == "Finished."
