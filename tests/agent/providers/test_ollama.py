import socket

import pytest

from vitrina.agent.errors import Fault
from vitrina.agent.event_loop import submit
from vitrina.agent.providers import client_for
from vitrina.agent.transcript import Setup


def test_no_window_is_guessed_for_an_ollama_that_is_down_and_warming_it_is_silent(monkeypatch):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        monkeypatch.setenv("OLLAMA_HOST", f"127.0.0.1:{deaf.getsockname()[1]}")
        provider = client_for("ollama")
        submit(provider.warm(Setup("ollama:any", "", (), 100, 4096))).result()
        with pytest.raises(Fault, match="ollama serve"):
            submit(provider.describe("any")).result()
    assert provider.traits == {}
