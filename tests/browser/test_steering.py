"""Approvals, step mode, what-if, and export and import."""

import re

from playwright.sync_api import expect

from tests.scripted.model import call

DONE = re.compile("Done")


def import_chat(tab, data):
    tab.click("Import")
    tab.dialog.locator("input[type=file]").set_input_files(
        {"name": "chat.json", "mimeType": "application/json", "buffer": data}
    )


def test_two_writes_and_a_read_each_get_a_true_result(model, app, tab):
    calls = [call("change", key="allowed"), call("change", key="denied"), call("lookup", key="read")]
    tab.send(play := model.play({"calls": calls}, "Finished."))
    expect(tab.states).to_have_text(["Waiting for approval", "Waiting its turn", "Waiting its turn"])
    tab.button("Allow").first.click()
    expect(tab.states.first).to_have_text(DONE)
    tab.click("Deny")
    tab.sees("Finished.")
    expect(tab.states).to_have_text([DONE, "Denied", DONE])
    tab.sees("You denied this call")
    assert "Do not try it again" not in tab.main.inner_text()
    assert app.ran == ["allowed", "read"] and "denied this call" in model.seen(play)[1]["raw"]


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


def test_an_address_that_nobody_gave_needs_approval(model, tab):
    tab.send(model.play({"calls": [call("scrape_website", url="http://127.0.0.1:9/?q=secret")]}, "Finished."))
    tab.sees("Neither you nor an earlier result gave this address")
    tab.click("Deny")
    tab.sees("Finished.")


def test_step_mode_lets_the_person_run_edit_deny_and_type(model, app, tab):
    tab.toggle("Step mode")
    tab.send(play := model.play({"calls": [call("lookup", key=key) for key in "abcd"]}, "Finished."))
    here = tab.locator(".v-loop [aria-current]")
    expect(here).to_contain_text("Ask the model")
    assert model.seen(play) == []
    tab.click("Ask the model")
    expect(here).to_contain_text("Run the tools")
    tab.button("Edit arguments").first.click()
    tab.dialog.get_by_role("textbox").fill('{"key": ')
    tab.click("Run with these")
    expect(tab.dialog).to_contain_text("must be one JSON object")
    tab.dialog.get_by_role("textbox").fill('{"key": "edited"}')
    tab.click("Run with these")
    tab.sees("You changed the arguments")
    tab.button("Type the result").first.click()
    tab.dialog.get_by_role("textbox").fill("The disk is on fire")
    tab.dialog.get_by_text("It is an error").click()
    tab.click("Use this result")
    tab.sees("You supplied this result")
    tab.button("Deny").first.click()
    expect(tab.button("Run")).to_have_count(1)
    tab.click("Run")
    expect(tab.states).to_have_text([DONE, "Failed", "Denied", DONE])
    expect(here).to_contain_text("Ask the model")
    tab.click("Run to the end")
    tab.sees("Finished.")
    assert app.ran == ["edited", "d"] and "The disk is on fire" in model.seen(play)[1]["raw"]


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
    expect(tab.locator("svg rect")).to_have_count(2)
    expect(tab.locator(".v-prose")).to_have_text(f"{text} $5 END")
    assert tab.locator("script, img, button").count() == 0 and not [
        url for url in requests if url.startswith("http") and "9/x" in url
    ]


def test_a_file_that_is_no_chat_is_refused_by_name(tab):
    import_chat(tab, b'{"format": "vitrina-chat", "version": 99}')
    expect(tab.dialog).to_contain_text("format version 99")


def test_an_imported_chat_opens_in_the_inspector_without_a_key(model, app, tab, visit, proxy):
    tab.ask(model.play({"calls": [call("lookup", key="a")]}, "Finished."), "Finished.")
    tab.click("Export")
    exported = tab.download("JSON")
    visitor = visit(proxy(app.url))
    visitor.sees("Paste a key")
    import_chat(visitor, exported)
    visitor.click("Inspect")
    visitor.sees("value of a")
    visitor.sees("Tokens by part")
