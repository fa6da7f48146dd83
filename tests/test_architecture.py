"""The rules of docs/architecture.md, checked on the source."""

import ast
import re
import subprocess
import sys
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

from vitrina.agent import settings

ROOT = Path(__file__).parents[1]
SDKS = {"anthropic", "openai", "boto3", "botocore"}
FORBIDDEN = {
    "agent": {"vitrina.tools", "vitrina.ui", "streamlit"},
    "tools": {"vitrina.ui", "streamlit"},
    "ui/render": {"vitrina.ui.web", "vitrina.ui.cli", "streamlit"},
    "ui/web": {"vitrina.ui.cli"},
    "ui/cli": {"vitrina.ui.web"},
    "pages": {"vitrina.ui.cli"},
}
HEAVY = {
    *SDKS,
    *("httpx2", "mcp", "genai_prices", "psycopg", "huggingface_hub", "xllamacpp", "yfinance", "pandas", "numpy"),
    *("pyarrow", "duckdb", "ddgs", "trafilatura", "lxml", "pypdfium2", "Stemmer", "chardet", "PIL"),
    *("python_calamine", "pydantic_monty", "psutil", "requests", "math_core", "snowballstemmer", "xlrd"),
}
IMPORTERS = {"import_module", "__import__", "load"}  # the last is agent/providers/sdks.py's
COMPUTED = "a name that is worked out at run time"


def module_name(file):
    parts = file.relative_to(ROOT).with_suffix("").parts
    return "vitrina" if parts == ("vitrina",) else ".".join(["vitrina", *parts]).removesuffix(".__init__")


FILES = [ROOT / "app.py", ROOT / "vitrina.py"]
FILES += [file for folder in ("agent", "tools", "ui", "pages") for file in (ROOT / folder).rglob("*.py")]
SOURCES = {module_name(file): file for file in FILES}


def imported(source, package=""):
    """Every module that the source imports: in a function, under TYPE_CHECKING, or by calling an importer."""
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            start = package.rsplit(".", node.level - 1)[0] if node.level else ""
            base = ".".join(filter(None, [start, node.module]))
            for alias in node.names:
                name = f"{base}.{alias.name}"
                yield name if name in SOURCES or ROOT.joinpath(*name.split(".")[1:]).is_dir() else base
        elif isinstance(node, ast.Call):
            words = [node.func, *node.args]  # as in `in_thread(import_module, "psutil")`
            for function, argument in zip(words, words[1:], strict=False):  # noqa: RUF007
                name = ast.unparse(function)
                if name.removeprefix("importlib.").removeprefix("sdks.") in IMPORTERS:
                    yield argument.value if isinstance(argument, ast.Constant) else COMPUTED


IMPORTS = {
    name: set(imported(file.read_text("utf-8"), module_name(file.parent / "__init__.py")))
    for name, file in SOURCES.items()
}


def importers_of(packages):
    def inside(module):
        return any(module == package or module.startswith(f"{package}.") for package in packages)

    return {SOURCES[name].relative_to(ROOT).as_posix() for name, found in IMPORTS.items() if any(map(inside, found))}


@pytest.mark.parametrize(
    "source",
    [
        "def f():\n    import openai",
        "if TYPE_CHECKING:\n    from openai import X",
        "importlib.import_module('openai')",
        "__import__('openai')",
        "in_thread(import_module, 'openai')",
        "sdks.load('openai').Client",
    ],
)
def test_these_rules_see_every_way_to_import(source):
    assert list(imported(source)) == ["openai"]


@pytest.mark.parametrize("folder", FORBIDDEN)
def test_imports_run_one_way(folder):
    assert not [file for file in importers_of(FORBIDDEN[folder]) if file.startswith(f"{folder}/")]


def test_no_import_is_part_of_a_cycle():
    assert "vitrina.agent.loop" in IMPORTS["vitrina.agent.run"]
    TopologicalSorter(IMPORTS).prepare()  # raises CycleError, which names the cycle


def test_our_own_code_is_imported_only_through_the_package():
    assert not importers_of({"agent", "tools", "ui", "pages", "app"})


def test_the_sdks_stay_inside_the_providers():
    assert {file.rpartition("/")[0] for file in importers_of(SDKS)} == {"agent/providers"}
    elsewhere = {file for file in importers_of({COMPUTED}) if not file.startswith("agent/providers/")}
    with_names_of_their_own = {"vitrina.py", "agent/mcp/link.py", "agent/hosting/child.py"}
    assert elsewhere == {*with_names_of_their_own, "tools/support/user_modules.py"}


def test_html_reaches_the_page_in_one_place():
    raw = re.compile(r"\.html\(|unsafe_allow_html")
    assert [name for name, file in SOURCES.items() if raw.search(file.read_text("utf-8"))] == ["vitrina.ui.web.widgets"]


def loaded_by(code):
    code += "\nimport sys; print(*sys.modules)"
    return set(subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, text=True).split())


def test_no_library_is_imported_before_its_first_use():
    assert not loaded_by("import vitrina.ui.cli.commands, vitrina.ui.render.export") & HEAVY
    assert not loaded_by("from vitrina.ui.web import input_box, navigation") & {"pydantic", "vitrina.agent.chat"}
    assert not loaded_by("from vitrina.ui.cli.main import parser; parser()") & {"vitrina.agent", "streamlit"}


def test_every_setting_is_in_the_manual_and_the_manual_invents_none():
    def named(files):
        return {name for file in files for name in re.findall(r"VITRINA_[A-Z_]*[A-Z]", file.read_text("utf-8"))}

    manual = [ROOT / "README.md", *ROOT.glob("docs/*.md"), *ROOT.glob(".streamlit/*.example")]
    assert named(FILES) == named([ROOT / "docs" / "settings.md"]) == set(settings.NAMES) >= named(manual)
