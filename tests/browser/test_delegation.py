"""A sub-agent's run, inside its caller's card and in the Inspector."""

import re

from playwright.sync_api import expect

from tests.scripted.model import call

DONE, ASKING = re.compile("Done"), "Waiting for approval"


def test_a_sub_agent_works_inside_its_card_and_asks_from_there_also_after_a_reload(model, tab):
    chart = call("plot_chart", sql="SELECT name, absences FROM students LIMIT 3")
    school = model.play({"calls": [chart]}, {"text": "Streaming " * 30 + "charted.", "rate": 30})
    support = model.play({"calls": [call("cancel_order", order_id="ORD-1001")]}, "It is cancelled.")
    calls = [call("ask_school_data", task=school), call("ask_customer_support", task=support)]
    tab.pick("Assistant", "Coordinator")
    tab.settle()
    tab.send(model.play({"calls": calls}, "Both done."))
    inside = tab.locator('[class*="st-key-panel-"] [class*="st-key-nested-"]')
    expect(inside.first).to_contain_text("charted.")
    expect(tab.states).to_have_text([DONE, DONE, ASKING, ASKING])
    tab.settle()
    tab.reload()
    inside.last.get_by_role("button", name="Allow").click()
    tab.sees("Both done.")
    expect(tab.states).to_have_text([DONE] * 4)
    expect(tab.footers).to_contain_text("2 sub-agents")
    tab.settle()
    tab.click("Inspect")
    expect(tab.locator(".v-timeline")).to_contain_text("cancel_order")
    tab.settle()
    tab.pick("Whose requests", "2. ask_customer_support", tab.main)
    tab.sees("It is cancelled.")
