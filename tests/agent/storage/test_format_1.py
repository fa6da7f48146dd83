"""All that format 1 stored opens whole. The samples must never be made again: see tests/saved/make_format_1.py."""

import json
import signal
import sqlite3
import subprocess
import sys
import tarfile
from contextlib import closing
from dataclasses import asdict
from datetime import date, timedelta
from pathlib import Path

import pytest

from vitrina.agent import settings
from vitrina.agent.hosting.access import OWNER, Access
from vitrina.agent.providers.exchanges import exchanges
from vitrina.agent.storage import chats, store
from vitrina.agent.storage.transfer import export_chat, import_chat
from vitrina.agent.transcript import Result, turns
from vitrina.tools.catalog import catalog
from vitrina.tools.support.assistants import assistants
from vitrina.ui.render import export
from vitrina.ui.web.choices import Choices

SAVED = Path(__file__).parents[2] / "saved"
TOOLS = catalog(OWNER).tools
DIE_HALFWAY = """
import os, signal
from vitrina.agent.storage import schema, store
insert, chats = schema.insert_entries, []
def insert_and_die(*arguments):
    chats.append(insert(*arguments))
    if len(chats) == 4:
        os.kill(os.getpid(), signal.SIGKILL)
schema.insert_entries = insert_and_die
store.current().chats("owner").result()
"""


@pytest.fixture(params=["sqlite", "postgresql"])
def old_rows(request, monkeypatch, tmp_path):
    """Lays out the old home folder and database. Returns a way to query that database from outside."""
    with tarfile.open(SAVED / "format-1.tar.gz") as archive:
        archive.extractall(tmp_path, filter="data")
    monkeypatch.setattr(chats, "_live", {})  # every test has chats with the same ids
    home = tmp_path / request.param
    monkeypatch.setenv("VITRINA_HOME", str(home))
    if request.param == "sqlite":
        connect = lambda: sqlite3.connect(home / "vitrina.db")  # noqa: E731
    else:
        import psycopg

        monkeypatch.setenv("VITRINA_DATABASE_URL", url := request.getfixturevalue("postgres"))
        connect = lambda: psycopg.connect(url, autocommit=True)  # noqa: E731
        with connect() as connection:
            lines = (home / "dump.sql").read_text("utf-8").split("\n")
            connection.execute("\n".join(line for line in lines if not line.startswith("\\")))  # less psql's own

    def rows(statement):
        with closing(connect()) as connection:
            cursor = connection.execute(statement)
            found = cursor.fetchall() if cursor.description else None
            connection.commit()
            return found

    return rows


def opened(title):
    (found,) = [chat for chat in store.current().chats("owner").result() if chat.title.startswith(title)]
    return chats.find(OWNER, found.id)


def without_new_fields(new, old):
    """A later release may add fields, at any depth."""
    if isinstance(old, dict) and isinstance(new, dict):
        return {name: without_new_fields(new[name], old[name]) for name in old}
    if isinstance(old, list) and isinstance(new, list):
        return [without_new_fields(*pair) for pair in zip(new, old, strict=True)]
    return new


def assert_nothing_is_lost(old_entries, entries):
    """Each old field is there with its value, or has moved to where format 2 keeps it."""
    previews = {entry.call_id: entry for entry in entries if entry.kind == "preview"}
    edited = {entry.call_id for entry in entries if entry.kind == "decision" and entry.arguments}
    for old, entry in zip(old_entries, [entry for entry in entries if entry.kind != "preview"], strict=True):
        new = json.loads(json.dumps(asdict(entry)))
        if entry.kind == "halt":
            new["text"] = entry.text
        if entry.kind == "result":
            new |= {"text": entry.for_model, "edited": entry.call_id in edited}
        for file in new.get("attachments", ()):
            del file["tools"], file["encoding"]
        for part, old_part in zip(new.get("parts", ()), old.get("parts", ()), strict=True):
            for name in ("repairs", "written", "quotes_call"):  # newer than format 1
                assert not part.pop(name, None)
            if part["kind"] == "call":
                shown = previews[part["id"]].displays if part["id"] in previews else ()
                assert bool(part["why"]) == bool(old_part["why"])
                part |= {"why": old_part["why"], "preview": [asdict(display) for display in shown]}
        assert without_new_fields(new, old) == old


def test_every_chat_keeps_its_entries_its_title_its_person_and_its_place_in_the_list(old_rows):
    rows = old_rows("SELECT id, person, title FROM chats ORDER BY updated DESC")
    bodies = old_rows("SELECT chat, body FROM entries ORDER BY place")
    listed = store.current().chats("owner").result()
    assert [(chat.id, chat.title) for chat in listed] == [(id, title) for id, who, title in rows if who == "owner"]
    for id, person, title in rows:
        chat = chats.find(OWNER if person == "owner" else Access(user=person), id)
        assert_nothing_is_lost([json.loads(body) for each, body in bodies if each == id], chat.entries)
        assert chat.state.title == title and title.split()[0] in export.as_html(title, chat.entries)
        assert all(step.body for turn in turns(chat.entries) for step in exchanges(chat.entries, turn))
    assert len(rows) == 8 and old_rows("SELECT total FROM counters") == [(1234,)]
    assert [chat.title for chat in store.current().chats("owner", "3500.25").result()] == ["Named by hand"]


def test_a_chats_tables_index_and_files_still_answer(old_rows, run):
    chat = opened("Named by hand")
    assert "3500.25" in run(TOOLS["query_database"], chat.context, sql="SELECT sum(amount) FROM sales").text
    assert "Axolotls" in run(TOOLS["search_knowledge_base"], chat.context, query="axolotl").text
    assert "Second draft" in run(TOOLS["read_file"], chat.context, path="notes/plan.txt").text
    assert turns(chat.entries)[0].user.attachments[0].tools == ("query_database",)
    first_write = turns(chat.entries)[1].calls[0]
    branch = chats.branch(chat, Result(first_write.id, "done", "Saved.", by_person=True))
    assert (branch.context.workspace / "notes" / "plan.txt").read_text() == "First draft"


def test_each_shop_is_as_its_file_had_it(old_rows, run):
    files = list(settings.home().glob("chats/*/state/orders.json"))
    for file in files:
        context = chats.find(OWNER, file.parents[1].name).context
        for order in json.loads(file.read_bytes()):
            status, *_, history = run(TOOLS["get_order"], context, order_id=order["id"]).displays
            assert (status.value.lower(), history.rows) == (order["status"], order["history"])
            assert order.get("reason", "") in history.caption
    assert len(files) == 5


def test_a_shop_that_was_opened_long_ago_keeps_its_dates(old_rows, run):
    for file in settings.home().glob("chats/*/state/orders.json"):
        file.write_text(file.read_text().replace("2027-01-01", "2020-01-01"))
    assert "2020-01-01: Placed" in run(TOOLS["get_order"], opened("Cancel").context, order_id="1001").text


def test_a_chat_goes_on_with_its_model_prompt_and_tools_and_new_chats_with_the_preferences(old_rows, model):
    choices = Choices(OWNER)
    choices.catalog, choices.assistants = catalog(OWNER), assistants(OWNER)[0]
    new = choices.equip(choices.starting_config())
    assert (new.config.model, new.config.assistant) == ("openai:scripted-2", "School data")
    assert (new.config.system, new.config.max_steps) == ("Answer in verse.", 7)
    assert "get_weather" in new.offered and "list_tables" in new.offered and "plot_chart" not in new.offered
    old = choices.equip(opened("Cancel").config)
    assert (old.config.model, old.config.assistant, old.config.effort) == ("openai:scripted", "Customer support", "low")
    assert set(old.offered) == {"search_knowledge_base", "get_order", "cancel_order", "read_result"}
    assert choices.equip(opened("Please cancel").config).config.model == new.config.model
    assert opened("Waiting").waiting and opened("Please cancel").turn.tour == "approval"


@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGKILL")
def test_a_migration_that_is_killed_halfway_changes_nothing_and_runs_again(old_rows):
    def everything():
        return [old_rows(f"SELECT * FROM {table} ORDER BY 1, 2") for table in ("chats", "entries", "preferences")]

    before = everything()
    killed = subprocess.run([sys.executable, "-c", DIE_HALFWAY], cwd=SAVED.parents[1], check=False)
    assert killed.returncode == -signal.SIGKILL
    assert everything() == before and old_rows("SELECT * FROM format") == [(1,)]
    assert opened("Named by hand").turn.answer == "Written." and len(old_rows("SELECT * FROM chats")) == 8


def test_one_damaged_chat_holds_up_no_other_and_is_kept(old_rows):
    old_rows("UPDATE entries SET body = '{\"kind\": \"user\"' WHERE body LIKE '%Edited away%'")
    with pytest.raises(store.Unavailable, match="damaged"):
        opened("Edited away")
    assert opened("Cancel").turn.answer == "Cancelled."
    assert old_rows('SELECT count(*) FROM entries WHERE body = \'{"kind": "user"\'') == [(1,)]


def test_every_export_imports_whole_and_exports_again(tmp_path, run):
    with tarfile.open(SAVED / "format-1.tar.gz") as archive:
        archive.extractall(tmp_path, filter="data")
    files = {file.stem: file for file in [*tmp_path.glob("sqlite/exports/*.json"), SAVED / "format-1.json"]}
    imported = {name: chats.imported(OWNER, import_chat(file.read_bytes())) for name, file in files.items()}
    for name, chat in imported.items():
        old = json.loads(files[name].read_bytes())["entries"]
        assert_nothing_is_lost(old, chat.entries[:-2] if name == "waiting" else chat.entries)
        assert import_chat(export_chat(chat.state).encode()) == chat.state
    looked = date.fromtimestamp(next(iter(imported["tour"].turn.results.values())).at)
    order = run(TOOLS["get_order"], imported["tour"].context, order_id="1001").text
    assert "it is already cancelled" in order and f"{looked - timedelta(1)}: Placed" in order
    assert (imported["files"].context.workspace / "notes" / "plan.txt").read_text() == "Second draft"
    assert len(imported) == 9 and imported["waiting"].turn.halt.reason == "interrupted"


def test_a_store_with_every_kind_of_entry_and_display_opens():
    settings.home().mkdir()
    with closing(sqlite3.connect(settings.home() / "vitrina.db")) as file:
        file.executescript((SAVED / "format-1.sql").read_text("utf-8"))
    assert_nothing_is_lost(json.loads((SAVED / "format-1.json").read_bytes())["entries"], opened("A sample").entries)
