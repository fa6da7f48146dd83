"""`vitrina check` names each set-up's cause and its fix."""

import json

import pytest

from tests.scripted.model import call
from vitrina.ui.cli import check


@pytest.fixture
def checked(model, monkeypatch, capsys):
    """Checks models on a server that refuses any request with a given text in it."""
    monkeypatch.setattr(check.secrets, "randbelow", lambda _: 234)
    monkeypatch.setattr(check, "TRIALS", {})

    def checked(models, refused="\0", *error):
        async def step(body):
            if refused in json.dumps(body):
                return {"refuse": error}
            return {"text": "1234"} if "1234" in json.dumps(body) else {"calls": [call("secret_number")]}

        monkeypatch.setitem(model.plays, None, {"steps": [step], "seen": []})
        return check.run(models), capsys.readouterr().out

    return checked


@pytest.mark.parametrize(
    ("name", "refusal", "code", "words"),
    [
        ("openai", ('"summary"', 400, "Be verified to get reasoning summaries"), 0, "verify your organisation"),
        ("compatible", ("8192", 413, "Request too large: Limit 8000, Requested 8300"), 0, "only 8,000 tokens"),
        ("compatible", ('"max_tokens"', 400, "No."), 0, "sent as max_completion_tokens"),
        ("compatible", ("image_url", 404, "No endpoints"), 0, "To use images, pick another model"),
        ("anthropic", ("", 400, "anthropic-workspace-id is required"), 1, "set ANTHROPIC_WORKSPACE_ID"),
        ("bedrock", ("", 403, "Authentication failed"), 1, "check the region"),
        ("groq", (), 1, "set GROQ_API_KEY"),
        ("grok", (), 1, "names no provider"),
    ],
)
def test_a_set_up_is_told_its_cause_and_fix(checked, name, refusal, code, words):
    result, printed = checked([name], *refusal)
    assert result == code and words in printed


def test_a_model_that_takes_everything_gets_no_note(checked):
    code, printed = checked(["anthropic"])
    assert code == 0 and [line.split()[:2] for line in printed.splitlines()] == [["ok", "anthropic"]]


def test_half_a_set_up_is_named(checked, monkeypatch, tmp_path):
    (tmp_path / "config").write_text("[default]\nregion = eu-west-1\n")
    monkeypatch.setenv("AWS_CONFIG_FILE", str(tmp_path / "config"))
    monkeypatch.delenv("AWS_BEARER_TOKEN_BEDROCK")
    monkeypatch.setenv("VITRINA_MODEL", "gemini:x")
    lines = {line.split()[1]: line for line in checked([])[1].splitlines()}
    assert lines["bedrock"].startswith("skipped") and "aws login" in lines["bedrock"]
    assert lines["gemini:x"].startswith("FAILED") and "GEMINI_API_KEY" in lines["gemini:x"]


def test_a_server_that_hangs_is_given_up_on(model, monkeypatch, capsys):
    monkeypatch.setattr(check, "SECONDS", 1)
    monkeypatch.setitem(model.plays, None, {"steps": [{"wait": 30}], "seen": []})
    assert check.run(["openai"]) == 1 and "had not answered after 1 seconds" in capsys.readouterr().out
