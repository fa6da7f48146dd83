"""What a card shows of a call's activity and of a large or nested result."""

from vitrina import Table
from vitrina.agent import views
from vitrina.agent.activity import Activity
from vitrina.agent.transcript import Call, Result
from vitrina.ui.render.blocks import Group
from vitrina.ui.render.cards import call_card
from vitrina.ui.render.text import display_text

CALL = Call("id", "mine", "{}", whole=True)
TAG = "<img src=x>"


def test_a_running_card_shows_its_progress_and_the_last_lines_printed():
    printed = "first\n" + "line\n" * 20 + f"\x1b[32m10%\r90% {TAG}\x1b[0m"
    card = call_card(CALL, "running", None, activity=Activity(f"Step 2 {TAG}", printed))
    assert "Step 2 &lt;img" in card and "90% &lt;img src=x&gt;</pre>" in card
    assert not any(text in card for text in ("first", "10%", TAG))


def test_a_failed_card_unfolds_to_all_the_prints_and_the_traceback():
    result = Result("id", "failed", "Error", printed="first\n" + "line\n" * 20, traceback=f"KeyError: {TAG}")
    card = call_card(CALL, "failed", result)
    assert "first" in card and "<summary>Traceback</summary>" in card and "KeyError" in card and TAG not in card


def test_a_tree_folds_and_its_text_stays_text():
    (tree,) = views.of({TAG: {TAG: TAG}, "long": list(range(60))})
    card = call_card(CALL, "done", Result("id", "done", "", (tree,)))
    assert TAG not in card and '<details open=""><summary><em>&lt;img' in card
    assert "<details><summary><em>long</em><span>[60 items]" in card
    assert display_text(tree).endswith("  49: 49\n  … and 10 more")


def test_a_large_table_stays_out_of_the_page():
    table = views.packed(Table(["n"], [[n] for n in range(50_000)]), 10**6)
    result = Result("id", "done", "", (table,))
    card = call_card(CALL, "done", result, can_branch=True)
    assert len(card) < 20_000 and "The first 200 of 50,000 rows" in card and 'data-value="0 id"' in card
    assert "Download" not in call_card(CALL, "done", result)
    assert display_text(table).endswith("… and 49,980 more rows")


def test_a_sub_agents_run_comes_before_the_result():
    nested = Group("nested", ())
    card = call_card(CALL, "done", Result("id", "done", "The answer"), nested=nested)
    assert card.blocks[1] is nested and "The answer" in card.blocks[2]
