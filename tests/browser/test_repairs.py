"""A repaired call on the page. tests/agent/repairs/ has the rules."""

from playwright.sync_api import expect

WRITTEN = "<tool_call>\n{'name': 'functions.change', 'arguments': {'Key': 'tea', 'seconds': None}}\n</tool_call>"


def test_streamed_text_becomes_a_card_that_asks_first_and_keeps_what_was_written(model, app, tab):
    tab.send(model.play({"text": f"Let me change it.\n\n{WRITTEN}", "rate": 10}, "Finished."))
    expect(tab.button("Allow")).to_be_visible()
    expect(tab.locator(".v-arguments")).to_have_text("key tea")
    expect(tab.locator(".v-prose")).to_have_text("Let me change it.")
    tab.sees("Repaired: The model wrote this call as plain text.")
    assert app.ran == []
    tab.click("Allow")
    tab.sees("Finished.")
    tab.reload()
    tab.get_by_text("What the model wrote").click()
    tab.sees(WRITTEN)
    assert app.ran == ["tea"]
