import json
import subprocess
import sys
import time

import psutil
import pytest

from tests.scripted.model import until
from vitrina import Code
from vitrina.agent.event_loop import submit
from vitrina.agent.execute import execute
from vitrina.agent.transcript import Call
from vitrina.tools.python import run_python
from vitrina.tools.support import sandbox


@pytest.mark.parametrize(
    ("code", "output"),
    [
        ("2 ** 100", "1267650600228229401496703205376"),
        ("0", "0"),
        ("print('a')\n7 / 2  # half", "a\n3.5"),
        ("print('only')", "only"),
        ("año = 'ñ'; año, 2", "('ñ', 2)"),
        ("x = 1\r\n(x +\r\n 2)\r\n", "3"),
        ("from decimal import Decimal\nDecimal('0.1') + Decimal('0.2')", "0.3"),
        ("6 ^ 3  # xor", "5"),
        ("0xF0 ^ 0xFF", "15"),
        ("'2^3'", "2^3"),
        (f"import {sandbox.MODULES}\n'all there'", "all there"),
    ],
)
def test_the_output_is_what_was_printed_and_the_last_expression(run, code, output):
    result = run(run_python, code=code)
    assert (result.text, result.displays) == (output, (Code(output),))


def test_code_without_output_is_told_to_print(run):
    result = run(run_python, code="x = 1")
    assert (result.status, "printed nothing" in result.text) == ("done", True)


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("2^3", "write **"),
        ("x = 5\nprint(x^2 + 1)", "write **"),
        ("print('so far')\n1 / 0", "Line 2: ZeroDivisionError: division by zero\nPrinted before that:\nso far"),
        ("x = 1\nif x", "SyntaxError on line 2"),
        ("import numpy", "These modules exist: math"),
        ("x = []\nwhile True: x.append('a' * 100_000 + str(len(x)))", "48 MB of memory"),
        ("9 ** 9 ** 9", "48 MB of memory"),
        ("['a' * 10_000] * 500_000", "48 MB of memory"),
        ("print('a' * 200_000)", "print less"),
        ("def f(): f()\nf()", "RecursionError"),
        ("1" + "+1" * 20_000, "too deeply nested"),
    ],
    ids=lambda value: value[:30],
)
def test_a_failure_says_what_went_wrong(run, code, message):
    result = run(run_python, code=code)
    assert (result.status, message in result.text) == ("failed", True), result.text


@pytest.mark.parametrize("code", ["while True: pass", "import time\ntime.sleep(9)"])
def test_code_is_stopped_at_the_time_limit(run, monkeypatch, code):
    monkeypatch.setattr(sandbox, "SECONDS", 0.1)
    assert "past the limit of 0.1 seconds" in run(run_python, code=code).text


def test_code_sees_no_files_environment_or_earlier_run(run, monkeypatch, tmp_path):
    (tmp_path / "note").write_text("hidden")
    monkeypatch.setenv("NOTE", "hidden")
    run(run_python, code="note = 'hidden'")
    for code in (f"open({str(tmp_path / 'note')!r}).read()", "import os\nos.environ['NOTE']", "note"):
        result = run(run_python, code=code)
        assert (result.status, "hidden" in result.text) == ("failed", False)


@pytest.mark.skipif(not hasattr(time, "tzset"), reason="the time zone cannot be changed here")
def test_the_clock_is_the_hosts(run):
    try:
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("TZ", "EAST-14")
            time.tzset()
            result = run(run_python, code="from datetime import datetime\ndatetime.fromtimestamp(0)")
    finally:
        time.tzset()
    assert result.text == "1970-01-01 14:00:00"


def test_stopping_ends_the_child_process(context):
    before = set(psutil.Process().children())
    call = Call("call", "run_python", json.dumps({"code": "while True: pass"}), whole=True)
    running = submit(execute(call, {"run_python": run_python}, context))
    while not (children := set(psutil.Process().children()) - before):
        assert not running.done()
        time.sleep(0.01)
    running.cancel()
    give_up = time.monotonic() + sandbox.SECONDS - 1
    while any(child.is_running() for child in children) and time.monotonic() < give_up:
        time.sleep(0.01)
    assert not any(child.is_running() for child in children)


SCRIPT = """
import sys, time
from vitrina.agent.event_loop import submit
from vitrina.tools.support import sandbox
sandbox.SECONDS = float(sys.argv[1])
running = submit(sandbox.run_code("while True: pass"))
"""


def test_a_script_that_exits_right_after_a_run_does_not_abort():
    for _ in range(8):  # With Monty's async interface, about half of these aborted.
        script = subprocess.run([sys.executable, "-c", SCRIPT + "running.exception()", "0.05"], capture_output=True)
        assert (script.returncode, script.stderr) == (0, b"")


def test_a_script_that_exits_during_a_run_leaves_no_child():
    command = [sys.executable, "-c", SCRIPT + "sys.stdin.read()", "20"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE) as script:
        [child] = until(psutil.Process(script.pid).children)
        until(lambda: child.cpu_times().user > 0.05)
        assert script.communicate()[1] == b""
    assert (script.returncode, child.is_running()) == (0, False)


def test_its_results_vouch_for_no_address():
    assert run_python.computed
