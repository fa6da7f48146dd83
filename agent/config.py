"""A set-up: the model, prompt, tools and limits that a person chooses. It is plain data, and never holds a key."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Literal

Effort = Literal["low", "medium", "high"]

SMALL_MODEL_TOOLS = 3  # each definition costs a model on a CPU about two seconds

# Groups of Config's fields that travel together
LIMITS = "max_tokens", "effort", "temperature", "max_steps"
STEERING = "tool_choice", "output_schema"
TOOL_EDITS = "descriptions", "reworded_from", "ask_first"
ROLE = "assistant", "system", "tools", "added_tools", "toggled", *STEERING, *TOOL_EDITS


@dataclass(frozen=True)
class Config:
    """Each chat has one, and so does each assistant, each column of Compare and each `Agent`."""

    model: str = ""  # "provider:model"
    assistant: str = ""
    system: str = "You are a helpful assistant. Use your tools for facts that they can look up or work out."
    tools: tuple[str, ...] = ()  # the assistant's tools
    added_tools: bool = True  # whether the tools from tool files and MCP servers start switched on
    toggled: dict[str, bool] = field(default_factory=dict)  # the person's own switches, which win over those two
    descriptions: dict[str, str] = field(default_factory=dict)  # the person's rewordings, by "tool" or "tool.parameter"
    reworded_from: dict[str, str] = field(default_factory=dict)  # what the code said when each of those was written
    ask_first: dict[str, bool] = field(default_factory=dict)  # the person's switches, which win over a tool's `confirm`
    tool_choice: str = ""  # for a turn's first step: "none", "required" or "tool:NAME"; blank leaves it to the model
    output_schema: str = ""  # the text of a JSON schema that the answer must fit
    max_tokens: int = 8192
    effort: Effort | None = None
    temperature: float | None = None
    max_steps: int = 10
    stepping: bool = False  # step mode
    set_aside: dict[str, Config] = field(default_factory=dict)  # each earlier assistant's prompt and tools

    def uses(self, tool: str, added: bool, small_model: bool) -> bool:
        """Whether a tool is switched on. `added` says that it is not built in."""
        exact = not self.added_tools  # the list is all that it has, so a small model gets the whole of it too
        usual = self.tools[:SMALL_MODEL_TOOLS] if small_model and not exact else self.tools
        return self.toggled.get(tool, tool in usual or (added and self.added_tools))

    def with_tools(self, names: Iterable[str], on: bool = True) -> Config:
        return replace(self, toggled=self.toggled | dict.fromkeys(names, on))

    def with_only(self, names: Iterable[str]) -> Config:
        return replace(self, tools=(), added_tools=False, toggled=dict.fromkeys(names, True))

    def with_fields_of(self, other: Config, names: Iterable[str]) -> Config:
        return replace(self, **{name: getattr(other, name) for name in names})

    def with_role_of(self, other: Config) -> Config:
        """This set-up with another's assistant, prompt and tools."""
        return self.with_fields_of(other, ROLE)

    def only_adding_approval(self) -> Config:
        """This set-up without the switches that stop a tool from asking first. Only the owner can set those."""
        return replace(self, ask_first={tool: True for tool, asks in self.ask_first.items() if asks})

    def switched_to(self, assistant: Config) -> Config:
        """Change the assistant. One that was used before comes back with the prompt and tools that it had."""
        switched = self.with_role_of(self.set_aside.get(assistant.assistant, assistant))
        return replace(switched, set_aside=self.set_aside | {self.assistant: Config().with_role_of(self)})
