"""The command as a real process, with real pipes and signals."""

import json
import os
import signal
import subprocess
import sys
import tomllib
from subprocess import PIPE
from urllib.request import urlopen

import psutil
import pytest

from tests.agent.mcp.helpers import HERE, alive
from tests.browser_rig import ROOT, free_port
from tests.scripted.model import call, until

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="it needs POSIX signals")

TOOLS = """
import os, subprocess, sys, time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from vitrina import tool

print("noise at import")

@tool
def noisy():
    print("noise from print")
    os.write(1, b"noise from C\\n")
    subprocess.run([sys.executable, "-c", "print('noise from a child')"])
    return "the result"

@tool
def slow():
    child = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(30)"])
    Path("started").touch()
    child.wait()

@tool
def stuck():
    with ThreadPoolExecutor() as pool:  # Python waits for these threads at exit.
        pool.submit(time.sleep, 60)
        Path("started").touch()
"""
CHECK = """
from vitrina.ui.cli import check, commands as c
def try_one_tool(*_):  # instead of the online ones
    chat = c.Chat.temporary(c.OWNER)
    print(c.run_directly(c.catalog(c.OWNER).tools[%r], "{}", chat.context).text)
check.run = try_one_tool
"""


@pytest.fixture
def start(tmp_path):
    """Starts `vitrina` with these words. `before` is Python code that runs first in its process."""
    (tmp_path / "mine.py").write_text(TOOLS)
    (tmp_path / "temp").mkdir()
    started = []

    def start(*words, before="", **options):
        hear_ctrl_c = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)"  # even under `&`
        code = f"{hear_ctrl_c}\n{before}\nfrom vitrina.ui.cli.main import main; raise SystemExit(main())"
        settings = {"VITRINA_TOOL_FILES": "mine.py", "TMPDIR": str(tmp_path / "temp"), "HOME": str(tmp_path)}
        settings |= {"PYTHONPATH": str(ROOT), "PYTHONUNBUFFERED": ""}
        options = {"stdout": PIPE, "stderr": PIPE, "text": True, "cwd": tmp_path} | options
        started.append(subprocess.Popen([sys.executable, "-c", code, *words], env=os.environ | settings, **options))
        return started[-1]

    yield start
    for process in started:
        with process:
            process.kill()


@pytest.fixture
def use(start, request):
    """Starts the command that the test names, so that it runs one tool."""

    def use(command, tool, **options):
        if command == "call":
            return start("call", tool, **options)
        if command == "check":
            return start("check", before=CHECK % tool, **options)
        play = request.getfixturevalue("model").play({"calls": [call(tool)]}, "Done.")
        return start(*command.split(), play, "--model", "anthropic:scripted", **options)

    return use


def stop(process, number, folder):
    """Send the signal twice, as `timeout` does, and check that nothing is left."""
    children = until(lambda: psutil.Process(process.pid).children(recursive=True))
    assert list(folder.glob("temp/vitrina-*"))
    process.send_signal(number)
    process.send_signal(number)
    errors = process.communicate(timeout=20)[1]
    assert (process.returncode, errors) == (128 + number, "noise at import\n")
    assert not alive(children) and not list(folder.glob("temp/*"))


@pytest.mark.parametrize("command", ["ask --json", "call", "check"])
def test_what_a_tool_prints_goes_to_standard_error(use, command):
    process = use(command, "noisy")
    out, errors = process.communicate()
    assert process.returncode == 0 and "the result" in out
    assert errors.splitlines() == ["noise at import", "noise from print", "noise from C", "noise from a child"]
    if "--json" in command:
        chat = json.loads(out)
        assert chat["answer"] == "Done."
        assert [entry["printed"] for entry in chat["entries"] if entry["kind"] == "result"] == ["noise from print\n"]
    else:
        assert "noise" not in out


@pytest.mark.parametrize("command", ["ask", "call", "--help"])
def test_a_reader_that_has_left_ends_the_command_quietly(use, start, command, tmp_path):
    reader, writer = os.pipe()
    os.close(reader)
    process = start(command, stdout=writer) if command == "--help" else use(command, "noisy", stdout=writer)
    os.close(writer)
    errors = [line for line in process.communicate()[1].splitlines() if not line.startswith("noise")]
    assert (process.returncode, errors, list(tmp_path.glob("temp/*"))) == (141, [], [])


@pytest.mark.parametrize(("command", "name"), [("ask", "SIGINT"), ("call", "SIGTERM"), ("check", "SIGHUP")])
def test_a_signal_leaves_no_child_of_a_tool_and_no_folder(use, command, name, tmp_path):
    process = use(command, "slow")
    until((tmp_path / "started").exists)
    stop(process, signal.Signals[name], tmp_path)


def test_a_signal_ends_the_sandbox_and_the_mcp_servers(start, tmp_path):
    (tmp_path / "home").mkdir()
    server = {"command": sys.executable, "args": [str(HERE / "odd_server.py")]}
    (tmp_path / "home" / "mcp.json").write_text(json.dumps({"mcpServers": {"odd": server}}))
    process = start("call", "run_python", '{"code": "while True: pass"}')
    until(lambda: len(psutil.Process(process.pid).children()) == 2)
    stop(process, signal.SIGTERM, tmp_path)


def test_a_tool_that_hangs_cannot_keep_a_stopped_command_alive(start, tmp_path):
    process = start("call", "stuck", before="from vitrina.ui.cli import process; process.CLEAN_UP_SECONDS = 1")
    until((tmp_path / "started").exists)
    process.terminate()
    assert (process.wait(20), list(tmp_path.glob("temp/*"))) == (143, [])


def test_a_signal_that_nohup_ignores_stays_ignored(start, tmp_path):
    process = start("call", "slow", before="import signal; signal.signal(signal.SIGHUP, signal.SIG_IGN)")
    until((tmp_path / "started").exists)
    process.send_signal(signal.SIGHUP)
    stop(process, signal.SIGTERM, tmp_path)


def test_closing_the_terminal_shuts_the_app_down_in_good_order(start):
    port = str(free_port())
    process = start("--server.port", port, "--server.headless", "true", "--browser.gatherUsageStats", "false")
    next(line for line in process.stdout if "URL" in line)
    urlopen(f"http://127.0.0.1:{port}/_stcore/health").close()  # It has its signal handlers by the time it answers.
    process.send_signal(signal.SIGHUP)
    assert process.wait(20) == 0


def test_version_prints_the_projects_version(start):
    version = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["version"]
    assert start("--version").communicate() == (f"vitrina {version}\n", "")
