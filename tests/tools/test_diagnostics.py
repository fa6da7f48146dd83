import socket
import subprocess
import sys
from types import SimpleNamespace

import psutil
import pytest

from vitrina import ToolContext
from vitrina.agent.hosting.access import Access
from vitrina.tools.diagnostics import ping_host, run_diagnostic
from vitrina.tools.support import network

LINUX = """PING 127.0.0.1 (127.0.0.1) 56(84) bytes of data.
64 bytes from 127.0.0.1: icmp_seq=1 ttl=64 time=1.50 ms
64 bytes from 127.0.0.1: icmp_seq=1 ttl=64 time=9.00 ms (DUP!)
64 bytes from 127.0.0.1: icmp_seq=3 ttl=64 time=2.50 ms
rtt min/avg/max/mdev = 1.500/4.333/9.000/3.3 ms"""
WINDOWS = """Haciendo ping a 127.0.0.1 con 32 bytes de datos:
Respuesta desde 127.0.0.1: bytes=32 tiempo<1m TTL=128
Respuesta desde 127.0.0.1: Host de destino inaccesible.
Respuesta desde 127.0.0.1: bytes=32 tiempo=3ms TTL=128
    Minimo = 0ms, Maximo = 3ms, Media = 1ms"""
SILENT = "PING 127.0.0.1 (127.0.0.1) 56(84) bytes of data.\n3 packets transmitted, 0 received"


@pytest.fixture(autouse=True)
def server(monkeypatch, tmp_path):
    """A bound port, closed until it listens, which is all that a ping tries. There is no ping program."""
    with socket.socket() as bound:
        bound.bind(("127.0.0.1", 0))
        monkeypatch.setattr(network, "PORTS", (bound.getsockname()[1],))
        monkeypatch.setattr(network, "ping_command", lambda address: [str(tmp_path / "no-ping")])
        yield bound


@pytest.fixture
def ping_prints(monkeypatch):
    return lambda text: monkeypatch.setattr(
        network, "ping_command", lambda address: [sys.executable, "-c", f"print({text!r})"]
    )


def raising(error):
    def fail(*args, **kwargs):
        raise error

    return fail


@pytest.mark.parametrize("printed", [LINUX, WINDOWS], ids=["linux", "windows"])
def test_the_systems_ping_is_read_in_any_language(run, ping_prints, printed):
    ping_prints(printed)
    text = run(ping_host, host="127.0.0.1").text
    assert "answered 2 of 3: average 2.00 ms" in text and "ICMP" in text


def test_without_ping_a_tcp_connect_is_timed_and_labelled(run, server):
    server.listen()
    text = run(ping_host, host="127.0.0.1").text
    assert "answered 3 of 3" in text and "TCP connect" in text and "ping is missing" in text


def test_a_refused_connection_counts_as_an_answer(run, ping_prints):
    ping_prints(SILENT)
    text = run(ping_host, host="127.0.0.1").text
    assert "answered 3 of 3" in text and "refusal counts" in text and "ping got no reply" in text


def test_a_silent_host_is_a_timeout(run, monkeypatch):
    monkeypatch.setattr(socket, "create_connection", raising(TimeoutError()))
    result = run(ping_host, host="127.0.0.1")
    assert result.status == "failed" and "timed out" in result.text
    assert "is not answering" in run(run_diagnostic, check="port", host="127.0.0.1", port=network.PORTS[0]).text


@pytest.mark.parametrize(("code", "said"), [(socket.EAI_NONAME, "Unknown host"), (socket.EAI_AGAIN, "DNS server")])
def test_an_unknown_host_is_told_from_a_resolver_that_is_down(run, monkeypatch, code, said):
    monkeypatch.setattr(socket, "getaddrinfo", raising(socket.gaierror(code, "no")))
    assert said in run(ping_host, host="shop.example").text


@pytest.mark.parametrize("host", ["", "-f", "a; b", "$(a)", "a.example@b.example", "a.example/b", "::1%a b"])
def test_only_a_bare_name_or_address_is_taken(run, host):
    assert "name or IP address alone" in run(ping_host, host=host).text


def test_dns_lists_each_address_once(run, monkeypatch):
    found = [(0, 0, 0, "", (address, 0)) for address in ("127.0.0.1", "::1", "127.0.0.1")]
    monkeypatch.setattr(socket, "getaddrinfo", lambda *args, **kwargs: found)
    assert run(run_diagnostic, check="dns", host="shop.example").text == "shop.example resolves to 127.0.0.1, ::1."


def test_a_port_is_closed_until_something_listens(run, server):
    check = {"check": "port", "host": "127.0.0.1", "port": server.getsockname()[1]}
    assert "is closed" in run(run_diagnostic, **check).text
    server.listen()
    assert "is open" in run(run_diagnostic, **check).text


@pytest.mark.parametrize("check", ["disk", "memory"])
def test_this_computers_figures_are_not_passed_off_as_another_hosts(run, check):
    assert run(run_diagnostic, check=check).displays[0].rows[0][-1].endswith("%")
    assert "only the computer that runs this app" in run(run_diagnostic, check=check, host="db.example").text


def test_processes_are_named_without_their_arguments(run, monkeypatch):
    with subprocess.Popen([sys.executable, "-c", "input()", "--password=swordfish"], stdin=subprocess.PIPE) as child:
        real = psutil.Process(child.pid)
        real.info = real.as_dict(["name", "memory_info"])
        retitled = SimpleNamespace(info={"name": "worker: --token swordfish", "memory_info": None})
        monkeypatch.setattr(psutil, "process_iter", lambda attributes: [real, retitled])
        result = run(run_diagnostic, check="processes")
        child.communicate(b"\n")
    assert "worker | 1" in result.text and len(result.displays[0].rows) == 2 and "swordfish" not in str(result)


def test_visitors_cannot_run_them(run, tmp_path):
    visitor = ToolContext(tmp_path, Access())
    assert "switched off" in run(ping_host, visitor, host="127.0.0.1").text
    assert "switched off" in run(run_diagnostic, visitor, check="memory").text
    assert ping_host.address == run_diagnostic.address == "host"
