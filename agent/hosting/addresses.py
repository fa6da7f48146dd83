"""An HTTP transport that reaches public addresses only, checked where the connection is made."""

import ipaddress
import socket
import ssl
from collections.abc import Awaitable, Callable, Collection
from functools import cache

import httpx2

from vitrina.agent.errors import PrivateAddress
from vitrina.agent.event_loop import in_thread

NAT64 = ipaddress.ip_network("64:ff9b::/96")


class PublicTransport(httpx2.AsyncHTTPTransport):
    """Raises `Refused` for a private, loopback or link-local address, unless `allowed` lists its host or host:port.

    It connects to the very address that it checked, so neither a redirect nor a second DNS answer gets past it.
    """

    def __init__(self, allowed: Collection[str] = ()) -> None:
        # Connections are pooled by address, and one that was verified for one name must not serve another.
        super().__init__(verify=certificates(), limits=httpx2.Limits(max_keepalive_connections=0))
        self.allowed = allowed

    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        send = super().handle_async_request
        return await (send(request) if is_listed(request.url, self.allowed) else send_to_public(request, send))


def is_listed(url: httpx2.URL, allowed: Collection[str]) -> bool:
    """Whether `allowed` has the URL's host, or its host:port."""
    host = url.raw_host.decode()
    names = {host, f"[{host}]", url.host}
    return bool({entry.lower() for entry in allowed} & (names | {f"{name}:{_port(url)}" for name in names}))


async def send_to_public(
    request: httpx2.Request, send: Callable[[httpx2.Request], Awaitable[httpx2.Response]]
) -> httpx2.Response:
    """Check the request's addresses, and send it to one of those very addresses. `send` must not reuse connections."""
    host = request.url.raw_host.decode()

    def pinned(address: str) -> httpx2.Request:
        return httpx2.Request(
            request.method,
            request.url.copy_with(host=address),
            headers=request.headers,
            stream=request.stream,
            extensions={**request.extensions, "sni_hostname": host},
        )

    try:
        *others, last = await public_addresses(host, _port(request.url))
    except (OSError, UnicodeError) as error:
        raise httpx2.ConnectError(f"the name {host} was not found", request=request) from error
    for address in others:
        try:
            return await send(pinned(address))
        except httpx2.ConnectError, httpx2.ConnectTimeout:
            continue
    return await send(pinned(last))


def _port(url: httpx2.URL) -> int:
    port = url.port or (443 if url.scheme == "https" else 80)
    if not 0 < port < 65536:  # The resolver would wrap it round to another port.
        raise httpx2.ConnectError(f"there is no port {port}")
    return port


@cache
def certificates() -> ssl.SSLContext:
    """Load the trusted certificates. That is slow, so make the first call on a thread and not on the event loop."""
    return httpx2.create_ssl_context()


async def public_addresses(host: str, port: int) -> list[str]:
    found = await in_thread(socket.getaddrinfo, host, port, type=socket.SOCK_STREAM)
    addresses = list(dict.fromkeys(str(info[4][0]) for info in found))
    if not all(map(is_public, addresses)):
        raise PrivateAddress(f"{host} is a private or local address, which is not allowed here.")
    return addresses


def is_public(address: str) -> bool:
    ip = ipaddress.ip_address(address)
    if isinstance(ip, ipaddress.IPv6Address):
        if ip.is_site_local:
            return False
        translated = ipaddress.IPv4Address(ip.packed[-4:]) if ip in NAT64 else None
        ip = ip.ipv4_mapped or ip.sixtofour or translated or ip
    return ip.is_global and not (ip.is_multicast or ip.is_reserved)
