"""What it takes to run a set-up. A set-up only names its model and tools; this holds the real ones."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from functools import cached_property
from typing import Protocol

from pydantic import BaseModel

from vitrina.agent import output_schema, providers, tool_choice
from vitrina.agent.config import Config
from vitrina.agent.errors import Fault
from vitrina.agent.event_loop import in_thread
from vitrina.agent.hosting import budget
from vitrina.agent.paging import read_result
from vitrina.agent.providers.client import Client
from vitrina.agent.rewording import reworded
from vitrina.agent.storage.inbox import Reader
from vitrina.agent.tool import Tool
from vitrina.agent.transcript import Setup


@dataclass(frozen=True)
class Equipment:
    config: Config
    tools: Sequence[Tool]
    client: Client
    reader: Reader | None = None  # reads attached files
    today: date = field(default_factory=date.today)
    max_seconds: float = 300
    clients: Callable[[str], Client] = providers.client_for  # the same person's, for a sub-agent on another provider
    output_models: Mapping[str, type[BaseModel]] = field(default_factory=dict)  # those that check answers, by schema

    @cached_property
    def offered(self) -> dict[str, Tool]:
        """The tools that the model is told about. `read_result` comes with any other."""
        allowed = [tool for tool in self.tools if self.client.access.owner or not tool.owner_only]
        return {tool.name: reworded(tool, self.config) for tool in [*allowed, read_result]} if allowed else {}

    async def setup(self) -> Setup:
        """What the model will be sent besides the messages. Raises Fault or Refused if the provider cannot be used."""
        config, provider = self.config, self.client.provider
        with self.client.worded_for_its_user():
            model, traits = await self.client.describe(config.model.partition(":")[2])
        rules = f"Answer in the person's language. Today is {self.today:%A, %Y-%m-%d}."
        setup = Setup(
            model=f"{provider.name}:{model}",
            system=f"{config.system.strip()}\n\n{rules}".strip(),
            tools=tuple(tool.spec for tool in self.offered.values()),
            max_tokens=min(config.max_tokens, traits.window // 4, traits.max_tokens or config.max_tokens),
            window=traits.window,
            effort=config.effort,
            temperature=config.temperature if provider.takes_temperature(model) else None,
            images=traits.images,
            config=replace(config, set_aside={}),
        )
        if provider.name != "tour":  # a script cannot be steered
            setup = await self._steered(setup, model)
        return budget.bounded(setup) if self.client.credentials.sponsored else setup

    async def _steered(self, setup: Setup, model: str) -> Setup:
        """The setup with the person's tool choice and output schema, as far as the provider takes them."""
        provider, schema = self.client.provider, self.config.output_schema.strip()
        if choice := tool_choice.parse(self.config.tool_choice):
            setup = replace(setup, tool_choice=choice, choice_enforced=provider.takes_tool_choice(model, choice))
        if not schema:
            return setup
        owner = self.client.access.owner
        if schema not in self.output_models and (why := await in_thread(output_schema.why_unusable, schema, owner)):
            raise Fault(why)
        system = f"{setup.system}\n\n{output_schema.instruction(schema)}"
        format = await in_thread(provider.output_format, schema)
        return replace(setup, system=system, output_schema=schema, output_format=format)


class Actor(Protocol):
    """Whoever acts on a chat, which is a browser tab or a script. The keys and the tools are theirs."""

    def equip(self, config: Config) -> Equipment: ...
