"""The built-in model's provider, against the real llama.cpp server and a tiny model."""

import json
import subprocess
import sys
from pathlib import Path

import httpx2
import psutil
import pytest

from tests.agent.providers.llama_cpp import tiny_model
from tests.scripted.model import until
from vitrina import Agent
from vitrina.agent import providers
from vitrina.agent.draft import Draft
from vitrina.agent.errors import Fault, Refused
from vitrina.agent.event_loop import submit
from vitrina.agent.hosting.access import Access
from vitrina.agent.providers import client_for
from vitrina.agent.providers.exchanges import exchanges
from vitrina.agent.providers.llama_cpp import download, server
from vitrina.agent.providers.local import WINDOW

ROOT = Path(__file__).parents[4]


def lookup(key: str) -> str:
    """Look a key up."""
    return key


@pytest.fixture(scope="module")
def shared_file(tmp_path_factory):
    yield tiny_model.write(tmp_path_factory.mktemp("model") / "tiny.gguf")
    server.stop()


@pytest.fixture(autouse=True)
def file(shared_file, monkeypatch):
    monkeypatch.setenv("VITRINA_LOCAL_MODEL", str(shared_file))
    return shared_file


@pytest.fixture
def other_file(tmp_path, monkeypatch):
    monkeypatch.setenv("VITRINA_LOCAL_MODEL", str(tmp_path / "other.gguf"))
    return tmp_path / "other.gguf"


@pytest.fixture
def told(monkeypatch):
    statuses = []
    tell = Draft.tell
    monkeypatch.setattr(Draft, "tell", lambda draft, status: (statuses.append(status), tell(draft, status)))
    return statuses


def setup_of(agent):
    return submit(agent.equipment.setup()).result()


def warm(agent):
    submit(agent.equipment.client.warm(setup_of(agent))).result()


def last_usage(agent):
    return [entry for entry in agent.chat.entries if entry.kind == "reply"][-1].usage


def test_the_person_is_told_of_loading_and_reading_until_the_answer_begins(told):
    server.stop()
    assert Agent("local", [lookup]).ask("Well?") == "Yes"
    assert told[:2] == ["Loading the model", "Reading the prompt"]
    assert told[-2:] == ["Reading the prompt: 100%", ""]


def test_the_server_is_on_loopback_and_wants_a_key_that_no_process_list_shows(file):
    running = server.start(file, WINDOW)
    child = psutil.Process(running.process.pid)
    assert running.address.startswith("http://127.0.0.1:")
    assert httpx2.post(f"{running.address}/v1/chat/completions", json={}).status_code == 401
    assert running.key not in str([child.cmdline(), child.environ()])


def test_a_chat_goes_neither_through_a_proxy_nor_to_a_typed_address(monkeypatch, model):
    monkeypatch.setenv("HTTP_PROXY", model.url)
    assert Agent("local", client=client_for("local", key="typed", url=model.url)).ask("Well?") == "Yes"


def test_warming_fills_the_cache_with_the_system_prompt_and_tools():
    agent = Agent("local", [lookup], system="Be brief. " * 20)
    warm(agent)
    agent.ask("Well?")
    assert last_usage(agent).input - last_usage(agent).cache_read < 30


def test_warming_again_does_not_push_a_chat_out_of_the_cache(told):
    agent = Agent("local", [lookup])
    agent.ask("Well?")
    told.clear()
    warm(agent)
    assert told == []


@pytest.mark.parametrize("effort", [None, "low"])
def test_the_model_reasons_only_when_an_effort_is_chosen(other_file, effort):
    tiny_model.write(other_file, "{% if enable_thinking %}" + "think " * 100 + "{% endif %}" + tiny_model.PLAIN)
    agent = Agent("local", effort=effort)
    agent.ask("Well?")
    assert (last_usage(agent).input > 600) == bool(effort)


def test_a_crash_in_a_request_is_a_plain_fault_and_the_next_request_restarts(file, monkeypatch):
    agent, running = Agent("local"), server.start(file, WINDOW)
    with monkeypatch.context() as patch, pytest.raises(Fault, match=r"stopped unexpectedly.*retry to start it again"):
        patch.setattr(Draft, "tell", lambda draft, status: (running.process.kill(), running.process.wait()))
        agent.ask("Well?")
    assert agent.ask("And now?") == "Yes"


def test_the_server_ends_when_the_app_is_killed(file, tmp_path):
    code = (
        f"import sys, pathlib; sys.path.insert(0, {str(ROOT)!r}); "
        "from vitrina.agent.providers.llama_cpp import server; "
        f"print(server.start(pathlib.Path({str(file)!r}), 512).process.pid, flush=True); input()"
    )
    with subprocess.Popen([sys.executable, "-c", code], cwd=tmp_path, stdin=-1, stdout=-1) as app:
        child = psutil.Process(int(app.stdout.readline()))
        app.kill()

    def ended():
        try:
            return child.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    assert until(ended)


def test_a_model_trained_on_less_than_was_asked_for_reports_its_own_window(other_file, monkeypatch):
    monkeypatch.setattr("vitrina.agent.retries.RETRY_SECONDS", (0.01,))
    monkeypatch.setenv("VITRINA_CONTEXT_TOKENS", "9000")
    tiny_model.write(other_file, window=1024)
    agent = Agent("local")
    assert agent.ask("Well?") == "Yes"
    assert [entry.window for entry in agent.chat.entries if entry.kind == "setup"][-1] == 1024


def test_a_template_without_tools_is_refused_while_tools_are_on(other_file):
    tiny_model.write(other_file, tiny_model.PLAIN)
    with pytest.raises(Fault, match="no place for tools"):
        Agent("local", [lookup]).ask("Well?")
    assert Agent("local").ask("Well?") == "Yes"


def test_a_damaged_file_fails_a_request_plainly_and_warming_silently(other_file):
    other_file.write_text("not a model")
    warm(Agent("local"))
    with pytest.raises(Fault, match="file is damaged"):
        Agent("local").ask("Well?")


def test_too_little_memory_is_said_before_anything_is_loaded(other_file, tmp_path, monkeypatch):
    tiny_model.write(other_file)
    (tmp_path / "limit").write_text(f"{psutil.Process().memory_info().rss + 200_000_000}\n")
    monkeypatch.setattr(server, "CONTAINER_MEMORY", tmp_path / "limit")
    with pytest.raises(Fault, match=r"too little memory.*needs 0.7 GB, and 0.2 GB is free"):
        Agent("local").ask("Well?")


def test_another_models_name_is_not_answered_by_this_one():
    with pytest.raises(Fault, match="The built-in model is tiny"):
        Agent("local:huge").ask("Well?")


def test_a_visitor_uses_it_only_when_the_host_lends_it_and_never_warms_it(file, monkeypatch):
    server.stop()
    with pytest.raises(Refused, match="not open to visitors"):
        setup_of(Agent("local", client=client_for("local", Access(), key="any")))
    monkeypatch.setenv("VITRINA_DAILY_BUDGET", "0")
    monkeypatch.setenv("VITRINA_VISITOR_MODELS", "local:tiny")
    agent = Agent("local", client=client_for("local", Access()))
    warm(agent)
    assert not server.running(file, WINDOW)
    assert agent.ask("Well?") == "Yes"


def test_it_is_the_default_only_once_its_file_is_here_and_a_request_downloads_nothing(monkeypatch):
    assert providers.default_model() == "local"
    monkeypatch.delenv("VITRINA_LOCAL_MODEL")
    assert providers.default_model() == ""
    with pytest.raises(Fault, match="not on this computer yet"):
        Agent("local").ask("Well?")
    assert download.status().state == "absent"


def test_what_a_page_load_asks_imports_no_heavy_library():
    code = (
        "import sys; from vitrina.agent import providers; from vitrina.agent.providers.llama_cpp import download; "
        "providers.default_model(); download.status(); print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, text=True).split()
    assert not {"huggingface_hub", "xllamacpp", "httpx2", "psutil"} & set(loaded)


def test_the_server_enforces_the_schema_once_the_model_has_had_its_chance_to_call_a_tool():
    schema = '{"properties": {"v": {"enum": ["ok"]}}, "required": ["v"]}'
    agent = Agent("local", [lookup], output_schema=schema, temperature=0)
    assert json.loads(agent.ask("Well?")) == {"v": "ok"}
    assert agent.chat.turn.replies[0].text == "Yes"


def test_a_tool_that_is_chosen_by_name_is_the_only_one_on_offer():
    agent = Agent("local", [lookup], tool_choice="lookup")
    with pytest.warns(UserWarning, match="did not call lookup"):  # this model's template has no form for a call
        agent.ask("Well?")
    (sent,) = exchanges(agent.chat.entries, agent.chat.turn)
    assert [tool["function"]["name"] for tool in sent.body["tools"]] == ["lookup"] and not sent.differs
    assert sent.body["tool_choice"] == "required" and "must call lookup" in sent.body["messages"][-1]["content"]
