"""Vitrina as installed by scripts/installs.sh, which names its folder in INSTALLS."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.browser_rig import STREAMLIT_FLAGS, free_port, serve
from tests.scripted.model import call

pytestmark = pytest.mark.skipif("INSTALLS" not in os.environ, reason="scripts/installs.sh runs these")
INSTALLS = Path(os.environ.get("INSTALLS", ""))


@pytest.mark.parametrize("way", ["wheel", "git", "editable", "requirements"])
def test_the_app_opens_with_its_theme_and_plays_a_tour(way, visit, tmp_path):
    programs = INSTALLS / way / "bin"
    command = [f"{programs}/streamlit", "run", "app.py"] if way == "requirements" else [f"{programs}/vitrina"]
    folder = INSTALLS / "clone" if way == "requirements" else tmp_path
    settings = {"VITRINA_TOUR_PACE": "0", "VITRINA_MODEL": "anthropic", "OLLAMA_HOST": f"127.0.0.1:{free_port()}"}
    with serve([*command, *STREAMLIT_FLAGS], settings, tmp_path / "log", folder=folder) as (url, _):
        tab = visit(url)
        expect(tab.get_by_test_id("stApp")).to_have_css("background-color", "rgb(253, 253, 251)")
        tab.click("Chart tour")
        tab.sees("Mathematics is the hardest")


@pytest.mark.parametrize("way", ["wheel", "git", "editable"])
def test_the_command_finds_its_samples_and_a_users_tool_and_clutters_nothing(way, tmp_path):
    (tmp_path / "mine.py").write_text("from vitrina import tool\n@tool\ndef mine(): return 'my result'\n")
    settings = os.environ | {"VITRINA_TOUR_PACE": "0", "VITRINA_TOOL_FILES": "mine.py"}

    def vitrina(*words):
        return subprocess.check_output(
            [INSTALLS / way / "bin" / "vitrina", *words], cwd=tmp_path, env=settings, text=True
        )

    assert "A revoked key filled the disk" in vitrina("ask", "--model", "tour:log")
    assert "is cancelled" in vitrina("ask", "--model", "tour:approval", "--yes")
    assert vitrina("call", "mine") == "my result\n"
    assert not [
        name for name in ("agent", "tools", "ui", "pages") if list((INSTALLS / way).glob(f"lib/*/site-packages/{name}"))
    ]


@pytest.fixture
def project(tmp_path):
    """A package that knows nothing of Vitrina, in a folder of its own."""
    return shutil.copytree(Path(__file__).parents[1] / "helpdesk_project", tmp_path / "project")


def test_a_package_that_was_not_written_for_vitrina_answers_calls(project):
    def vitrina_call(name, arguments):
        command = [INSTALLS / "wheel" / "bin" / "vitrina", "call", name, arguments]
        settings = os.environ | {"VITRINA_TOOL_FILES": "helpdesk.tools"}
        done = subprocess.run(command, cwd=project, env=settings, capture_output=True, text=True)
        assert (done.returncode, done.stderr) == (0, "")
        return done.stdout

    assert not [found for name in ("langchain*", "strands*") for found in INSTALLS.glob(f"wheel/lib/*/*/{name}")]
    assert "Printer jams (7)" in vitrina_call("get_ticket", '{"ticket_id": 7}')
    assert "urgent" in vitrina_call("open_ticket", '{"ticket": {"subject": "Fire", "priority": "urgent"}}')
    assert "Reset your password" in vitrina_call("search_articles", '{"words": ["password"]}')


def test_vitrina_run_opens_the_app_with_that_package_and_reloads_it(project, model, visit, tmp_path):
    command = [f"{INSTALLS}/wheel/bin/vitrina", "run", "helpdesk.tools", *STREAMLIT_FLAGS]
    settings = model.environment | {"VITRINA_MODEL": "anthropic:scripted"}
    with serve(command, settings, tmp_path / "log", folder=project) as (url, _):
        tab = visit(url)

        def ask_for_ticket(answer):
            tab.send(play := model.play({"calls": [call("get_ticket", ticket_id=7)]}, answer))
            tab.click("Allow")
            tab.sees(answer)
            tab.settle()
            return model.bodies(play)[-1]

        request = ask_for_ticket("Found it.")
        assert "Printer jams (7)" in str(request)
        database = project / "src" / "helpdesk" / "db.py"
        database.write_text(database.read_text().replace("Printer jams", "Printer hums"))
        assert "Printer hums (7)" in str(ask_for_ticket("Found it again."))
        assert {each["name"] for each in request["tools"]} - {"read_result"} == {
            *("get_ticket", "search_tickets", "open_ticket", "assign_ticket", "close_tickets"),
            *("backlog_report", "search_articles", "sla_deadline"),
        }


def test_it_installs_beside_strands_and_langchain_and_loads_their_tools(tmp_path):
    for name, library in {"one": "strands", "other": "langchain_core.tools"}.items():
        source = f"from {library} import tool\n@tool\ndef {name}(n: int) -> int:\n    'Double.'\n    return 2 * n\n"
        (tmp_path / f"{name}.py").write_text(source)
        command = [INSTALLS / "frameworks" / "bin" / "vitrina", "call", name, '{"n": 21}']
        settings = os.environ | {"VITRINA_TOOL_FILES": name}
        assert subprocess.check_output(command, cwd=tmp_path, env=settings, text=True) == "42\n"


SCRIPT = """
import agent.notes, app.notes, ui.notes
from tools import database
from vitrina import Agent, tool

@tool
def whose() -> str:
    return database.WHOSE

def test_it() -> None:
    assert Agent("anthropic:scripted", [whose]).ask({play!r}) == "Done."

if __name__ == "__main__":
    test_it()
"""


@pytest.mark.parametrize("way", ["wheel", "git", "editable"])
def test_the_package_works_in_a_users_own_script_and_tests_and_is_typed(way, model, tmp_path):
    for name in ("agent", "app", "tools", "ui"):  # with no __init__.py, any package of the same name would hide these
        (tmp_path / name).mkdir()
        (tmp_path / name / "notes.py").touch()
    (tmp_path / "tools" / "database.py").write_text("WHOSE = 'the user, not Vitrina'\n")
    play = model.play({"calls": [call("whose")]}, "Done.")
    (tmp_path / "test_mine.py").write_text(SCRIPT.format(play=play))
    python = INSTALLS / way / "bin" / "python"
    for words in (["test_mine.py"], ["-m", "pytest", "test_mine.py"], ["-m", "vitrina", "call", "list_tables"]):
        subprocess.run([python, *words], cwd=tmp_path, check=True)
    assert ["the user, not Vitrina" in request["raw"] for request in model.seen(play)] == [False, True] * 2

    (tmp_path / "typed.py").write_text("from vitrina import Agent\nreveal_type(Agent().ask('Hi'))\n")
    mypy = [sys.executable, "-m", "mypy", "--strict", "--python-executable", python, "typed.py"]
    assert re.search(r'Revealed type is "(builtins.)?str"', subprocess.check_output(mypy, cwd=tmp_path, text=True))
