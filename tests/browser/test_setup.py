"""Each chat keeps its own set-up, and the sidebar shows it."""

from playwright.sync_api import expect

from tests.scripted.model import until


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
