"""One connection to a server, from its start to its end. Everything here runs on the event loop."""

import asyncio
import json
import logging
import math
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from importlib import import_module
from typing import Any

import anyio
import httpx2
from mcp import Client
from mcp.shared.exceptions import ConnectionClosedError, MCPError, SessionNotFoundError
from mcp_types import METHOD_NOT_FOUND, CallToolResult, JSONRPCNotification, JSONRPCRequest
from pydantic import ValidationError

from vitrina.agent.errors import Refused
from vitrina.agent.mcp.config import ServerConfig
from vitrina.agent.mcp.tools import Limits
from vitrina.agent.mcp.transports import Unavailable, http, stdio
from vitrina.agent.transcript import Json

CONNECT_SECONDS = 60  # The first run of npx or uvx downloads the server.
PING_ANSWER_SECONDS = 10
RELIST_SECONDS = 1  # The least time between two listings.
VISITOR_REQUEST_CHARACTERS = 100_000

# The SDK's log quotes URLs and messages, which can hold keys. Failures reach the person as `problem`.
for logger in ("mcp", "client"):
    logging.getLogger(logger).setLevel(logging.CRITICAL)

# Libraries would import these on first use, which would block the event loop.
for module in ("anyio._backends._asyncio", "httpcore2"):
    import_module(module)

_running: set[asyncio.Task[None]] = set()


class CallFailed(Exception):
    """A call got no result. The message holds no secret."""


class SessionExpired(CallFailed):
    """The server no longer knows this connection, so it did not run the call."""


class Link:
    """A connection, which starts to connect at once. `on_tools` gets the listed tools, again whenever they change."""

    def __init__(self, config: ServerConfig, limits: Limits, on_tools: Callable[[list[Json]], Awaitable[None]]) -> None:
        self.config, self.limits, self._on_tools = config, limits, on_tools
        self.problem = ""  # Once set, it takes no more calls.
        self.may_return = False  # The problem is one that may pass, such as a server that is down.
        self.has_session = bool(config.command)  # Whether the server keeps any state for this connection.
        self.settled = asyncio.Event()
        self._client: Client | None = None
        self._outage = ""  # Why the last request did not get through. The session may have survived that.
        self._released = False
        self._listing: dict[str, Json] = {}
        self._tools_changed = asyncio.Event()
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
        self._released = True
        if not self._calls:
            self.end()

    @property
    def report(self) -> str:
        """What is wrong now, if anything. A problem is followed by the end of the server's standard error."""
        if not self.problem:
            return self._outage
        output = self.config.hide(self._stderr.decode(errors="replace")).strip()[-600:]
        return self.problem + (f" Its last output: {output}" if output else "")

    async def ping(self) -> None:
        """Find out whether the server is still there. One that is busy with a call might not answer."""
        if self._client and not (self.problem or self._calls):
            try:
                with anyio.fail_after(PING_ANSWER_SECONDS):
                    await self._client.session.send_ping()
            except (SessionNotFoundError, ConnectionClosedError) as error:
                self._lose(error)
            except TimeoutError as error:
                self._outage = "" if self._calls else self._explain(error)
            except Exception:  # Any answer will do. The newest protocol has no ping, and answers with an error.
                self._outage = ""
            else:
                self._outage = ""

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
        if self._released:
            self.release()

    async def _call(self, name: str, arguments: Json) -> CallToolResult:
        if not self._client:
            raise CallFailed(f"could not be reached, so the call did not run. {self.report}")
        try:
            result = await self._client.call_tool(name, arguments)
        except SessionNotFoundError as error:
            self._lose(error)
            raise SessionExpired("keeps ending its sessions.") from None
        except ConnectionClosedError as error:
            self._lose(error)
            if isinstance(error.__cause__, httpx2.ConnectError | httpx2.ConnectTimeout):
                raise CallFailed(f"could not be reached, so the call did not run. {self.report}") from None
            raise CallFailed(f"gave no result, though the call may have taken effect. {self.report}") from None
        except Exception as error:
            raise CallFailed(f"could not run the call. {self._explain(_first(error))}") from None
        self._outage = ""
        return result

    def _lose(self, error: MCPError) -> None:
        """A request did not get through. An HTTP session is kept until its server disowns it, as it may hold state."""
        if self.config.url and self.has_session and isinstance(error, ConnectionClosedError):
            self._outage = self._explain(error)
        elif not self.problem:
            self.problem, self.may_return = self._explain(error), True
            self.release()

    def _session_begun(self) -> None:
        self.has_session = True

    async def _run(self) -> None:
        try:
            with self._scope:
                # Checking results against their schemas would run the server's regular expressions here.
                async with Client(self._streams(), middleware=[self._record], validate_tool_results=False) as client:
                    await self._list(client)
                    self._client, self._scope.deadline = client, math.inf
                    self.settled.set()
                    if not self.limits.guarded:  # A visitor's server must not be able to keep us busy unasked.
                        await self._follow_tools(client)
                    await anyio.sleep_forever()
            self.end(f"It did not answer within {CONNECT_SECONDS:g} seconds.")
        except Exception as error:
            self.may_return |= not self.problem and isinstance(_first(error), ConnectionClosedError)
            self.end(self._explain(_first(error)))
        finally:
            self._client = None
            self.settled.set()

    async def _follow_tools(self, client: Client) -> None:
        """List the tools again whenever the server says that they have changed."""

        async def subscribe() -> None:
            with suppress(Exception):  # Older protocols have no subscriptions, and send the notification unasked.
                async with client.listen(tools_list_changed=True) as changes:
                    async for _ in changes:
                        self._tools_changed.set()

        async with anyio.create_task_group() as group:
            group.start_soon(subscribe)
            while await self._tools_changed.wait():
                self._tools_changed.clear()
                with suppress(MCPError, ValidationError):  # The old list stays.
                    await self._list(client)
                await asyncio.sleep(RELIST_SECONDS)

    @asynccontextmanager
    async def _streams(self) -> AsyncIterator[Any]:
        """Open the transport, and pass what it receives through `_relay`."""
        config, guarded = self.config, self.limits.guarded
        transport = http(config, guarded, self.end, self._session_begun) if config.url else stdio(config, self._stderr)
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
                message = getattr(item, "message", None)
                if isinstance(message, JSONRPCNotification) and message.method == "notifications/tools/list_changed":
                    self._tools_changed.set()
                if self.limits.guarded and isinstance(message, JSONRPCRequest):
                    asked += 500 + len(message.model_dump_json())
                    if asked > VISITOR_REQUEST_CHARACTERS:
                        self.end("It sent too many requests of its own.")
                await sender.send(item)
            if self._client:  # While connecting, the request that fails gives a better reason.
                self.end(self._gone)

    async def _list(self, client: Client) -> None:
        self._listing, self._listed_characters = {}, 0
        try:
            page = await client.list_tools()
        except MCPError as error:
            if error.code != METHOD_NOT_FOUND:  # With that code, it offers only prompts or resources.
                raise
        else:
            while page.next_cursor:
                page = await client.list_tools(cursor=page.next_cursor)
        listing, self._listing = list(self._listing.values()), {}
        await self._on_tools(listing)

    async def _record(self, request: Any, call_next: Any) -> Any:
        """Keep the listed tools as they came. The SDK gets minimal schemas, since one odd schema fails them all."""
        result = await call_next(request)
        if request.method != "tools/list" or not isinstance(result.get("tools"), list):
            return result
        tools = [tool for tool in result["tools"] if isinstance(tool, dict) and isinstance(tool.get("name"), str)]
        self._listed_characters += 1000 + len(json.dumps(tools))  # So even endless empty pages reach the limit.
        self._listing |= {tool["name"]: tool for tool in tools}
        self.limits.check(len(self._listing), self._listed_characters)
        return result | {"tools": [{"name": tool["name"], "inputSchema": _minimal_schema(tool)} for tool in tools]}

    def _explain(self, error: BaseException) -> str:
        match error:
            case Refused():
                return str(error)
            case ConnectionClosedError(__cause__=httpx2.ConnectError() | httpx2.ConnectTimeout()):
                if "CERTIFICATE_VERIFY_FAILED" in str(error.__cause__):
                    return "Its certificate is not trusted."
                return "Nothing answered at its address. Check the URL, and that the server is running."
            case ConnectionClosedError(__cause__=Unavailable()):
                return str(error.__cause__)
            case TimeoutError():
                return "It has stopped answering."
            case ConnectionClosedError() | SessionNotFoundError():
                return self._gone
            case MCPError():
                return f"It answered with an error: {self.config.hide(error.error.message)[:2000]}"
            case ValidationError():
                return "Its answer is not valid MCP."
            case OSError(strerror=str(reason)) if self.config.command:
                return f"{self.config.where} could not be started: {reason}."
        return f"{type(error).__name__}: {self.config.hide(str(error))[:300]}"


def _first(error: BaseException) -> BaseException:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return error


def _minimal_schema(tool: Json) -> Json:
    """Keep only the properties, which the SDK reads to learn which arguments also go in HTTP headers."""
    match tool:
        case {"inputSchema": {"properties": dict(properties)}}:
            return {"type": "object", "properties": {k: v for k, v in properties.items() if isinstance(v, dict)}}
    return {"type": "object"}
