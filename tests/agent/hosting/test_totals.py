"""What a visitor can make the server hold."""

import gc
import shutil
from time import monotonic
from types import SimpleNamespace
from weakref import WeakSet

import pytest

from tests.scripted.model import call, until
from vitrina import Refused
from vitrina.agent import providers
from vitrina.agent.chat import Chat
from vitrina.agent.config import Config
from vitrina.agent.equipment import Equipment
from vitrina.agent.hosting import limits
from vitrina.agent.hosting.access import OWNER, Access
from vitrina.agent.storage import chats, store, transfer
from vitrina.agent.storage.history import History
from vitrina.agent.storage.state import State
from vitrina.agent.transcript import Halt, User

ANA, BEA = Access(user="ana"), Access(user="bea")
MODEL = "anthropic:claude-haiku-5-5"


@pytest.fixture(autouse=True)
def alone(monkeypatch):
    monkeypatch.setattr(chats, "_recent", {})
    monkeypatch.setattr("vitrina.agent.conversation._visitors_chats", WeakSet())  # Other tests' chats would count.


@pytest.fixture
def visitor(model, bench, monkeypatch):
    """Makes the bench's chat a visitor's, and returns who acts on it: with a key of their own, or on the host's."""
    monkeypatch.setenv("VITRINA_DAILY_BUDGET", "100")
    monkeypatch.setenv("VITRINA_VISITOR_MODELS", MODEL)
    monkeypatch.setenv("VITRINA_ALLOW_HOSTS", "127.0.0.1")
    bench.chat = Chat(bench.chat.folder, ANA)

    def visitor(key=""):
        client = providers.client_for("anthropic", ANA, key)
        return SimpleNamespace(equip=lambda _: Equipment(Config(model=MODEL), bench.tools, client))

    return visitor


def large(megabytes):
    return State(History.of([User("x" * int(megabytes * limits.MB)), Halt("stopped")]))


def test_one_turn_of_many_calls_stays_within_the_chats_limit(model, bench, visitor, monkeypatch):
    monkeypatch.setattr(limits, "VISITOR_CHAT_BYTES", limits.MB)
    calls = [call("lookup", key=str(number), size=50_000) for number in range(40)]
    bench.chat.send(model.play({"calls": calls}, "Done."), visitor())
    turn = bench.settle()
    assert len(turn.results) == 40 and any(result.full for result in turn.results.values())
    assert len(transfer.export_chat(bench.chat.state)) < 1.02 * limits.MB
    assert "chat is nearly full" in bench.texts[-1]


def test_a_chat_that_fills_up_runs_no_more_and_says_why(model, bench, visitor, monkeypatch):
    monkeypatch.setattr(limits, "VISITOR_CHAT_BYTES", 20_000)
    calls = [call("lookup", key=str(number), size=300) for number in range(60)]
    bench.chat.send(play := model.play({"calls": calls}, "Never."), visitor())
    assert bench.settle().halt.problem.code == "chat full" and len(model.seen(play)) == 1 and len(bench.ran) < 60
    with pytest.raises(Refused, match="start a new chat"):
        bench.chat.send("More", visitor())


def test_a_chat_that_no_tab_shows_leaves_memory_at_once():
    gc.disable()  # Nothing may wait for the collector.
    try:
        ids = []
        for _ in range(10):
            ids.append(chats.imported(ANA, large(4.5)).id)
            store.current().flush()
    finally:
        gc.enable()
    assert len(chats._recent) == 1 and len(chats.find(ANA, ids[0]).turn.user.text) == 4_500_000


def test_open_chats_have_a_total_for_each_visitor_and_for_all(monkeypatch):
    monkeypatch.setattr(limits, "VISITOR_MEMORY_BYTES", 2.5 * limits.MB)
    monkeypatch.setattr(limits, "ALL_VISITORS_MEMORY_BYTES", 1.5 * limits.MB)
    saved = chats.imported(BEA, large(1)).id
    store.current().flush()
    shown = [chats.imported(ANA, large(1))]
    with pytest.raises(Refused, match="server is too full"):
        chats.find(BEA, saved)
    assert chats.imported(BEA, large(0.001)) and chats.imported(OWNER, large(3))
    with pytest.raises(Refused, match="close other tabs"):
        chats.imported(ANA, large(2))
    shown.clear()
    store.current().flush()
    assert chats.find(BEA, saved)


def test_a_message_has_a_limit_of_files_and_the_disk_keeps_room(tmp_path, monkeypatch):
    chat = Chat(tmp_path / "chat", ANA)
    chat.keep([("a.txt", b"a")] * limits.VISITOR_MESSAGE_FILES)
    with pytest.raises(Refused, match="can have 20 files"):
        chat.send("One more", None, [("b.txt", b"b")])
    monkeypatch.setattr(limits, "SPARE_DISK_BYTES", shutil.disk_usage(tmp_path).total)
    with pytest.raises(Refused, match="no room"):
        Chat(tmp_path / "other", ANA).keep([("a.txt", b"a")])
    Chat(tmp_path / "owner's").keep([("a.txt", b"a")] * 30)


@pytest.mark.parametrize("key", ["", "their-own"])
def test_only_a_turn_that_the_host_pays_for_pauses_when_its_tab_has_gone(model, bench, visitor, key):
    chat, actor = bench.chat, visitor(key)
    chat.attended_at = monotonic()
    chat.send(first := model.play({"calls": [call("lookup", seconds=0.3)]}, "Answered."), actor)
    chat.send(queued := model.play("Also answered."), actor)
    until(lambda: bench.ran)
    chat.attended_at -= limits.UNATTENDED_SECONDS
    turn = bench.settle()
    if not key:
        assert turn.halt.problem.code == "tab gone" and bench.outcomes == ["done"]
        assert (len(model.seen(first)), model.seen(queued)) == (1, [])
        chat.attended_at = monotonic()
        chat.resume(chat.position, actor)
    assert bench.settle().answer == "Also answered."


def test_a_message_that_fills_its_chat_still_gets_its_answer(model, bench, visitor, monkeypatch):
    monkeypatch.setattr(limits, "VISITOR_CHAT_BYTES", 1000)
    bench.chat.send(model.play("Answered.") + " word" * 500, visitor())
    assert bench.settle().answer == "Answered." and bench.chat.room < 0


def test_the_images_of_one_message_always_fit_in_a_chat():
    for files in range(1, limits.VISITOR_MESSAGE_FILES + 1):
        assert files * limits.image_bytes(ANA, files) * 4 / 3 < limits.VISITOR_CHAT_BYTES
    assert limits.image_bytes(ANA, 3) == limits.image_bytes(OWNER, 100) == limits.IMAGE_BYTES


def test_a_queue_waits_once_its_chat_is_full(model, bench, visitor, monkeypatch):
    monkeypatch.setattr(limits, "VISITOR_CHAT_BYTES", 10_000)
    bench.chat.send(model.play({"text": "Long" * 5000, "wait": 0.2}), visitor())
    bench.chat.send(queued := model.play("Never."), visitor())
    assert bench.settle().answer.startswith("Long") and len(bench.chat.queue) == 1 and model.seen(queued) == []
