"""The built-in model: llama.cpp's server on this computer, over Chat Completions."""

import asyncio
import logging
from collections.abc import AsyncIterator
from dataclasses import replace
from typing import Any, ClassVar

from vitrina.agent import settings
from vitrina.agent.context import Prompt, Request, asking_for_a_call
from vitrina.agent.draft import Draft
from vitrina.agent.errors import Fault, Refused
from vitrina.agent.event_loop import in_thread
from vitrina.agent.problems import problem
from vitrina.agent.providers.base import Provider, Traits
from vitrina.agent.providers.client import Client
from vitrina.agent.providers.compatible import Compatible
from vitrina.agent.providers.credentials import Credentials
from vitrina.agent.providers.llama_cpp import download, server, source
from vitrina.agent.tool_choice import is_forced, named_tool
from vitrina.agent.transcript import Json, Setup

WINDOW = 4096  # a CPU takes a minute to read this much


class Local(Compatible):
    name = "local"
    label = "Built-in model"
    key_variable = ""
    url_variable = ""
    default_url = "http://127.0.0.1"  # the port comes with the server
    asks_for_url = False
    small = True

    @classmethod
    def takes_tool_choice(cls, model: str, choice: str) -> bool:
        """With "none", the model still writes calls, and llama.cpp passes them on as text."""
        return choice != "none"

    @classmethod
    def encode(cls, request: Request) -> Json:
        *earlier, last = request.messages
        if is_forced(request.tool_choice) and isinstance(last, Prompt):
            # llama.cpp only keeps the reply from ending without a call, so a model that is not told could ramble on.
            request = replace(request, messages=[*earlier, asking_for_a_call(last, request.tool_choice)])
        if name := named_tool(request.tool_choice):  # llama.cpp takes no name, so that tool is the only one on offer
            tools = tuple(tool for tool in request.tools if tool.name == name)
            request = replace(request, setup=replace(request.setup, tools=tools), choice="required")
        thinking = {"enable_thinking": request.setup.effort is not None}
        return {"chat_template_kwargs": thinking, "return_progress": True} | super().encode(request)

    async def decode(self, events: AsyncIterator[Json], draft: Draft) -> None:
        await super().decode(_telling_progress(events, draft), draft)


class LocalClient(Client):
    """It starts the server when it is needed. The key and the address are the server's, so typed ones are ignored."""

    _warming: ClassVar[tuple[object, asyncio.Task[None]] | None] = None

    def __init__(self, provider: Provider, credentials: Credentials) -> None:
        super().__init__(provider, Credentials(Local, credentials.access))
        self._server: server.Server | None = None

    @property
    def configured(self) -> bool:
        return source.chosen().present

    @property
    def url(self) -> str:
        return f"{self._server.address}/v1" if self._server else Local.default_url

    @property
    def shown_url(self) -> str:
        return "http://127.0.0.1:8080/v1"  # a `llama-server` of one's own, as this one's key never leaves the app

    @property
    def missing(self) -> str:
        if not self.credentials.as_host:
            return "The host's built-in model is not open to visitors: pick another provider."
        status = download.status()
        if status.state == "ready":
            return ""
        if not self.access.owner:
            return "The host has not set up the built-in model: pick another provider."
        if status.state == "downloading":
            return "The built-in model is still downloading: wait for it, then retry."
        return status.problem or "The built-in model is not on this computer yet: download it in the app."

    @property
    def known_models(self) -> list[str]:
        return [source.chosen().name]

    async def models(self) -> list[str]:
        return self.known_models

    async def describe(self, model: str) -> tuple[str, Traits]:
        """This does not start the server. `reply` does, as it can show the person what they are waiting for."""
        if self.missing:
            raise Refused(self.missing)
        chosen = source.chosen()
        if model not in ("", chosen.name):
            if self.credentials.sponsored:
                raise Fault(problem("not lent"))
            raise Fault(f"The built-in model is {chosen.name}: pick that, or name another in VITRINA_LOCAL_MODEL.")
        running = server.running(chosen.path, _window())
        return chosen.name, Traits(running.window if running else _window(), images=False)

    def _route(self) -> Any:
        """Requests go straight to the server, whatever proxy the environment names."""
        from vitrina.agent.providers.pools import Route

        return Route("local")

    async def warm(self, setup: Setup) -> None:
        """Load the model, and have it read the system prompt and tools. Not for visitors, whose use is metered."""
        running = server.running(source.chosen().path, _window())
        if not self.access.owner or self.missing or (running and running.prefix == _prefix(setup)):
            return
        prefix, task = LocalClient._warming or (None, None)
        if not task or task.done() or prefix != _prefix(setup):
            _end_warming()
            task = asyncio.create_task(self._read_ahead(setup))
            LocalClient._warming = _prefix(setup), task
        await asyncio.wait([task])

    async def _read_ahead(self, setup: Setup) -> None:
        request = Request(replace(setup, max_tokens=1), [Prompt(0, "Hi")])
        try:
            await self._send(await self._start(), Local.encode(request), Draft(request))
        except Exception as error:  # the next request meets it again, and tells the person
            logging.info("The built-in model was not warmed: %r", error)

    async def _stream(self, body: Json, draft: Draft) -> None:
        setup = draft.request.setup
        if self.missing:
            raise Refused(self.missing)
        _end_warming()  # what it has read so far stays in the cache
        if not server.running(source.chosen().path, _window()):
            draft.tell("Loading the model")
        running = await self._start()
        if running.window < setup.window:  # the retry will be made to fit
            raise Fault(f"This model's window is only {running.window:,} tokens: retry.", "temporary")
        if setup.tools and not running.takes_tools:
            raise Fault(
                "This model's chat template has no place for tools: switch them all off, or pick another model."
            )
        draft.tell("Reading the prompt")
        await self._send(running, body, draft)

    async def _start(self) -> server.Server:
        running = await in_thread(server.start, source.chosen().path, _window())
        if running is not self._server:
            self._server, self.credentials.key, self._sdk = running, running.key, None
        return running

    async def _send(self, running: server.Server, body: Json, draft: Draft) -> None:
        running.prefix = None
        try:
            await super()._stream(body, draft)
        except Fault as fault:
            raise await in_thread(running.crash) or fault from None
        running.prefix = _prefix(draft.request.setup)


def _window() -> int:
    """The window to ask for. llama.cpp gives less if the model was trained on less."""
    return settings.context_tokens() or WINDOW


def _prefix(setup: Setup) -> object:
    """What every request with this setup begins with, and so what the server can keep in its cache."""
    return setup.system, setup.tools, setup.effort


def _end_warming() -> None:
    if LocalClient._warming:
        LocalClient._warming[1].cancel()


async def _telling_progress(events: AsyncIterator[Json], draft: Draft) -> AsyncIterator[Json]:
    async for chunk in events:
        if progress := chunk.get("prompt_progress"):
            draft.tell(f"Reading the prompt: {progress['processed'] / progress['total']:.0%}")
        elif draft.status:
            draft.tell("")
        yield chunk
