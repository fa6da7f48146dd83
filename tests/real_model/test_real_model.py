"""A real model behind real servers. These test the wire, never how good an answer is."""

import os
import time

import httpx2
import psutil
import pytest

from tests.scripted.model import until
from vitrina import Agent
from vitrina.agent.event_loop import submit
from vitrina.agent.providers.llama_cpp import server, source
from vitrina.agent.providers.local import WINDOW

pytestmark = pytest.mark.skipif(
    "REAL_MODEL_GGUF" not in os.environ, reason="needs a real model: run scripts/real_model.sh"
)
MODELS = ["ollama:smollm2", "local"]
PATIENCE_SECONDS = 280


@pytest.fixture(autouse=True)
def servers(monkeypatch):
    monkeypatch.setenv("OLLAMA_HOST", os.environ["REAL_MODEL_OLLAMA"])
    monkeypatch.setenv("VITRINA_LOCAL_MODEL", os.environ["REAL_MODEL_GGUF"])


@pytest.fixture(scope="module", autouse=True)
def stop_the_built_in_server():
    yield
    server.stop()


def ollama(command, **body):
    address = f"http://{os.environ['REAL_MODEL_OLLAMA']}/api/{command}"
    return httpx2.post(address, json={"model": "smollm2", "stream": False, **body}, timeout=PATIENCE_SECONDS).json()


def cpu_share(model):
    """Of one core, over the next second, by the model's server and its children."""
    if model == "local":
        root = psutil.Process(server.running(source.chosen().path, WINDOW).process.pid)
    else:
        root = psutil.Process(int(os.environ["REAL_MODEL_OLLAMA_PID"]))
    processes = [root, *root.children(recursive=True)]
    before = sum(sum(process.cpu_times()[:2]) for process in processes)
    time.sleep(1)
    return sum(sum(process.cpu_times()[:2]) for process in processes) - before


def assert_stop_frees_the_cpu(agent, text, when):
    agent.chat.send(text, agent)
    draft = until(
        lambda: (run := agent.chat.run) and (draft := run.model.draft) and when(draft) and draft, PATIENCE_SECONDS
    )
    assert cpu_share(agent.equipment.config.model) > 0.02
    assert draft.finish == "broken", "it ended by itself"
    agent.chat.stop()
    # Left alone, two cores would work on for longer than this.
    until(lambda: cpu_share(agent.equipment.config.model) <= 0.02, 20)


def test_the_window_that_is_reported_is_the_one_that_ollama_uses(monkeypatch):
    ollama("generate", keep_alive=0)
    monkeypatch.setenv("VITRINA_CONTEXT_TOKENS", "100000")
    setup = submit(Agent("ollama:smollm2").equipment.setup()).result()
    ollama("generate", prompt="Hi", options={"num_predict": 1})
    (loaded,) = httpx2.get(f"http://{os.environ['REAL_MODEL_OLLAMA']}/api/ps").json()["models"]
    assert setup.window == loaded["context_length"] == 3072


@pytest.mark.parametrize("model", MODELS)
def test_the_model_calls_a_tool_and_answers_from_its_result(model):
    asked = []

    def get_locker_code(name: str) -> str:
        """Get the code of a person's locker.

        Args:
            name: The person's first name.
        """
        asked.append(name)
        return f"The code of {name}'s locker is 7391."

    agent = Agent(model, [get_locker_code], temperature=0, max_tokens=200)
    answer = agent.ask("What is the code of Maria's locker?")
    assert asked == ["Maria"]
    assert "7391" in answer
    assert not any(entry.usage.estimated for entry in agent.chat.entries if entry.kind == "reply")


@pytest.mark.parametrize("model", MODELS)
def test_stop_frees_the_cpu_while_the_model_writes(model):
    text = "Write a very long story, of at least twenty chapters, about a lighthouse."
    assert_stop_frees_the_cpu(Agent(model, system="", temperature=0), text, lambda draft: draft.parts)


def test_stop_frees_the_cpu_while_the_built_in_model_reads():
    text = " ".join(map(str, range(1000, 1700)))
    assert_stop_frees_the_cpu(Agent("local", temperature=0), text, lambda draft: draft.status.endswith("%"))
