"""Sending requests to a provider, with one person's credentials."""

import asyncio
import os
import re
from collections import defaultdict
from collections.abc import AsyncGenerator, Iterator
from contextlib import aclosing, contextmanager, suppress
from dataclasses import replace
from datetime import UTC, tzinfo
from typing import Any

from vitrina.agent import settings
from vitrina.agent.context import Request, digest
from vitrina.agent.draft import Draft
from vitrina.agent.errors import Fault, Refused
from vitrina.agent.event_loop import in_thread
from vitrina.agent.hosting import budget
from vitrina.agent.hosting.access import is_web_address
from vitrina.agent.hosting.loans import Loan
from vitrina.agent.problems import problem
from vitrina.agent.providers import diagnosis, for_visitors, sdks
from vitrina.agent.providers.base import Provider, Traits, streamed
from vitrina.agent.providers.credentials import Credentials
from vitrina.agent.providers.fallbacks import Concessions, Fallbacks, shown_to_work
from vitrina.agent.transcript import Json, Setup

LISTING_SECONDS = 5
# The most that is kept of what comes from a server that a visitor named.
REPLY_CHARACTERS = 1_000_000
LISTED_MODELS = 1000
MODEL_ID_CHARACTERS = 200


class Client:
    """Its async methods raise Fault or Refused. A provider that needs more than a key and a URL has a subclass."""

    def __init__(self, provider: Provider, credentials: Credentials) -> None:
        self.provider, self.credentials, self.access = provider, credentials, credentials.access
        self.timezone: tzinfo = UTC  # the person's, for saying when a limit ends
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
        if ready and (self.known_models or not credentials.sponsored):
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
        body = self._body(draft)
        if self._named_by_visitor:
            draft.room = REPLY_CHARACTERS
        with self.worded_for_its_user():
            if self.credentials.sponsored:
                await self._connected()  # This can take a while, and costs nothing if it is stopped.
                can_be_stopped = self.provider.stops_on_disconnect and streamed(request)
                async with Loan(self.access.user, self.timezone, self.url, can_be_stopped).paying_for(body, draft):
                    body = body if draft.request is request else self._body(draft)
                    await self._stream(body, draft)
            else:
                await self._stream(body, draft)
        self._accepted[request.setup.model] |= shown_to_work(self.provider, draft.request, body)

    async def models(self) -> list[str]:
        """The models that the provider offers this person."""
        if self.credentials.sponsored:
            return await in_thread(budget.priced_models, self.provider.name, self.url)
        if not self._listed:
            with self.worded_for_its_user():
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

    @contextmanager
    def worded_for_its_user(self) -> Iterator[None]:
        """Reword a failure for a visitor, who must not be blamed for the host's set-up or learn about it."""
        try:
            yield
        except (Fault, Refused) as error:
            if self.access.owner or self.missing:
                raise
            fault, label = error if isinstance(error, Fault) else Fault(str(error)), self.provider.label
            if not self.credentials.sponsored:
                hosts_url = "" if self.credentials.typed_url or self._at_usual_address else self.url
                raise for_visitors.on_their_own_key(fault, label, hosts_url) from None
            raise for_visitors.on_the_hosts_key(fault, label, self.credentials.key_variable) from None

    @property
    def _named_by_visitor(self) -> bool:
        return bool(self.credentials.typed_url) and not self.access.owner

    @property
    def _at_usual_address(self) -> bool:
        return self.url.rstrip("/") == self.provider.default_url.format(region=self.region)

    def _body(self, draft: Draft) -> Json:
        body = self.provider.body(draft.request)
        draft.digest = digest(body)
        return body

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
        models = [each for each in models or () if isinstance(each, dict) and each.get("id")]
        if self._named_by_visitor:
            models = [each for each in models[:LISTED_MODELS] if len(str(each["id"])) <= MODEL_ID_CHARACTERS]
        return self.provider.decode_models(models)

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
        except Fault, Refused:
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
        url, http = self._sendable(self.url), sdks.http_client(self._route())
        return sdks.client(provider.sdk, credentials.key, url, http, host_headers=headers)

    def _route(self) -> Any:
        """A visitor's own key goes to no private address, unless the host has set it for this provider and listed it.

        The list alone is not enough, as it also holds the private pages that the owner's scraper may read.
        """
        import httpx2

        from vitrina.agent.hosting.addresses import is_listed
        from vitrina.agent.providers.pools import Route, is_proxied

        if self.access.owner or self.credentials.sponsored:
            return Route("any")
        typed = self.credentials.typed_url.rstrip("/")
        hosts = os.environ.get(self.provider.url_variable, "").rstrip("/")
        the_hosts = typed in ("", hosts) and bool(self.credentials.key)
        listed = the_hosts and is_listed(httpx2.URL(self.url), settings.listed("VITRINA_ALLOW_HOSTS"))
        # Behind a proxy, only the proxy may be able to look a name up. The provider's own name needs no check.
        by_name = listed or (self._at_usual_address and is_proxied(self.url))
        return Route("any" if by_name else "public", metered=self._named_by_visitor)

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
