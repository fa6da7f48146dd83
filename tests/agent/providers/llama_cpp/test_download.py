"""The download, through the real huggingface_hub, against a stand-in for the hub."""

import errno
import hashlib
import random
import socket
import subprocess
import sys
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace

import pytest

from tests.scripted.model import until
from vitrina.agent import settings
from vitrina.agent.errors import Refused
from vitrina.agent.hosting.access import OWNER, Access
from vitrina.agent.providers.llama_cpp import download, source

DATA = random.Random(0).randbytes(400_000)
HALF = len(DATA) // 2


class Handler(BaseHTTPRequestHandler):
    def do_HEAD(self):
        hub = self.server
        hub.asked += 1
        self.send_response(hub.status)
        self.send_header("X-Repo-Commit", "c" * 40)
        self.send_header("ETag", f'"{hashlib.sha256(hub.data).hexdigest()}"')
        self.send_header("Content-Length", len(hub.data))
        self.end_headers()

    def do_GET(self):
        hub = self.server
        start = int(self.headers.get("Range", "bytes=0-").removeprefix("bytes=").rstrip("-"))
        hub.starts.append(start)
        body = hub.damage(hub.data)[start:]
        self.send_response(206 if start else 200)
        self.send_header("Content-Length", len(body))
        self.end_headers()
        with suppress(ConnectionError):
            self.wfile.write(body[:HALF])
            hub.flowing.wait()
            self.wfile.write(body[HALF:])

    def log_message(self, *args):
        pass


@pytest.fixture(autouse=True)
def hub(monkeypatch):
    """It stalls halfway while `flowing` is clear."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as hub:
        vars(hub).update(data=DATA, status=200, asked=0, starts=[], damage=bytes, flowing=threading.Event())
        hub.flowing.set()
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{hub.server_port}")
        monkeypatch.setenv("HF_TOKEN", "invented")
        monkeypatch.setenv("VITRINA_LOCAL_MODEL", "someone/models/small.gguf")
        monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", False)
        monkeypatch.setattr("huggingface_hub.constants.DOWNLOAD_CHUNK_SIZE", HALF)
        threading.Thread(target=hub.serve_forever, args=(0.01,), daemon=True).start()
        yield hub
        hub.flowing.set()
        hub.shutdown()


def outcome():
    download.start(OWNER)
    until(lambda: download.status().state != "downloading")
    return download.status()


def kill_an_app_halfway(hub):
    code = (
        f"import huggingface_hub.constants as c; c.DOWNLOAD_CHUNK_SIZE = {HALF}; c.HF_HUB_OFFLINE = False; "
        "from vitrina.agent.hosting.access import OWNER; "
        "from vitrina.agent.providers.llama_cpp import download; download.start(OWNER); input()"
    )
    hub.flowing.clear()
    with subprocess.Popen([sys.executable, "-c", code], cwd=Path(__file__).parents[4], stdin=subprocess.PIPE) as app:
        until(lambda: download.status().done == HALF)
        app.kill()
    hub.flowing.set()


def test_a_download_shows_its_progress_and_a_second_click_starts_no_other(hub):
    hub.flowing.clear()
    download.start(OWNER)
    until(lambda: download.status().done == HALF)
    download.start(OWNER)
    assert download.status() == download.Status("downloading", "small", len(DATA), HALF)
    hub.flowing.set()
    assert outcome() == download.Status("ready", "small", len(DATA), len(DATA))
    assert (source.chosen().path.read_bytes(), hub.starts) == (DATA, [0])


def test_a_download_carries_on_after_the_app_was_killed(hub):
    kill_an_app_halfway(hub)
    assert download.status() == download.Status("absent", "small", None, HALF)
    assert outcome().state == "ready"
    assert (source.chosen().path.read_bytes(), hub.starts) == (DATA, [0, HALF])


def test_a_file_that_has_changed_meanwhile_is_fetched_from_its_start(hub):
    kill_an_app_halfway(hub)
    hub.data = DATA[::-1]
    assert outcome().state == "ready"
    assert (source.chosen().path.read_bytes(), hub.starts) == (hub.data, [0, 0])


def test_a_damaged_download_is_never_used(hub):
    hub.damage = lambda data: data[::-1]
    assert "arrived damaged" in outcome().problem
    hub.damage = bytes
    assert outcome().state == "ready"
    assert source.chosen().path.read_bytes() == DATA


def test_the_size_is_learnt_once_without_fetching(hub):
    assert download.status().size is None
    assert download.measure(OWNER) == download.measure(OWNER) == download.Status("absent", "small", len(DATA))
    assert (hub.asked, hub.starts) == (1, [])


def test_the_defaults_size_is_known_without_the_network(hub, monkeypatch):
    monkeypatch.delenv("VITRINA_LOCAL_MODEL")
    assert (download.measure(OWNER).size, hub.asked) == (source.DEFAULT_BYTES, 0)


@pytest.mark.parametrize("action", [download.start, download.measure])
def test_a_visitor_cannot_reach_the_hub_even_from_this_machine(hub, action):
    with pytest.raises(Refused, match="Only the owner"):
        action(Access(at_machine=True))
    assert (download.status().state, hub.asked) == ("absent", 0)


@pytest.mark.parametrize(
    ("status", "words"), [(401, "was refused"), (403, "was refused"), (404, "has no small.gguf"), (503, "later")]
)
def test_a_refusal_is_said_plainly_and_can_be_tried_again(hub, status, words):
    hub.status = status
    failed = outcome()
    assert failed.state == "failed" and words in failed.problem
    hub.status = 200
    assert outcome().state == "ready"


def test_no_network_is_said_plainly(monkeypatch):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{deaf.getsockname()[1]}")
        assert "could not be reached" in outcome().problem


def test_a_full_disk_is_said_before_anything_is_fetched(hub, monkeypatch):
    monkeypatch.setattr("shutil.disk_usage", lambda path: SimpleNamespace(free=1000))
    assert (outcome().problem, hub.starts) == (
        "The disk is too full for the model: free 1 MB more, then try again.",
        [],
    )


def test_a_disk_that_fills_on_the_way_is_said_plainly(monkeypatch):
    def fill(*args, **kwargs):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr("vitrina.agent.providers.llama_cpp.hub.http_get", fill)
    assert "disk is too full" in outcome().problem


@pytest.mark.parametrize(
    "setting", ["a/b/../../../c.gguf", "/no/such/file.gguf", "owner/repo", "~nobody-at-all/x", "."]
)
def test_a_setting_that_is_neither_a_file_nor_a_hub_name_fetches_nothing(hub, monkeypatch, setting):
    monkeypatch.setenv("VITRINA_LOCAL_MODEL", setting)
    assert (outcome().problem, hub.asked) == (download.NO_SUCH_FILE, 0)
    assert not settings.home().exists()
