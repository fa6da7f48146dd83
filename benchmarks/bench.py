"""What every suite starts from: the options, a clean environment, a scratch folder and the scripted model."""

import compileall
import os
import sys
import tempfile
import uuid
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import requests

from tests.browser_rig import ROOT, family, serve

HOST_SETTINGS = (
    *("GEMINI_", "GOOGLE_API_", "GROQ_", "OPENROUTER_"),
    *("ANTHROPIC_", "OPENAI_", "AWS_", "OLLAMA_", "VITRINA_", "STREAMLIT_", "CHAINLIT_", "LITERAL_", "GRADIO_"),
    *("LANGCHAIN_", "LANGSMITH_", "LOGFIRE_", "OTEL_", "DATABASE_URL"),
)
OFFLINE = {
    "AWS_EC2_METADATA_DISABLED": "true",
    "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
    "AWS_CONFIG_FILE": os.devnull,
    "HF_HUB_OFFLINE": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "GRADIO_ANALYTICS_ENABLED": "False",
    "LANGSMITH_TRACING": "false",
    "OTEL_SDK_DISABLED": "true",
    "TRACELOOP_TELEMETRY": "false",
    "DO_NOT_TRACK": "1",
}


class Model:
    """The scripted server. It has a process of its own, so that its work counts as nobody else's."""

    def __init__(self, url, process):
        self.url, self.process = url, process

    def play(self, steps, id=None):
        """Register a play and return its id. A message that holds `play-ID` starts it."""
        id = id or new_id()
        requests.post(f"{self.url}/plays/{id}", json=steps, timeout=60).raise_for_status()
        return id

    def seen(self, id):
        """The requests that a play got, with their times."""
        return requests.get(f"{self.url}/plays/{id}", timeout=60).json()["seen"]


class Bench:
    def __init__(self, options, scratch, model):
        self.options, self.scratch, self.model = options, scratch, model
        self.round = 0

    def folder(self):
        return Path(tempfile.mkdtemp(dir=self.scratch))

    def cases(self, names):
        return [name for name in names if name in (self.options.only or names)]

    def apps(self, names):
        """Each round begins with another app, so that none always runs first."""
        chosen = [name for name in names if name in (self.options.apps or names)]
        first = self.round % max(len(chosen), 1)
        return chosen[first:] + chosen[:first]

    def sizes(self):
        """Each size's column, and its factor."""
        return [("usual", 1)] if self.options.quick else [("usual", 1), ("ten times", 10)]


@contextmanager
def prepared(options):
    """Changes this process's environment, which every app inherits."""
    for name in [name for name in os.environ if name.startswith(HOST_SETTINGS)]:
        del os.environ[name]
    direct = ",".join(filter(None, ["127.0.0.1", os.environ.get("no_proxy") or os.environ.get("NO_PROXY")]))
    os.environ.update(OFFLINE, no_proxy=direct, NO_PROXY=direct)
    for package in ("agent", "tools", "ui"):
        compileall.compile_dir(ROOT / package, quiet=1)  # as an install does
    with (
        tempfile.TemporaryDirectory(prefix="vitrina-benchmarks-", ignore_cleanup_errors=True) as scratch,
        serve([sys.executable, "-m", "tests.scripted.server", "{port}"], {}) as (url, process),
    ):
        os.environ.update(
            VITRINA_HOME=str(Path(scratch, "home")),
            HF_HOME=str(Path(scratch, "hub")),
            ANTHROPIC_BASE_URL=url,
            ANTHROPIC_API_KEY="test",
            OPENAI_BASE_URL=f"{url}/v1",
            OPENAI_API_KEY="test",
            VITRINA_COMPATIBLE_URL=f"{url}/v1",
            OLLAMA_HOST=url,
        )
        yield Bench(options, Path(scratch), Model(url, process))


def new_id():
    return uuid.uuid4().hex[:8]


def family_total(process, measure):
    """The sum of a measure over a process and its descendants, which may end meanwhile."""
    total = 0
    for member in family(process):
        with suppress(psutil.NoSuchProcess):
            total += measure(member)
    return total


def cpu_ms(process):
    """Children that have ended count too, where the system tells."""
    return family_total(process, lambda member: sum(member.cpu_times()[:4])) * 1000


def rss_mb(process):
    return family_total(process, lambda member: member.memory_info().rss) / 1e6
