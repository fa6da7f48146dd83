"""Each built-in tool, once through the page and once through `vitrina call`. Online ones get invented answers."""

import json
import re
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect

from tests.browser import own_sockets, stand_ins
from tests.browser.conftest import Tab, start_app
from tests.browser.tool_cases import tool_cases
from tests.scripted.model import call
from tests.tools.web_stubs import Proxy
from vitrina.tools.catalog import BUILT_IN
from vitrina.ui.cli.main import main

HEADLINE = "How many Mexican pesos are 100 dollars, and what is the weather in Madrid?"
HEADLINE_TOOLS = ["convert_currency", "get_weather"]
TOOLS = {tool.name: tool for group in BUILT_IN.values() for tool in group}


@pytest.fixture(scope="module")
def services():
    with Proxy(stand_ins.answer) as server:
        yield server


@pytest.fixture(scope="module")
def cases(services):
    return tool_cases(services.url, services.server_port)


@pytest.fixture(scope="module")
def shared_tab(browser, model_server, services, tmp_path_factory):
    """One page for all, as loading it takes longer than a test does."""
    folder = tmp_path_factory.mktemp("every-tool")
    redirected = services.environment | {"VITRINA_TOOL_FILES": own_sockets.__file__, "STAND_IN_URL": services.url}
    with ExitStack() as stack:
        app = start_app(stack, folder, model_server.environment | redirected)
        tab = Tab(stack.enter_context(browser.new_page()))
        tab.goto(app.url)
        expect(tab.sidebar).to_contain_text("stand_ins", timeout=60_000)  # or a call might go to a real service
        yield tab
    assert "Traceback" not in app.log


@pytest.fixture
def tab(shared_tab):
    if shared_tab.get_by_test_id("stChatMessage").count():
        shared_tab.click("New chat")
    shared_tab.sees("Watch an AI agent work")
    shared_tab.settle()
    return shared_tab


def check_cards(tab, names, cases):
    """Inner text leaves out what is folded, so the text for the model cannot stand in for a display."""
    expect(tab.locator(".v-head code")).to_have_text(names)
    expect(tab.states).to_have_text([re.compile("Done")] * len(names))
    cards = tab.main.locator('.v-card, [class*="st-key-panel-"]')
    for place, name in enumerate(names):
        for value in cases[name].shown:
            expect(cards.nth(place)).to_contain_text(value, use_inner_text=True)


def test_every_built_in_tool_has_a_case(cases):
    assert cases.keys() == TOOLS.keys()


def test_the_headline_question_gets_a_card_for_the_pesos_and_one_for_the_weather(model, tab, cases, monkeypatch):
    calls = [call(name, **cases[name].arguments) for name in HEADLINE_TOOLS]
    answer = "100 dollars are 1,843.21 Mexican pesos. Madrid is partly cloudy, at 14.5°C."
    play = model.play({"calls": calls}, answer)
    monkeypatch.setitem(model.plays, None, model.plays[play.removeprefix("play-")])  # for a message that names none
    tab.ask(HEADLINE, answer)
    check_cards(tab, HEADLINE_TOOLS, cases)
    assert all(value in model.seen(play)[1]["raw"] for value in ("1843.21 MXN", "Partly cloudy"))


@pytest.mark.parametrize("group", BUILT_IN)
def test_each_other_tool_shows_its_result_in_its_card(model, tab, cases, services, group):
    names = [tool.name for tool in BUILT_IN[group] if tool.name not in HEADLINE_TOOLS]
    for name in names:
        if not tab.sidebar.get_by_label(re.compile(rf"^{name}\s".replace("_", r"\\?_"))).is_checked():
            tab.toggle(name)
            tab.settle()
    steps = [{"calls": [call(name, **cases[name].arguments)]} for name in names]  # one at a time, as some write
    tab.send(f"Use 127.0.0.1 and {services.url}/notices for {model.play(*steps, 'Finished.')}")
    for name in names:
        if TOOLS[name].confirm:
            expect(tab.locator(".v-approval code")).to_have_text(name)
            tab.click("Allow")
    tab.sees("Finished.")
    tab.settle()
    check_cards(tab, names, cases)


@pytest.mark.parametrize("name", TOOLS)
def test_each_tool_prints_its_result_at_the_command_line(cases, services, monkeypatch, capsys, name):
    services.take_over(monkeypatch)
    own_sockets.confine(monkeypatch, services.url)
    case = cases[name]
    code = main(["call", name, json.dumps(case.arguments)])
    printed = capsys.readouterr().out
    assert code == 0, printed
    for value in case.in_text:
        assert value in printed
