import shutil
import sys
from pathlib import Path

import pytest

from vitrina.tools import catalog
from vitrina.tools.support import toolfiles

FILES = sorted(file for file in Path(catalog.__file__).parent.glob("*.py") if file.name != "catalog.py")


@pytest.mark.parametrize("file", FILES, ids=lambda file: file.name)
def test_a_copy_of_a_built_in_file_loads_as_a_users_tool_file(file, tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    built_in = [tool for group in catalog.BUILT_IN.values() for tool in group]
    expected = {tool.name: tool.schema for tool in built_in if tool.function.__module__ == f"vitrina.tools.{file.stem}"}
    loaded = toolfiles.load(Path(shutil.copy(file, tmp_path)))
    assert loaded.problem == ""
    assert {tool.name: tool.schema for tool in loaded.tools} == expected
