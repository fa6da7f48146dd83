"""The results of a person's own tools, in Chromium. The model's replies are scripted."""

from contextlib import ExitStack
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.browser.conftest import start_app
from tests.scripted.model import call


@pytest.fixture(scope="module")
def shared_app(chromium, model_server, tmp_path_factory):
    environment = model_server.environment | {"VITRINA_TOOL_FILES": str(Path(__file__).with_name("result_tools.py"))}
    with ExitStack() as stack:
        yield start_app(stack, tmp_path_factory.mktemp("results"), environment)


def test_progress_and_prints_show_live_and_then_a_traceback_a_tree_and_a_plot(app, tab, model):
    tab.send(model.play({"calls": [call("sync"), call("report"), call("plot")]}, "All done."))
    tab.sees("Fetched page 1 of 2")
    tab.sees("Connecting to the desk")
    app.release("sync")
    tab.sees("All done.")
    tab.settle()
    tab.get_by_text("Traceback", exact=True).click()
    tab.sees('yield {"page": 1}["next"]')
    tab.locator(".v-tree summary").filter(has_text="room").last.click()
    expect(tab.locator(".v-tree .v-text").filter(has_text="floor")).to_be_visible()
    tab.sees("<b>Week 1</b>")
    expect(tab.locator(".v-image")).not_to_have_js_property("naturalWidth", 0)


def test_a_large_table_shows_its_start_and_downloads_whole_after_a_reload(tab, model):
    tab.ask(model.play({"calls": [call("tickets", rows=5000)]}, "All done."), "All done.")
    tab.reload()
    tab.sees("The first 200 of 5,000 rows")
    tab.wait_for_function("window.vitrina")  # the script that hears clicks in cards
    tab.settle()
    tab.click("Download CSV…")
    lines = tab.download("Download CSV").decode().splitlines()
    assert len(lines) == 5001 and "Printer 4999" in lines[-1]
