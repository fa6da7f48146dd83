"""The `anthropic` and `openai` SDKs, which have the same shape. Each takes a second to import, so it waits for use."""

import gc
import os
import ssl
import threading
from collections.abc import AsyncGenerator
from functools import cache
from importlib import import_module
from typing import Any, Literal

from vitrina.agent.draft import Draft
from vitrina.agent.transcript import Json

Name = Literal["anthropic", "openai"]

_importing = threading.Lock()


@cache
def load(name: str) -> Any:
    """Import a large library. Its objects live for good, so the collector need not keep scanning them."""
    with _importing:
        gc.disable()
        try:
            return import_module(name)
        finally:
            gc.freeze()
            gc.enable()


def client(name: Name, key: str, url: str, *, host_headers: bool, guarded: bool) -> Any:
    """`host_headers` lets the environment's extra headers through; `guarded` keeps it to public addresses."""
    sdk = load(name)
    key = key or "none"  # without a key, the SDKs send the host's to any address
    headers: Json = {}
    if not host_headers:
        lines = os.environ.get(f"{name.upper()}_CUSTOM_HEADERS", "").split("\n")
        names = [line.partition(":")[0].strip() for line in lines if ":" in line]
        headers = dict.fromkeys([*names, "OpenAI-Organization", "OpenAI-Project"], sdk.omit)
        headers = {header: value for header, value in headers.items() if header.lower() != "authorization"}
        headers |= {header: f"Bearer {key}" for header in names if header.lower() == "authorization"}
    build = sdk.AsyncAnthropic if name == "anthropic" else sdk.AsyncOpenAI
    return build(api_key=key, base_url=url, default_headers=headers, **options(name, guarded))


def options(name: Name, guarded: bool = False) -> Json:
    """The loop does the retrying, so that the person can see it and Stop can end it."""
    import httpx2

    from vitrina.agent.hosting.addresses import PublicTransport

    route: Json = {"transport": PublicTransport(), "trust_env": False} if guarded else {"verify": _certificates()}
    http = httpx2.AsyncClient(**route)
    return {"http_client": http, "max_retries": 0, "timeout": httpx2.Timeout(300, connect=5)}


async def stream(name: Name, client: Any, path: str, body: Json, draft: Draft) -> AsyncGenerator[Json]:
    """Events as plain dicts: building the SDKs' models costs more than all the rest of the loop."""
    response = await client.post(
        path, body=body, cast_to=object, stream=True, stream_cls=load(name).AsyncStream[object]
    )
    draft.accepted = True
    async with response as events:
        async for event in events:
            if isinstance(event, dict):
                yield event


def is_connection_error(name: Name, error: Exception) -> bool:
    import httpx2

    return isinstance(error, load(name).APIConnectionError | httpx2.RequestError | OSError)


def is_api_error(name: Name, error: Exception) -> bool:
    return isinstance(error, load(name).APIError)


@cache
def _certificates() -> ssl.SSLContext:
    import httpx2

    return httpx2.create_ssl_context()
