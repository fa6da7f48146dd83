"""The script is run and the diff is applied, as the person would."""

import ast
import shutil
import subprocess
import sys
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from vitrina import Agent
from vitrina.agent.config import Config
from vitrina.agent.delegation import agent_tool
from vitrina.agent.hosting.access import OWNER
from vitrina.agent.mcp.tools import TRUSTED, make_tools
from vitrina.agent.rewording import descriptions, in_force, lapsed
from vitrina.tools.shop import get_order
from vitrina.tools.support import toolfiles
from vitrina.tools.support.as_code import literals
from vitrina.tools.support.as_code.patch import Patch
from vitrina.tools.support.as_code.script import Script
from vitrina.tools.support.own_tools import own_tools

SOURCE = '''from typing import Annotated
from pydantic import BaseModel, Field
from vitrina import tool

class Place(BaseModel):
    city: str = Field(description="A city.")
    zip: str

@tool
def google(query: str, near: Place, limit: int = 1, deep: Annotated[bool, Field(description="Déep.")] = False) -> str:
    """Search.

    It is slow.

    Args:
        query: What to search
            for.
    """

@tool
def numpy(a: int) -> str:
    """Add.

    Parameters
    ----------
    a : int
        A number.
    """

@tool
def sphinx(a: int, b: int) -> str:
    """Add.

    :param a: A number.
    """

@tool
def bare(a: int) -> str:
    return "end"'''


@pytest.fixture
def load(monkeypatch):
    def load(*files):
        monkeypatch.setenv("VITRINA_TOOL_FILES", ",".join(map(str, files)))
        tools, problems = own_tools(OWNER)
        assert not problems
        return {tool.name: tool for tool in tools if tool.name != "read_result"}

    monkeypatch.setattr(sys, "path", list(sys.path))
    yield load
    toolfiles.forget()


@given(st.text() | st.text("\"'\\\n\r{"))
def test_any_text_stays_a_string_literal(text):
    assert ast.literal_eval(literals.literal({text: text})) == {text: text}
    assert ast.literal_eval(literals.docstring(text)) == text


@pytest.mark.parametrize("command", ["git apply", "patch -p1 --binary"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_once_the_diff_is_applied_the_code_says_what_the_person_wrote(load, tmp_path, command, newline):
    if not shutil.which(command.split()[0]):
        pytest.skip(f"{command} is not installed")
    (file := tmp_path / "my tools.py").write_text(SOURCE, "utf-8", newline=newline)
    tools = load(file)
    keys = (
        "google.query",
        "google.limit",
        "google.deep",
        "google.Place.city",
        "numpy.a",
        "sphinx.a",
        "sphinx.b",
        "bare.a",
    )
    wanted = {key: f'New {key} in C:\\new "é"' for key in keys}
    wanted |= {"google": 'Find """it""".\n\nNot in\ntables.', "numpy": "Sum.", "bare": "Do it."}
    nowhere = {"google.Place.zip": "A code.", "sphinx": "Sum.\n\n:param b: Other.", "get_order": "Built in."}
    old = {key: text for tool in tools.values() for key, text in descriptions(tool).items()}
    config = Config(descriptions=wanted | nowhere, reworded_from=old)
    patch = Patch([*tools.values(), get_order], config)
    assert patch.left_out == list(nowhere)
    subprocess.run(command.split(), input=patch.text.encode(), cwd=patch.folder, check=True)
    tools = load(file).values()
    assert {key: text for tool in tools for key, text in descriptions(tool).items()} == old | wanted
    assert not any(lapsed(tool, config) or in_force(tool, config).keys() & wanted for tool in tools)


def test_a_langchain_tool_made_from_a_function_is_imported_by_its_name_and_reworded(load, tmp_path, monkeypatch):
    (folder := tmp_path / "src").mkdir()
    monkeypatch.chdir(tmp_path)
    (folder / "cities.py").write_text(
        "from langchain_core.tools import StructuredTool\n"
        "def _city(city: str) -> str:\n    return city\n"
        'city_tool = StructuredTool.from_function(_city, name="find_city", description="Find a city")\n'
    )
    tools = list(load(folder / "cities.py").values())
    assert "from cities import city_tool" in Script(Agent("openai:m", tools).equipment, "Hi").text
    patch = Patch(tools, Config(descriptions={"find_city": "Locate one"}))
    assert "+++ b/src/cities.py" in patch.text and 'description="Locate one")' in patch.text


def test_the_script_carries_delegates_and_tools_that_cannot_be_imported(model, load, tmp_path):
    one = "from vitrina import tool\n\n@tool\ndef {}() -> str:\n    'Help.'\n"
    files = {"my-tools.py": "dashed", "json.py": "shadowed", "plain.py": "agent", "desk/tools.py": "packaged"}
    (tmp_path / "desk").mkdir()
    (tmp_path / "desk" / "__init__.py").touch()
    for name, tool in files.items():
        (tmp_path / name).write_text(one.format(tool))
    tools = load(*(tmp_path / name for name in files))
    helper = agent_tool("helper", "It helps.", Config(system="Help out."), lambda: [get_order, helper])
    agent = Agent("anthropic:scripted", [*tools.values(), helper], max_tokens=99)
    agent.ask(play := model.play("Done."))
    script = Script(agent.equipment, play)
    (tmp_path / "elsewhere").mkdir()
    ran = subprocess.run(
        [sys.executable, "-c", script.text], capture_output=True, text=True, cwd=tmp_path / "elsewhere"
    )
    assert ran.stdout == "Done.\n", ran.stderr + script.text
    assert model.bodies(play)[1] == model.bodies(play)[0]
    assert 'helper = Agent(system="Help out.", tools=[get_order]).as_tool("helper", "It helps.")' in script.text
    assert "from desk.tools import packaged" in script.text and "would make a circle" in script.left_out[0]


def test_the_script_says_that_it_leaves_out_mcp_tools_and_a_choice_of_one():
    (remote,) = make_tools("notes", [{"name": "add"}], TRUSTED, None)
    equipment = Agent("openai:m", [remote, get_order]).equipment
    script = Script(replace(equipment, config=replace(equipment.config, tool_choice="tool:notes__add")), "Hi")
    assert "# The tools of the MCP server notes are left out." in script.text and "notes__add" not in script.text
