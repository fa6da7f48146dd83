"""Who is the owner, and whose keys go where."""

from pathlib import PurePosixPath

import pytest

from vitrina import Agent, Fault
from vitrina.agent import providers
from vitrina.agent.event_loop import submit
from vitrina.agent.hosting.access import OWNER, Access, judge

LOCAL = {"Host": "localhost:8501", "Origin": "http://localhost:8501"}
VISITOR = Access(user="someone")


@pytest.mark.parametrize("host", ["localhost:8501", "127.0.0.1:8501", "[::1]:8501"])
@pytest.mark.parametrize("peer", ["127.0.0.1", "::1", "::ffff:127.0.0.1"])
def test_someone_at_this_machine_is_the_owner(peer, host):
    assert judge(peer, {"Host": host, "Origin": f"http://{host}"}, 8501) == OWNER


@pytest.mark.parametrize(
    "doubt",
    [
        {"Host": "rebound.example:8501"},
        {"Host": "localhost.example:8501"},
        {"Host": "localhost:8080"},
        {"Host": "[::1"},
        {"Origin": "https://elsewhere.example"},
        {"Origin": "http://localhost:3000"},
        {"Origin": "null"},
        {"Origin": ""},
        *(
            {name: "127.0.0.1"}
            for name in ("X-Forwarded-For", "x-forwarded-host", "Forwarded", "Via", "X-Real-IP", "CF-Ray")
        ),
    ],
)
def test_any_doubt_in_the_headers_means_visitor(doubt):
    assert judge("127.0.0.1", LOCAL | doubt, 8501) == Access()


def test_another_peer_or_community_cloud_means_visitor():
    assert not judge("192.0.2.1", LOCAL, 8501).owner
    assert not judge("127.0.0.1", LOCAL, 8501, PurePosixPath("/mount/src/vitrina/app.py")).owner


@pytest.mark.parametrize(("mode", "owner"), [("private", True), ("public", False), ("misspelt", False)])
def test_the_mode_decides_ownership_but_not_who_sits_at_the_machine(monkeypatch, mode, owner):
    monkeypatch.setenv("VITRINA_MODE", mode)
    near, far = judge("127.0.0.1", LOCAL, 8501), judge("192.0.2.1", LOCAL, 8501)
    assert (near.owner, far.owner, near.at_machine, far.at_machine) == (owner, owner, True, False)


def ask(provider, text, *login):
    return Agent(f"{provider}:scripted", client=providers.client_for(provider, *login)).ask(text)


@pytest.mark.parametrize("provider", ["anthropic", "openai", "bedrock", "ollama", "compatible", "local"])
def test_a_visitor_without_a_key_reaches_no_model(model, monkeypatch, provider):
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "host")
    with pytest.raises(Fault):
        ask(provider, play := model.play("Never."), VISITOR)
    assert model.seen(play) == []


@pytest.fixture
def host_secrets(monkeypatch):
    for name in (
        "OPENAI_ORG_ID",
        "OPENAI_PROJECT_ID",
        "OPENAI_ADMIN_KEY",
        "ANTHROPIC_AUTH_TOKEN",
        "VITRINA_COMPATIBLE_KEY",
    ):
        monkeypatch.setenv(name, "host-secret")
    for name in ("OPENAI_CUSTOM_HEADERS", "ANTHROPIC_CUSTOM_HEADERS"):
        monkeypatch.setenv(name, "authorization: Bearer host-secret\nX-Gateway: host-secret")


@pytest.mark.parametrize("provider", ["anthropic", "openai", "bedrock"])
def test_a_visitors_key_travels_with_nothing_of_the_hosts(model, host_secrets, provider):
    ask(provider, play := model.play("Hello."), VISITOR, " own-key\n")
    headers = {name.lower(): value for name, value in model.seen(play)[0]["headers"].items()}
    assert headers["authorization"] == "Bearer own-key" and "host-" not in str(headers)


def test_nothing_of_the_hosts_goes_to_a_typed_address_or_to_ollama(model, host_secrets):
    ask("compatible", typed := model.play("Hello."), OWNER, "", f"{model.url}/v1")
    ask("ollama", local := model.play("Hello."), OWNER)
    assert "host-" not in str([model.seen(play)[0]["headers"] for play in (typed, local)])


def test_a_key_that_a_server_repeats_stays_out_of_the_chat(model):
    with pytest.raises(Fault, match=r"bad \[key\]"):
        ask("openai", model.play({"refuse": [400, "bad sk-12345678"]}), VISITOR, "sk-12345678")


@pytest.mark.parametrize(
    ("key", "url", "words"),
    [
        ("sk-…", "", "holds a character"),
        ("", "host:80/v1", "must look like"),
        ("", "http://127.0.0.300/v1", "its address"),
    ],
)
def test_a_mangled_key_or_address_is_named(model, key, url, words):
    with pytest.raises(Fault, match=words):
        ask("compatible", "Hello", OWNER, key, url)


def test_the_default_is_the_first_provider_that_is_set_up(monkeypatch, tmp_path):
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path))
    assert providers.default_model() == ""
    for variable, name in [
        ("OPENROUTER_API_KEY", "openrouter"),
        ("GROQ_API_KEY", "groq"),
        ("GOOGLE_API_KEY", "gemini"),
        ("VITRINA_COMPATIBLE_URL", "compatible"),
        ("OLLAMA_HOST", "ollama"),
        ("AWS_PROFILE", "bedrock"),
        ("OPENAI_API_KEY", "openai"),
        ("ANTHROPIC_API_KEY", "anthropic"),
        ("VITRINA_MODEL", "openai:gpt"),
    ]:
        monkeypatch.setenv(variable, "openai:gpt")
        assert providers.default_model() == name


@pytest.mark.parametrize("provider", ["anthropic", "openai", "bedrock", "ollama", "compatible"])
def test_models_are_listed_from_the_provider(model, provider):
    listed = submit(providers.client_for(provider).models()).result()
    assert set(listed) == (
        {"global.anthropic.scripted", "qwen.scripted"} if provider == "bedrock" else {"scripted", "scripted-2"}
    )


@pytest.mark.parametrize(
    ("name", "thinking"),
    [
        ("claude-sonnet-5-6", "adaptive"),
        ("claude-opus-4-6", "adaptive"),
        ("claude-haiku-4-5-20251001", "enabled"),
        ("claude-sonnet-4-20250514", "enabled"),
    ],
)
def test_each_claude_is_asked_to_think_in_the_way_that_it_takes(model, name, thinking):
    Agent(f"anthropic:{name}", effort="medium", temperature=1).ask(play := model.play("Hello."))
    assert model.bodies(play)[0]["thinking"]["type"] == thinking
