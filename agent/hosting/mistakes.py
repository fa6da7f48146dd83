"""Finding mistakes in the host's settings, without any request. The app logs them, and `vitrina check` prints them."""

import math
import os
import re
import tempfile
from collections.abc import Iterator
from difflib import get_close_matches

from vitrina.agent import providers, settings
from vitrina.agent.errors import Refused
from vitrina.agent.hosting import budget
from vitrina.agent.hosting.access import is_web_address

FROM_KUBERNETES = re.compile(r"VITRINA_(\w+_)?(SERVICE_|PORT)")  # It sets these for a service called vitrina.
NUMBERS = {  # each with what happens while it is no number
    "VITRINA_DAILY_BUDGET": "nothing is lent",
    "VITRINA_VISITOR_RATE": f"it is {budget.RATE}",
    "VITRINA_VISITOR_OUTPUT": f"it is {budget.OUTPUT_TOKENS}",
    "VITRINA_VISITOR_DAYS": "the default holds",
    "VITRINA_TOUR_PACE": "the default holds",
}


def in_settings() -> list[str]:
    """A sentence or two for each mistake. They name settings and paths, so they are for the host alone."""
    return [*_names(), *_values(), *_lending(), *_home()]


def lent_models() -> list[str]:
    """The models that visitors are offered, each as "provider:model"."""
    listed = [(name, model) for name in providers.PROVIDERS for model in budget.models(name)]
    return [f"{name}:{model}" for name, model in listed if not _why_not_lent(name, model)]


def _names() -> Iterator[str]:
    for name in sorted(os.environ.keys() - settings.NAMES):
        ours = name.upper().startswith("VITRINA_") and not FROM_KUBERNETES.match(name)
        if ours or (name.upper().startswith("VI") and get_close_matches(name.upper(), settings.NAMES, 1, 0.9)):
            yield f"{name} is not a setting, so it does nothing.{_suggestion(name.upper(), settings.NAMES)}"
    for name, table in settings.misplaced.items():
        yield f"{name} is under [{table}] in the secrets, so it does nothing. Move it above the first table."


def _values() -> Iterator[str]:
    if (mode := _text("VITRINA_MODE")).lower() not in ("", "public", "private"):
        yield f'VITRINA_MODE is {mode!r}, so everyone is a visitor. Write "public" or "private".'
    for name, meanwhile in NUMBERS.items():
        number = settings.number(name, math.nan)
        if _text(name) and (math.isnan(number) or (name == "VITRINA_DAILY_BUDGET" and math.isinf(number))):
            yield f"{name} is {_text(name)!r}, so {meanwhile}. Write a plain number, of 0 or more."
    if _text("VITRINA_CONTEXT_TOKENS") and not settings.context_tokens():
        yield "VITRINA_CONTEXT_TOKENS is not a whole number above 0, so it does nothing."
    if model := _text("VITRINA_MODEL"):
        try:
            providers.find(model)
        except Refused as refusal:
            yield f"VITRINA_MODEL: {refusal}"
    for host in settings.listed("VITRINA_ALLOW_HOSTS"):
        if re.search(r"[/*@\s]", host):
            yield "An entry of VITRINA_ALLOW_HOSTS matches nothing. Write host or host:port, with no scheme or path."


def _lending() -> Iterator[str]:
    listed = settings.listed("VITRINA_VISITOR_MODELS")
    if listed and not _text("VITRINA_DAILY_BUDGET"):
        yield "VITRINA_VISITOR_MODELS is set, but nothing is lent until VITRINA_DAILY_BUDGET is too."
    if not listed and _text("VITRINA_DAILY_BUDGET"):
        yield "VITRINA_DAILY_BUDGET is set, but nothing is lent until VITRINA_VISITOR_MODELS names a model."
    for entry in listed:
        name, _, model = entry.partition(":")
        if why := _why_not_lent(name.strip(), model.strip()):
            yield f"{entry!r} in VITRINA_VISITOR_MODELS is not lent. {why}"


def _why_not_lent(name: str, model: str) -> str:
    names = [name for name in providers.PROVIDERS if name != "tour"]
    if name not in names:
        return f"Write provider:model, with one of {', '.join(names)}.{_suggestion(name.lower(), names)}"
    client = providers.client_for(name)
    if not model:
        return f"Name a model, as in {name}:{next(iter(client.known_models), 'model')}."
    if client.missing:
        variable = client.provider.key_variable if client.provider.default_url else client.provider.url_variable
        return f"Set {variable}." if variable else client.missing
    if not is_web_address(client.url):
        return f"{client.provider.url_variable} is not an http or https address."
    if name == "local" and model not in client.known_models:
        return f"The built-in model is called {client.known_models[0]}."
    if not budget.has_price(f"{name}:{model}", client.url):
        return f"No price is known for it, so its cost could not be counted.{_suggestion(model, client.known_models)}"
    return ""


def _home() -> Iterator[str]:
    try:
        settings.home().mkdir(mode=0o700, parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=settings.home()).close()
    except OSError as error:
        yield f"{settings.home()} cannot hold chats and files ({error.strerror}). Set VITRINA_HOME to another folder."


def _text(name: str) -> str:
    return os.environ.get(name, "").strip()


def _suggestion(word: str, known: list[str] | tuple[str, ...]) -> str:
    return "".join(f" Did you mean {close}?" for close in get_close_matches(word, known, 1) if close != word)
