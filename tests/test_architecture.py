import ast
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
SDKS = {"anthropic", "openai", "boto3"}
FORBIDDEN = {
    "agent": {"tools", "ui", "pages", "streamlit"},
    "tools": {"ui", "pages", "streamlit", *SDKS},
    "ui/render": {"pages", "streamlit"},
    "ui": {"pages", *SDKS},
    "pages": SDKS,
}
HEAVY = {
    *SDKS,
    *("httpx2", "mcp", "genai_prices", "psycopg", "huggingface_hub", "xllamacpp", "yfinance", "pandas", "numpy"),
    *("pyarrow", "duckdb", "ddgs", "trafilatura", "lxml", "pypdfium2", "mammoth", "Stemmer", "chardet", "PIL"),
    *("python_calamine", "pydantic_monty", "psutil", "requests"),
}


def imports(file):
    for node in ast.walk(ast.parse(file.read_text("utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module:
            yield node.module.partition(".")[0]


@pytest.mark.parametrize("folder", FORBIDDEN)
def test_imports_run_one_way(folder):
    for file in (ROOT / folder).rglob("*.py"):
        assert not set(imports(file)) & FORBIDDEN[folder], file


def test_the_sdks_stay_inside_the_providers():
    for file in (ROOT / "agent").rglob("*.py"):
        assert file.parent.name == "providers" or not set(imports(file)) & SDKS, file


def loaded_by(code):
    printed = subprocess.run(
        [sys.executable, "-c", f"{code}\nimport sys; print(*sys.modules)"],
        cwd=ROOT,
        capture_output=True,
        text=True,
        check=True,
    )
    return set(printed.stdout.split())


def test_no_library_is_imported_before_its_first_use():
    assert not loaded_by("import vitrina.ui.cli.commands, vitrina.ui.render.export") & HEAVY
    assert not loaded_by("import vitrina.ui.web.navigation") & {"pydantic", "vitrina.agent.chat"}
    assert not loaded_by("from vitrina.ui.cli.main import parser; parser()") & {
        "vitrina.agent",
        "pydantic",
        "streamlit",
    }


def test_every_setting_is_in_the_manual_and_the_manual_invents_none():
    def named(*patterns):
        files = [file for pattern in patterns for file in ROOT.glob(pattern)]
        return {name for file in files for name in re.findall(r"VITRINA_[A-Z_]*[A-Z]", file.read_text("utf-8"))}

    in_code = named("agent/**/*.py", "tools/**/*.py", "ui/**/*.py", "pages/*.py")
    assert in_code == named("docs/settings.md") >= named("docs/*.md", "README.md", ".streamlit/*.example")
