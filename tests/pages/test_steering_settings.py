"""Tool choice and the answer's schema, in the sidebar. All replies are scripted."""

from tests.pages.tab import text_of
from tests.scripted.model import call

COUNT = '{"type": "object", "properties": {"n": {"type": "integer"}}, "required": ["n"]}'


def test_both_settings_reach_the_request_and_stay_with_their_chat(tab, model):
    tab.open_settings()
    tab.set("Tool choice", "tool:lookup")
    tab.set("Answer schema", COUNT)
    tab.ask(play := model.play({"calls": [call("lookup", key="a")]}, '{"n": 1}'))
    first, _ = model.bodies(play)
    assert first["tool_choice"] == {"type": "tool", "name": "lookup"} and first["output_config"]["format"]
    tab.click("New chat")
    tab.open_settings()
    assert (tab.field("Tool choice").value, tab.field("Answer schema").value) == ("", "")


def test_a_bad_schema_is_kept_and_explained_and_nothing_is_sent(tab, model):
    tab.open_settings()
    tab.set("Answer schema", '{"type": "object",')
    assert "it is not JSON" in text_of(tab.sidebar) and tab.field("Answer schema").value == '{"type": "object",'
    tab.ask(play := model.play("Hello."))
    assert "schema cannot be used" in tab.text and not model.seen(play)


def test_a_chosen_tool_that_is_switched_off_stays_chosen_with_a_warning(tab):
    tab.open_settings()
    tab.set("Tool choice", "tool:lookup")
    tab.toggle("lookup")
    tab.open_settings()
    assert tab.field("Tool choice").value == "tool:lookup" and "is not switched on" in text_of(tab.sidebar)
