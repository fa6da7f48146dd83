"""Sending requests to a provider, with one person's credentials."""

import asyncio
import os
import re
from collections import defaultdict
from collections.abc import AsyncGenerator, Iterator
from contextlib import aclosing, contextmanager, suppress
from dataclasses import replace
from typing import Any

from vitrina.agent import settings
from vitrina.agent.context import Request, digest
from vitrina.agent.draft import Draft
from vitrina.agent.errors import Fault, Refused
from vitrina.agent.event_loop import in_thread
from vitrina.agent.hosting import budget
from vitrina.agent.hosting.access import is_web_address
from vitrina.agent.problems import problem
from vitrina.agent.providers import diagnosis, sdks
from vitrina.agent.providers.base import Provider, Traits
from vitrina.agent.providers.credentials import Credentials
from vitrina.agent.providers.fallbacks import Concessions, Fallbacks, shown_to_work
from vitrina.agent.transcript import Json, Setup

LISTING_SECONDS = 5


class Client:
    """Its async methods raise Fault or Refused. A provider that needs more than a key and a URL has a subclass."""

    def __init__(self, provider: Provider, credentials: Credentials) -> None:
        self.provider, self.credentials, self.access = provider, credentials, credentials.access
        self.traits: dict[str, Traits] = {}  # of the models that have been used
        self._listed: dict[str, Traits] = {}
        self.concessions: dict[str, Concessions] = {}  # what each model's last accepted request went without
        self._accepted: dict[str, frozenset[str]] = defaultdict(frozenset)  # and the optional parts that it has taken
        self._sdk: asyncio.Future[Any] | None = None

    @property
    def url(self) -> str:
        return self.credentials.typed_url or os.environ.get(self.provider.url_variable) or self.provider.default_url

    @property
    def shown_url(self) -> str:
        """The address as this person may see it, or "". A visitor does not learn one that the host has set."""
        if self.access.owner or self.credentials.typed_url:
            return _without_password(self.url)
        return self.provider.default_url.format(region=self.region)

    @property
    def region(self) -> str:
        """Of a provider that asks for one."""
        return ""

    @property
    def configured(self) -> bool:
        """Whether the host has set this provider up: with a key, or with an address if it has no usual one."""
        provider = self.provider
        return bool(os.environ.get(self.credentials.key_variable if provider.default_url else provider.url_variable))

    @property
    def half_configured(self) -> str:
        """What a set-up that the host has only begun still lacks, or ""."""
        return self.missing if os.environ.get(self.provider.url_variable) else ""

    @property
    def missing(self) -> str:
        """What the person must do before this provider can be used, or ""."""
        provider, credentials = self.provider, self.credentials
        if provider.default_url:
            ready, variable = bool(credentials.key), provider.key_variable
            advice = f"{provider.label} needs an API key: paste it in the sidebar"
        else:
            may_use_the_hosts = bool(self.url) and (credentials.as_host or bool(credentials.key))
            ready, variable = bool(credentials.typed_url) or may_use_the_hosts, provider.url_variable
            advice = "The server needs an address: type it in the sidebar"
        if ready:
            return ""
        return f"{advice} or set {variable}." if self.access.owner else f"{advice}."

    @property
    def known_models(self) -> list[str]:
        """The models to pick from, as far as they are known without a request. The first is the default."""
        if self.credentials.sponsored:
            return budget.priced_models(self.provider.name, self.url)
        usual = [model for model in self.provider.suggested if model in self._listed or not self._listed]
        return list(dict.fromkeys([*usual, *self._listed]))

    async def reply(self, request: Request, draft: Draft) -> None:
        """Send the request, and stream the model's reply into the draft."""
        body = self.provider.body(request)
        draft.digest = digest(body)
        if self.credentials.sponsored:
            async with budget.charge(self.access, body, draft, self.url):
                await self._stream(body, draft)
        else:
            await self._stream(body, draft)
        self._accepted[request.setup.model] |= shown_to_work(self.provider, request, body)

    async def models(self) -> list[str]:
        """The models that the provider offers this person."""
        if self.credentials.sponsored:
            return await in_thread(budget.priced_models, self.provider.name, self.url)
        if not self._listed:
            await self._connected()
            with self._as_faults():
                async with asyncio.timeout(LISTING_SECONDS):
                    self._listed = await self._list_models()
        return list(self._listed)

    async def describe(self, model: str) -> tuple[str, Traits]:
        """The id of the model to use, which is the default if `model` is blank, and its traits."""
        await self._connected()
        if not model:
            model = await self._default_model()
        if model not in self.traits:
            self.traits[model] = await self._look_up(model)
        window = settings.context_tokens()
        return model, self.traits[model] if window is None else replace(self.traits[model], window=window)

    def fallbacks(self, model: str) -> Fallbacks:
        """Where the search for a request that the model accepts begins: with the last one that it did accept."""
        return Fallbacks(self.provider, self.concessions.get(model, Concessions()), self._accepted[model])

    async def warm(self, setup: Setup) -> None:
        """Get ready for a request while the person types. Only local models need this, and it never raises."""

    async def _stream(self, body: Json, draft: Draft) -> None:
        sdk = await self._connected()
        with self._as_faults(draft):
            async with aclosing(self._events(sdk, body, draft)) as events:
                await self.provider.decode(events, draft)
        if draft.finish == "broken":
            raise diagnosis.dropped(self.provider.label)

    def _events(self, sdk: Any, body: Json, draft: Draft) -> AsyncGenerator[Json]:
        return sdks.stream(self.provider, sdk, body, draft)

    async def _default_model(self) -> str:
        if self.credentials.sponsored or not self.provider.suggested:
            await self.models()
        else:
            await self._list_first()  # a suggested model may have been retired
        if not (known := self.known_models):
            raise Fault(f"{self.provider.label} lists no models: add one there, or type a model's id in the sidebar.")
        return known[0]

    async def _list_models(self) -> dict[str, Traits]:
        page = await (await self._connected()).get(self.provider.models_path, cast_to=object)
        models = page.get("data") if isinstance(page, dict) else page
        if models is not None and not isinstance(models, list):
            raise Fault(f"{self.provider.label} did not answer with a list of models: check its address.")
        return self.provider.decode_models([each for each in models or () if isinstance(each, dict) and each.get("id")])

    async def _look_up(self, model: str) -> Traits:
        await self._list_first()
        return self._listed.get(model, Traits())

    async def _list_first(self) -> None:
        if self.provider.list_first:
            with suppress(Fault):  # a server need not list its models
                await self.models()

    async def _connected(self) -> Any:
        """The SDK's own client, which is made on first use."""
        label, key = self.provider.label, self.credentials.key
        if self.missing:
            raise Refused(self.missing)
        if not (key.isascii() and key.isprintable()):
            raise Fault(problem("odd key"))
        if not is_web_address(self.url):
            raise Refused(f"The address of {label} must look like http://host:port/v1 or https://host/v1: fix it.")
        forked = self._sdk and self._sdk.get_loop() is not asyncio.get_running_loop()
        if self._sdk is None or forked or (self._sdk.done() and self._sdk.exception()):
            self._sdk = asyncio.ensure_future(in_thread(self._connect))
        try:
            return await asyncio.shield(self._sdk)
        except (Fault, Refused):
            raise
        except Exception as error:  # such as an address or a proxy setting that the HTTP client will not take
            raise Refused(f"{label} cannot be reached at its address ({type(error).__name__}): fix it.") from None

    def _connect(self) -> Any:
        """This imports the SDK, which is slow, so it runs on a thread."""
        provider, credentials, headers = self.provider, self.credentials, None
        assert provider.sdk
        if credentials.as_host and provider.name == provider.sdk:
            values = {header: os.environ.get(name, "").strip() for header, name in provider.header_variables.items()}
            headers = {header: value for header, value in values.items() if value}
        public_only = provider.asks_for_url and not (self.access.owner or credentials.sponsored)
        url = self._sendable(self.url)
        return sdks.client(provider.sdk, credentials.key, url, host_headers=headers, public_only=public_only)

    def _sendable(self, url: str) -> str:
        """A password in the host's address is not for visitors."""
        return url if self.credentials.as_host or self.credentials.typed_url else _without_password(url)

    @contextmanager
    def _as_faults(self, draft: Draft | None = None) -> Iterator[None]:
        """Turn what the SDK raises into a Fault, whose text never holds the key."""
        try:
            yield
        except Exception as error:
            if fault := diagnosis.explain(error, self.provider, accepted=bool(draft and draft.accepted)):
                raise diagnosis.without_key(fault, self.credentials.key) from None
            raise


def _without_password(url: str) -> str:
    return re.sub(r"//[^/]*@", "//", url)
