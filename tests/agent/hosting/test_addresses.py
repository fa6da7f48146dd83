import asyncio
import datetime as dt
import socket
import ssl

import httpx2
import pytest

from tests.tools.web_stubs import Reply, Server
from vitrina.agent.errors import Refused
from vitrina.agent.hosting import addresses
from vitrina.agent.hosting.addresses import PublicTransport, is_public


def get(*urls, allowed=()):
    async def fetch():
        async with httpx2.AsyncClient(transport=PublicTransport(allowed), trust_env=False) as client:
            return [await client.get(url, follow_redirects=True) for url in urls]

    return asyncio.run(fetch())[-1]


@pytest.fixture
def server():
    with Server("hello") as server:
        yield server


@pytest.fixture
def names(monkeypatch):
    """A fake resolver. A name maps to its addresses, and is forgotten once it has been looked up."""
    known = {}

    def resolve(host, port, *args, **kwargs):
        if host not in known:
            raise socket.gaierror(socket.EAI_NONAME, "unknown")
        return [(socket.AF_INET, socket.SOCK_STREAM, 6, "", (address, port)) for address in known.pop(host)]

    monkeypatch.setattr(socket, "getaddrinfo", resolve)
    return known


@pytest.fixture
def pretend_public(monkeypatch):
    """The test servers' own address stands in for a public one."""
    monkeypatch.setattr(addresses, "is_public", lambda address: address == "127.0.0.1")


@pytest.fixture
def tls(tmp_path, monkeypatch):
    """A server's context with a new certificate for site.test, which the transport trusts."""
    x509 = pytest.importorskip("cryptography.x509")
    from cryptography.hazmat.primitives import serialization as forms
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

    key, name, now = Ed25519PrivateKey.generate(), x509.Name.from_rfc4514_string("CN=test"), dt.datetime.now(dt.UTC)
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - dt.timedelta(1), now + dt.timedelta(1))
    certificate = builder.add_extension(x509.SubjectAlternativeName([x509.DNSName("site.test")]), False).sign(key, None)
    pem = tmp_path / "site.pem"
    private = key.private_bytes(forms.Encoding.PEM, forms.PrivateFormat.PKCS8, forms.NoEncryption())
    pem.write_bytes(certificate.public_bytes(forms.Encoding.PEM) + private)
    client, server = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    client.load_verify_locations(pem)
    server.load_cert_chain(pem)
    monkeypatch.setattr(addresses, "certificates", lambda: client)
    return server


@pytest.mark.parametrize(
    "address",
    [
        *("127.0.0.1", "0.0.0.0", "10.1.2.3", "172.16.0.9", "192.168.1.9", "169.254.0.9", "100.64.0.9", "224.0.0.9"),
        *("255.255.255.255", "::", "::1", "fe80::9%eth0", "fc00::9", "fec0::9", "ff0e::9", "::ffff:10.1.2.3"),
        *("::10.1.2.3", "2002:a01:203::", "64:ff9b::10.1.2.3", "64:ff9b:1::9"),
    ],
)
def test_private_addresses_are_known_in_every_form(address):
    assert not is_public(address)


@pytest.mark.parametrize("address", ["11.22.33.44", "2a00::9", "::ffff:11.22.33.44", "64:ff9b::11.22.33.44"])
def test_public_addresses_are_known_in_every_form(address):
    assert is_public(address)


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost", "LOCALHOST"])
def test_loopback_is_refused_before_connecting(server, host):
    with pytest.raises(Refused, match="private or local"):
        get(f"http://{host}:{server.server_port}")
    assert server.connections == 0


def test_a_name_with_one_private_address_among_public_ones_is_refused(server, names, pretend_public):
    names["site.test"] = ["127.0.0.1", "::ffff:127.0.0.1"]
    with pytest.raises(Refused):
        get(f"http://site.test:{server.server_port}")
    assert server.connections == 0


def test_the_checked_address_is_used_without_a_second_look_up(server, names, pretend_public):
    names["site.test"] = ["127.0.0.1"]
    response = get(url := f"http://site.test:{server.server_port}/a?b=c")
    assert (response.text, str(response.url)) == ("hello", url)
    assert server.requests[0].headers["Host"] == f"site.test:{server.server_port}"


def test_the_next_address_is_tried_when_one_does_not_answer(server, names, monkeypatch):
    send = httpx2.AsyncHTTPTransport.handle_async_request

    async def without_ipv6(transport, request):
        if request.url.host == "::1":
            raise httpx2.ConnectError("unreachable")
        return await send(transport, request)

    monkeypatch.setattr(httpx2.AsyncHTTPTransport, "handle_async_request", without_ipv6)
    monkeypatch.setattr(addresses, "is_public", lambda address: True)
    names["site.test"] = ["::1", "127.0.0.1"]
    assert get(f"http://site.test:{server.server_port}").text == "hello"


def test_a_redirect_to_a_private_address_is_refused(server):
    with Server(Reply(status=302, headers={"Location": server.url})) as first, pytest.raises(Refused):
        get(first.url, allowed=[f"127.0.0.1:{first.server_port}"])
    assert (first.connections, server.connections) == (1, 0)


@pytest.mark.parametrize("entry", ["localhost", "LocalHost:{port}"])
def test_a_listed_host_is_reached_under_that_name_only(server, entry):
    allowed = [entry.format(port=server.server_port)]
    assert get(f"http://localhost:{server.server_port}", allowed=allowed).text == "hello"
    with pytest.raises(Refused):
        get(server.url, allowed=allowed)


@pytest.mark.parametrize(("entry", "url"), [("[::1]:81", "http://[::1]:81"), ("señal.test", "http://señal.test")])
def test_hosts_may_be_listed_as_they_are_written_in_an_address(monkeypatch, names, entry, url):
    async def answer(transport, request):
        return httpx2.Response(200, text="hello")

    monkeypatch.setattr(httpx2.AsyncHTTPTransport, "handle_async_request", answer)
    assert get(url, allowed=[entry]).text == "hello"


def test_an_unknown_name_and_an_impossible_port_are_connection_errors(names):
    with pytest.raises(httpx2.ConnectError, match="was not found"):
        get("http://nowhere.test")
    with pytest.raises(httpx2.ConnectError, match="no port 70000"):
        get("http://nowhere.test:70000")


def test_https_checks_the_certificate_against_each_name(tls, names, pretend_public):
    with Server("hello", tls) as server:
        good, bad = (f"https://{name}.test:{server.server_port}" for name in ("site", "other"))
        names["site.test"] = ["127.0.0.1"]
        assert get(good).text == "hello"
        names.update({"site.test": ["127.0.0.1"], "other.test": ["127.0.0.1"]})
        with pytest.raises(httpx2.ConnectError, match="mismatch"):
            get(good, bad)
