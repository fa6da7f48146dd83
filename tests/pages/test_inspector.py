from tests.scripted.model import call


def shown_turn(tab):
    picker = tab.field("Turn")
    return picker.options[picker.index]


def test_an_empty_chat_has_nothing_to_inspect(tab):
    tab.go("Inspector")
    assert "Ask something, take a tour or import a chat" in tab.text and not tab.fields("Turn")


def test_the_figures_are_those_of_the_turn_that_was_picked(model, tab):
    tab.ask(model.play({"calls": [call("lookup")], "tokens": 1000}, {"text": "One.", "tokens": 1500}))
    tab.ask(model.play({"text": "Two.", "tokens": 1700}))
    tab.press("Inspect", 0)
    assert tab.texts(".v-figure span")[:3] == ["Context now", "Billed this turn", "Billed so far"]
    assert tab.texts(".v-figure strong")[:3] == ["1,500", "2,500", "2,500"]
    parts = [series["data"] for series in tab.main.echarts_chart[0].spec["series"]]
    assert [sum(step) for step in zip(*parts, strict=True)] == [1000, 1500]
    tab.field("Turn").select_index(1)
    tab.run()
    assert tab.texts(".v-figure strong")[:3] == ["1,700", "1,700", "4,200"]


def test_a_request_marks_what_is_new_since_the_one_before(model, tab):
    tab.ask(model.play({"think": "Hm.", "calls": [call("lookup", key=key) for key in "ab"]}, "One."))
    tab.go("Inspector")
    assert "value of b" in tab.texts(".v-message.v-new")[-1]
    tab.set("View", "JSON")
    (new,) = tab.texts("pre.v-new")
    assert '"tool_result"' in new and '"input_schema"' not in new
    tab.set("Step", "Step 1")
    (new,) = tab.texts("pre.v-new")
    assert '"tool_result"' not in new and '"input_schema"' in new


def test_failed_attempts_are_shown_and_a_new_turn_takes_over(model, tab):
    tab.ask(f"First {model.play({'status': [429, 500], 'text': 'One.'})}")
    assert "1 step · 2 failed attempts" in tab.footers[0]
    tab.press("Inspect")
    assert tab.texts(".v-timeline > span") == [
        "Model, step 1, attempt 1 (failed)",
        "Model, step 1, attempt 2 (failed)",
        "Model, step 1, attempt 3",
    ]
    assert "Sent again as before" in tab.text
    assert "Call it before writing SQL" in "".join(tab.texts("details .v-message details"))
    tab.go("Chat")
    tab.ask(f"Second {model.play('Two.')}")
    tab.go("Inspector")
    assert shown_turn(tab).startswith("2. Second")


def test_an_imported_chat_opens_in_the_inspector_without_a_key(model, tab, visit):
    tab.ask(model.play({"calls": [call("lookup", key="a")]}, "Finished."))
    visitor = visit(VITRINA_MODE="public")
    assert "Paste a key" in visitor.text
    visitor.import_chat(tab.exported())
    visitor.press("Inspect")
    assert "value of a" in visitor.text and "Tokens by part" in visitor.text
