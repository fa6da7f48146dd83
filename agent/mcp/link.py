"""One connection to a server, from its start to its end. Everything here runs on the event loop."""

import asyncio
import json
import logging
import math
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from importlib import import_module
from typing import Any

import anyio
import httpx2
from mcp import Client
from mcp.shared.exceptions import ConnectionClosedError, MCPError, SessionNotFoundError
from mcp_types import METHOD_NOT_FOUND, CallToolResult, JSONRPCRequest
from pydantic import ValidationError

from vitrina.agent.errors import Refused
from vitrina.agent.mcp.config import ServerConfig
from vitrina.agent.mcp.tools import Limits
from vitrina.agent.mcp.transports import http, stdio
from vitrina.agent.transcript import Json

CONNECT_SECONDS = 60  # The first run of npx or uvx downloads the server.
VISITOR_REQUEST_CHARACTERS = 100_000

# The SDK's log quotes URLs and messages, which can hold keys. Failures reach the person as `problem`.
for logger in ("mcp", "client"):
    logging.getLogger(logger).setLevel(logging.CRITICAL)

# Libraries would import these on first use, which would block the event loop.
for module in ("anyio._backends._asyncio", "httpcore2", "vitrina.agent.mcp.results"):
    import_module(module)

_running: set[asyncio.Task[None]] = set()


class CallFailed(Exception):
    """A call got no result. The message holds no secret."""


class SessionExpired(CallFailed):
    """The server no longer knows this connection, so it did not run the call."""


class Link:
    """A connection, which starts to connect at once. Without `keep_open`, it ends as soon as no call is using it."""

    def __init__(self, config: ServerConfig, limits: Limits, *, keep_open: bool) -> None:
        self.config, self.limits, self.keep_open = config, limits, keep_open
        self.problem = ""  # Once set, it takes no more calls.
        self.listing: dict[str, Json] = {}
        self.settled = asyncio.Event()
        self._client: Client | None = None
        self._calls = self._listed_characters = 0
        self._stderr = bytearray()
        self._gone = "It stopped running." if config.command else "It closed the connection."
        self._scope = anyio.CancelScope(deadline=anyio.current_time() + CONNECT_SECONDS)
        self.task = asyncio.create_task(self._run())
        _running.add(self.task)
        self.task.add_done_callback(_running.discard)

    def end(self, problem: str = "The connection was closed.") -> None:
        self.problem = self.problem or problem
        self._scope.cancel()

    def release(self) -> None:
        """End the connection once the calls in progress have finished."""
        self.keep_open = False
        if not self._calls:
            self.end()

    @property
    def report(self) -> str:
        """The problem, followed by the end of the server's standard error, if it wrote any."""
        output = self.config.hide(self._stderr.decode(errors="replace")).strip()[-600:]
        return self.problem + (f" Its last output: {output}" if output else "")

    async def call(self, name: str, arguments: Json) -> CallToolResult:
        """Call a tool, or raise CallFailed. Cancelling returns at once, while a separate task tells the server."""
        self._calls += 1
        task = asyncio.create_task(self._call(name, arguments))
        task.add_done_callback(self._call_ended)
        try:
            return await asyncio.shield(task)
        finally:
            task.cancel()

    def _call_ended(self, task: asyncio.Task[CallToolResult]) -> None:
        self._calls -= 1
        if not self.keep_open:
            self.release()

    async def _call(self, name: str, arguments: Json) -> CallToolResult:
        await self.settled.wait()
        if not self._client:
            raise CallFailed(f"could not be reached. {self.report}")
        try:
            return await self._client.call_tool(name, arguments)
        except (SessionNotFoundError, ConnectionClosedError) as error:
            self.problem, self.keep_open = self.problem or self._explain(error), False
            if isinstance(error, SessionNotFoundError):
                raise SessionExpired("keeps ending its sessions.") from None
            raise CallFailed(f"gave no result, though the call may have taken effect. {self.report}") from None
        except Exception as error:
            raise CallFailed(f"could not run the call. {self._explain(error)}") from None

    async def _run(self) -> None:
        try:
            with self._scope:
                # Checking results against their schemas would run the server's regular expressions here.
                async with Client(self._streams(), middleware=[self._record], validate_tool_results=False) as client:
                    if self.keep_open:
                        await self._list(client)
                    self._client, self._scope.deadline = client, math.inf
                    self.settled.set()
                    await anyio.sleep_forever()
            self.end(f"It did not answer within {CONNECT_SECONDS:g} seconds.")
        except Exception as error:
            self.end(self._explain(error))
        finally:
            self._client = None
            self.settled.set()

    @asynccontextmanager
    async def _streams(self) -> AsyncIterator[Any]:
        """Open the transport, and pass what it receives through `_relay`."""
        config = self.config
        transport = http(config, self.limits.guarded, self.end) if config.url else stdio(config, self._stderr)
        sender, receiver = anyio.create_memory_object_stream[Any]()
        with sender, receiver:
            async with transport as (incoming, outgoing), anyio.create_task_group() as group:
                group.start_soon(self._relay, incoming, sender)
                yield receiver, outgoing
                group.cancel_scope.cancel()

    async def _relay(self, incoming: Any, sender: Any) -> None:
        """Forward the server's messages. End the connection if it exits, or floods us with requests of its own."""
        asked = 0
        with sender, suppress(anyio.BrokenResourceError, anyio.ClosedResourceError):
            async for item in incoming:
                request = getattr(item, "message", None)
                if self.limits.guarded and isinstance(request, JSONRPCRequest):
                    asked += 500 + len(request.model_dump_json())
                    if asked > VISITOR_REQUEST_CHARACTERS:
                        self.end("It sent too many requests of its own.")
                await sender.send(item)
            if self._client:  # While connecting, the request that fails gives a better reason.
                self.end(self._gone)

    async def _list(self, client: Client) -> None:
        try:
            page = await client.list_tools()
        except MCPError as error:
            if error.code == METHOD_NOT_FOUND:  # It offers only prompts or resources.
                return
            raise
        while page.next_cursor:
            page = await client.list_tools(cursor=page.next_cursor)

    async def _record(self, request: Any, call_next: Any) -> Any:
        """Keep the listed tools as they came. The SDK gets minimal schemas, since one odd schema fails them all."""
        result = await call_next(request)
        if request.method != "tools/list" or not isinstance(result.get("tools"), list):
            return result
        tools = [tool for tool in result["tools"] if isinstance(tool, dict) and isinstance(tool.get("name"), str)]
        self._listed_characters += 1000 + len(json.dumps(tools))  # So even endless empty pages reach the limit.
        self.listing |= {tool["name"]: tool for tool in tools}
        self.limits.check(len(self.listing), self._listed_characters)
        return result | {"tools": [{"name": tool["name"], "inputSchema": _minimal_schema(tool)} for tool in tools]}

    def _explain(self, error: BaseException) -> str:
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        match error:
            case Refused():
                return str(error)
            case ConnectionClosedError(__cause__=httpx2.ConnectError() | httpx2.ConnectTimeout()):
                if "CERTIFICATE_VERIFY_FAILED" in str(error.__cause__):
                    return "Its certificate is not trusted."
                return "Nothing answered at its address. Check the URL, and that the server is running."
            case ConnectionClosedError() | SessionNotFoundError():
                return self._gone
            case MCPError():
                return f"It answered with an error: {self.config.hide(error.error.message)[:2000]}"
            case ValidationError():
                return "Its answer is not valid MCP."
            case OSError(strerror=str(reason)) if self.config.command:
                return f"{self.config.where} could not be started: {reason}."
        return f"{type(error).__name__}: {self.config.hide(str(error))[:300]}"


def _minimal_schema(tool: Json) -> Json:
    """Keep only the properties, which the SDK reads to learn which arguments also go in HTTP headers."""
    match tool:
        case {"inputSchema": {"properties": dict(properties)}}:
            return {"type": "object", "properties": {k: v for k, v in properties.items() if isinstance(v, dict)}}
    return {"type": "object"}
