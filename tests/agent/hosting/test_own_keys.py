"""Where a visitor's own key may go, and what may come back."""

import gzip
import json
import socket
import socketserver
import threading

import pytest

from tests.tools.web_stubs import Reply, Server
from vitrina import Agent, Fault
from vitrina.agent import providers
from vitrina.agent.event_loop import submit
from vitrina.agent.hosting import addresses
from vitrina.agent.hosting.access import Access

VISITOR = Access(user="someone")
ADDRESSES = {name: each.url_variable for name, each in providers.PROVIDERS.items() if each.key_variable}


def ask(provider, text="Hi", url=""):
    return Agent(f"{provider}:scripted", client=providers.client_for(provider, VISITOR, "junk", url)).ask(text)


def listed(provider, url=""):
    return submit(providers.client_for(provider, VISITOR, "junk", url).models()).result()


@pytest.mark.parametrize("provider", ADDRESSES)
def test_a_key_does_not_go_to_the_hosts_private_address(monkeypatch, caplog, provider):
    with Server("hello") as server:
        monkeypatch.setenv(ADDRESSES[provider], server.url)
        monkeypatch.setenv("VITRINA_ALLOW_HOSTS", "127.0.0.1:1, localhost")
        for attempt in (ask, listed):
            with pytest.raises(Fault, match="private or local address, so your key was not sent") as refusal:
                attempt(provider)
            assert "127" not in str(refusal.value.problem)
    assert server.connections == 0
    assert caplog.text.count(f"add 127.0.0.1:{server.server_port} to VITRINA_ALLOW_HOSTS") == 1


@pytest.mark.parametrize("provider", ["anthropic", "openai", "bedrock", "compatible"])
def test_a_key_goes_to_the_hosts_address_once_that_is_listed(model, provider):
    assert ask(provider, model.play("Served.")) == "Served." and listed(provider)


def test_a_key_never_opens_the_hosts_ollama(model):
    with pytest.raises(Fault, match="not open to visitors"):
        ask("ollama", play := model.play("Never."))
    assert model.seen(play) == []


def test_a_host_that_is_listed_for_the_scraper_stays_closed_to_a_typed_address(model, monkeypatch):
    monkeypatch.setenv("VITRINA_ALLOW_HOSTS", "127.0.0.1")
    with Server("the wiki") as wiki:
        for url in (wiki.url, f"{model.url}/another/path"):
            with pytest.raises(Fault, match="private or local"):
                ask("compatible", play := model.play("Never."), url)
            assert model.seen(play) == []
    assert wiki.connections == 0 and ask("compatible", model.play("Same."), f"{model.url}/v1") == "Same."


def test_the_hosts_address_stays_out_of_its_servers_errors(model):
    with pytest.raises(Fault, match=r"no route at \[address\] today"):
        ask("openai", model.play({"refuse": [400, f"no route at {model.url}/v1/responses today"]}))


@pytest.fixture
def proxy(monkeypatch):
    """The host's proxy, which refuses every tunnel. Returns what it was asked to connect to."""
    asked = []

    class Refuse(socketserver.StreamRequestHandler):
        def handle(self):
            asked.append(self.rfile.readline().split()[1].decode())
            self.wfile.write(b"HTTP/1.1 403 Forbidden\r\ncontent-length: 0\r\n\r\n")

    with socketserver.TCPServer(("127.0.0.1", 0), Refuse) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.setenv("HTTPS_PROXY", f"http://127.0.0.1:{server.server_address[1]}")
        yield asked
        server.shutdown()


def test_behind_a_proxy_the_usual_address_goes_by_name_and_another_by_its_checked_address(proxy, monkeypatch):
    resolve = socket.getaddrinfo
    monkeypatch.setattr(socket, "getaddrinfo", lambda host, *rest, **more: resolve("127.0.0.1", *rest, **more))
    with pytest.raises(Fault, match="private or local"):
        listed("compatible", "https://site.test/v1")
    monkeypatch.setattr(addresses, "is_public", lambda address: True)
    for provider, url in (("anthropic", ""), ("compatible", "https://site.test:8443/v1")):
        with pytest.raises(Fault, match="could not be reached"):
            listed(provider, url)
    assert proxy == ["api.anthropic.com:443", "127.0.0.1:8443"]


def events(*deltas):
    return "".join(f"data: {json.dumps({'choices': [{'delta': delta}]})}\n\n" for delta in deltas)


STREAM = {"Content-Type": "text/event-stream"}
TOO_LARGE = {
    "an error": lambda: Reply(b"x" * 3_000_000, status=400),
    "a compressed body": lambda: Reply(gzip.compress(b"{" + b" " * 20_000_000), headers={"Content-Encoding": "gzip"}),
    "one event": lambda: Reply(b"data: " + b"x" * 3_000_000, headers=STREAM),
    "text": lambda: Reply(events(*[{"content": "word " * 20_000}] * 11).encode(), headers=STREAM),
    "unseen": lambda: Reply(events(*[{"reasoning_details": [{"data": "x" * 10**5}]}] * 11).encode(), headers=STREAM),
    "parts": lambda: Reply(events(*[{"content": "a "}, {"reasoning": "b"}] * 600).encode(), headers=STREAM),
}


@pytest.mark.parametrize("kind", TOO_LARGE)
def test_a_server_that_a_visitor_named_cannot_send_without_end(monkeypatch, kind):
    monkeypatch.setattr(addresses, "is_public", lambda address: True)
    with Server(TOO_LARGE[kind]()) as server, pytest.raises(Fault, match="sent more than"):
        ask("compatible", url=server.url)


def test_a_long_stream_is_not_taken_for_a_large_one_and_a_long_list_is_cut(model, monkeypatch):
    monkeypatch.setattr(addresses, "is_public", lambda address: True)
    monkeypatch.setattr("vitrina.agent.providers.pools.EVENT_BYTES", 100_000)
    url = model.url.replace("127.0.0.1", "localhost") + "/v1"
    assert ask("compatible", model.play("word " * 3000), url).count("word") == 3000
    model.listed = [{"id": "x" * 300}, *({"id": f"m{number}"} for number in range(3000))]
    assert listed("compatible", url) == [f"m{number}" for number in range(999)]
