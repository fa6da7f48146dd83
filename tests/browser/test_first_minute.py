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
    expect(tours).to_have_count(5)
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


def test_a_running_ollama_is_offered_with_its_models(newcomer, model):
    tab = newcomer(OLLAMA_HOST=model.url)
    tab.sees("Ollama is running")
    tab.click("scripted-2")
    tab.sees("weather in Madrid")
    tab.ask(play := model.play("From Ollama."), "From Ollama.")
    assert model.bodies(play)[0]["model"] == "scripted-2"


def test_a_tour_says_when_it_cannot_follow_a_what_if(newcomer):
    tab = newcomer()
    tab.click("Mistake tour")
    tab.sees("Anna Puig has missed the most")
    tab.click("What if…")
    tab.click("Branch")
    tab.sees("A script cannot follow a change that you made")


def test_a_tour_is_played_again_on_fresh_sample_data(newcomer):
    tab = newcomer()
    tab.click("Approval tour")
    tab.click("Allow")
    tab.sees("is cancelled")
    tab.click("Retry")
    expect(tab.button("Allow")).to_be_visible()
    tab.sees("processing → cancelled")


def test_compare_shows_a_tour_with_and_without_tools(newcomer):
    tab = newcomer()
    tab.go("Compare")
    for name in "AB":
        tab.pick(f"Model {name}", "tour:chart", tab.main)
    tab.click("Compare")
    for text in ("Mathematics is the hardest", "I have no tools here", "Calls ≠"):
        tab.sees(text)
    for name in "AB":
        tab.pick(f"Model {name}", "tour:mistake", tab.main)
    tab.click("Compare")
    tab.sees("Anna Puig has missed the most")


def test_a_tour_goes_on_after_stop_and_can_be_played_again_after_an_edit(newcomer):
    tab = newcomer()
    tab.click("Approval tour")
    expect(tab.button("Allow")).to_be_visible()
    tab.click("Stop")
    tab.click("Continue")
    tab.click("Allow")
    tab.sees("goes back to the card")
    assert tab.main.inner_text().count("It is still being processed") == 1
    tab.click("Edit my message")
    tab.dialog.get_by_label("Your message").fill("Something else")
    tab.click("Send again")
    tab.sees("Version 1 ran cancel_order")
    tab.click("Play the tour again")
    tab.sees("processing → cancelled")
