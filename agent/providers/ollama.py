"""A local Ollama, over Chat Completions."""

import json
import os
import re
from contextlib import suppress
from dataclasses import replace
from http.client import HTTPException
from typing import Any
from urllib.request import ProxyHandler, build_opener

from vitrina.agent.errors import Fault, Refused
from vitrina.agent.hosting import budget
from vitrina.agent.providers.base import Traits
from vitrina.agent.providers.client import Client
from vitrina.agent.providers.compatible import Compatible
from vitrina.agent.transcript import Setup

DEFAULT_WINDOW = 4096


class Ollama(Compatible):
    name = "ollama"
    label = "Ollama"
    key_variable = ""
    url_variable = "OLLAMA_HOST"
    asks_for_url = False
    if_unreachable = "start it with `ollama serve`, or check OLLAMA_HOST"
    small = True

    @classmethod
    def takes_tool_choice(cls, model: str, choice: str) -> bool:
        """It accepts the field, and ignores it."""
        return False


class OllamaClient(Client):
    """It also uses Ollama's own API, to load a model and learn its real context window."""

    @property
    def url(self) -> str:
        """OLLAMA_HOST as Ollama reads it: scheme and port are optional, and it may be an address to listen on."""
        host = os.environ.get(Ollama.url_variable, "").strip().rstrip("/").removesuffix("/v1")
        if "://" not in host:
            name, port = re.fullmatch(r"(.*?)(:\d+)?", host, re.DOTALL).groups()  # type: ignore[union-attr]
            host = f"http://{name or '127.0.0.1'}{port or ':11434'}"
        return host.replace("//0.0.0.0", "//127.0.0.1") + "/v1"

    @property
    def shown_url(self) -> str:
        return super().shown_url or "http://127.0.0.1:11434/v1"

    @property
    def missing(self) -> str:
        closed = "The host's Ollama is not open to visitors: pick another provider."
        return "" if self.credentials.as_host else closed

    def models_if_running(self) -> list[str] | None:
        """The models of a running Ollama, or None. It is quick enough for the first screen, as it imports no SDK."""
        with suppress(OSError, HTTPException, ValueError, LookupError, TypeError, AttributeError):
            if self.credentials.as_host and self.url.startswith("http"):
                with build_opener(ProxyHandler({})).open(f"{self.url}/models", timeout=0.3) as response:
                    return list(Ollama.decode_models(json.load(response)["data"] or []))
        return None

    async def describe(self, model: str) -> tuple[str, Traits]:
        """VITRINA_CONTEXT_TOKENS can make the context window smaller, but only Ollama can make it larger."""
        model, traits = await super().describe(model)
        return model, replace(traits, window=min(traits.window, self.traits[model].window))

    async def warm(self, setup: Setup) -> None:
        if self.access.owner:
            with suppress(Fault, Refused):
                await self._load(setup.model.partition(":")[2])

    async def _look_up(self, model: str) -> Traits:
        """Ollama silently drops what does not fit, and reports a model's window only while it is loaded."""
        await self._load(model)
        shown, loaded = await self._native("show", {"model": model}), await self._native("ps")
        names = (model.lower(), f"{model.lower()}:latest")
        sizes = [
            *(each.get("context_length") for each in loaded.get("models") or () if each["name"].lower() in names),
            *re.findall(r"num_ctx\s+(\d+)", shown.get("parameters") or ""),
            *re.findall(r"\d+", os.environ.get("OLLAMA_CONTEXT_LENGTH", "")),
        ]
        return Traits(int(next(filter(None, sizes), DEFAULT_WINDOW)), images="vision" in shown.get("capabilities", ()))

    async def _load(self, model: str) -> None:
        """A request with no prompt only loads the model."""
        if self.access.owner or model in budget.models(Ollama.name):
            await self._native("generate", {"model": model, "stream": False})

    async def _native(self, command: str, body: object = None) -> Any:
        """Ollama's answer, or {} if it declines. If it is down this raises, so that no guessed window is kept."""
        client, address = await self._connected(), f"{self.url.removesuffix('/v1')}/api/{command}"
        try:
            with self._as_faults():
                if body:
                    return await client.post(address, body=body, cast_to=object)
                return await client.get(address, cast_to=object)
        except Fault as fault:
            if fault.cause == "temporary":
                raise
        return {}
