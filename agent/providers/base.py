"""What every provider shares: whose key it may use, its SDK client, and how a stream is read."""

from __future__ import annotations

import asyncio
import os
import re
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Iterator
from contextlib import aclosing, contextmanager, suppress
from dataclasses import dataclass, replace
from typing import Any, ClassVar

from vitrina.agent import settings
from vitrina.agent.context import Request, digest
from vitrina.agent.draft import Draft, parsed_arguments
from vitrina.agent.errors import Fault, Refused
from vitrina.agent.event_loop import in_thread
from vitrina.agent.hosting import budget
from vitrina.agent.hosting.access import OWNER, Access, is_web_address
from vitrina.agent.problems import Problem, problem
from vitrina.agent.providers import sdks
from vitrina.agent.providers.diagnosis import diagnose, dropped
from vitrina.agent.transcript import Call, Json, Setup

LISTING_SECONDS = 5


@dataclass(frozen=True)
class Traits:
    """What a model takes. The defaults are hopeful, because the loop sends less when a server objects."""

    window: int = 1_000_000
    max_tokens: int | None = None
    images: bool = True


class Provider(ABC):
    """One person's way to one service. `key` and `url` are what they typed; the environment fills in for the host."""

    name: ClassVar[str]
    label: ClassVar[str]
    sdk: ClassVar[sdks.Name]
    path: ClassVar[str]
    key_variable: ClassVar[str] = ""
    url_variable: ClassVar[str] = ""
    default_url: ClassVar[str] = ""
    suggested: ClassVar[tuple[str, ...]] = ()  # the first is the default model
    curl_headers: ClassVar[Json] = {}  # those that the SDK adds and the service needs
    asks_for_url: ClassVar[bool] = False
    if_unreachable: ClassVar[str] = "check your connection and that its server is running"
    small: ClassVar[bool] = False  # its models are slow to read a prompt, so chats start with few tools

    def __init__(self, access: Access = OWNER, key: str = "", url: str = "") -> None:
        self.access, self.typed_url = access, url.strip()
        self.sponsored = not (access.owner or key or url) and bool(budget.models(self.name))
        # The host's credentials go only to the host's own address, and only for the owner or out of the budget.
        self.as_host = (access.owner or self.sponsored) and not self.typed_url
        self.key = key.strip() or (os.environ.get(self.key_variable, "").strip() if self.as_host else "")
        self.traits: dict[str, Traits] = {}
        self._client: asyncio.Future[Any] | None = None
        self._listed: dict[str, Traits] = {}

    # What a provider's own file says.

    @classmethod
    @abstractmethod
    def encode(cls, request: Request) -> Json:
        """The exact body to send. History comes last, so that each request begins with the one before."""

    async def decode(self, events: AsyncIterator[Json], draft: Draft) -> None:
        """Write the stream to the draft, and call `draft.end` if it ends properly."""
        raise NotImplementedError

    @classmethod
    def configured(cls) -> bool:
        """Whether the host has set this provider up."""
        return bool(os.environ.get(cls.key_variable))

    @classmethod
    def takes_temperature(cls, model: str) -> bool:
        return False

    @classmethod
    def shell_url(cls) -> str:
        """The address for a copied command, which must not give the host's away."""
        return f"${{{cls.url_variable}:-{cls.default_url}}}" if cls.default_url else f"${cls.url_variable}"

    @property
    def url(self) -> str:
        return self.typed_url or os.environ.get(self.url_variable) or self.default_url

    @property
    def missing(self) -> str:
        """What the person must do before this provider can be used, or ""."""
        where = (
            f"paste it in the sidebar or set {self.key_variable}" if self.access.owner else "paste it in the sidebar"
        )
        return "" if self.key else f"{self.label} needs an API key: {where}."

    async def list_models(self) -> dict[str, Traits]:
        return {model["id"]: self.traits_of(model) for model in await self.fetch_list("/models")}

    def traits_of(self, listed: Json) -> Traits:
        return Traits()

    def connect(self) -> Any:
        """Build the SDK's client. This imports the SDK, so it runs off the loop."""
        own_service = self.as_host and self.name == self.sdk
        guarded = self.asks_for_url and not (self.access.owner or self.sponsored)
        url = self.url if self.as_host or self.typed_url else re.sub(r"//[^/]*@", "//", self.url)
        return sdks.client(self.sdk, self.key, url, host_headers=own_service, guarded=guarded)

    # What the loop and the pages call.

    async def reply(self, request: Request, draft: Draft) -> None:
        """Stream the model's reply into the draft. Raises Fault, or Refused."""
        body = self.encode(request)
        draft.digest = digest(body)
        if self.sponsored:
            async with budget.charge(self.access, body, draft, self.url):
                return await self._stream(body, draft)
        return await self._stream(body, draft)

    async def models(self) -> list[str]:
        """The models on offer. Raises Fault, or Refused."""
        if self.sponsored:
            return await in_thread(budget.priced_models, self.name, self.url)
        if not self._listed:
            await self.client()
            with self.faults():
                async with asyncio.timeout(LISTING_SECONDS):
                    self._listed = await self.list_models()
        return list(self._listed)

    @property
    def known_models(self) -> list[str]:
        """The models to pick from, as far as they are known without asking. The first is the default."""
        if self.sponsored:
            return budget.priced_models(self.name, self.url)
        usual = [model for model in self.suggested if model in self._listed or not self._listed]
        return list(dict.fromkeys([*usual, *self._listed]))

    async def describe(self, model: str) -> tuple[str, Traits]:
        """The model to use, which may have been left blank, and what it takes."""
        await self.client()
        if not model:
            choices = self.suggested if self.suggested and not self.sponsored else await self.models()
            if not choices:
                raise Fault(f"{self.label} lists no models: add one there, or type a model's id in the sidebar.")
            model = choices[0]
        if model not in self.traits:
            self.traits[model] = await self.look_up(model)
        window = settings.context_tokens()
        return model, self.traits[model] if window is None else replace(self.traits[model], window=window)

    async def warm(self, setup: Setup) -> None:  # noqa: B027
        """Get ready for a request with this setup, while the person types. It never raises."""

    async def look_up(self, model: str) -> Traits:
        return self._listed.get(model, Traits())

    def learn(self, model: str, images: bool) -> None:
        self.traits[model] = replace(self.traits[model], images=images)

    async def client(self) -> Any:
        if self.missing:
            raise Refused(self.missing)
        if not (self.key.isascii() and self.key.isprintable()):
            raise Fault(problem("odd key"))
        if not is_web_address(self.url):
            raise Refused(f"The address of {self.label} must look like http://host:port/v1 or https://host/v1: fix it.")
        forked = self._client and self._client.get_loop() is not asyncio.get_running_loop()
        if self._client is None or forked or (self._client.done() and self._client.exception()):
            self._client = asyncio.ensure_future(in_thread(self.connect))
        try:
            return await asyncio.shield(self._client)
        except (Fault, Refused):
            raise
        except Exception as error:  # such as an address or a proxy setting that the HTTP client will not take
            raise Refused(f"{self.label} cannot be reached at its address ({type(error).__name__}): fix it.") from None

    async def fetch_list(self, path: str) -> list[Json]:
        page = await (await self.client()).get(path, cast_to=object)
        models = page.get("data") if isinstance(page, dict) else page
        if models is not None and not isinstance(models, list):
            raise Fault(f"{self.label} did not answer with a list of models: check its address.")
        return [model for model in models or () if isinstance(model, dict) and model.get("id")]

    async def _stream(self, body: Json, draft: Draft) -> None:
        client = await self.client()
        with self.faults(draft):
            async with aclosing(sdks.stream(self.sdk, client, self.path, body, draft)) as events:
                await self.decode(events, draft)
        if draft.finish == "broken":
            raise dropped(self.label)

    @contextmanager
    def faults(self, draft: Draft | None = None) -> Iterator[None]:
        """Turn whatever the SDK raises into a Fault that holds no key."""
        try:
            yield
        except Exception as error:
            fault = self._fault(error, started=bool(draft and draft.accepted))
            if fault is None:
                raise
            values = fault.problem.values
            if len(self.key) > 7:
                values = {name: value.replace(self.key, "[key]") for name, value in values.items()}
            raise Fault(Problem(fault.problem.code, values), fault.cause, fault.retry_after) from None

    def _fault(self, error: Exception, started: bool) -> Fault | None:
        for cause in (error, error.__cause__):
            if isinstance(cause, Fault | Refused):
                return cause if isinstance(cause, Fault) else Fault(str(cause))
        if sdks.is_connection_error(self.sdk, error):
            unreachable = problem("unreachable", provider=self.label, advice=self.if_unreachable)
            return dropped(self.label) if started else Fault(unreachable, "temporary")
        if sdks.is_api_error(self.sdk, error):
            response, retry_after = getattr(error, "response", None), None
            with suppress(AttributeError, KeyError, ValueError):
                retry_after = float(response.headers["retry-after"])  # type: ignore[union-attr]
            status = getattr(error, "status_code", None)
            return diagnose(self.label, status, getattr(error, "body", None) or str(error), retry_after)
        if isinstance(error, ValueError):  # JSON that does not parse
            return Fault(problem("unreadable", provider=self.label))
        return None


def wire_name(call: Call) -> str:
    """A model can make up any name, but an API takes back only these characters."""
    return re.sub(r"[^A-Za-z0-9_-]", "_", call.name)[:64] or "_"


def wire_arguments(call: Call) -> str:
    """Some servers parse the arguments in the history, and would choke on bad ones for ever."""
    return call.arguments if parsed_arguments(call) else "{}"


def only(fields: Json | None, *keys: str) -> Json:
    return {key: fields[key] for key in keys if fields and fields.get(key)}
