"""Approvals, step mode, what-if, and export and import, from end to end. tests/pages/ has their rules."""

import re

from playwright.sync_api import expect

from tests.scripted.model import call


def import_chat(tab, data):
    tab.click("Import")
    tab.dialog.locator("input[type=file]").set_input_files(
        {"name": "chat.json", "mimeType": "application/json", "buffer": data}
    )


def test_a_double_click_a_reload_an_export_and_an_import_run_a_write_once(model, app, tab):
    tab.send(play := model.play({"calls": [call("change", key="once", seconds=1)]}, "Finished."))
    expect(tab.button("Allow")).to_be_visible()
    tab.reload()
    tab.button("Allow").dblclick()
    expect(tab.states).to_have_text(re.compile("Running|Done"))
    tab.reload()
    tab.click("Export")
    exported = tab.download("JSON")
    tab.evaluate("document.activeElement.blur()")  # as a slow download does
    tab.keyboard.press("Escape")
    address = tab.url
    import_chat(tab, exported)
    expect(tab.page).not_to_have_url(address)
    tab.sees("changed once")
    assert app.ran == ["once"] and len(model.seen(play)) == 2


def test_edited_arguments_are_shown_and_marked_only_if_they_changed(model, app, tab):
    tab.toggle("Step mode")
    tab.send(model.play({"calls": [call("lookup", key=key) for key in "ab"]}, "Finished."))
    tab.button("Ask the model").dblclick()
    expect(tab.states).to_have_text(["Paused"] * 2)
    for key, done in (("a", 1), ("edited", 2)):
        tab.button("Edit arguments").first.click()
        tab.dialog.get_by_role("textbox").fill(f'{{\n  "key": "{key}"\n}}')
        tab.click("Run with these")
        expect(tab.locator(".v-done")).to_have_count(done)
    expect(tab.locator(".v-arguments")).to_have_text(["key a", "key edited"])
    expect(tab.main.get_by_text("You changed the arguments")).to_have_count(1)
    assert app.ran == ["a", "edited"]


def test_what_if_branches_and_the_original_stays(model, app, tab):
    tab.ask(play := model.play({"calls": [call("lookup", key="a")]}, "Finished."), "Finished.")
    original = tab.url
    tab.click("What if…")
    tab.dialog.get_by_role("textbox").fill("Something else")
    tab.click("Branch")
    tab.sees("You supplied this result")
    expect(tab.footers).to_contain_text("2 steps")
    assert "Something else" in model.seen(play)[2]["raw"] and "value of a" not in model.seen(play)[2]["raw"]
    tab.goto(original)
    tab.sees("value of a")
    assert app.ran == ["a"]


def test_the_exported_page_shows_its_cards_and_loads_nothing(model, tab, tmp_path):
    text = '<img src="http://127.0.0.1:9/x"><script>document.title="run"</script>'
    tab.ask(model.play({"calls": [call("lookup", key=text), call("draw", label=text)]}, f"{text} $5 END"), "END")
    tab.click("Export")
    (tmp_path / "chat.html").write_bytes(tab.download("Web page"))
    assert b"$5 END" in tab.download("Markdown")
    requests = []
    tab.on("request", lambda request: requests.append(request.url))
    tab.goto((tmp_path / "chat.html").as_uri())
    expect(tab.locator(".v-card")).to_have_count(2)
    expect(tab.locator("svg:visible rect")).to_have_count(2)
    expect(tab.locator(".v-prose")).to_have_text(f"{text} $5 END")
    assert tab.locator("script, img, button").count() == 0 and not [
        url for url in requests if url.startswith("http") and "9/x" in url
    ]
