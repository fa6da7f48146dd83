"""`vitrina` is one package, and leaves every other name to its users. test_installed.py repeats this on a wheel."""

import os
import re
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import pytest

import vitrina
from vitrina.tools.support import toolfiles

ROOT = Path(__file__).parents[1]
OWN_NAMES = ("agent", "app", "pages", "tools", "ui")


def python(*words, folder, **settings):
    """With our folder first on the path, as `streamlit run` has it."""
    environment = os.environ | {"PYTHONPATH": str(ROOT)} | settings
    return subprocess.run([sys.executable, *words], cwd=folder, env=environment, capture_output=True, text=True)


def test_the_only_minor_release_of_streamlit_that_is_allowed_is_the_one_that_the_tests_run_on():
    major, minor = map(int, version("streamlit").split(".")[:2])
    bound = rf"^streamlit>={major}\.{minor}(\.\d+)?,<{major}\.{minor + 1}\s"
    assert re.search(bound, (ROOT / "requirements.txt").read_text("utf-8"), re.MULTILINE), version("streamlit")


def test_every_public_name_can_be_imported_and_no_other():
    exec("from vitrina import *", names := {})
    assert all(names[name].__name__ == name for name in vitrina.__all__) and "Agent" in dir(vitrina)
    assert not hasattr(vitrina, "Path")


@pytest.mark.parametrize("form", ["{}.py", "{}/__init__.py", "{}/database.py"])
def test_a_tool_file_gets_its_own_modules_whatever_they_are_called(tmp_path, form):
    for name in OWN_NAMES:
        (file := tmp_path / "mine" / form.format(name)).parent.mkdir(parents=True, exist_ok=True)
        file.write_text(f"database = whose = 'my {name}'\n")
    imports = "".join(f"from {name} import database as {name}\n" for name in OWN_NAMES)
    body = f"return ', '.join(getattr(each, 'whose', each) for each in ({', '.join(OWN_NAMES)}))"
    (tmp_path / "mine" / "mine.py").write_text(f"{imports}from vitrina import tool\n@tool\ndef whose(): {body}\n")
    done = python("-m", "vitrina", "call", "whose", folder=tmp_path, VITRINA_TOOL_FILES="mine/mine.py")
    assert done.stdout == "my agent, my app, my pages, my tools, my ui\n", done.stderr


@pytest.mark.parametrize("name", OWN_NAMES)
def test_a_module_that_the_user_does_not_have_is_missing_and_never_ours(tmp_path, name):
    (tmp_path / "mine.py").write_text(f"import {name}\n")
    assert f"No module named '{name}'" in toolfiles.load(tmp_path / "mine.py").problem


@pytest.mark.parametrize("line", ["from agent import tool", "from agent.displays import Table", "import agent"])
def test_a_tool_file_for_the_earlier_release_is_told_what_to_write(tmp_path, line):
    (tmp_path / "old.py").write_text(f"import json\n{line}\n")
    problem = toolfiles.load(tmp_path / "old.py").problem
    assert "old.py, line 2" in problem and "to 'from vitrina import'" in problem


def test_a_script_for_the_earlier_release_is_told_what_to_write():
    assert "to 'from vitrina import'" in python("-c", "from agent import Agent", folder=ROOT).stderr


def test_python_m_vitrina_passes_on_the_exit_code(tmp_path):
    done = python("-m", "vitrina", "call", "nothing", folder=tmp_path)
    assert done.returncode == 2 and "There is no tool called 'nothing'" in done.stderr


def test_a_tool_that_is_given_by_its_name_is_refused_with_the_fix():
    with pytest.raises(TypeError, match="the function itself, not 'query_database'"):
        vitrina.Agent("anthropic:any", ["query_database"])
