"""A tab's keys, and the choices that the person makes by hand.

A choice changes both the open chat and the defaults for new chats. Nothing else changes those defaults.
"""

from collections.abc import Callable
from dataclasses import replace
from datetime import UTC, datetime, tzinfo
from typing import Any

from vitrina.agent import providers, rewording
from vitrina.agent.chat import Chat
from vitrina.agent.config import LIMITS, TOOL_EDITS, Config
from vitrina.agent.equipment import Equipment
from vitrina.agent.errors import Refused
from vitrina.agent.hosting import limits
from vitrina.agent.hosting.access import Access
from vitrina.agent.providers.client import Client
from vitrina.agent.providers.local import Local
from vitrina.agent.providers.tour import Tour, scripts
from vitrina.agent.storage import store
from vitrina.agent.transcript import Json
from vitrina.tools.catalog import Catalog
from vitrina.tools.support import attachments
from vitrina.tools.support.assistants import DEFAULT, Assistant, starting_assistant
from vitrina.ui.web.remembered import Remembered, assistant_patch, model_patch

PICKABLE = {name: provider for name, provider in providers.PROVIDERS.items() if provider is not Tour}
SETTINGS = *LIMITS, "stepping"
OUTPUT_TOKENS = 16, 128_000
TEMPERATURES = 0.0, 2.0
VISITOR_REWORDING = 100_000  # characters in all
SHARED = ""  # in place of an assistant's name: the changes to tools that hold for all which have none of their own


class Choices:
    """Keys live here and nowhere else. The owner's other choices are saved, and a visitor's last as long as the tab."""

    catalog: Catalog  # the session renews these two on each run
    assistants: dict[str, Assistant]

    def __init__(self, access: Access, timezone: tzinfo | None = None) -> None:
        self.access, self.timezone = access, timezone
        self.keys: dict[str, str] = {}
        self.urls: dict[str, str] = {}
        self.regions: dict[str, str] = {}
        self._remembered = Remembered()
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
        config = self._assistant_config(defaults.get("assistant", DEFAULT), defaults)
        chosen = {name: defaults.get(name, getattr(Config, name)) for name in SETTINGS}
        return replace(config, model=self._usual_model, **chosen)

    def usable(self, config: Config) -> Config:
        """A chat's set-up as the sidebar shows it and a request uses it. One from elsewhere may need filling in."""
        model = config.model if config.model.partition(":")[0] in PICKABLE else self._usual_model
        same_prompt = (name for name, each in self.assistants.items() if each.system.strip() == config.system)
        return replace(
            config if self.access.owner else config.only_adding_approval(),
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

    def after_reset(self, config: Config) -> Config:
        """A set-up with all that its assistant's file says."""
        assistant = self.assistants[config.assistant]
        reset = _with_model_and_limits(config.with_role_of(assistant.config), assistant)
        return reset if assistant.edits_tools else reset.with_fields_of(config, TOOL_EDITS)

    # What the person does by hand.

    def pick_model(self, chat: Chat, provider: str, id: str | None = None) -> None:
        """Without an id, it is the model that was last picked for that provider."""
        models = self._defaults()["models"]
        model = f"{provider}:{models.get(provider, '') if id is None else id.strip()}"
        self._choose(chat, lambda config: replace(config, model=model), model_patch(model, models))

    def set_key(self, chat: Chat, provider: str, key: str) -> None:
        """The model that shows stays, though another key may have another default. For a visitor, new chats keep it."""
        if not self.client(provider).missing:
            self.pin_model(chat)
            if not self.access.owner and chat.config.model.partition(":")[0] == provider:
                self.pick_model(chat, provider, chat.config.model.partition(":")[2])
        self.keys[provider] = key

    def pick_assistant(self, chat: Chat, name: str) -> None:
        role = replace(self._assistant_config(name, self._defaults()), assistant=name)
        assistant = self.assistants.get(name) or Assistant(name, role.system)  # its file may be gone

        def switch(config: Config) -> Config:
            switched = _with_model_and_limits(config.switched_to(role), assistant)
            both_share = self._editor(config.assistant) == self._editor(name)
            return switched.with_fields_of(config, TOOL_EDITS) if both_share else switched

        self._choose(chat, switch, {"assistant": name} | assistant_patch(assistant))

    def reset_assistant(self, chat: Chat, name: str) -> None:
        patch = {kind: {name: None} for kind in ("prompts", "toggled", "tool_edits")}
        patch |= assistant_patch(self.assistants[name])
        self._choose(chat, lambda config: self.after_reset(replace(config, assistant=name)), patch)

    def toggle(self, chat: Chat, tool: str, on: bool) -> None:
        assistants = {self._defaults().get("assistant", DEFAULT), self.usable(chat.config).assistant}
        patch = {"toggled": {name: {tool: on} for name in assistants}}
        self._choose(chat, lambda config: config.with_tools([tool], on), patch)

    def set_prompt(self, chat: Chat, text: str) -> None:
        patch = {"prompts": {self.usable(chat.config).assistant: text}}
        self._choose(chat, lambda config: replace(config, system=text), patch)

    def set(self, chat: Chat, setting: str, value: Any) -> None:
        self._choose(chat, lambda config: replace(config, **{setting: value}), {setting: value})

    def reword(self, chat: Chat, key: str, text: str) -> None:
        """`key` is one of agent/rewording.py's. A blank text, or the code's own, undoes it."""
        tool = self.catalog.tools.get(key.partition(".")[0])
        if not tool or (own := rewording.descriptions(tool).get(key)) is None:
            raise Refused("That tool has changed or gone, so it was not reworded.")
        if text.strip() and text != own:
            self._edit_tools(chat, descriptions={key: text}, reworded_from={key: own})
        else:
            self._edit_tools(chat, descriptions={key: None}, reworded_from={key: None})

    def set_ask_first(self, chat: Chat, tool: str, asks: bool) -> None:
        """Only a difference from the code is kept, so a `confirm=True` that is added later takes effect."""
        as_in_code = tool in self.catalog.tools and asks == self.catalog.tools[tool].confirm
        self._edit_tools(chat, ask_first={tool: None if as_in_code else asks})

    def _edit_tools(self, chat: Chat, **patch: Json) -> None:
        def edited(config: Config) -> Config:
            changes: Json = {name: store.patched(getattr(config, name), patch[name]) for name in patch}
            return replace(config, **changes)

        assistant, defaults = self.usable(chat.config).assistant, self._defaults()
        usual, editor = self._assistant_config(assistant, defaults), self._editor(assistant)
        if not self.access.owner and any(patch.get("descriptions", {}).values()):
            _check_size(edited(usual), edited(chat.config))
        # The first change also copies those in the assistant's file, so that each of them can be undone.
        copied = {} if editor in defaults.get("tool_edits", {}) else vars(usual)
        change = {name: copied.get(name, {}) | patch.get(name, {}) for name in TOOL_EDITS}
        self._choose(chat, edited, {"tool_edits": {editor: change}})

    def _editor(self, assistant: str) -> str:
        """The name under which rewordings and "Ask first" are kept while this assistant is in use."""
        return assistant if assistant in self.assistants and self.assistants[assistant].edits_tools else SHARED

    def _choose(self, chat: Chat, change: Callable[[Config], Config], patch: Json) -> None:
        chat.configure(lambda config: change(self.usable(config)))
        self._remembered.change(self.access, self.assistants.get(starting_assistant()), patch)

    def _defaults(self) -> Json:
        """What the person last chose. A default model that the host has changed since then wins over their pick."""
        chosen = self._remembered.read(self.access, self.assistants.get(starting_assistant()))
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
            **defaults.get("tool_edits", {}).get(self._editor(config.assistant), {}),
        )


def _with_model_and_limits(config: Config, assistant: Assistant) -> Config:
    config = replace(config, model=assistant.model or config.model)
    return config.with_fields_of(assistant.config, LIMITS) if assistant.limits else config


def _check_size(*configs: Config) -> None:
    for config in configs:
        if sum(map(len, [*config.descriptions.values(), *config.reworded_from.values()])) > VISITOR_REWORDING:
            raise Refused(f"Your rewordings can hold {VISITOR_REWORDING:,} characters in all. Undo some first.")


def _within(value: Any, least: Any, most: Any) -> Any:
    return max(least, min(value, most))
