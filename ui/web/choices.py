"""A tab's keys, and the choices that the person makes by hand.

A choice changes both the open chat and the defaults for new chats. Nothing else changes those defaults.
"""

from collections.abc import Callable
from dataclasses import replace
from datetime import UTC, datetime, tzinfo
from typing import Any

from vitrina.agent import providers
from vitrina.agent.chat import Chat
from vitrina.agent.config import Config
from vitrina.agent.equipment import Equipment
from vitrina.agent.hosting import limits
from vitrina.agent.hosting.access import Access
from vitrina.agent.providers.client import Client
from vitrina.agent.providers.local import Local
from vitrina.agent.providers.tour import Tour, scripts
from vitrina.agent.storage import store
from vitrina.agent.transcript import Json
from vitrina.tools.catalog import Catalog
from vitrina.tools.support import attachments
from vitrina.tools.support.assistants import DEFAULT, Assistant

PICKABLE = {name: provider for name, provider in providers.PROVIDERS.items() if provider is not Tour}
SETTINGS = ("max_tokens", "effort", "temperature", "max_steps", "stepping")
OUTPUT_TOKENS = 16, 128_000
TEMPERATURES = 0.0, 2.0


class Choices:
    """Keys live here and nowhere else. The owner's other choices are saved, and a visitor's last as long as the tab."""

    catalog: Catalog  # the session renews these two on each run
    assistants: dict[str, Assistant]

    def __init__(self, access: Access, timezone: tzinfo | None = None) -> None:
        self.access, self.timezone = access, timezone
        self.keys: dict[str, str] = {}
        self.urls: dict[str, str] = {}
        self.regions: dict[str, str] = {}
        self._descriptions: dict[str, str] = {}  # the rewordings that this tab's new chats start with
        self._unsaved: Json = {}
        self._usual_model = ""
        self._clients: dict[str, tuple[list[str], Client]] = {}

    def become(self, access: Access) -> None:
        self.access, self._clients = access, {}

    def client(self, model: str) -> Client:
        """The tab's client for a model's provider. It is kept until its key, address or region changes."""
        name = model.partition(":")[0]
        typed = [fields.get(name, "").strip() for fields in (self.keys, self.urls, self.regions)]
        if (known := self._clients.get(name)) is None or known[0] != typed:
            known = self._clients[name] = typed, providers.client_for(name, self.access, *typed)
            known[1].timezone = self.timezone or UTC
        return known[1]

    # Turning a set-up into something that runs.

    def starting_config(self) -> Config:
        defaults = self._defaults()
        self._usual_model = f"{defaults['provider']}:{defaults['models'].get(defaults['provider'], '')}"
        settings = {name: defaults[name] for name in SETTINGS if name in defaults}
        config = self._assistant_config(defaults.get("assistant", DEFAULT), defaults)
        return replace(config, model=self._usual_model, descriptions=self._descriptions, **settings)

    def usable(self, config: Config) -> Config:
        """A chat's set-up as the sidebar shows it and a request uses it. One from elsewhere may need filling in."""
        model = config.model if config.model.partition(":")[0] in PICKABLE else self._usual_model
        same_prompt = (name for name, each in self.assistants.items() if each.system.strip() == config.system)
        return replace(
            config,
            model=f"{Local.name}:" if model.partition(":")[0] == Local.name else model,  # it has only one model
            assistant=config.assistant or next(same_prompt, DEFAULT),
            max_tokens=_within(config.max_tokens, *OUTPUT_TOKENS),
            max_steps=_within(config.max_steps, 1, limits.most_steps(self.access)),
            temperature=None if config.temperature is None else _within(config.temperature, *TEMPERATURES),
        )

    def named_in_full(self, model: str) -> str:
        """The model as "provider:id". A blank id becomes the provider's default, if that is known yet."""
        name, _, id = model.partition(":")
        return f"{name}:{id or next(iter(self.client(name).known_models), '')}"

    def pin_model(self, chat: Chat) -> None:
        """Write the model that the sidebar shows into the chat, as a provider's default can change."""
        model = self.named_in_full(self.usable(chat.config).model)
        chat.configure(lambda config: replace(self.usable(config), model=model))

    def equip(self, config: Config) -> Equipment:
        """What a set-up runs with: this tab's keys and tools as they are now. A tour uses only its own tools."""
        name, _, id = config.model.partition(":")
        tour = scripts().get(id) if name == Tour.name else None
        usable = self.usable(config)
        model = config.model if name == Tour.name else self.named_in_full(usable.model)
        client = self.client(model)
        on = self.catalog.switched_on(config, client.provider.small)
        tools = [tool for tool in on if not tour or tool.name in tour.tools]
        today = datetime.now(self.timezone).date()
        return Equipment(replace(usable, model=model), tools, client, attachments, today, clients=self.client)

    # What the person does by hand.

    def pick_model(self, chat: Chat, provider: str, id: str | None = None) -> None:
        """Without an id, it is the model that was last picked for that provider."""
        models = self._defaults()["models"]
        id = models.get(provider, "") if id is None else id.strip()
        patch = {"provider": provider, "models": models | {provider: id}, "host_default": providers.default_model()}
        self._choose(chat, lambda config: replace(config, model=f"{provider}:{id}"), patch)

    def set_key(self, chat: Chat, provider: str, key: str) -> None:
        """The model that shows stays, though another key may have another default. For a visitor, new chats keep it."""
        if not self.client(provider).missing:
            self.pin_model(chat)
            if not self.access.owner and chat.config.model.partition(":")[0] == provider:
                self.pick_model(chat, provider, chat.config.model.partition(":")[2])
        self.keys[provider] = key

    def pick_assistant(self, chat: Chat, name: str) -> None:
        assistant = self._assistant_config(name, self._defaults())
        self._choose(chat, lambda config: config.switched_to(replace(assistant, assistant=name)), {"assistant": name})

    def reset_assistant(self, chat: Chat, name: str) -> None:
        patch = {"prompts": {name: None}, "toggled": {name: None}}
        self._choose(chat, lambda config: config.with_role_of(self.assistants[name].config), patch)

    def toggle(self, chat: Chat, tool: str, on: bool) -> None:
        assistants = {self._defaults().get("assistant", DEFAULT), self.usable(chat.config).assistant}
        patch = {"toggled": {name: {tool: on} for name in assistants}}
        self._choose(chat, lambda config: config.with_tools([tool], on), patch)

    def set_prompt(self, chat: Chat, text: str) -> None:
        patch = {"prompts": {self.usable(chat.config).assistant: text}}
        self._choose(chat, lambda config: replace(config, system=text), patch)

    def set(self, chat: Chat, setting: str, value: Any) -> None:
        self._choose(chat, lambda config: replace(config, **{setting: value}), {setting: value})

    def reword(self, chat: Chat, tool: str, text: str) -> None:
        """A blank text, or the tool's own, undoes it."""
        patch = {tool: text if text.strip() and text != self.catalog.tools[tool].description else None}
        self._descriptions = store.patched(self._descriptions, patch)
        chat.configure(lambda config: replace(config, descriptions=store.patched(config.descriptions, patch)))

    def _choose(self, chat: Chat, change: Callable[[Config], Config], patch: Json) -> None:
        chat.configure(lambda config: change(self.usable(config)))
        if self.access.owner:
            store.current().prefer(self.access.user, patch)
        else:
            self._unsaved = store.patched(self._unsaved, patch)

    def _defaults(self) -> Json:
        """What the person last chose. A default model that the host has changed since then wins over their pick."""
        chosen = store.current().preferences(self.access.user) if self.access.owner else self._unsaved
        chosen, host = {"models": {}} | chosen, providers.default_model()
        if chosen.get("host_default") == host and chosen.get("provider") in PICKABLE:
            return chosen
        name, _, id = host.partition(":")
        if name not in PICKABLE:
            name, id = "anthropic", ""
        if not self.access.owner and providers.client_for(name, self.access).missing:
            lent = (name for name in PICKABLE if not providers.client_for(name, self.access).missing)
            name, id = next(lent, "anthropic"), ""
        models = {name: id} if id and not self.client(name).credentials.sponsored else {}
        return store.patched(chosen, {"provider": name, "models": models})

    def _assistant_config(self, name: str, defaults: Json) -> Config:
        config = self.assistants.get(name, self.assistants[DEFAULT]).config
        return replace(
            config,
            system=defaults.get("prompts", {}).get(config.assistant, config.system),
            toggled=defaults.get("toggled", {}).get(config.assistant, {}),
        )


def _within(value: Any, least: Any, most: Any) -> Any:
    return max(least, min(value, most))
