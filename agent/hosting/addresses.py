"""An HTTP transport that reaches public addresses only, checked where the connection is made."""

import ipaddress
import socket
import ssl
from collections.abc import Collection
from functools import cache

import httpx2

from vitrina.agent.errors import Refused
from vitrina.agent.event_loop import in_thread

NAT64 = ipaddress.ip_network("64:ff9b::/96")


class PublicTransport(httpx2.AsyncHTTPTransport):
    """Raises `Refused` for a private, loopback or link-local address, unless `allowed` lists its host or host:port.

    It connects to the very address that it checked, so neither a redirect nor a second DNS answer gets past it.
    """

    def __init__(self, allowed: Collection[str] = ()) -> None:
        # Connections are pooled by address, and one that was verified for one name must not serve another.
        super().__init__(verify=certificates(), limits=httpx2.Limits(max_keepalive_connections=0))
        self.allowed = {host.lower() for host in allowed}

    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        host = request.url.raw_host.decode()
        port = request.url.port or (443 if request.url.scheme == "https" else 80)
        if not 0 < port < 65536:  # The resolver would wrap it round to another port.
            raise httpx2.ConnectError(f"there is no port {port}", request=request)
        names = {host, f"[{host}]", request.url.host}
        if self.allowed & (names | {f"{name}:{port}" for name in names}):
            return await super().handle_async_request(request)
        try:
            *others, last = await public_addresses(host, port)
        except (OSError, UnicodeError) as error:
            raise httpx2.ConnectError(f"the name {host} was not found", request=request) from error
        for address in others:
            try:
                return await self._send_to(address, host, request)
            except (httpx2.ConnectError, httpx2.ConnectTimeout):
                continue
        return await self._send_to(last, host, request)

    async def _send_to(self, address: str, host: str, request: httpx2.Request) -> httpx2.Response:
        pinned = httpx2.Request(
            request.method,
            request.url.copy_with(host=address),
            headers=request.headers,
            stream=request.stream,
            extensions={**request.extensions, "sni_hostname": host},
        )
        return await super().handle_async_request(pinned)


@cache
def certificates() -> ssl.SSLContext:
    """Load the trusted certificates. That is slow, so make the first call on a thread and not on the event loop."""
    return httpx2.create_ssl_context()


async def public_addresses(host: str, port: int) -> list[str]:
    # The event loop's own getaddrinfo has a small thread pool, which a few slow names would block for every user.
    found = await in_thread(socket.getaddrinfo, host, port, type=socket.SOCK_STREAM)
    addresses = list(dict.fromkeys(str(info[4][0]) for info in found))
    if not all(map(is_public, addresses)):
        raise Refused(f"{host} is a private or local address, which is not allowed here.")
    return addresses


def is_public(address: str) -> bool:
    ip = ipaddress.ip_address(address)
    if isinstance(ip, ipaddress.IPv6Address):
        if ip.is_site_local:
            return False
        translated = ipaddress.IPv4Address(ip.packed[-4:]) if ip in NAT64 else None
        ip = ip.ipv4_mapped or ip.sixtofour or translated or ip
    return ip.is_global and not (ip.is_multicast or ip.is_reserved)
