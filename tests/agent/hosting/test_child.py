import subprocess
import sys
from tempfile import TemporaryFile

import psutil
import pytest

from tests.scripted.model import until
from vitrina import ToolError
from vitrina.agent.event_loop import submit
from vitrina.agent.hosting.access import OWNER
from vitrina.agent.hosting.programs import run_in_child

QUERY = "vitrina.tools.support.tables.engine.query"
SELECT = {"memory": 10**9, "sql": "SELECT 1", "tables": {}, "max_rows": 1}


def call(module, arguments, **options):
    return submit(run_in_child(module, arguments, OWNER, 20, **options)).result()


@pytest.fixture
def job(tmp_path, monkeypatch):
    """Run one line as the body of a module's `run`."""
    monkeypatch.syspath_prepend(tmp_path)

    def job(body, arguments=None, **options):
        header = "import gc, importlib, os, sys\nfrom vitrina import ToolError\n"
        (tmp_path / "job.py").write_text(f"{header}def run(*data, **arguments):\n    {body}\n")
        return call("job", arguments or {}, **options)

    return job


@pytest.mark.parametrize("content", [b"", b'\xff\n{"a": 1}\n' * 10_000], ids=["empty", "binary"])
def test_the_child_gets_a_files_bytes_and_the_arguments(job, content):
    with TemporaryFile() as file:
        file.write(content)
        file.seek(0)
        file.read(5)
        assert job("return arguments | {'hex': data[0].hex()}", {"é": 1}, file=file) == {"é": 1, "hex": content.hex()}


@pytest.mark.parametrize(
    ("body", "raised", "said"),
    [
        ("raise ToolError('Try again.')", ToolError, "^Try again.$"),
        ("raise MemoryError", MemoryError, "out of memory"),
        ("sys.exit('memory allocation of 9 bytes failed')", MemoryError, "out of memory"),
        ("raise KeyError('bug')", ChildProcessError, "^KeyError: 'bug'$"),
        ("os._exit(3)", ChildProcessError, "^3$"),
    ],
)
def test_each_way_for_a_child_to_fail_has_its_exception(job, body, raised, said):
    with pytest.raises(raised, match=said):
        job(body)


@pytest.mark.parametrize("heavy", [True, False])
def test_only_a_heavy_job_runs_without_garbage_collection(job, heavy):
    assert job("return {'collects': gc.isenabled()}", heavy=heavy) == {"collects": not heavy}


@pytest.mark.parametrize(
    ("module", "arguments", "library"),
    [(QUERY, SELECT, "duckdb"), ("vitrina.tools.support.grep", {"files": {}, "pattern": "a", "keep": 1}, "pyarrow")],
)
def test_a_child_imports_only_the_library_that_it_needs(job, module, arguments, library):
    body = f"importlib.import_module({module!r}).run(**arguments); return {{k: 1 for k, v in sys.modules.items() if v}}"
    assert job(body, arguments).keys() & {library, "pydantic", "pandas", "numpy"} == {library}


def test_a_child_ignores_modules_in_the_working_directory(tmp_path, monkeypatch):
    for name in ("duckdb", "vitrina", "json"):
        (tmp_path / f"{name}.py").write_text("raise SystemExit('the wrong module')")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", ["", str(tmp_path), *sys.path])  # As `python -c` and `python -m` leave it.
    assert call(QUERY, SELECT)["rows"] == [[1]]


def test_a_script_that_exits_while_a_program_runs_leaves_no_child():
    code = """
import sys
from vitrina.agent.event_loop import submit
from vitrina.agent.hosting.access import OWNER
from vitrina.agent.hosting.programs import run_program
submit(run_program([sys.executable, "-c", "import time; time.sleep(20)"], OWNER, 20))
sys.stdin.read()
"""
    with subprocess.Popen([sys.executable, "-c", code], stdin=subprocess.PIPE, stderr=subprocess.PIPE) as script:
        [child] = until(psutil.Process(script.pid).children)
        assert script.communicate()[1] == b""
    assert (script.returncode, child.is_running()) == (0, False)
