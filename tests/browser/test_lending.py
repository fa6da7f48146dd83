"""A visitor on the host's models, in a real browser and with real secrets."""

import re
import time

from playwright.sync_api import expect

from tests.scripted.model import call, until


def test_a_list_in_the_secrets_lends_and_a_refusal_ends_in_the_visitors_own_time(model, own_app, visit, tmp_path):
    secrets = tmp_path / "secrets.toml"
    secrets.write_text(
        'VITRINA_MODE = "public"\nVITRINA_DAILY_BUDGET = 0.1\nVITRINA_VISITOR_RAET = 5\n'
        'VITRINA_VISITOR_MODELS = ["anthropic:claude-sonnet-5-6", "anthropic:claude-haiku-5-5"]'
    )
    app = own_app(**model.environment, STREAMLIT_SECRETS_FILES=str(secrets))
    tab = visit(app.url, timezone_id="Asia/Tokyo")
    tab.ask(model.play({"text": "Paid for.", "tokens": 50_000}), "Paid for.")
    tab.ask(play := model.play("On my own key."), re.compile(r"used up until 09:00 on \d+ \w+ \(UTC\+09:00\)"))
    tab.type("API key", "my-own-key", tab.main)
    tab.click("Retry")
    tab.sees("On my own key.")
    expect(tab.locator("body")).not_to_contain_text("VITRINA_")
    assert len(model.seen(play)) == 1 and app.log.count("Did you mean VITRINA_VISITOR_RATE?") == 1


def test_a_full_server_says_so_and_a_lent_turn_pauses_only_when_its_tab_has_gone(model, own_app, visit, tmp_path):
    (lower := tmp_path / "lower.py").write_text(
        "from vitrina.agent.hosting import limits\nlimits.UNATTENDED_SECONDS, limits.ALL_VISITORS_TABS = 3, 1"
    )
    lending = {"VITRINA_DAILY_BUDGET": "2", "VITRINA_VISITOR_MODELS": "anthropic:claude-haiku-5-5"}
    app = own_app(**model.environment | lending, VITRINA_MODE="public", VITRINA_TOOL_FILES=str(lower))
    tab = visit(app.url)
    steps = [{"calls": [call("list_directory")], "wait": 4}] * 2
    tab.send(play := model.play(*steps, "Finished."))
    second = tab.beside()
    second.sees("The server is full")
    until(lambda: len(model.seen(play)) == 2)
    expect(tab.page).to_have_url(re.compile("chat="))
    address = tab.url
    tab.close()
    time.sleep(4.5)  # Opening the chat sooner would count as being there.
    second.goto(address)
    second.sees("paused a minute after its tab closed")
    assert len(model.seen(play)) == 2
    second.click("Continue")
    second.sees("Finished.")


def test_secrets_that_cannot_be_read_close_the_app(model, own_app, visit, browser, tmp_path):
    (secrets := tmp_path / "secrets.toml").write_text('VITRINA_MODE = "public"\nVITRINA_MODEL = anthropic:x')
    app = own_app(**model.environment, STREAMLIT_SECRETS_FILES=str(secrets))
    with browser.new_page() as page:
        page.goto(app.url)
        expect(page.get_by_role("alert")).to_contain_text("settings cannot be read")
        assert "For the host: The app is closed" in app.log
    (tmp_path / "log").write_text("")  # Streamlit logs a traceback of its own.
