"""The two ways to reach a server: a child process, or HTTP, which is restricted when a visitor chose the URL."""

import asyncio
import os
import re
import sys
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any, NoReturn
from urllib.parse import urlsplit

import httpx2
from mcp.client.stdio import StdioServerParameters, stdio_client
from mcp.client.streamable_http import streamable_http_client

from vitrina.agent.errors import Refused
from vitrina.agent.event_loop import in_thread
from vitrina.agent.hosting.addresses import PublicTransport, certificates
from vitrina.agent.hosting.limits import MB
from vitrina.agent.mcp.config import ServerConfig

EVENT_BYTES = 50 * MB
VISITOR_REPLY_BYTES = 2 * MB
OPEN_REPLY_BYTES = 50_000  # What a reply counts for before it has a body.
STDERR_BYTES = 20_000
UNKNOWN_SESSION = re.compile(
    rb"session[ _-]?(id|not found|expired)|(invalid|unknown) session|not initialized", re.IGNORECASE
)


class Unavailable(httpx2.NetworkError):
    """The server, or a proxy in front of it, says that it is down."""


@asynccontextmanager
async def stdio(config: ServerConfig, stderr: bytearray) -> AsyncIterator[Any]:
    """Start the command. `stderr` is kept filled with the end of what it writes there."""
    command = [os.path.expanduser(config.command), *config.args]  # noqa: PTH111 (Path would drop a leading ./)
    if sys.platform != "win32":
        command = [sys.executable, "-I", "-S", str(Path(__file__).with_name("keeper.py")), str(os.getpid()), *command]
    cwd = Path(config.cwd).expanduser() if config.cwd else None
    if cwd and not await in_thread(cwd.is_dir):
        raise Refused('Its "cwd" is not a folder.')
    parameters = StdioServerParameters(command=command[0], args=command[1:], env=dict(config.env), cwd=cwd)
    source, sink = os.pipe()
    reading = asyncio.create_task(in_thread(_keep_end, source, stderr))
    try:
        with os.fdopen(sink, "w") as errlog:
            async with stdio_client(parameters, errlog) as streams:
                yield streams
    finally:
        await asyncio.wait([reading], timeout=0.5)


def _keep_end(pipe: int, end: bytearray) -> None:
    with os.fdopen(pipe, "rb", buffering=0) as file:
        while chunk := file.read(STDERR_BYTES):
            end[:] = (end + chunk)[-STDERR_BYTES:]


@asynccontextmanager
async def http(
    config: ServerConfig, guarded: bool, end: Callable[[str], None], on_session: Callable[[], None]
) -> AsyncIterator[Any]:
    """Connect to the URL. `end` is called with the reason for a failure that the SDK would hide."""

    async def check(response: httpx2.Response) -> None:
        request, status = response.request, response.status_code
        if request.method != "POST":
            return
        if "mcp-session-id" in response.headers and response.is_success:
            on_session()
        if status == 401:
            end("It wants a valid key (HTTP 401). Give one in an Authorization header; OAuth sign-in is not supported.")
        elif status in (502, 503, 504):
            raise Unavailable(f"It is not available (HTTP {status}).", request=request)
        elif status == 400 and "mcp-session-id" in request.headers and UNKNOWN_SESSION.search(await response.aread()):
            response.status_code = 404  # That is what the protocol asks for, but many servers answer 400.

    def build() -> httpx2.AsyncClient:  # Loading the certificates takes a while.
        local = urlsplit(config.url).hostname in ("localhost", "127.0.0.1", "::1")
        return httpx2.AsyncClient(
            headers=dict(config.headers),
            timeout=httpx2.Timeout(300, connect=10),
            verify=certificates(),
            transport=VisitorTransport(end) if guarded else None,
            trust_env=not (guarded or local),
            event_hooks={"response": [check]},
        )

    async with (
        await in_thread(build) as client,
        streamable_http_client(
            config.url, http_client=client, max_sse_event_size=EVENT_BYTES, keep_open_on_network_error=True
        ) as streams,
    ):
        yield streams


class VisitorTransport(PublicTransport):
    """A transport that reaches only public addresses, and holds at most VISITOR_REPLY_BYTES of open replies in all."""

    def __init__(self, end: Callable[[str], None]) -> None:
        super().__init__()
        self.end, self.held = end, 0

    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        if request.method == "GET":  # These streams are optional, and let a server keep us busy unasked.
            return httpx2.Response(405)
        request.headers["accept-encoding"] = "identity"
        response = await super().handle_async_request(request)
        response.headers.pop("set-cookie", None)  # The client's cookie jar has no size limit.
        if response.headers.get("content-encoding", "identity").lower() != "identity":
            await response.aclose()
            self.refuse("It sent a compressed reply, which was not asked for.")
        assert isinstance(response.stream, httpx2.AsyncByteStream)
        response.stream = _Counted(response.stream, self)
        return response

    def refuse(self, problem: str) -> NoReturn:
        self.end(problem)
        raise httpx2.ReadError(problem)


class _Counted(httpx2.AsyncByteStream):
    def __init__(self, stream: httpx2.AsyncByteStream, transport: VisitorTransport) -> None:
        self.stream, self.transport, self.size = stream, transport, 0

    async def __aiter__(self) -> AsyncIterator[bytes]:
        self._hold(OPEN_REPLY_BYTES)
        async for chunk in self.stream:
            self._hold(len(chunk))
            yield chunk

    async def aclose(self) -> None:
        self.transport.held -= self.size
        self.size = 0
        await self.stream.aclose()

    def _hold(self, size: int) -> None:
        self.size += size
        self.transport.held += size
        if self.transport.held > VISITOR_REPLY_BYTES:
            self.transport.refuse(f"It sent more than the limit of {VISITOR_REPLY_BYTES // MB} MB at once.")
