"""Sending requests to Amazon Bedrock, with an API key or signed with the host's AWS credentials.

boto3's own client blocks, and could not be stopped. So botocore only signs requests and unpacks the reply's frames.
"""

import asyncio
import json
import os
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import asynccontextmanager, suppress
from functools import cached_property
from typing import Any

from vitrina.agent.draft import Draft
from vitrina.agent.errors import Fault, Refused
from vitrina.agent.event_loop import in_thread
from vitrina.agent.problems import problem
from vitrina.agent.providers import aws_settings, diagnosis, sdks
from vitrina.agent.providers.base import Traits, streamed
from vitrina.agent.providers.bedrock import Bedrock
from vitrina.agent.providers.client import Client
from vitrina.agent.transcript import Json

LISTS = {  # each list's path, with the keys of its items and of their ids
    "/inference-profiles?maxResults=1000": ("inferenceProfileSummaries", "inferenceProfileId"),
    "/foundation-models?byInferenceType=ON_DEMAND&byOutputModality=TEXT": ("modelSummaries", "modelId"),
}


class BedrockClient(Client):
    _session: Any = None  # botocore's, which renews credentials that are about to expire

    @cached_property
    def region(self) -> str:
        credentials = self.credentials
        return credentials.typed_region or aws_settings.region_of_key(credentials.key) or aws_settings.region()

    @property
    def url(self) -> str:
        return self._custom_url or Bedrock.default_url.format(region=self.region)

    @property
    def configured(self) -> bool:
        return super().configured or aws_settings.has_credentials()

    @property
    def half_configured(self) -> str:
        lacking = f"Your AWS profile has no credentials: sign in with `aws login`, or set {Bedrock.key_variable}."
        return lacking if aws_settings.profile() else super().half_configured

    @property
    def missing(self) -> str:
        """A profile with no credentials is worth a try once Bedrock is picked, as the machine may have a role."""
        if self.credentials.sponsored and not self.known_models:
            return super().missing
        if self.credentials.key or (self.credentials.as_host and (self.configured or aws_settings.profile())):
            return ""
        return f"{super().missing} Or sign in with `aws login`." if self.access.owner else super().missing

    @property
    def _custom_url(self) -> str:
        custom = os.environ.get("AWS_ENDPOINT_URL_BEDROCK_RUNTIME") or os.environ.get(Bedrock.url_variable, "")
        return custom.rstrip("/").removesuffix("/anthropic")

    async def _connected(self) -> Any:
        if not aws_settings.REGION.fullmatch(self.region):  # it becomes part of the address that the key goes to
            raise Refused("The region must look like us-east-1 or eu-west-3: fix it.")
        return await super()._connected()

    def _connect(self) -> Any:
        sdks.load("botocore.eventstream")
        return sdks.http_client(self._route())

    async def _events(self, sdk: Any, body: Json, draft: Draft) -> AsyncGenerator[Json]:
        from botocore.eventstream import EventStreamBuffer, ParserError

        path = Bedrock.path_for(draft.request)
        async with self._send(sdk, self._sendable(self.url) + path, sdks.serialised(body).encode()) as response:
            draft.accepted = True
            if not streamed(draft.request):
                for event in Bedrock.as_events(json.loads(await response.aread())):
                    yield event
                return
            frames = EventStreamBuffer()
            try:
                async for chunk in response.aiter_bytes():
                    frames.add_data(chunk)
                    for frame in frames:
                        yield self._event(frame.headers, frame.payload)
            except ParserError:
                raise Fault(problem("unreadable", provider=Bedrock.label)) from None

    def _event(self, headers: Json, payload: bytes) -> Json:
        if headers.get(":message-type") != "event":
            error = _error(headers.get(":exception-type") or headers.get(":error-code"), payload)
            raise diagnosis.diagnose(Bedrock.label, None, error)
        return {headers[":event-type"]: json.loads(payload)}

    async def _list_models(self) -> dict[str, Traits]:
        """The newer models are listed as inference profiles. A key may be allowed only one of the two lists."""
        lists = await asyncio.gather(*map(self._list, LISTS), return_exceptions=True)
        if isinstance(lists[0], BaseException) and isinstance(lists[1], BaseException):
            raise lists[0]
        return Bedrock.decode_models([{"id": id} for ids in lists if isinstance(ids, list) for id in ids])

    async def _list(self, path: str) -> list[str]:
        items, id = LISTS[path]
        url = self._sendable(self._custom_url) or f"https://bedrock.{self.region}.amazonaws.com"
        async with self._send(await self._connected(), url + path) as response:
            return sorted(model[id] for model in json.loads(await response.aread()).get(items, ()))

    @asynccontextmanager
    async def _send(self, http: Any, url: str, body: bytes = b"") -> AsyncIterator[Any]:
        """POST a body, or GET without one. Raises Fault unless the server accepts it."""
        key, method = self.credentials.key, "POST" if body else "GET"
        identity = {"Authorization": f"Bearer {key}"} if key else await in_thread(self._signed, method, url, body)
        headers = {"Content-Type": "application/json"} | identity
        async with http.stream(method, url, content=body, headers=headers) as response:
            if not response.is_success:
                raise self._refusal(response.status_code, response.headers, await response.aread())
            yield response

    def _refusal(self, status: int, headers: Any, body: bytes) -> Fault:
        error = _error(headers.get("x-amzn-errortype"), body)
        fault = diagnosis.diagnose(Bedrock.label, status, error, headers)
        if fault.problem.code != "bad key":
            return fault
        if self.credentials.key:
            return Fault(problem("bad bedrock key", region=self.region))
        self._session = None
        return Fault(problem("aws sign-in", detail=f"they have expired, or {self.region} is not open to them"))

    def _signed(self, method: str, url: str, body: bytes) -> Json:
        """The headers that prove who sends a request. Finding or renewing the credentials can block."""
        from botocore.auth import SigV4Auth
        from botocore.awsrequest import AWSRequest
        from botocore.session import Session

        try:
            session = self._session = self._session or Session()
            session.set_config_variable("region", self.region)
            if not (credentials := session.get_credentials()):
                raise LookupError("none were found")
            request = AWSRequest(method, url, data=body)
            SigV4Auth(credentials.get_frozen_credentials(), "bedrock", self.region).add_auth(request)
        except Exception as error:  # botocore raises many kinds, its own and Python's
            self._session = None  # so that signing in again works without a restart
            detail = str(error).rstrip(". ") if self.access.owner else "the host's are not working"
            raise Fault(problem("aws sign-in", detail=detail)) from None
        return dict(request.headers)


def _error(kind: str | None, payload: bytes) -> object:
    """AWS puts an error's kind in a header, and its message in the body."""
    with suppress(ValueError, TypeError):
        return json.loads(payload) | {"type": kind}
    return payload.decode(errors="replace") or kind
