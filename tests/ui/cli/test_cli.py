import json
import os

import pytest

from tests.scripted.model import call
from vitrina.agent import settings
from vitrina.ui.cli import check
from vitrina.ui.cli.main import main


@pytest.fixture
def vitrina(capsys, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("VITRINA_TOUR_PACE", "0")
    return lambda *words: (main(words), *capsys.readouterr())


def test_ask_prints_the_steps_and_the_answer(model, vitrina):
    play = model.play({"think": "Hm.", "calls": [call("run_python", code="6 * 7")]}, "It is \x1b[31m42.")
    code, out, _ = vitrina("ask", play, "--model", "openai:scripted", "--tools", "run_python")
    assert code == 0 and "\x1b" not in out
    places = [out.index(text) for text in ("Reasoning: Hm.", "→ run_python", "✓ run_python", "It is", "2 steps")]
    assert places == sorted(places)


@pytest.mark.parametrize(("flags", "status"), [((), "denied"), (("--yes",), "done")])
def test_a_change_needs_yes_and_json_tells_all(model, vitrina, flags, status):
    play = model.play({"calls": [call("cancel_order", order_id="ORD-1001")]}, "Done.")
    code, out, _ = vitrina("ask", play, "--assistant", "customer support", "--json", *flags)
    printed = json.loads(out)
    assert code == 0 and printed["answer"] == "Done."
    assert [entry["status"] for entry in printed["entries"] if entry["kind"] == "result"] == [status]


def test_a_fault_goes_to_standard_error_with_exit_code_1(model, vitrina):
    code, _, err = vitrina("ask", model.play({"status": [401]}))
    assert code == 1 and "did not accept the API key" in err


def test_a_tour_plays_in_the_terminal_with_its_label(vitrina):
    code, out, _ = vitrina("ask", "--model", "tour:chart")
    assert code == 0 and out.startswith("[Scripted: the model's replies are pre-written") and "[bar chart]" in out


def test_call_prints_what_the_model_would_get_and_fails_with_the_tool(vitrina, tmp_path):
    (tmp_path / "sales.csv").write_text("item;price\na;1,5\nb;2,25\n")
    code, out, _ = vitrina(
        "call", "query_database", '{"sql": "SELECT sum(price) AS s FROM sales"}', "--attach", "sales.csv"
    )
    assert code == 0 and out.endswith("s\n3.75\n")
    code, out, _ = vitrina("call", "run_python", '{"code": "1 / 0"}')
    assert code == 1 and "ZeroDivisionError" in out


def test_own_tools_start_on_and_keys_come_from_the_secrets_file(model, vitrina, tmp_path, monkeypatch):
    (tmp_path / "mine.py").write_text("from vitrina import tool\n@tool\ndef mine(): return 'my result'\n")
    (tmp_path / ".streamlit").mkdir()
    (tmp_path / ".streamlit" / "secrets.toml").write_text('ANTHROPIC_API_KEY = "from-the-file"\n')
    monkeypatch.setenv("VITRINA_TOOL_FILES", "mine.py")
    assert "my result" in vitrina("ask", play := model.play({"calls": [call("mine")]}, "Done."))[1]
    assert model.seen(play)[0]["headers"]["Authorization"] == "Bearer from-the-file"


def test_run_opens_the_app_with_the_tools_named_whatever_the_secrets_say(vitrina, tmp_path, monkeypatch):
    (tmp_path / "mine.py").touch()
    (tmp_path / "desk").mkdir()
    (tmp_path / "desk" / "tools.py").touch()
    opened = []
    monkeypatch.setattr("streamlit.web.cli.main", lambda words, name: opened.append(words))
    monkeypatch.setattr("vitrina.ui.cli.process.treat_hangup_as_terminate", lambda: None)
    monkeypatch.setattr(settings, "from_command", {})
    for name in ("VITRINA_TOOL_FILES", "VITRINA_ASSISTANT"):
        monkeypatch.setenv(name, "earlier")
    assert vitrina("run", "mine.py", "desk.tools", "--server.port", "9000")[0] == 0
    settings.adopt({"VITRINA_TOOL_FILES": "other.py"})
    assert opened[0][-4:] == ["--server.address", "127.0.0.1", "--server.port", "9000"]
    assert (os.environ["VITRINA_TOOL_FILES"], os.environ["VITRINA_ASSISTANT"]) == ("mine.py,desk.tools", "Your tools")


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (("run", "nope.py"), "nope.py could not be read"),
        (("run", "json.nope", "--server.port", "9000"), "no file or module called json.nope"),
        (("run", "a.py,b.py"), "a word of its own"),
        (("ask", "Hi", "--model", "gpt"), "provider:model"),
        (("ask", "Hi", "--model", "openai:x", "--tools", "nope"), "no tool called 'nope'"),
        (("ask", "--model", "openai:x"), "Give a prompt"),
        (("ask", "--model", "tour:nope"), "tour:chart"),
        (("call", "list_tables", "--attach", "missing.csv"), "could not be read"),
    ],
)
def test_a_mistake_on_the_command_line_is_named(vitrina, words, message):
    code, _, err = vitrina(*words)
    assert code == 2 and message in err


def test_check_reports_each_provider_and_tool_and_fails_if_one_does(model, vitrina, monkeypatch):
    from vitrina.agent.hosting.access import OWNER
    from vitrina.tools.catalog import catalog

    for name, arguments in check.TRIALS.items():
        assert catalog(OWNER).tools[name].parse(json.dumps(arguments))
    monkeypatch.setattr(check, "TRIALS", {"run_python": {"code": "1"}, "get_order": {"order_id": "none"}})
    monkeypatch.setattr(check.secrets, "randbelow", lambda _: 234)
    monkeypatch.setitem(
        model.plays, None, {"steps": [{"calls": [call("secret_number")]}, {"text": "1234"}], "seen": []}
    )
    monkeypatch.setenv("OPENAI_API_KEY", "wrong")
    code, out, _ = vitrina("check")
    verdicts = {line.split()[1]: line.split()[0] for line in out.splitlines() if not line.startswith("note")}
    assert code == 1 and {name for name in verdicts if verdicts[name] == "FAILED"} == {"openai", "get_order"}
    assert verdicts["anthropic"] == verdicts["ollama"] == verdicts["run_python"] == "ok"
