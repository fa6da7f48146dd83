"""Versions, branches, and the shop and files that follow them."""

import json
from dataclasses import replace

import pytest

from tests.scripted.model import call, until
from vitrina.agent.continuation import join
from vitrina.agent.errors import Refused
from vitrina.agent.hosting.access import OWNER
from vitrina.agent.providers.exchanges import exchanges
from vitrina.agent.storage import chats
from vitrina.agent.storage.transfer import export_chat, import_chat
from vitrina.agent.transcript import Result, turns
from vitrina.tools.files import write_file
from vitrina.tools.knowledge import search_knowledge_base
from vitrina.tools.shop import cancel_order, get_order
from vitrina.tools.support import attachments
from vitrina.ui.render import export, inspection, versions


@pytest.fixture
def chat(bench):
    bench.tools += [write_file, get_order, cancel_order]
    bench.chat = chats.new(OWNER)
    return bench.chat


def write(text, path="a.txt"):
    return {"calls": [call("write_file", path=path, content=text)]}


def answers(chat):
    return [turn.answer for turn in turns(chat.entries)]


def test_a_retry_that_fails_leaves_the_good_answer_one_step_away(model, bench, chat):
    good = bench.ask(play := model.play("Good.")).user.id
    model.plays[play.removeprefix("play-")]["steps"] = [{"status": [401]}]
    assert bench.redo().halt and chat.state.history.versions(good) == [good, chat.turn.user.id]
    chat.show_version(good)
    assert answers(chat) == ["Good."]


def test_each_version_keeps_the_turns_that_followed_it(model, bench, chat):
    first = bench.ask(model.play("A1.")).user.id
    second = bench.redo(model.play("A2.")).user.id
    bench.ask(model.play("After A2."))
    chat.show_version(first)
    bench.ask(play := model.play("After A1."))
    assert answers(chat) == ["A1.", "After A1."] and "A2." not in model.seen(play)[0]["raw"]
    assert "A2." not in export.as_html("", chat.entries) + export.as_markdown(chat.entries)
    twin = chats.imported(OWNER, import_chat(export_chat(chat.state).encode()))
    twin.show_version(second)
    assert answers(twin) == ["A2.", "After A2."]


def test_an_action_on_what_is_no_longer_the_end_changes_nothing(model, bench, chat):
    bench.ask(model.play({"status": [401]}))
    stale, turn = chat.position, chat.turn.user.id
    bench.ask(model.play({"calls": [call("change", key="a")]}))
    before = chat.state
    assert not chat.redo(stale, bench.agent())
    chat.resume(stale, bench.agent())
    chat.stop(turn)
    with pytest.raises(Refused, match="Stop this turn"):
        chat.show_version(turn)
    assert chat.state is before and chat.waiting


def test_a_double_click_in_step_mode_takes_one_step(model, bench, chat):
    bench.ask(model.play({"calls": [call("lookup", key="a")]}, "Done."), stepping=True)
    position = chat.position
    for _ in range(2):
        chat.resume(position, bench.agent(stepping=True))
        bench.settle()
    assert len(chat.turn.replies) == 1 and bench.ran == []


def test_the_shop_and_files_follow_the_version_and_other_changes_stay_marked(model, bench, chat, run):
    calls = [call("cancel_order", order_id="1001"), call("change", key="a"), *write("One")["calls"]]
    first = bench.ask(model.play({"calls": calls}, "Done.")).user.id
    for _ in calls:
        bench.allow()
    second = bench.redo(model.play("Never mind.")).user.id
    notes = versions.changes_elsewhere(chat.state.history, second)
    assert "ran cancel_order, write_file. In this version, that has not" in notes and "ran change, and that is" in notes
    file = chat.context.workspace / "a.txt"
    assert "Can still be cancelled" in run(get_order, chat.context, order_id="1001").text and not file.exists()
    chat.show_version(first)
    assert "already cancelled" in run(get_order, chat.context, order_id="1001").text and file.read_text() == "One"


def test_an_attached_document_that_a_version_replaced_comes_back(model, bench, chat, run):
    def found(word):
        return "notes.md" in run(search_knowledge_base, chat.context, query=word).text.partition("Searched")[0]

    chat.send(
        model.play(write("Quokkas", "notes.md"), "Done."), bench.agent(reader=attachments), [("notes.md", b"Yaks")]
    )
    bench.settle()
    bench.allow()
    assert found("quokkas") and not found("yaks")
    bench.redo(model.play("No write."))
    assert found("yaks") and not found("quokkas")


def test_a_file_that_another_tool_changed_is_not_rolled_back(model, bench, chat):
    bench.ask(model.play(write("One"), "Done."))
    bench.allow()
    (chat.context.workspace / "a.txt").write_text("Changed since")
    bench.redo(model.play("No write."))
    assert (chat.context.workspace / "a.txt").read_text() == "Changed since"


@pytest.mark.parametrize("path", ["../../outside", "/outside", "C:\\outside", "a\0b", "", "."])
def test_an_import_writes_nothing_outside_its_workspace(model, bench, chat, path, tmp_path):
    bench.ask(model.play(write("One"), "Done."))
    bench.allow()
    path = str(tmp_path) + path if path.startswith("/") else path
    document = export_chat(chat.state).replace('{"path":"a.txt"', '{"path":' + json.dumps(path))
    twin = chats.imported(OWNER, import_chat(document.encode()))
    assert not list(tmp_path.rglob("*outside")) and not list(twin.context.workspace.iterdir())


def test_a_branch_has_the_shop_the_files_and_the_set_up_of_its_step(model, bench, chat, run):
    steps = write("One"), {"calls": [call("lookup", key=key) for key in "ab"]}, write("Two"), write("New", "b.txt")
    play = model.play(*steps, {"calls": [call("cancel_order", order_id="1001")]}, "Done.")
    bench.ask(play, "openai", system="As it was")
    while chat.waiting:
        bench.allow(provider="openai", system="As it was")
    chat.configure(lambda config: replace(config, model="anthropic:later", system="Later"))
    bench.chat = twin = chats.branch(chat, Result(chat.turn.calls[1].id, "done", "typed", by_person=True))
    assert bench.texts[1:] == ["typed", "value of b"] and twin.state.title.startswith("What if: play-")
    assert (twin.config.model, twin.config.system) == ("openai:scripted", "As it was")
    assert {file.name: file.read_text() for file in twin.context.workspace.glob("*.txt")} == {"a.txt": "One"}
    assert "Can still be cancelled" in run(get_order, twin.context, order_id="1001").text
    assert (chat.context.workspace / "a.txt").read_text() == "Two"
    assert bench.redo().halt is None and twin.state.title.startswith("What if: play-")


@pytest.mark.parametrize(("status", "state"), [("done", "already cancelled"), ("failed", "Can still be cancelled")])
def test_a_what_if_on_a_cancellation_undoes_it_only_if_it_is_made_to_fail(model, bench, chat, run, status, state):
    bench.ask(model.play({"calls": [call("cancel_order", order_id="1001")]}, "Done."))
    twin = chats.branch(chat, Result(bench.allow().calls[0].id, status, "typed", by_person=True))
    assert state in run(get_order, twin.context, order_id="1001").text


def test_a_preview_is_made_when_its_calls_turn_comes(model, bench, chat):
    first, second = bench.ask(model.play({"calls": write("One")["calls"] + write("Two")["calls"]}, "Done.")).calls
    assert list(chat.turn.previews) == [first.id]
    assert bench.allow().previews[second.id].displays[0].text.endswith("--- a.txt\n+++ a.txt\n@@ -1 +1 @@\n-One\n+Two")


def test_a_call_that_cannot_succeed_fails_without_asking(model, bench, chat):
    assert bench.ask(model.play({"calls": [call("cancel_order", order_id="1002")]}, "Sorry.")).answer == "Sorry."
    assert bench.outcomes == ["failed"] and "left the warehouse" in bench.texts[0]


@pytest.mark.parametrize("said", ["", "I will cancel"])
def test_the_model_is_told_that_the_message_before_was_stopped(model, bench, chat, said):
    play = model.play({"text": [said, "it."], "rate": 0.01, "wait": 0 if said else 60})
    chat.send(f"Cancel my order {play}", bench.agent())
    until(lambda: model.seen(play) and (not said or chat.run.model.draft.parts))
    chat.stop()
    bench.ask(after := model.play("Fine."))
    assert model.bodies(after)[0]["messages"][-1]["content"][0]["text"].endswith(f"unless they ask you to.]\n\n{after}")


def test_a_stream_that_drops_inside_a_code_block_and_its_continuation_are_one_text(model, bench, chat):
    play = model.play({"text": ["Here:\n\n```py\n", "total = 1", " + 2"], "cut": 2})
    bench.ask(play)
    model.plays[play.removeprefix("play-")]["steps"] = [{"status": [500], "text": [" + 2\n```", "\n\nDone."]}]
    turn = bench.resume()
    assert turn.answer == "Here:\n\n```py\ntotal = 1 + 2\n```\n\nDone." and turn.steps == 1
    assert export.as_html("", chat.entries).count("<pre") == 1 and turn.answer in export.as_markdown(chat.entries)
    assert inspection.labels(turn) == ["Step 1, attempt 1 (failed)", "Step 1, attempt 2 (failed)", "Step 1, attempt 3"]


@pytest.mark.parametrize(
    ("before", "after", "whole"),
    [
        ("One tw", "o three.", "One two three."),
        ("One two", "One two three.", "One two three."),
        ("It works.", "Next, run it.", "It works. Next, run it."),
        ("A list:\n- first ite", "- first item\n- second", "A list:\n- first item\n- second"),
        ("```py\nx = 1\ny =", "```py\ny = 2\n```", "```py\nx = 1\ny = 2\n```"),
        ("```py\nos.", "PathLike\n```", "```py\nos.PathLike\n```"),
        ("```py\nx = 1\n", "```\n\nDone.", "```py\nx = 1\n```\n\nDone."),
    ],
)
def test_a_continuation_is_joined_however_the_model_picks_up(before, after, whole):
    assert join(before, after) == whole


def test_the_inspector_knows_when_a_rebuilt_request_is_not_the_one_that_was_sent(model, bench, chat, monkeypatch):
    bench.ask(model.play({"text": "Half of it.", "cut": 1}))
    bench.resume()
    assert [step.differs for step in exchanges(chat.entries, chat.turn)] == [False, False]
    monkeypatch.setattr("vitrina.agent.context.GO_ON", "As a later release words it.")
    assert [step.differs for step in exchanges(chat.entries, chat.turn)] == [False, True]


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda chat: chat.update(last="nobody"), "names no message"),
        (lambda chat: chat["entries"][0].update(after=chat["last"]), "follows no earlier message"),
        (lambda chat: chat["entries"].append(chat["entries"][0]), "two messages have one id"),
        (lambda chat: chat["config"].update(effort="utmost"), r"damaged at config\.effort"),
        (lambda chat: chat.update(queue=[{"message": chat["entries"][0]}]), "repeats a message"),
    ],
)
def test_an_export_whose_versions_do_not_add_up_is_refused(model, bench, chat, change, words):
    bench.ask(model.play("One."))
    change(document := json.loads(export_chat(chat.state)))
    with pytest.raises(Refused, match=words):
        import_chat(json.dumps(document).encode())
