"""What the person has picked in the sidebar, and the agent that it adds up to."""

from dataclasses import asdict, dataclass, field, fields, replace
from datetime import tzinfo

from agent import Agent, Tool, providers
from agent.access import Access
from agent.agent import MAX_STEPS, MAX_TOKENS
from agent.providers.base import Provider
from agent.providers.tour import Tour, scripts
from agent.transcript import Effort, Json
from tools.assistants import DEFAULT, Assistant
from tools.catalog import Catalog

PICKABLE = {name: provider for name, provider in providers.PROVIDERS.items() if provider is not Tour}


@dataclass
class Preferences:
    """The choices that are saved for the owner. None of them is a secret."""

    provider: str = "anthropic"
    models: dict[str, str] = field(default_factory=dict)
    assistant: str = DEFAULT
    toggled: dict[str, bool] = field(default_factory=dict)  # the tools that the person has switched
    system: str | None = None  # if it is not the assistant's
    max_tokens: int = MAX_TOKENS
    effort: Effort | None = None
    temperature: float | None = None
    max_steps: int = MAX_STEPS
    host_default: str = ""  # the default model when these were saved: a new default wins over them


class Choices:
    """One session's settings. Keys live here and nowhere else."""

    def __init__(self, access: Access, saved: Json) -> None:
        self.access = access
        self.preferences = Preferences(**{f.name: saved[f.name] for f in fields(Preferences) if f.name in saved})
        self.keys: dict[str, str] = {}
        self.urls: dict[str, str] = {}
        self.descriptions: dict[str, str] = {}  # tools that the person has reworded
        self.stepping = False
        self.timezone: tzinfo | None = None
        self._logins: dict[str, tuple[tuple[str, str], Provider]] = {}
        default = providers.default_model()
        if default != self.preferences.host_default or self.preferences.provider not in PICKABLE:
            self._start_with(default)
        if not access.owner and self.provider.missing:
            self._start_with(next((name for name in PICKABLE if self.login(name).sponsored), "anthropic"))
        self.preferences.host_default = default

    def _start_with(self, model: str) -> None:
        name, _, id = model.partition(":")
        self.preferences.provider = name if name in PICKABLE else "anthropic"
        if id and name in PICKABLE and not self.login(name).sponsored:
            self.preferences.models[name] = id

    def become(self, access: Access) -> None:
        self.access, self._logins = access, {}

    def to_save(self) -> Json:
        return asdict(self.preferences)

    def login(self, name: str) -> Provider:
        """The session's way to a provider, kept for as long as its key and address stay the same."""
        typed = self.keys.get(name, "").strip(), self.urls.get(name, "").strip()
        if name not in self._logins or self._logins[name][0] != typed:
            self._logins[name] = typed, providers.PROVIDERS[name](self.access, *typed)
        return self._logins[name][1]

    @property
    def provider(self) -> Provider:
        return self.login(self.preferences.provider)

    def model_of(self, name: str) -> str:
        """The model that the person picked for a provider, or else its default, or "" if that is not known yet."""
        return self.preferences.models.get(name) or next(iter(self.login(name).known_models), "")

    @property
    def model(self) -> str:
        return f"{self.preferences.provider}:{self.model_of(self.preferences.provider)}"

    def is_on(self, name: str, assistant: Assistant, catalog: Catalog) -> bool:
        usual = assistant.starting_tools(self.provider.small)
        return self.preferences.toggled.get(name, name in catalog.added or name in usual)

    def adopt(self, agent: Agent, assistant: Assistant, catalog: Catalog) -> None:
        """Take over an agent's model, tools and prompt."""
        if agent.provider.name in PICKABLE:
            self._start_with(agent.model)
            self.preferences.system = None if agent.system == assistant.system else agent.system
            for name in catalog.tools:
                if self.is_on(name, assistant, catalog) != (name in agent.offered):
                    self.preferences.toggled[name] = name in agent.offered

    def reworded(self, tool: Tool) -> Tool:
        return replace(tool, description=self.descriptions[tool.name]) if tool.name in self.descriptions else tool

    def agent(self, assistant: Assistant, catalog: Catalog, model: str = "") -> Agent:
        """An agent with these choices, and with another model if one is named. A tour brings its own tools."""
        model, chosen = model or self.model, self.preferences
        provider, id = providers.find(model).name, model.partition(":")[2]
        tour = scripts().get(id) if provider == Tour.name else None
        on = [name for name in catalog.tools if (name in tour.tools if tour else self.is_on(name, assistant, catalog))]
        return Agent(
            model,
            [self.reworded(catalog.tools[name]) for name in on],
            assistant.system if chosen.system is None else chosen.system,
            max_tokens=chosen.max_tokens,
            effort=chosen.effort,
            temperature=chosen.temperature,
            max_steps=MAX_STEPS if tour else chosen.max_steps,
            stepping=self.stepping,
            timezone=self.timezone,
            login=self.login(provider),
        )
