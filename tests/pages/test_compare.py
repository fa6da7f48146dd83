def compare(tab, question):
    tab.fill("Question", question)
    tab.click("Compare")


def test_an_empty_question_is_refused(tab):
    tab.go("Compare")
    tab.click("Compare")
    assert tab.texts(".v-error") == ["Type a question first."]


def test_a_tour_is_shown_with_and_without_tools(newcomer):
    tab = newcomer()
    tab.go("Compare")
    for name in "AB":
        tab.set(f"Model {name}", "tour:chart")
    tab.click("Compare")
    assert "Mathematics is the hardest" in tab.text and "I have no tools here" in tab.text
    with_tools, without = tab.rows(".v-tall")["Calls ≠"]
    assert "plot_chart" in with_tools and without == "none"
    for name in "AB":
        tab.set(f"Model {name}", "tour:mistake")
    tab.click("Compare")
    assert "Anna Puig has missed the most" in tab.text and "Mathematics is the hardest" not in tab.text


def test_a_column_that_is_continued_keeps_its_set_up_to_itself(model, tab):
    usual = tab.tools_on
    tab.go("Compare")
    compare(tab, model.play("Compared."))
    tab.click("Continue B as a chat")
    tab.ask(play := model.play("Still none."))
    assert tab.texts(".v-prose") == ["Compared.", "Still none."]
    assert tab.tools_on == set() and "tools" not in model.bodies(play)[0]
    tab.click("New chat")
    assert tab.tools_on == usual != set()


def test_continuing_a_column_a_second_time_shows_the_same_chat_and_makes_no_copy(model, tab):
    tab.go("Compare")
    compare(tab, question := model.play("Compared."))
    tab.click("Continue A as a chat")
    first = tab.chat_id
    tab.go("Compare")
    assert tab.title == "Compare"
    tab.click("Continue A as a chat")
    assert tab.title == "" and tab.texts(".v-question") == [question] and tab.texts(".v-prose") == ["Compared."]
    assert tab.chat_id == first != "" and tab.saved_chats == [question]
