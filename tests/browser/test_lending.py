"""A visitor on the host's models, in a real browser and with real secrets."""

import re

from playwright.sync_api import expect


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
