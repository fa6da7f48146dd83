"""The first screen and the tours, with no key and no network."""


def test_a_running_ollama_is_offered_with_its_models(newcomer, model):
    tab = newcomer(OLLAMA_HOST=model.url)
    assert "Ollama is running" in tab.text
    tab.click("scripted-2")
    assert "weather in Madrid" in tab.text
    tab.ask(play := model.play("From Ollama."))
    assert "From Ollama." in tab.text and model.bodies(play)[0]["model"] == "scripted-2"


def test_a_tour_says_when_it_cannot_follow_a_what_if(newcomer):
    tab = newcomer()
    tab.click("Mistake tour")
    assert "Anna Puig has missed the most" in tab.text
    tab.press("What if…")
    tab.click("Branch")
    assert "A script cannot follow a change that you made" in tab.text


def test_a_tour_is_played_again_on_fresh_sample_data(newcomer):
    tab = newcomer()
    tab.click("Approval tour")
    tab.click("Allow")
    assert "is cancelled" in tab.text
    tab.click("Retry")
    assert tab.buttons("Allow") and "processing → cancelled" in tab.text


def test_a_tour_goes_on_after_stop_and_can_be_played_again_after_an_edit(newcomer):
    tab = newcomer()
    tab.click("Approval tour")
    assert tab.buttons("Allow")
    tab.click("Stop")
    tab.click("Continue")
    tab.click("Allow")
    assert "goes back to the card" in tab.text and tab.text.count("It is still being processed") == 1
    tab.click("Edit my message")
    tab.fill("Your message", "Something else")
    tab.click("Send again")
    assert "Version 1 ran cancel_order" in tab.text
    tab.click("Play the tour again")
    assert tab.buttons("Allow") and "processing → cancelled" in tab.text
