"""Every test gets a clean environment, its own home folder, and no way off this machine."""

import ipaddress
import json
import os
import socket
import uuid
from contextlib import ExitStack, closing
from pathlib import Path

import pytest
from hypothesis import settings

from tests.relay import Relay
from tests.scripted.model import ScriptedModel
from vitrina import ToolContext
from vitrina.agent.event_loop import submit
from vitrina.agent.execute import execute
from vitrina.agent.transcript import Call

pytest.register_assert_rewrite("tests.walk")
settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")

RECORDED = Path(__file__).parents[2] / "shared" / "recorded"
HOST_SETTINGS = (
    "ANTHROPIC_",
    "OPENAI_",
    "AWS_",
    "OLLAMA_",
    "GEMINI_",
    "GOOGLE_API_",
    "GROQ_",
    "OPENROUTER_",
    "VITRINA_",
)

for name in list(os.environ):
    if name.startswith(HOST_SETTINGS) or name.upper() in ("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY"):
        del os.environ[name]
os.environ.update(
    AWS_EC2_METADATA_DISABLED="true",
    AWS_SHARED_CREDENTIALS_FILE=os.devnull,
    AWS_CONFIG_FILE=os.devnull,
    HF_HUB_DISABLE_TELEMETRY="1",
)


@pytest.fixture(autouse=True)
def isolated(monkeypatch, tmp_path):
    resolve = socket.getaddrinfo

    def loopback_only(host, *args, **kwargs):
        name = host.decode() if isinstance(host, bytes) else host
        try:
            local = name in (None, "localhost") or ipaddress.ip_address(name).is_loopback
        except ValueError:
            local = False
        if not local:
            raise socket.gaierror(socket.EAI_NONAME, f"tests may not look up {name}")
        return resolve(host, *args, **kwargs)

    monkeypatch.setattr(socket, "getaddrinfo", loopback_only)
    monkeypatch.setenv("VITRINA_HOME", str(tmp_path / "home"))


@pytest.fixture
def recorded():
    """The folder of real responses, which is not part of the project."""
    if not RECORDED.is_dir():
        pytest.skip("the recorded responses are not beside this checkout")
    return RECORDED


@pytest.fixture
def context(tmp_path):
    return ToolContext(tmp_path / "chat")


@pytest.fixture
def run(context):
    """Call a tool as the loop does: `run(get_weather, city="Madrid")` returns its Result."""

    def run(tool, context=context, /, **arguments):
        call = Call("call", tool.name, json.dumps(arguments), whole=True)
        return submit(execute(call, {tool.name: tool}, context)).result()

    return run


@pytest.fixture(scope="session")
def model_server():
    server = ScriptedModel()
    yield server
    server.close()


@pytest.fixture
def model(model_server, monkeypatch):
    """The scripted model, with every provider pointed at it. The test fails if it was sent an invalid request."""
    for name, value in model_server.environment.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setattr("vitrina.agent.retries.RETRY_SECONDS", (0.01, 0.01))
    model_server.rejected.clear()
    model_server.listed = None
    yield model_server
    assert model_server.rejected == []


@pytest.fixture
def relay():
    """Puts a Relay before the loopback server that a URL names."""
    with ExitStack() as stack:
        yield lambda url: stack.enter_context(closing(Relay(url)))


@pytest.fixture
def postgres():
    """The URL of an empty database on the server that TEST_POSTGRES_URL names."""
    if not (server := os.environ.get("TEST_POSTGRES_URL")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("TEST_POSTGRES_URL names no PostgreSQL server")
    import psycopg

    name = f"test_{uuid.uuid4().hex}"
    with psycopg.connect(server, autocommit=True) as admin:
        admin.execute(f"CREATE DATABASE {name}")
        yield f"{server.rpartition('/')[0]}/{name}"
        admin.execute(f"DROP DATABASE {name} WITH (FORCE)")
