"""The `anthropic` and `openai` SDKs, which have the same shape. Each is slow to import, so that waits for its use."""

import gc
import os
import threading
from collections.abc import AsyncGenerator
from functools import cache
from importlib import import_module
from typing import Any

from vitrina.agent.draft import Draft
from vitrina.agent.providers.base import Sdk
from vitrina.agent.transcript import Json

_importing = threading.Lock()


@cache
def load(name: str) -> Any:
    """Import a large library. Its objects live for good, so the garbage collector need not keep scanning them."""
    with _importing:
        gc.disable()
        try:
            return import_module(name)
        finally:
            gc.freeze()
            gc.enable()


def client(name: Sdk, key: str, url: str, *, host_headers: bool, public_only: bool) -> Any:
    """`host_headers` lets the environment's extra headers through, and `public_only` refuses private addresses."""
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
    return build(api_key=key, base_url=url, default_headers=headers, **options(public_only))


def options(public_only: bool = False) -> Json:
    """The SDKs' own retries are off: ours, in agent/retries.py, can be seen by the person and ended by Stop."""
    import httpx2

    from vitrina.agent.hosting.addresses import PublicTransport, certificates

    route: Json = {"transport": PublicTransport(), "trust_env": False} if public_only else {"verify": certificates()}
    http = httpx2.AsyncClient(**route)
    return {"http_client": http, "max_retries": 0, "timeout": httpx2.Timeout(300, connect=5)}


async def stream(name: Sdk, client: Any, path: str, body: Json, draft: Draft) -> AsyncGenerator[Json]:
    """Send the body, and yield the events as plain dicts. The SDKs' typed events cost more than the whole loop."""
    untyped_stream = load(name).AsyncStream[object]
    response = await client.post(path, body=body, cast_to=object, stream=True, stream_cls=untyped_stream)
    draft.accepted = True
    async with response as events:
        async for event in events:
            if isinstance(event, dict):
                yield event


def is_connection_error(name: Sdk, error: Exception) -> bool:
    import httpx2

    return isinstance(error, load(name).APIConnectionError | httpx2.RequestError | OSError)
