"""Each chat keeps its own set-up, the sidebar shows it, and the model is sent it."""

from tests.scripted.model import call


def test_starters_fit_the_tools_that_are_on_and_an_assistant_sets_them(model, tab):
    assert "weather in Madrid" in tab.text
    tab.toggle("get_weather")
    assert "weather in Madrid" not in tab.text
    tab.set("Assistant", "Customer support")
    assert "Please cancel my order" in tab.text
    tab.ask(play := model.play("Hello."))
    (body,) = model.bodies(play)
    assert "Never invent" in body["system"]
    assert "cancel_order" in str(body["tools"]) and "run_python" not in str(body["tools"])


def test_with_every_tool_off_none_runs(model, tab, ran):
    tab.set("Assistant", "Customer support")
    tab.ask(model.play({"calls": [call("lookup", key="on")]}, "One."))
    for name in ("lookup", "change", "draw", "search_knowledge_base", "get_order", "cancel_order"):
        tab.toggle(name)
    tab.ask(play := model.play({"calls": [call("lookup", key="off")]}, "Two."))
    assert "Two." in tab.text and ran() == ["on"] and "tools" not in model.bodies(play)[0]


def test_a_small_window_starts_with_few_tools_and_never_overflows_in_silence(model, tab):
    tab.set("Provider", "ollama")
    tab.ask(first := model.play("word " * 900 + "One."))
    assert len(model.bodies(first)[0]["tools"]) == 7  # the assistant's three, the person's three, and read_result
    toggles = tab.sidebar.container(key="toggles").toggle
    for toggle in toggles:
        toggle.set_value(True)
    tab.run()
    assert len(tab.tools_on) == len(toggles)
    tab.ask(second := model.play("Two."))
    assert "the oldest turn was left out" in tab.text
    assert len(model.seen(second)[0]["raw"]) / 4 < 4096 - 1024


def test_the_provider_can_change_after_a_turn_with_reasoning_and_an_odd_id(model, tab):
    paths = {"anthropic": "/v1/messages", "openai": "/v1/responses", "compatible": "/v1/chat/completions"}
    every_ordered_pair = ["anthropic", "openai", "compatible", "anthropic", "compatible", "openai", "anthropic"]
    for number, provider in enumerate(every_ordered_pair):
        tab.set("Provider", provider)
        play = model.play({"think": "Hm.", "calls": [call("lookup") | {"id": "call.a:b"}]}, f"Answer {number}.")
        tab.ask(play)
        assert f"Answer {number}." in tab.text and model.seen(play)[0]["path"] == paths[provider]


def test_temperature_is_offered_only_where_the_model_takes_it(model, tab):
    tab.open_settings()
    assert tab.fields("Step limit") and not tab.fields("Temperature")
    tab.set("Provider", "compatible")
    tab.set("Temperature", 0.3)
    tab.ask(play := model.play("Hello."))
    assert model.bodies(play)[0]["temperature"] == 0.3


def test_a_typed_prompt_comes_back_with_its_assistant_until_it_is_reset(model, tab):
    tab.open_settings()
    usual = tab.field("System prompt").value
    tab.set("System prompt", "Answer in verse.")
    tab.set("Assistant", "Customer support")
    assert "Never invent" in tab.field("System prompt").value
    tab.set("Assistant", "General")
    assert tab.field("System prompt").value == "Answer in verse."
    tab.click("Reset the prompt and tools")
    assert tab.field("System prompt").value == usual
    tab.ask(play := model.play("Hello."))
    assert model.bodies(play)[0]["system"].startswith(usual)


def test_a_reopened_chat_goes_on_as_it_was_and_changes_no_default(model, tab):
    tab.set("Assistant", "Customer support")
    tab.ask(first := model.play("One."))
    tab.click("New chat")
    tab.set("Assistant", "General")
    tab.set("Model", "scripted-2")
    tab.press(first)
    tab.ask(second := model.play("Two."))
    assert tab.texts(".v-prose") == ["One.", "Two."]
    for part in ("model", "system", "tools"):
        assert model.bodies(first)[0][part] == model.bodies(second)[0][part]
    tab.click("New chat")
    assert (tab.field("Assistant").value, tab.field("Model").value) == ("General", "scripted-2")


def test_a_key_does_not_follow_a_change_of_address(model, tab):
    tab.set("Provider", "compatible")
    tab.set("Address", f"{model.url}/first")
    tab.set("API key", "key-for-the-first")
    tab.set("Address", f"{model.url}/v1")
    assert tab.field("API key").value == ""
    tab.ask(play := model.play("Hello."))
    assert "Hello." in tab.text and "key-for-the-first" not in str(model.seen(play)[0]["headers"])


def test_a_queued_message_uses_a_key_that_was_pasted_while_it_waited(model, tab):
    tab.ask(model.play({"calls": [call("change", key="a")]}, "One."))
    tab.ask(play := model.play("Two."))
    assert "Queued" in tab.text
    tab.set("API key", "pasted-later")
    tab.click("Allow")
    assert "Two." in tab.text and model.seen(play)[0]["headers"]["Authorization"] == "Bearer pasted-later"
