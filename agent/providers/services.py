"""Services that speak Chat Completions, and have a free plan."""

from vitrina.agent.providers.base import Traits
from vitrina.agent.providers.compatible import Compatible
from vitrina.agent.transcript import Json


class Gemini(Compatible):
    name = "gemini"
    label = "Google Gemini"
    key_variable = "GEMINI_API_KEY"
    second_key_variable = "GOOGLE_API_KEY"
    key_page = "https://aistudio.google.com/apikey"
    free_plan = True
    url_variable = "GEMINI_BASE_URL"
    default_url = "https://generativelanguage.googleapis.com/v1beta/openai"
    asks_for_url = False
    suggested = ("gemini-3.8-flash", "gemini-3.5-flash-lite")

    @classmethod
    def decode_models(cls, listed: list[Json]) -> dict[str, Traits]:
        """Its list has "models/" before each id, and many models that are not for chat."""
        models = {id.removeprefix("models/"): traits for id, traits in super().decode_models(listed).items()}
        return {id: traits for id, traits in models.items() if id.startswith(("gemini", "gemma"))} or models


class Groq(Compatible):
    name = "groq"
    label = "Groq"
    key_variable = "GROQ_API_KEY"
    key_page = "https://console.groq.com/keys"
    free_plan = True
    url_variable = "GROQ_BASE_URL"
    default_url = "https://api.groq.com/openai/v1"
    asks_for_url = False
    suggested = ("openai/gpt-oss-120b", "openai/gpt-oss-20b")


class OpenRouter(Compatible):
    name = "openrouter"
    label = "OpenRouter"
    key_variable = "OPENROUTER_API_KEY"
    key_page = "https://openrouter.ai/settings/keys"
    free_plan = True
    url_variable = "OPENROUTER_BASE_URL"
    default_url = "https://openrouter.ai/api/v1"
    asks_for_url = False
    suggested = ("openrouter/free",)  # it picks a free model that can call tools

    @classmethod
    def decode_models(cls, listed: list[Json]) -> dict[str, Traits]:
        """The free models come first, so that the default never costs money."""
        return super().decode_models(sorted(listed, key=lambda model: not model["id"].endswith("free")))
