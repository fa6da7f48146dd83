"""Each chat keeps its own set-up, and the sidebar shows it."""

from playwright.sync_api import expect

from tests.scripted.model import call, until


def tools_on(tab):
    return {name for name, on in tab.screen()["setup"]["tools"].items() if on}


def tools_sent(model, play):
    return {tool["name"] for tool in model.bodies(play)[0].get("tools", ())} - {"read_result"}


def test_the_sidebar_stays_true_across_page_switches_and_a_reload(model, tab):
    tab.pick("Provider", "OpenAI")
    tab.pick("Assistant", "Customer support")
    tab.ask(play := model.play("Hello."), "Hello.")
    tab.toggle("Step mode")
    tab.settle()
    shown = tab.screen()["setup"]
    for page in ("Tools", "Chat", "Inspector", "Chat", "Compare", "Chat", None, None):
        tab.go(page) if page else tab.reload()
        expect(tab.sidebar.get_by_role("switch", name="run_diagnostic")).to_be_attached()
        tab.settle()
        assert tab.screen()["setup"] == shown
    assert shown["stepping"] and shown["provider"] == "OpenAI" and tools_on(tab) == tools_sent(model, play)


def test_a_reopened_chat_goes_on_as_it_was_and_changes_no_default(model, tab):
    tab.pick("Assistant", "Customer support")
    tab.ask(first := model.play("One."), "One.")
    tab.click("New chat")
    tab.pick("Assistant", "General")
    tab.pick("Model", "scripted-2")
    tab.locator(".v-chats button").first.click()
    tab.sees("One.")
    tab.ask(second := model.play("Two."), "Two.")
    assert all(model.bodies(first)[0][part] == model.bodies(second)[0][part] for part in ("model", "system", "tools"))
    tab.click("New chat")
    expect(tab.sidebar.get_by_role("combobox", name="Assistant")).to_have_value("General")
    expect(tab.sidebar.get_by_role("combobox", name="Model")).to_have_value("scripted-2")


def test_a_what_if_changes_only_the_result(model, tab):
    tab.ask(play := model.play({"calls": [call("get_order", order_id="1")]}, "Sorry."), "Sorry.")
    tab.pick("Provider", "OpenAI")
    tab.toggle("get_weather")
    tab.click("What if…")
    tab.dialog.get_by_role("textbox").fill("Another error")
    tab.click("Branch")
    tab.sees("You supplied this result")
    expect(tab.footers).to_contain_text("2 steps")
    expect(tab.states).to_have_text("Failed")
    real, branch = model.bodies(play)[1:]
    assert real | {"messages": None} == branch | {"messages": None} and "get_weather" in tools_on(tab)


def test_a_column_that_is_continued_keeps_its_set_up_to_itself(model, tab):
    usual = tools_on(tab)
    tab.go("Compare")
    tab.main.get_by_label("Question").fill(model.play("Compared."))
    tab.click("Compare")
    tab.click("Continue B as a chat")
    tab.ask(play := model.play("Still none."), "Still none.")
    assert tools_on(tab) == tools_sent(model, play) == set()
    tab.click("New chat")
    until(lambda: tools_on(tab) == usual)


def test_a_typed_prompt_comes_back_with_its_assistant_until_it_is_reset(model, tab):
    prompt = tab.sidebar.get_by_label("System prompt").filter(visible=True)
    tab.sidebar.get_by_text("Prompt and limits").click()
    tab.type("System prompt", "Answer in verse.")
    tab.pick("Assistant", "Customer support")
    expect(prompt).not_to_have_value("Answer in verse.")
    tab.pick("Assistant", "General")
    expect(prompt).to_have_value("Answer in verse.")
    tab.click("Reset the prompt and tools")
    tab.ask(play := model.play("Hello."), "Hello.")
    assert model.bodies(play)[0]["system"].startswith(prompt.input_value()) and "verse" not in prompt.input_value()


def test_a_typed_model_id_is_trimmed_and_a_temperature_can_be_emptied(model, tab):
    tab.pick("Provider", "OpenAI-compatible server")
    tab.settle()
    field = tab.sidebar.get_by_role("combobox", name="Model")
    field.fill("my-model ")
    field.press("Enter")
    tab.sidebar.get_by_text("Prompt and limits").click()
    for temperature in ("0.3", ""):
        tab.type("Temperature", temperature)
    tab.ask(play := model.play("Hello."), "Hello.")
    assert model.bodies(play)[0]["model"] == "my-model" and "temperature" not in model.bodies(play)[0]


def test_a_queued_message_uses_a_key_that_was_pasted_while_it_waited(model, tab):
    tab.send(model.play({"calls": [call("change", key="a")]}, "One."))
    tab.send(play := model.play("Two."))
    tab.sees("Queued")
    tab.type("API key", "pasted-later")
    tab.click("Allow")
    tab.sees("Two.")
    assert model.seen(play)[0]["headers"]["Authorization"] == "Bearer pasted-later"


def test_a_trial_sees_the_chats_files_and_changes_none(model, tab):
    tab.attach("notes.txt", b"Original")
    tab.ask(model.play("Attached."), "Attached.")
    tab.go("Tools")
    tab.pick("Tool", "write_file", tab.main)
    tab.main.get_by_label("path (required)").fill("notes.txt")
    tab.main.get_by_label("content (required)").fill("From the trial")
    tab.click("Run")
    tab.sees("-Original")
    tab.go("Chat")
    tab.ask(model.play({"calls": [call("read_file", path="notes.txt")]}, "Read."), "1: Original")


def test_a_quick_second_click_stays_in_the_chat_that_the_first_opened_and_back_returns(model, own_app, visit, relay):
    line = relay(own_app(VITRINA_MODE="private", **model.environment).url)
    tab = visit(line.url)
    tab.ask(model.play("First answer."), "First answer.")
    with line.frozen():
        tab.click("New chat")
        tab.wait_for_timeout(100)
    tab.toggle("get_weather")
    tab.sees("Watch an AI agent work")
    tab.wait_for_timeout(2500)
    tab.sees("Watch an AI agent work")
    until(lambda: tab.go_back() or "chat=" in tab.url)
    tab.sees("First answer.")


def test_a_key_that_is_pasted_with_the_message_does_not_change_the_model(model, tab):
    tab.pick("Provider", "OpenAI")
    field = tab.sidebar.get_by_role("combobox", name="Model")
    expect(field).to_have_value("scripted-2")  # the default of the list that the host's key gave
    tab.box.fill(play := model.play("Hello."))
    tab.sidebar.get_by_label("API key", exact=True).fill("a-wrong-key")
    tab.box.evaluate("box => { box.focus(); document.querySelector('[data-testid=stChatInputSubmitButton]').click(); }")
    tab.sees("did not accept")
    tab.type("API key", "a-good-key")
    tab.click("Retry")
    tab.sees("Hello.")
    assert model.bodies(play)[0]["model"] == "scripted-2" == field.input_value()


def test_the_tools_of_an_assistant_that_was_left_are_never_written_back(model, own_app, visit, relay):
    line = relay(own_app(VITRINA_MODE="private", **model.environment).url)
    tab = visit(line.url)
    tab.settle()
    with line.frozen():
        tab.pick("Assistant", "Customer support")
        tab.wait_for_timeout(2000)  # the timer's request follows the click, with the values of the old toggles
    tab.sees("Please cancel my order")
    tab.wait_for_timeout(2000)
    tab.ask(play := model.play("Hello."), "Hello.")
    assert "get_weather" not in tools_on(tab) and tools_on(tab) == tools_sent(model, play)
