"""Queued messages, their files, and which set-up each turn gets."""

import json
import threading
from dataclasses import replace
from types import SimpleNamespace

import pytest

from tests.scripted.model import call, until
from vitrina.agent.chat import Chat
from vitrina.agent.errors import Refused
from vitrina.agent.hosting.access import OWNER
from vitrina.agent.storage import chats, store
from vitrina.agent.storage.transfer import export_chat, import_chat
from vitrina.agent.transcript import Decision, Result, turns
from vitrina.tools.database import list_tables, query_database
from vitrina.tools.files import read_file
from vitrina.tools.knowledge import search_knowledge_base
from vitrina.tools.support import attachments

FILES = [("sales.csv", b"region,amount\nNorte,1\n"), ("pets.md", b"Axolotls"), ("slow.txt", b"words")]


@pytest.fixture
def chat(bench):
    bench.chat = chats.new(OWNER)
    return bench.chat


@pytest.fixture
def tab(bench):
    """An actor that follows the chat's set-up, as a tab does."""

    def equip(config):
        tools = [tool for tool in bench.tools if config.toggled.get(tool.name, True)]
        return bench.agent(tools=tools, system=config.system, stepping=config.stepping).equipment

    return SimpleNamespace(equip=equip)


@pytest.fixture
def slow_reader():
    """Reads files for real, but holds slow.txt until `go` is set."""
    reader = SimpleNamespace(detach=attachments.detach, reached=threading.Event(), go=threading.Event())

    def attach(name, *others):
        if name == "slow.txt":
            reader.reached.set()
            reader.go.wait(20)
        return attachments.attach(name, *others)

    reader.attach = attach
    return reader


def restarted(chat):
    store.current().flush()
    record = store.Store(store.current().place).load(chat.id, "owner")
    return Chat(chat.folder, OWNER, record.saved, record)


def test_a_queued_message_uses_the_set_up_at_its_start(model, bench, chat, tab):
    chat.send(model.play({"text": "One.", "wait": 0.3}), tab)
    chat.send(play := model.play({"calls": [call("lookup", key="a")]}, "Two."), tab)
    chat.configure(lambda config: replace(config.with_tools(["lookup"], False), system="New prompt"))
    assert bench.settle().answer == "Two." and bench.ran == []
    assert model.bodies(play)[0]["system"].startswith("New prompt")


@pytest.mark.parametrize("name", ["lookup", "change"])
def test_a_tool_that_is_switched_off_in_mid_turn_does_not_start(model, bench, chat, tab, name):
    chat.send(play := model.play({"calls": [call(name, key="a")], "wait": 0.3}, "Done."), tab)
    chat.configure(lambda config: config.with_tools([name], False))
    assert bench.settle().answer == "Done." and bench.ran == [] and bench.outcomes == ["denied"]
    assert "switched this tool off" in model.seen(play)[1]["raw"]


def test_a_call_that_is_allowed_after_its_tool_was_switched_off_does_not_run(model, bench, chat, tab):
    chat.send(model.play({"calls": [call("change", key="a")]}, "Done."), tab)
    waiting = bench.settle().calls[0]
    chat.configure(lambda config: config.with_tools(["change"], False))
    chat.decide(Decision(waiting.id), tab)
    assert bench.settle().answer == "Done." and bench.ran == []


@pytest.mark.parametrize("ending", ["stop", "fault", "limit"])
def test_the_queue_waits_unless_the_turn_ends_in_an_answer(model, bench, chat, ending):
    first = {"stop": {"wait": 60}, "fault": {"text": "Half of it.", "wait": 0.3, "cut": 1}}
    play = model.play(first.get(ending, {"calls": [call("lookup", seconds=0.3)]}), "One.")
    chat.send(play, bench.agent(max_steps=1))
    chat.send(queued := model.play("Two."), bench.agent())
    if ending == "stop":
        chat.stop()
    assert bench.settle().halt and model.seen(queued) == [] and len(chat.queue) == 1
    model.plays[play.removeprefix("play-")]["steps"] = [{"text": "One."}]
    assert bench.resume().answer == "Two." and len(turns(chat.entries)) == 2 and not chat.queue


def test_a_queued_message_and_its_file_outlive_the_process_and_stay_unsent(model, bench, chat, slow_reader):
    chat.send(play := model.play("Read."), bench.agent(reader=slow_reader), FILES)
    slow_reader.reached.wait(20)
    twin = restarted(chat)
    chat.record, bench.chat = None, twin
    assert twin.idle and twin.state.title == play and model.seen(play) == []
    for _ in range(2):
        twin.send_queued(chat.queue[0].message.id, bench.agent(reader=attachments))
    assert [file.name for file in bench.settle().user.attachments if not file.failed] == [name for name, _ in FILES]
    until(lambda: not list((twin.context.state / "inbox").iterdir()))
    assert len(model.seen(play)) == 1
    chat.stop()
    slow_reader.go.set()


def test_a_stop_while_files_are_read_sends_nothing_and_leaves_nothing_for_tools(model, bench, chat, slow_reader, run):
    chat.send(play := model.play("Never."), bench.agent(reader=slow_reader), FILES)
    slow_reader.reached.wait(20)
    chat.stop()
    assert chat.idle and len(chat.queue) == 1
    slow_reader.go.set()
    until(chat._reader.done)
    assert [file.name for file in chat.context.workspace.iterdir()] == ["sample-server.log"] and model.seen(play) == []
    assert "sales" not in run(list_tables, chat.context).text
    assert "pets.md" not in run(search_knowledge_base, chat.context, query="axolotl").text


def test_a_delete_while_files_are_read_sends_nothing_and_leaves_nothing(model, bench, chat, slow_reader):
    chat.send(play := model.play("Never."), bench.agent(reader=slow_reader), FILES)
    slow_reader.reached.wait(20)
    chats.delete(OWNER, chat.id)
    slow_reader.go.set()
    until(chat._reader.done)
    assert not chat.folder.exists() and model.seen(play) == [] and store.current().chats("owner").result() == []


def test_a_message_that_is_taken_back_leaves_its_files_for_the_next(model, bench, chat):
    agent = bench.agent(reader=attachments)
    chat.send(model.play({"wait": 60}), agent)
    chat.send("Typo", agent, FILES[1:])
    id = chat.queue[0].message.id
    assert (chat.take_back(id), chat.take_back(id)) == ("Typo", "")
    chat.drop_upload(chat.state.uploads[1].id)
    chat.stop()
    chat.send(model.play("Read."), agent)
    assert [file.name for file in bench.settle().user.attachments] == ["pets.md"] and not chat.state.uploads


def test_a_refused_message_leaves_no_file(model, bench, chat):
    with pytest.raises(Refused, match="200,000"):
        chat.send("x" * 200_001, bench.agent(reader=attachments), FILES)
    assert not chat.folder.exists()


def test_a_turn_that_waits_for_the_person_waits_on_after_a_restart(model, bench, chat):
    bench.ask(model.play({"calls": [call("change", key="a")]}, "Done."))
    bench.chat = restarted(chat)
    assert bench.allow().answer == "Done." and bench.ran == ["a"]


def test_a_pause_outlasts_a_restart_even_if_step_mode_was_switched_off_meanwhile(model, bench, chat, tab):
    chat.configure(lambda config: replace(config, stepping=True))
    chat.send(model.play("Done."), tab)
    bench.settle()
    chat.configure(lambda config: replace(config, stepping=False))
    assert restarted(chat).waiting


def test_an_export_names_a_queued_file_and_an_import_reads_no_path(model, bench, chat):
    agent = bench.agent(reader=attachments)
    chat.send(model.play({"wait": 60}), agent)
    chat.send(model.play("Read."), agent, FILES[:1])
    document = json.loads(export_chat(chat.state))
    document["queue"][0]["uploads"][0]["id"] = __file__
    chat.stop()
    bench.chat = twin = chats.imported(OWNER, import_chat(json.dumps(document).encode()))
    twin.send_queued(twin.queue[0].message.id, agent)
    assert [file.summary for file in bench.settle().user.attachments] == ["sales.csv is missing. Attach it again."]


def test_a_call_of_a_tool_that_was_off_does_not_run_unapproved_once_it_is_on(model, bench, chat, tab):
    chat.configure(lambda config: replace(config.with_tools(["change"], False), stepping=True))
    chat.send(model.play({"calls": [call("change", key="a")]}, "Done."), tab)
    chat.resume(bench.settle().position, tab)
    paused = bench.settle()
    chat.configure(lambda config: config.with_tools(["change"]))
    chat.resume(paused.position, tab, to_the_end=True)
    assert bench.settle().answer == "Done." and bench.ran == [] and bench.outcomes == ["failed"]


POLISH = [("miasta.csv", "miasto,sprzedaż\nŁódź,3\nGdańsk,5\n".encode("iso8859-2")), FILES[1]]


def test_reading_a_file_of_the_last_turn_again_adds_a_version(model, bench, chat):
    agent = bench.agent(reader=attachments)
    chat.send(play := model.play("Read."), agent, POLISH)
    first = bench.settle()
    chat.reread("miasta.csv", "iso8859-2", agent)
    second = bench.settle()
    assert chat.state.history.versions(second.user.id) == [first.user.id, second.user.id] and second.answer == "Read."
    assert chat.state.history.turns[first.user.id] == tuple(first.entries) and not chat.queue
    assert [file.encoding for file in second.user.attachments] == ["iso8859-2", ""]
    assert "iso8859-2" in model.seen(play)[-1]["raw"] and "guessed" not in model.seen(play)[-1]["raw"]


def test_an_earlier_file_is_read_again_in_a_new_message_and_stays_so(model, bench, chat, run):
    agent = bench.agent(reader=attachments)
    chat.send(model.play("Read."), agent, POLISH)
    bench.settle()
    looked_up = bench.ask(model.play({"calls": [call("lookup")]}, "Done.", "Read again.")).calls[0]
    before = chat.entries
    chat.reread("miasta.csv", "iso8859-2", agent)
    (file,) = bench.settle().user.attachments
    assert chat.entries[: len(before)] == before and file.encoding == "iso8859-2"
    for twin in (restarted(chat), chats.branch(chat, Result(looked_up.id, "done", "Other"))):
        assert "Łódź" in run(read_file, twin.context, path="miasta.csv").text
        assert "Łódź" in run(query_database, twin.context, sql="FROM miasta").text


def test_a_file_is_not_read_again_under_a_running_turn(model, bench, chat):
    agent = bench.agent(reader=attachments)
    chat.send(model.play({"wait": 60}), agent, POLISH[1:])
    with pytest.raises(Refused, match="Stop this turn"):
        chat.reread("pets.md", "iso8859-2", agent)
