"""The connections to providers. Everyone shares them, so a session that ends leaves nothing to close.

A pool holds no key and no cookie: those travel with each request. It is closed once it has been idle for a moment.
"""

import asyncio
import math
from collections.abc import AsyncIterator
from dataclasses import dataclass
from http.cookiejar import CookieJar, DefaultCookiePolicy
from time import monotonic
from typing import Literal
from urllib.request import getproxies, proxy_bypass

import httpx2

from vitrina.agent.errors import Fault, Refused
from vitrina.agent.hosting.addresses import certificates, send_to_public
from vitrina.agent.hosting.limits import MB
from vitrina.agent.problems import problem

IDLE_CONNECTIONS = 20
IDLE_SECONDS = 5
EVENT_BYTES = 2 * MB  # from a server that a visitor named: one event of a stream, or a body that is read whole
STREAM_BYTES = 40 * MB
CROWD = 15  # With more streams than this, they are read in bursts.
BURST_SECONDS = 0.028  # Times the root of their number. It is just over a frame, so each burst is drawn at once.

# "any" and "public" use the host's proxy, if it has one. "public" reaches no private address. "local" is for loopback.
Reach = Literal["any", "public", "local"]


@dataclass(frozen=True)
class _Key:
    reach: Reach
    proxies: str
    loop: asyncio.AbstractEventLoop  # A forked child has a loop of its own, and must not use its parent's sockets.


_pools: dict[_Key, _Pool] = {}


class Route(httpx2.AsyncBaseTransport):
    """One person's way into the shared pools. With `metered`, a response that is too large raises Fault."""

    def __init__(self, reach: Reach, metered: bool = False) -> None:
        self.reach, self.metered, self._proxies = reach, metered, str(getproxies())
        certificates()

    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        key = _Key(self.reach, self._proxies, asyncio.get_running_loop())
        pool = _pools.get(key) or _pools.setdefault(key, _Pool(key))
        pool.borrow()
        try:
            response = await (send_to_public(request, pool.send) if self.reach == "public" else pool.send(request))
        except BaseException:
            pool.give_back()
            raise
        headers, body = response.headers.copy(), _Body(response, pool, self.metered)
        if self.metered:  # The body has been decompressed, and a cookie jar has no size limit.
            headers.pop("content-encoding", None)
            headers.pop("set-cookie", None)
        extensions = {**response.extensions, "on_event": body.on_event}
        return httpx2.Response(response.status_code, headers=headers, stream=body, extensions=extensions)


def is_proxied(url: str) -> bool:
    """Whether the host's proxy carries requests to this HTTPS address."""
    return bool(getproxies().keys() & {"https", "all"}) and not proxy_bypass(httpx2.URL(url).host)


class _Pool:
    def __init__(self, key: _Key) -> None:
        self._key, self.borrowed = key, 0
        self._closing: asyncio.TimerHandle | None = None
        # "public" connects by address, and a connection that was verified for one name must not serve another.
        idle = 0 if key.reach == "public" else IDLE_CONNECTIONS
        try:
            self._client = httpx2.AsyncClient(
                verify=certificates(),
                trust_env=key.reach != "local",
                cookies=CookieJar(DefaultCookiePolicy(allowed_domains=[])),
                limits=httpx2.Limits(max_connections=None, max_keepalive_connections=idle),
            )
        except (ValueError, ImportError, httpx2.InvalidURL) as error:
            raise Refused(f"The proxy that this server is set to use is not valid ({type(error).__name__}).") from None

    async def send(self, request: httpx2.Request) -> httpx2.Response:
        return await self._client.send(request, stream=True)

    def borrow(self) -> None:
        self.borrowed += 1
        if self._closing:
            self._closing.cancel()

    def give_back(self) -> None:
        self.borrowed -= 1
        if not self.borrowed:
            self._closing = self._key.loop.call_later(IDLE_SECONDS, self._close)

    def _close(self) -> None:
        del _pools[self._key]
        asyncio.run_coroutine_threadsafe(self._client.aclose(), self._key.loop)


class _Body(httpx2.AsyncByteStream):
    """A response's bytes. The pool stays open until this is closed."""

    def __init__(self, response: httpx2.Response, pool: _Pool, metered: bool) -> None:
        self._response, self._pool, self._metered, self._open = response, pool, metered, True
        self._total = self._unparsed = 0

    async def __aiter__(self) -> AsyncIterator[bytes]:
        assert isinstance(self._response.stream, httpx2.AsyncByteStream)
        try:
            self._pace_reads()
            # `aiter_bytes` decompresses, in bounded pieces.
            async for chunk in self._response.aiter_bytes() if self._metered else self._response.stream:
                self._total += len(chunk)
                self._unparsed += len(chunk)
                if self._metered and (self._total > STREAM_BYTES or self._unparsed > EVENT_BYTES):
                    raise Fault(problem("too large"))
                yield chunk
        finally:
            await self.aclose()

    def on_event(self) -> None:
        """The reader calls this when it has parsed an event, and so no longer holds its bytes."""
        self._unparsed = 0

    def _pace_reads(self) -> None:
        """In a crowd, let words gather in the socket. Reading each as it comes costs more than all else together."""
        socket, last = self._response.extensions["network_stream"], 0.0

        async def read(most: int, timeout: float | None = None) -> bytes:
            nonlocal last
            if (streams := sum(pool.borrowed for pool in _pools.values())) > CROWD:
                await asyncio.sleep(last + BURST_SECONDS * math.sqrt(streams) - monotonic())
            last = monotonic()
            return bytes(await type(socket).read(socket, most, timeout))

        socket.read = read

    async def aclose(self) -> None:
        if self._open:
            self._open = False
            vars(self._response.extensions["network_stream"]).pop("read", None)  # It may serve another request.
            try:
                await self._response.aclose()
            finally:
                self._pool.give_back()
