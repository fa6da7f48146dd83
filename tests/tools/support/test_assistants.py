import re
import tomllib
from dataclasses import replace

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from vitrina import Refused
from vitrina.agent.config import Config
from vitrina.agent.hosting.access import OWNER, Access
from vitrina.tools.catalog import catalog
from vitrina.tools.support.assistant_files import as_toml, from_config, save
from vitrina.tools.support.assistants import Assistant, assistants, own_folder

SHIPPED = assistants(Access())[0]


@pytest.mark.parametrize("name", SHIPPED)
def test_an_assistant_has_the_tools_that_its_prompt_and_starters_count_on(name):
    assistant, tools = SHIPPED[name], catalog(OWNER).tools.keys()
    named = set(re.findall(r"\w+", assistant.system)) & tools
    needed = {tool for starter in assistant.starters for tool in starter.needs}
    assert named | needed <= set(assistant.config.tools) <= tools


def test_every_assistant_that_may_be_asked_for_a_report_or_a_plan_can_save_it():
    working = [assistant for assistant in SHIPPED.values() if not assistant.delegates]
    assert [assistant.name for assistant in working if "write_file" not in assistant.tools] == ["Customer support"]


def saved(name, config=None, tools=(), replace=False):
    return save(from_config(name, config or Config(), tools, assistants(OWNER)[0]), replace)


@given(st.text() | st.text("\"'\\\n\r \x7f"))
@example('\n"""\\\n "')
def test_any_text_comes_back_from_the_file(text):
    read = tomllib.loads(as_toml(Assistant("A", text, descriptions={text: text})))
    assert (read["system"], read["descriptions"]) == (text, {text: text})


def test_a_saved_assistant_has_the_whole_set_up_and_exactly_its_tools():
    save(Assistant("Lead", "", delegates=("School data",)))
    tools = "ask_school_data", "get_order", "wikipedia", "run_python", "read_file"
    edits = {"descriptions": {"get_order.id": "B"}, "reworded_from": {"get_order.id": "A"}, "ask_first": {"a": False}}
    steering = {"tool_choice": "required", "output_schema": '{\n"type": "object"}', "temperature": 0.0, "max_steps": 3}
    config = Config("openai:m", "Mine", "Be brief.", tools, added_tools=False, **edits, **steering)
    saved("Mine", config, tools)
    found, problems = assistants(OWNER)
    assert found["Mine"].config == config and found["Mine"].delegates == ("School data",) and not problems
    assert config.uses("read_file", added=False, small_model=True) and not config.uses("b", True, False)


def test_saving_stays_in_its_folder_and_replaces_only_when_told():
    names = ["../up", "up", "UP!", "con", "?", "C:\\x", "é" * 50]
    files = [saved(name) for name in names]
    assert sorted(own_folder().iterdir()) == sorted(files) and "con.toml" not in [file.name for file in files]
    assert set(names) <= assistants(OWNER)[0].keys()
    for taken in ("Up", "General", " ", "a\0", "your tools"):
        with pytest.raises(Refused):
            saved(taken)
    assert saved("Up", replace(Config(), system="New."), replace=True) == files[1]
    assert assistants(OWNER)[0]["up"].system == "New."


def test_names_that_lead_nowhere_are_reported(monkeypatch):
    monkeypatch.setenv("VITRINA_ASSISTANT", "Gone")
    save(Assistant("Lead", "", delegates=("Nobody",)))
    save(Assistant("Odd", "", model="nowhere:m"))
    model, first, delegate = assistants(OWNER)[1]
    assert "names no provider" in model and "“Gone”" in first and "“Lead” delegates to “Nobody”" in delegate
