"""`vitrina check` names each mistake in the host's settings."""

import pytest

from tests.browser_rig import free_port
from tests.scripted.model import call
from vitrina.agent import settings
from vitrina.agent.errors import Refused
from vitrina.agent.hosting import budget
from vitrina.ui.cli import check

LENDING = {"VITRINA_DAILY_BUDGET": "2", "VITRINA_VISITOR_MODELS": "anthropic:claude-haiku-5-5"}


@pytest.fixture
def checked(monkeypatch, capsys, tmp_path):
    """Returns the exit status and the lines that say FAILED. No model is tried."""
    monkeypatch.setattr(check, "TRIALS", {})
    monkeypatch.setattr(check, "_models_set_up", list)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "broken").write_text("{ this is neither JSON nor Python")
    (tmp_path / "mcp.json").write_text(f'{{"mcpServers": {{"down": {{"url": "http://127.0.0.1:{free_port()}"}}}}}}')

    def checked(changes):
        for name, value in (LENDING | {"ANTHROPIC_API_KEY": "key"} | changes).items():
            monkeypatch.setenv(name, value)
        return check.run(), [line for line in capsys.readouterr().out.splitlines() if line.startswith("FAILED")]

    return checked


@pytest.mark.parametrize(
    ("name", "value", "words"),
    [
        ("VITRINA_VISITOR_MODELS", "antropic:claude-haiku-5-5", "Did you mean anthropic?"),
        ("VITRINA_VISITOR_MODELS", "claude-haiku-5-5", "Write provider:model"),
        ("VITRINA_VISITOR_MODELS", "anthropic", "Name a model"),
        ("VITRINA_VISITOR_MODELS", "anthropic:claude-hiaku-5-5", "Did you mean claude-haiku-5-5?"),
        ("VITRINA_VISITOR_MODELS", "openai:gpt-6-luna", "Set OPENAI_API_KEY"),
        ("VITRINA_VISITOR_MODELS", "compatible:any", "Set VITRINA_COMPATIBLE_URL"),
        ("VITRINA_VISITOR_MODELS", "", "until VITRINA_VISITOR_MODELS names a model"),
        ("VITRINA_DAILY_BUDGET", "", "until VITRINA_DAILY_BUDGET is too"),
        *(("VITRINA_DAILY_BUDGET", value, "so nothing is lent") for value in ("2,50", "-1", "nan", "inf")),
        ("VITRINA_VISITOR_RATE", "sixty", "so it is 60"),
        ("VITRINA_CONTEXT_TOKENS", "8k", "not a whole number"),
        ("VITRINA_MODE", "privat", "everyone is a visitor"),
        ("VITRINA_MODEL", "grok:x", "names no provider"),
        ("VITRINA_VISITOR_MODEL", "x", "Did you mean VITRINA_VISITOR_MODELS?"),
        ("VITRNA_MODE", "public", "Did you mean VITRINA_MODE?"),
        ("VITRINA_ALLOW_HOSTS", "http://gateway.test/v1", "with no scheme or path"),
        ("VITRINA_VISITOR_TOOLS", "lookup", "no file in VITRINA_TOOL_FILES has that tool"),
        ("VITRINA_VISITOR_TOOLS", "ping_host", "for the owner only"),
        ("VITRINA_VISITOR_MCP", "docs", "has no such server"),
        ("VITRINA_TOOL_FILES", "broken", "SyntaxError"),
        ("VITRINA_MCP_CONFIG", "broken", "not valid JSON"),
        ("VITRINA_MCP_CONFIG", "mcp.json", "Nothing answered"),
        ("VITRINA_HOME", "broken/home", "cannot hold chats"),
        ("VITRINA_DATABASE_URL", "not-a-url", "VITRINA_DATABASE_URL cannot be used"),
    ],
)
def test_a_mistake_is_named_once_and_fails_the_check(checked, name, value, words):
    status, failures = checked({name: value})
    assert status == 1 and len(failures) == 1 and words in failures[0]


def test_right_settings_pass(checked):
    assert checked({"VITRINA_MODE": "Public", "VITRINA_DAILY_BUDGET": "$2.50", "VITRINA_SERVICE_HOST": "x"}) == (0, [])


def test_each_lent_model_is_tried_with_the_hosts_key(model, monkeypatch, capsys):
    async def step(body):
        if body["model"] == "claude-haiku-5-5":
            return {"refuse": [404, "no such model"]}
        return {"text": "1234"} if "1234" in str(body) else {"calls": [call("secret_number")]}

    monkeypatch.setattr(check.secrets, "randbelow", lambda _: 234)
    monkeypatch.setattr(check, "TRIALS", {})
    monkeypatch.setitem(model.plays, None, {"steps": [step], "seen": []})
    for name, value in LENDING.items():
        monkeypatch.setenv(name, value)
    assert check.run() == 1 and "FAILED  anthropic:claude-haiku-5-5 Anthropic does not know" in capsys.readouterr().out


def test_the_secrets_may_hold_lists_and_their_mistakes_are_named(checked, monkeypatch, tmp_path):
    monkeypatch.setattr(settings, "misplaced", {})
    monkeypatch.setenv("HOME", str(tmp_path))
    checked({})
    (file := tmp_path / ".streamlit" / "secrets.toml").parent.mkdir()
    file.write_text('VITRINA_VISITOR_MODELS = ["ollama:a", "ollama:b"]\n[general]\nVITRINA_MODE = "public"')
    settings.load_secrets()
    assert budget.models("ollama") == ["a", "b"] and "VITRINA_MODE is under [general]" in checked({})[1][0]
    file.write_text("VITRINA_MODE = public")
    with pytest.raises(Refused, match="could not be read: Invalid value"):
        settings.load_secrets()
