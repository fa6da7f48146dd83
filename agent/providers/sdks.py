"""The `anthropic` and `openai` SDKs, which have the same shape. Each is slow to import, so that waits for its use."""

import gc
import json
import os
import threading
from collections.abc import AsyncGenerator
from functools import cache
from importlib import import_module
from typing import Any

from vitrina.agent.draft import Draft
from vitrina.agent.providers.base import Provider, Sdk, streamed
from vitrina.agent.transcript import Json

SILENT_SECONDS = 300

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


def client(name: Sdk, key: str, url: str, http: Any, *, host_headers: Json | None) -> Any:
    """`http` comes from `http_client`. Without `host_headers`, the SDK sends none of the environment's.

    The SDK's own retries are off: ours, in agent/retries.py, can be seen by the person and ended by Stop.
    """
    sdk = load(name)
    key = key or "none"  # without a key, the SDKs send the host's to any address
    headers = host_headers
    if headers is None:
        lines = os.environ.get(f"{name.upper()}_CUSTOM_HEADERS", "").split("\n")
        names = [line.partition(":")[0].strip() for line in lines if ":" in line]
        headers = dict.fromkeys([*names, "OpenAI-Organization", "OpenAI-Project"], sdk.omit)
        headers = {header: value for header, value in headers.items() if header.lower() != "authorization"}
        headers |= {header: f"Bearer {key}" for header in names if header.lower() == "authorization"}
    build = sdk.AsyncAnthropic if name == "anthropic" else sdk.AsyncOpenAI
    return build(
        api_key=key, base_url=url, default_headers=headers, http_client=http, max_retries=0, timeout=http.timeout
    )


def http_client(route: Any) -> Any:
    """An HTTP client on a `pools.Route`. It has no connection of its own, so it never needs closing."""
    import httpx2

    return httpx2.AsyncClient(transport=route, trust_env=False, timeout=httpx2.Timeout(SILENT_SECONDS, connect=5))


def serialised(body: Json) -> str:
    """A body as the SDKs send it."""
    return json.dumps(body, ensure_ascii=False, separators=(",", ":"))


async def stream(provider: Provider, client: Any, body: Json, draft: Draft) -> AsyncGenerator[Json]:
    """Send the body, and yield the events as plain dicts. The SDKs' typed events cost more than the whole loop."""
    path, untyped_stream = provider.path_for(draft.request), load(provider.sdk).AsyncStream[object]
    async with await client.post(path, body=body, cast_to=object, stream=True, stream_cls=untyped_stream) as events:
        kind = events.response.headers.get("content-type", "")
        if "html" in kind:
            raise ValueError("The address is that of a web page.")
        draft.accepted = True
        # A server may send a whole reply or an error where a stream was asked for, or call its stream JSON.
        whole = await events.response.aread() if "/json" in kind or not streamed(draft.request) else b""
        if whole.lstrip().startswith(b"{"):
            for event in provider.as_events(json.loads(whole)):
                yield event
            return
        on_event = events.response.extensions.get("on_event", lambda: None)
        async for event in events:
            on_event()
            if isinstance(event, dict):
                yield event


def is_connection_error(name: Sdk | None, error: Exception) -> bool:
    import httpx2

    return isinstance(error, httpx2.RequestError | OSError) or bool(
        name and isinstance(error, load(name).APIConnectionError)
    )


def is_silence(error: Exception) -> bool:
    """Whether the server took the request, and then sent nothing for SILENT_SECONDS."""
    import httpx2

    return any(isinstance(cause, httpx2.ReadTimeout) for cause in (error, error.__cause__))
