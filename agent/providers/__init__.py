"""The providers, in the order in which one is chosen by default. To add one, write its file and list it here."""

import os

from vitrina.agent.errors import Refused
from vitrina.agent.hosting.access import OWNER, Access
from vitrina.agent.providers.anthropic import Anthropic
from vitrina.agent.providers.aws import BedrockClient
from vitrina.agent.providers.base import Provider
from vitrina.agent.providers.bedrock import Bedrock
from vitrina.agent.providers.client import Client
from vitrina.agent.providers.compatible import Compatible
from vitrina.agent.providers.credentials import Credentials
from vitrina.agent.providers.local import Local, LocalClient
from vitrina.agent.providers.ollama import Ollama, OllamaClient
from vitrina.agent.providers.openai import OpenAI
from vitrina.agent.providers.services import Gemini, Groq, OpenRouter
from vitrina.agent.providers.tour import Tour, TourClient

PROVIDERS: dict[str, type[Provider]] = {
    provider.name: provider
    for provider in (Anthropic, OpenAI, Bedrock, Ollama, Compatible, Local, Gemini, Groq, OpenRouter, Tour)
}
NO_MODEL = "No model is set up. Set a key such as ANTHROPIC_API_KEY or GEMINI_API_KEY, or name provider:model."
SPECIAL_CLIENTS = {Bedrock: BedrockClient, Ollama: OllamaClient, Local: LocalClient, Tour: TourClient}


def find(model: str) -> type[Provider]:
    """The provider of a model named "provider:model"."""
    if not model:
        raise Refused(NO_MODEL)
    if provider := PROVIDERS.get(model.partition(":")[0]):
        return provider
    raise Refused(f"{model!r} names no provider. Write provider:model, with one of {', '.join(PROVIDERS)}.")


def client_for(model: str, access: Access = OWNER, key: str = "", url: str = "", region: str = "") -> Client:
    """A client for the model's provider. `key`, `url` and `region` are what the person typed, if anything."""
    provider = find(model)
    return SPECIAL_CLIENTS.get(provider, Client)(provider(), Credentials(provider, access, key, url, region))


def default_model() -> str:
    """VITRINA_MODEL, or else the first provider that the host has set up, or else ""."""
    first = next((name for name in PROVIDERS if client_for(name).configured), "")
    return os.environ.get("VITRINA_MODEL", "").strip() or first
