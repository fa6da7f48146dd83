"""With no key and no network."""

import pytest
from playwright.sync_api import expect

from tests.browser_rig import free_port
from vitrina.agent.providers.tour import LABEL


@pytest.fixture
def newcomer(own_app, visit, model):
    nothing = dict.fromkeys([*model.environment, "VITRINA_TOOL_FILES"], "")
    nothing |= {"VITRINA_MODEL": "anthropic", "OLLAMA_HOST": f"127.0.0.1:{free_port()}"}  # not the developer's Ollama
    return lambda **settings: visit(own_app(**nothing | settings).url)


def test_one_click_leads_to_a_finished_tour_with_a_chart(newcomer):
    tab = newcomer()
    for text in ("Run a model on this computer", "Download the model (1.28 GB)", "Paste a key"):
        tab.sees(text)
    tours = tab.get_by_role("button", name="tour")
    expect(tours).to_have_count(6)
    tours.first.click()
    tab.sees("Mathematics is the hardest")
    expect(tab.get_by_test_id("stEChartsChart")).to_contain_text("Mathematics")
    expect(tab.main.get_by_text(LABEL)).to_be_in_viewport()
    expect(tab.footers).to_contain_text("estimated")


def test_a_download_that_cannot_start_says_so_and_the_tours_still_work(newcomer):
    tab = newcomer()
    tab.main.get_by_role("button", name="Download the model").click()
    expect(tab.main.get_by_role("alert")).to_contain_text("Downloads are switched off")
    tab.click("Approval tour")
    tab.click("Deny")
    tab.sees("I have not cancelled anything")
