"""Each service's own variables, and which of its models a newcomer gets."""

import subprocess
import sys

import pytest

from tests.scripted.model import call
from vitrina import Agent, Fault
from vitrina.agent import providers
from vitrina.agent.event_loop import submit
from vitrina.agent.hosting.access import OWNER, Access
from vitrina.agent.providers.exchanges import exchanges
from vitrina.ui.render import curl

NOT_FOR_CHAT = ["whisper-large-v3", "meta-llama/llama-prompt-guard-2-22m", "text-embedding-nomic", "playai-tts"]
TOOLS = {"supported_parameters": ["tools"]}


@pytest.mark.parametrize(
    ("name", "variable", "listed", "default"),
    [
        ("groq", "GROQ_API_KEY", ["llama-4", "openai/gpt-oss-120b"], "openai/gpt-oss-120b"),
        ("groq", "GROQ_API_KEY", ["llama-4"], "llama-4"),
        ("gemini", "GEMINI_API_KEY", ["models/aqa", "models/gemini-3.8-flash"], "gemini-3.8-flash"),
        ("gemini", "GOOGLE_API_KEY", ["models/aqa", "models/gemini-9-flash"], "gemini-9-flash"),
        ("openrouter", "OPENROUTER_API_KEY", ["dear", "openrouter/free"], "openrouter/free"),
        ("openrouter", "OPENROUTER_API_KEY", ["dear", "cheap:free"], "cheap:free"),
        ("compatible", "VITRINA_COMPATIBLE_KEY", ["qwen"], "qwen"),
    ],
)
def test_a_key_alone_gives_a_model_that_calls_tools(model, bench, monkeypatch, name, variable, listed, default):
    monkeypatch.setenv(variable, "its-key")
    monkeypatch.setenv(providers.PROVIDERS[name].url_variable, f"{model.url}/v1")
    model.listed = [{"id": "toolless:free", "supported_parameters": ["seed"]}]
    model.listed += [{"id": id} | TOOLS for id in NOT_FOR_CHAT + listed]
    play = model.play({"calls": [call("lookup", key="a")]}, "Done.")
    assert bench.agent(model=name).ask(play) == "Done." and bench.ran == ["a"]
    assert model.bodies(play)[0]["model"] == default
    assert model.seen(play)[0]["headers"]["Authorization"] == "Bearer its-key"


def test_a_servers_only_model_is_offered_whatever_its_name(model):
    model.listed = [{"id": "lifeguard-assistant"}]
    assert submit(providers.client_for("compatible").models()).result() == ["lifeguard-assistant"]


def test_what_a_list_says_of_a_model_is_used(model):
    model.listed = [{"id": "a", "max_completion_tokens": 1500, "architecture": {"input_modalities": ["text"]}}]
    setup = submit(Agent("compatible").equipment.setup()).result()
    assert (setup.max_tokens, setup.images) == (1500, False)


def test_the_hosts_workspace_goes_only_with_the_hosts_requests(model, monkeypatch):
    with pytest.raises(Fault, match="set ANTHROPIC_WORKSPACE_ID"):
        Agent("anthropic:x").ask(model.play({"refuse": [400, "Send the anthropic-workspace-id header."]}))
    monkeypatch.setenv("ANTHROPIC_WORKSPACE_ID", "wrkspc_1\n")
    for access, sent in ((OWNER, "wrkspc_1"), (Access(user="someone"), None)):
        Agent("anthropic:x", client=providers.client_for("anthropic", access, "key")).ask(play := model.play("Hi."))
        assert model.seen(play)[0]["headers"].get("anthropic-workspace-id") == sent


@pytest.mark.skipif(sys.platform == "win32", reason="the command is for a POSIX shell")
@pytest.mark.parametrize(
    ("name", "typed", "sent"),
    [
        ("anthropic", (), "Bearer host-anthropic-key"),
        ("bedrock", (), "Bearer host-bedrock-key"),
        ("ollama", (), None),
        ("compatible", ("", "/v1"), None),
        ("compatible", ("secret", "/$(exit)`exit`\"'/v1"), "Bearer from-shell"),
    ],
)
def test_copy_as_curl_runs_and_holds_no_key(model, monkeypatch, name, typed, sent):
    client = providers.client_for(name, OWNER, *([typed[0], model.url + typed[1]] if typed else []))
    agent = Agent(f"{name}:a/b:0", client=client)
    agent.ask(play := model.play("It's $HOME."))
    command = curl.command(exchanges(agent.chat.entries, agent.chat.turn)[0], client)
    assert "host-" not in command and "secret" not in command
    monkeypatch.delenv(client.provider.url_variable)
    monkeypatch.setenv("VITRINA_COMPATIBLE_KEY", "host-key")
    monkeypatch.setenv("API_KEY", "from-shell")
    subprocess.run(["sh", "-c", command], check=True, capture_output=True)
    ours, curls = model.seen(play)
    assert (curls["path"], curls["raw"], curls["headers"].get("Authorization")) == (ours["path"], ours["raw"], sent)


@pytest.mark.parametrize("name", ["anthropic", "bedrock", "ollama", "compatible"])
def test_copy_as_curl_does_not_show_a_visitor_the_hosts_address(model, name):
    agent = Agent(f"{name}:x")
    agent.ask(model.play("Hello."))
    exchange = exchanges(agent.chat.entries, agent.chat.turn)[0]
    assert model.url not in curl.command(exchange, providers.client_for(name, Access(user="someone"), "key"))
