"""Claude on Amazon Bedrock, with a Bedrock API key or the usual AWS credentials."""

import configparser
import os
from pathlib import Path
from typing import Any

from vitrina.agent.context import Request
from vitrina.agent.draft import Draft
from vitrina.agent.errors import Fault
from vitrina.agent.event_loop import in_thread
from vitrina.agent.providers import sdks
from vitrina.agent.providers.anthropic import BEFORE_ADAPTIVE_THINKING, Anthropic
from vitrina.agent.providers.base import Traits
from vitrina.agent.providers.client import Client
from vitrina.agent.transcript import Json

CREDENTIAL_VARIABLES = (
    "AWS_ACCESS_KEY_ID",
    "AWS_PROFILE",
    "AWS_WEB_IDENTITY_TOKEN_FILE",
    "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI",
    "AWS_CONTAINER_CREDENTIALS_FULL_URI",
)


class Bedrock(Anthropic):
    name = "bedrock"
    label = "Amazon Bedrock"
    key_variable = "AWS_BEARER_TOKEN_BEDROCK"
    url_variable = "ANTHROPIC_BEDROCK_BASE_URL"
    suggested = ("global.anthropic.claude-sonnet-5-6",)
    curl_url = "https://bedrock-runtime.${AWS_REGION:-us-east-1}.amazonaws.com/anthropic"

    @classmethod
    def encode(cls, request: Request) -> Json:
        """Bedrock has refused the top-level cache marker, so the last block carries it."""
        body = super().encode(request)
        marker = {"cache_control": body.pop("cache_control")}
        body["system"] = [{"type": "text", "text": body["system"], **marker}]
        body["messages"][-1]["content"][-1] |= marker
        return body


class BedrockClient(Client):
    """Without an API key, it signs requests with the host's AWS credentials."""

    @property
    def url(self) -> str:
        return self._endpoint("bedrock-runtime") + ("/anthropic" if self.credentials.key else "")

    @property
    def configured(self) -> bool:
        """This does not ask the instance metadata service, which stalls on a laptop."""
        files = _aws_file("AWS_SHARED_CREDENTIALS_FILE", "credentials"), _aws_file("AWS_CONFIG_FILE", "config")
        return super().configured or any(map(os.environ.get, CREDENTIAL_VARIABLES)) or any(map(Path.is_file, files))

    @property
    def missing(self) -> str:
        return "" if self.credentials.as_host and self.configured else super().missing

    async def _stream(self, body: Json, draft: Draft) -> None:
        if not self.credentials.key and BEFORE_ADAPTIVE_THINKING.search(body["model"]):
            body = {"anthropic_version": "bedrock-2023-05-31", **body}
        await super()._stream(body, draft)

    def _connect(self) -> Any:
        if self.credentials.key:
            return super()._connect()
        with self._as_faults():
            if not _session().get_credentials():
                raise Fault("No AWS credentials were found: sign in to AWS, or paste a Bedrock API key.")
        build = sdks.load("anthropic").AsyncAnthropicBedrock
        return build(aws_region=_region(), base_url=self.url, **sdks.options())

    async def _list_models(self) -> dict[str, Traits]:
        if self.credentials.key:
            address = self._endpoint("bedrock") + "/inference-profiles?maxResults=1000"
            page = await (await self._connected()).get(address, cast_to=object)
        else:
            page = await in_thread(self._list_with_credentials)
        names = [profile["inferenceProfileId"] for profile in page.get("inferenceProfileSummaries", ())]
        return {name: Traits() for name in names if "anthropic." in name}

    def _list_with_credentials(self) -> Any:
        bedrock = _session().client("bedrock", endpoint_url=self._endpoint("bedrock"))
        return bedrock.list_inference_profiles(maxResults=1000)

    def _endpoint(self, service: str) -> str:
        custom = os.environ.get(Bedrock.url_variable, "").rstrip("/").removesuffix("/anthropic")
        return custom or f"https://{service}.{_region()}.amazonaws.com"


def _session() -> Any:
    import boto3

    return boto3.Session(region_name=_region())


def _aws_file(variable: str, name: str) -> Path:
    return Path(os.environ.get(variable) or Path.home() / ".aws" / name).expanduser()


def _region() -> str:
    config, profile = configparser.RawConfigParser(strict=False), os.environ.get("AWS_PROFILE", "default")
    config.read(_aws_file("AWS_CONFIG_FILE", "config"), "utf-8-sig")
    saved = config.get("default" if profile == "default" else f"profile {profile}", "region", fallback="us-east-1")
    return os.environ.get("AWS_REGION") or os.environ.get("AWS_DEFAULT_REGION") or saved
