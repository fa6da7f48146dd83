"""Turns, faults, files and imports on the chat page. The `model` fixture fails a test on any invalid request."""

import re
import sqlite3
from contextlib import closing

import pytest

from tests.pages.tab import text_of
from tests.scripted.model import call


def test_older_turns_load_on_request(model, tab):
    for number in range(11):
        tab.ask(model.play(f"Answer {number}."))
    assert tab.texts(".v-prose") == [f"Answer {number}." for number in range(5, 11)]
    tab.click("Show earlier turns (5)")
    assert tab.texts(".v-prose") == [f"Answer {number}." for number in range(11)]
    assert len(tab.footers) == 11


def test_editing_my_message_shows_the_new_answer(model, tab):
    tab.ask(model.play("Old answer."))
    tab.click("Edit my message")
    tab.fill("Your message", model.play("New answer."))
    tab.click("Send again")
    assert tab.texts(".v-prose") == ["New answer."]


def test_odd_calls_each_get_a_card(model, tab, ran):
    tab.set("Provider", "compatible")
    calls = [call("lookup", key=key) | {"index": 0, "id": None} for key in "abc"] + [{"name": "lookup", "raw": ""}]
    tab.ask(model.play({"calls": calls}, "Finished."))
    assert tab.states == ["Done"] * 4 and "Finished." in tab.text
    assert sorted(ran()) == ["", "a", "b", "c"]


def test_a_call_cut_by_the_output_limit_does_not_run_and_says_why(model, tab, ran):
    tab.ask(model.play({"calls": [{"name": "lookup", "raw": '{"key": "a'}], "finish": "length"}))
    assert "output limit cut" in tab.text and ran() == []


def test_huge_results_show_what_was_cut(model, tab):
    tab.ask(model.play({"calls": [call("lookup", key=key, repeat=9000) for key in "abc"]}, "Finished."))
    assert tab.text.count("the model got the start of 99,000 characters") == 3
    assert "[Cut at 20,000 of 99,000 characters" in tab.texts(".v-card details pre")[0]
    tab.ask(model.play("Next."))
    assert tab.texts(".v-prose") == ["Finished.", "Next."]


def test_billed_tokens_and_context_are_separate_figures(model, tab):
    steps = [{"calls": [call("lookup")], "tokens": tokens} for tokens in (1000, 1500)]
    tab.ask(model.play(*steps, {"text": "Finished.", "tokens": 2200}))
    (footer,) = tab.footers
    assert re.search(r"3 steps .* billed 4,700 tokens in.* context 2,200", footer)


def test_a_fault_gets_a_sentence_and_retry(model, tab):
    tab.ask(model.play({"status": [529] * 3}, "Never."))
    assert "Anthropic is overloaded" in tab.text
    tab.ask(model.play({"text": "Half an answer here.", "cut": 2}))
    assert "dropped before the reply was finished" in tab.text and "answer here." not in tab.text
    tab.click("Retry")
    assert "answer here." in tab.text


def test_the_step_limit_gets_continue(model, tab):
    tab.ask(model.play(*[{"calls": [call("lookup")]}] * 10, "Finished."))
    assert "limit of 10 steps" in tab.text and "Finished." not in tab.text
    tab.click("Continue")
    assert "Finished." in tab.text


@pytest.mark.parametrize(
    "leave", [lambda tab: tab.press("Take back"), lambda tab: tab.go("Tools")], ids=["cause", "page"]
)
def test_an_error_stays_on_its_page_and_goes_with_its_cause(model, tab, leave):
    tab.ask(model.play({"calls": [call("change", key="a")]}))
    for number in range(5):
        tab.ask(f"Message {number}")
    tab.ask("One too many")
    assert tab.texts(".v-queued .v-text") == [f"Message {number}" for number in range(5)]
    assert "5 messages are waiting" in tab.text and tab.returned_to_the_box == ["One too many"]
    leave(tab)
    assert "5 messages are waiting" not in tab.text


def test_an_untidy_spreadsheet_becomes_a_table_and_a_damaged_file_a_message(model, tab):
    sheet = "Ventas del año;\r\n\r\nRegión;Importe\r\nNorte;1.500,25\r\nSur;2.000\r\nTotal;3.500,25\r\n"
    calls = [call("query_database", sql="SELECT sum(importe) AS s FROM ventas"), call("plot_chart", sql="FROM ventas")]
    play = model.play({"calls": calls}, "Finished.")
    tab.ask(play, {"ventas.csv": sheet.encode("cp1252"), "broken.pdf": b"%PDF-1.4 nothing"})
    assert tab.states == ["Attached", "Not read", "Done", "Done"]
    for text in ("damaged", "1500.25", "3500.25", "Finished."):
        assert text in tab.text
    assert tab.main.echarts_chart[0].spec["xAxis"]["data"] == ["Norte", "Sur"]
    assert "Attached: ventas.csv" in model.seen(play)[0]["raw"]


def test_a_file_that_no_tool_can_read_says_which_to_switch_on(model, tab):
    tab.set("Assistant", "Travel and money")
    tab.ask(model.play("Hello."), {"costs.csv": b"item,cost\ntrain,40\n"})
    assert "To let the model read costs.csv, switch on query_database" in tab.text
    tab.toggle("query_database")
    assert "To let the model read" not in tab.text


def test_a_file_that_is_no_chat_is_refused_by_name(tab):
    tab.import_chat(b'{"format": "vitrina-chat", "version": 99}')
    assert "format version 99" in text_of(tab.dialog)


def test_an_imported_chat_marks_the_files_that_it_does_not_have(model, tab):
    tab.ask(model.play("Hello."), {"notes.txt": b"Words"})
    assert tab.states == ["Attached"]
    tab.import_chat(tab.exported())
    assert tab.states == ["Missing"]


def test_when_the_store_fails_the_chat_goes_on_and_says_so(model, visit, tmp_path):
    (tmp_path / "home").mkdir()
    with closing(sqlite3.connect(tmp_path / "home" / "vitrina.db")) as newer:
        newer.executescript("CREATE TABLE format (version INTEGER PRIMARY KEY); INSERT INTO format VALUES (99)")
    tab = visit()
    tab.ask(model.play("Still here."))
    assert "Still here." in tab.text
    assert "This chat is not being saved: the saved chats come from a newer Vitrina" in tab.text


def test_a_visitors_own_address_cannot_be_a_private_one(model, visit):
    visitor = visit(VITRINA_MODE="public")
    visitor.set("Provider", "compatible", visitor.sidebar)
    visitor.set("Address", f"{model.url}/v1", visitor.sidebar)
    visitor.ask(play := model.play("Never."))
    assert "private or local address" in visitor.text and model.seen(play) == []


def test_a_host_who_opts_in_pays_for_visitors_up_to_the_rate(model, visit):
    visitor = visit(
        VITRINA_MODE="public",
        VITRINA_DAILY_BUDGET="5",
        VITRINA_VISITOR_MODELS="anthropic:claude-haiku-5-5",
        VITRINA_VISITOR_RATE="1",
    )
    visitor.ask(play := model.play("On the house."))
    assert "On the house." in visitor.text and model.bodies(play)[0]["model"] == "claude-haiku-5-5"
    visitor.ask(refused := model.play("Never."))
    assert "You have used this hour's" in visitor.text and model.seen(refused) == []


def test_a_garbled_file_can_be_read_in_another_encoding(model, tab):
    tab.ask(model.play("Hello."), {"a.log": "Wrocław\n".encode("cp1250"), "plain.log": b"Lodz\n"})
    assert tab.texts('[data-action="reread"]') == ["Read as…"] and "Western European (cp1252)" in tab.text
    tab.press("Read as…")
    assert "1: Wroc³aw" in tab.dialog.code[0].value and tab.buttons("Read it again")[0].disabled
    tab.set("The encoding of a.log", "cp1250")
    assert "1: Wrocław" in tab.dialog.code[0].value
    tab.click("Read it again")
    assert "Wrocław" in tab.text and "Central European (cp1250)" in tab.text and "Wroc³aw" not in tab.text
    tab.press("‹")
    assert "Wroc³aw" in tab.text and "read again as Central European (cp1250), which the tools now use" in tab.text


def test_a_warning_shows_once_on_a_card_and_the_model_gets_it_too(model, tab):
    tab.ask(play := model.play("Hello."), {"a.log": "café\n".encode() * 40 + b"\xff\n"})
    assert tab.text.count("1 character is not valid") == 1 and "1 character is not valid" in model.seen(play)[0]["raw"]
