"""Finding a user's modules, the tools in them, and their changes."""

import os
import shutil
import sys
from pathlib import Path
from textwrap import dedent

import pytest

from vitrina.agent.hosting.access import OWNER
from vitrina.tools.support import toolfiles
from vitrina.tools.support.own_tools import own_tools

PROJECT = Path(__file__).parents[1] / "helpdesk_project"
WORD = 'def word():\n    """Say the word."""\n    return {}\n'


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setattr(sys, "dont_write_bytecode", False)
    yield
    toolfiles.forget()
    sys.modules.pop("desk", None)


def write(name, source):
    """Every save has the same time, as two within a second can."""
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(dedent(source), "utf-8")
    os.utime(name, (1e9, 1e9))


def load(source):
    loaded = toolfiles.load(Path(source))
    return {each.name: each for each in loaded.tools}, loaded.problem


@pytest.mark.parametrize(
    ("folder", "source"),
    [
        *((".", source) for source in ("helpdesk.tools", "src/helpdesk/tools.py")),
        ("src", "helpdesk.tools"),
        *(("src/helpdesk", source) for source in ("helpdesk.tools", "tools", "tools.py")),
    ],
)
def test_an_ordinary_package_loads_from_anywhere_in_its_project(tmp_path, monkeypatch, run, folder, source):
    monkeypatch.chdir(shutil.copytree(PROJECT, tmp_path / "project") / folder)
    tools, problem = load(source)
    assert problem == "" and len(tools) == 8 and all(each.confirm for each in tools.values())
    assert tools["get_ticket"].function.__module__ == "helpdesk.tools"
    assert "2027-01-10" in run(tools["sla_deadline"], opened="2027-01-09", priority="urgent").text


@pytest.mark.parametrize("source", ["desk.tools", "desk/tools.py"])
@pytest.mark.parametrize("line", ["from . import words", "from desk import words", "lazy import desk.words as words"])
@pytest.mark.parametrize("with_init", [True, False])
def test_saving_an_imported_module_reloads_the_tools(source, line, with_init):
    if with_init:
        write("desk/__init__.py", "")
    write("desk/tools.py", f"{line}\n{WORD.format('words.WORD')}")
    for word in ("one", "two"):
        write("desk/words.py", f"WORD = {word!r}")
        assert load(source)[0]["word"]() == word
    assert load(source) == load(source)


def test_a_module_runs_once_however_it_is_reached(monkeypatch, capsys):
    write("first.py", "print('ran')\n" + WORD.format(1) + "TOOLS = [word]")
    write("second.py", "from first import word\nTOOLS = [word]")
    monkeypatch.setenv("VITRINA_TOOL_FILES", "first.py,second,first")
    tools, problems = own_tools(OWNER)
    assert (tools[-1].name, tools[-1].confirm, problems) == ("word", False, [])
    assert capsys.readouterr().out == "ran\n"


def test_an_installed_module_is_found_by_its_name_and_never_reloaded(monkeypatch, capsys):
    write("env/site-packages/desk.py", "print('ran')\n" + WORD.format(1))
    monkeypatch.syspath_prepend(Path("env/site-packages").absolute())
    for number in (1, 2):
        write("mine.py", f"import desk\n{WORD.format(number)}")
        assert (load("mine.py")[0]["word"](), load("desk")[0]["word"]()) == (number, 1)
    assert capsys.readouterr().out == "ran\n"


def test_a_package_with_a_librarys_name_loads_beside_it():
    write("json/__init__.py", "from .words import word")
    write("json/words.py", "import json\n" + WORD.format("json.dumps(1)"))
    assert load("json")[0]["word"]() == load("./json/words.py")[0]["word"]() == "1"


def test_a_fault_in_an_imported_module_is_named_until_it_is_mended():
    write("mine.py", f"import words\n{WORD.format('words.WORD')}")
    assert "mine.py, line 1: ModuleNotFoundError" in load("mine.py")[1]
    write("words.py", "\nWORD = (")
    assert "words.py, line 2: SyntaxError" in load("mine.py")[1]
    write("words.py", "WORD = 1")
    assert load("mine.py")[0]["word"]() == 1


def test_a_bad_function_costs_only_itself_and_never_loses_its_approval():
    source = """\
        from vitrina import tool
        class Till:
            @tool(confirm=True)
            def empty(self): ...
        def spread(*things): ...
        @tool
        def good(): ...
        TOOLS = [Till().empty, spread]
        """
    write("mine.py", source)
    tools, problem = load("mine.py")
    assert list(tools) == ["good"] and len(problem.splitlines()) == 2
    assert "mine.py, line 3: A tool was left out. empty is a method" in problem and "mine.py, line 5" in problem


def test_two_tools_of_one_name_are_reported():
    write("mine.py", "from functools import partial\ndef f(x): ...\nTOOLS = [partial(f, 1), partial(f, 2)]")
    assert "two tools are called f" in load("mine.py")[1]


def test_schemas_in_a_tools_list_do_not_hide_the_functions():
    write("mine.py", WORD.format(1) + "TOOLS = [{'name': 'word'}]\nalias = word")
    tools, problem = load("mine.py")
    assert tools["word"].confirm and problem == ""


def test_other_libraries_tools_are_found_unless_a_list_chooses_among_them():
    source = '''
        import strands
        from langchain_core.tools import BaseTool, Tool, tool
        def helper():
            """Not a tool, as others are marked."""
        @tool
        def one():
            """One."""
        class Two(BaseTool):
            name: str = "two"
            description: str = "Two."
            def _run(self): ...
        class Desk:
            @strands.tool
            def three(self): ...
        desk = Desk()
        tools = [one, desk.three, Tool("four", str, "Four.")]
        '''
    write("mine.py", source)
    tools, problem = load("mine.py")
    assert tools.keys() == {"one", "two", "three", "four"} and problem == ""
    write("mine.py", source + "TOOLS = [one]")
    assert list(load("mine.py")[0]) == ["one"]


TUTORIAL = WORD.format(1) + "from unittest.mock import Mock as Agent\nagent = Agent(side_effect=OSError)\n"


@pytest.mark.parametrize(
    ("ending", "words"),
    [
        ("if __name__ == '__main__':\n    agent(input())", ""),
        ("later = lambda: agent('Hi')", ""),
        ("import argparse\nargparse.ArgumentParser().parse_args()", ""),
        ("print(agent('Hi'))", "line 6: This runs an agent"),
        ("while True:\n    agent.invoke(input())", "line 6: This runs an agent"),
        ("def main():\n    agent('Hi')\nmain()", "line 8: This runs an agent"),
    ],
)
def test_a_tutorial_gives_its_tools_without_running_its_agent(ending, words):
    write("mine.py", TUTORIAL + ending)
    tools, problem = load("mine.py")
    assert list(tools) == ["word"] and words in problem and bool(problem) == bool(words)


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("\nname = input()", "waits for the keyboard"),
        ("from getpass import getpass\nkey = getpass()", "waits for the keyboard"),
        ("import argparse\np = argparse.ArgumentParser(); p.add_argument('x'); p.parse_args()", "ends the program"),
    ],
)
def test_a_script_that_needs_a_terminal_is_told_what_to_move(source, words):
    write("mine.py", source)
    problem = load("mine.py")[1]
    assert "mine.py, line 2" in problem and words in problem and "__main__" in problem


def test_a_packages_tools_module_loads_with_its_open_database_and_unhinted_defaults(tmp_path, run):
    (package := tmp_path / "fleet").mkdir()
    (package / "__init__.py").touch()
    (package / "db.py").write_text("from sqlite3 import connect\nconnection = connect(':memory:')\n")
    (package / "tools.py").write_text(
        "from .db import connection\n"
        "def cost(litres=1, price=1.5):\n"
        "    'Work out a cost.'\n"
        "    return connection.execute('SELECT ?', [litres * price]).fetchone()[0]\n"
    )
    (cost,) = toolfiles.load(package).tools
    assert [run(cost, litres=2.5, price="2").text, run(cost).text] == ["5.0", "1.5"]


def test_an_agent_that_is_asked_where_it_is_made_does_not_run_but_one_made_into_a_tool_loads():
    write("mine.py", 'from vitrina import Agent\nhelper = Agent().as_tool("helper", "Helps.")\nAgent().ask("Hi")\n')
    tools, problem = load("mine.py")
    assert list(tools) == ["helper"] and "line 3: This runs an agent" in problem
