"""Files that Streamlit's input box refuses before the server sees them."""

import pytest
from playwright.sync_api import expect

from vitrina.agent.hosting.limits import LOG_BYTES, VISITOR_FILE_BYTES


def choose(tab, folder, sizes):
    for name, size in sizes.items():
        with (folder / name).open("wb") as file:
            file.write(b"words\n")
            file.truncate(size)
    tab.locator("input[type=file]").set_input_files([folder / name for name in sizes])
    expect(tab.get_by_test_id("stFileChip")).to_have_count(len(sizes))


def test_the_owner_and_the_model_hear_of_a_file_over_the_limit_among_good_ones(model, tab, tmp_path):
    choose(tab, tmp_path, {"small.log": 6, "huge.log": 2 * LOG_BYTES, "huge.csv": 2 * LOG_BYTES})
    tab.ask(play := model.play("Answered."), "Answered.")
    expect(tab.states).to_have_text(["Attached", "Not read", "Not read"])
    assert tab.locator(".v-question").text_content() == play and tab.box.input_value() == ""
    for told in (tab.main.inner_text(), model.seen(play)[0]["raw"]):
        assert "huge.log was not attached. It is over the limit of 200 MB" in told
        assert "huge.csv was not attached. It is over the limit of 50 MB" in told


@pytest.mark.parametrize("touch", [False, True])
def test_a_visitor_who_sends_only_a_file_over_the_limit_is_told(app, visit, proxy, tmp_path, touch):
    visitor = visit(proxy(app.url), has_touch=touch, is_mobile=touch)
    visitor.settle()
    choose(visitor, tmp_path, {"big.log": 2 * VISITOR_FILE_BYTES})
    if touch:
        visitor.box.press("Enter")  # which may send the message, or only begin a new line
        visitor.settle()
        assert visitor.box.input_value().strip() == ""
    if visitor.get_by_test_id("stFileChip").count():
        visitor.get_by_test_id("stChatInputSubmitButton").click()
    visitor.sees("big.log was not attached. It is over the limit of 10 MB")
    expect(visitor.states).to_have_text(["Not read"])
