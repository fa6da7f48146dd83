"""An agent as another's tool. It runs the same loop, and its transcript is kept inside its caller's.

So whatever holds for a chat holds for its sub-agents: they are saved as they go, and can wait for the person.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from vitrina.agent.actions import work_done
from vitrina.agent.config import TOOL_EDITS, Config
from vitrina.agent.conversation import Conversation
from vitrina.agent.equipment import Equipment
from vitrina.agent.errors import ToolError
from vitrina.agent.hosting import limits
from vitrina.agent.providers.client import Client
from vitrina.agent.tool import Tool, ToolContext, check_name, tool
from vitrina.agent.transcript import Entry, Json, Nested, Result, Turn, User, encodable, everything


@dataclass(frozen=True, kw_only=True)
class AgentTool(Tool):
    """A tool that hands a task to another agent. With no model in its `config`, that one uses its caller's."""

    config: Config
    tools: Callable[[], Sequence[Tool]] = field(compare=False)  # a function, as two agents can name each other
    client: Client | None = field(default=None, compare=False)

    def config_under(self, caller: Config) -> Config:
        """An assistant with no changes of its own to its tools gets the caller's. Every "Ask first" reaches down."""
        config = self.config
        if config.assistant and not (config.descriptions or config.ask_first):
            config = config.with_fields_of(caller, TOOL_EDITS)
        return replace(config, ask_first=config.ask_first | caller.only_adding_approval().ask_first)


def agent_tool(
    name: str, description: str, config: Config, tools: Callable[[], Sequence[Tool]], client: Client | None = None
) -> AgentTool:
    check_name(name)
    usual: Json = vars(replace(_ask, name=name, description=description))
    return AgentTool(**usual, config=config, tools=tools, client=client)


@tool(computed=True)
def _ask(task: str) -> str:
    """Hand a task to another agent.

    Args:
        task: What to do, with all that it needs to know. It sees nothing else of this conversation.
    """
    raise ToolError("This tool is an agent, so only a model can call it. Try `vitrina ask`, with --tools.")


class SubChat(Conversation):
    """A sub-agent's conversation. It holds nothing: its entries, files, store and limits are all its caller's."""

    def __init__(self, caller: Conversation, call_id: str) -> None:
        self.caller, self.call_id = caller, call_id
        self.path: tuple[str, ...] = (*caller.path, call_id) if isinstance(caller, SubChat) else (call_id,)
        self._turn_id = caller.state.history.last

    def __getattr__(self, name: str) -> Any:
        return getattr(self.caller, name)

    @property
    def entries(self) -> tuple[Entry, ...]:
        entries = self.state.history.turns[self._turn_id]
        for call_id in self.path:
            entries = tuple(each.entry for each in entries if each.kind == "nested" and each.call_id == call_id)
        return entries

    @property
    def context(self) -> ToolContext:
        """Its tools see the caller's transcript too, for the state of the shop and the addresses that were given."""
        outer = self.caller.context
        others = [each for each in outer.entries if not (each.kind == "nested" and each.call_id == self.call_id)]
        return replace(outer, entries=(*others, *self.entries))

    def append(self, *entries: Entry) -> None:
        self.caller.append(*(Nested(self.call_id, entry) for entry in entries))

    def begin(self, task: str) -> None:
        """Raises ToolError if this sub-agent may not start."""
        if not task.strip():
            raise ToolError("The task is empty. Say what the agent is to do.")
        if len(self.path) > limits.AGENT_LEVELS:
            raise ToolError(f"Agents can delegate only {limits.AGENT_LEVELS} levels deep. Answer with what you have.")
        whole_turn = everything(self.state.history.turns[self._turn_id])
        if sum(entry.kind == "user" and entry.from_agent for entry in whole_turn) >= limits.AGENT_RUNS:
            raise ToolError(f"A turn can delegate only {limits.AGENT_RUNS} times. Answer with what you have.")
        self.append(User(encodable(task), from_agent=True))


def equipment_for(agent: AgentTool, caller: Equipment) -> Equipment:
    """A sub-agent has its own prompt and tools, within its caller's limits and on its caller's keys."""
    model, client = agent.config.model or caller.config.model, caller.client
    if client.provider.name == "tour":  # its replies are in the same script
        model = f"{caller.config.model}/{agent.name}"
    elif agent.client and client.access.owner:
        client = agent.client
    elif model.partition(":")[0] != client.provider.name:
        client = caller.clients(model)
    config = agent.config_under(caller.config)
    steps, stepping = min(agent.config.max_steps, caller.config.max_steps), caller.config.stepping
    config = replace(config, model=model, max_steps=steps, stepping=stepping)
    return replace(caller, config=config, tools=agent.tools(), client=client)


def result_of(call_id: str, turn: Turn) -> Result:
    """What the caller gets from a sub-agent's finished turn: its answer, and none of its steps."""
    timing: Json = {"at": turn.user.at, "seconds": turn.seconds}
    if turn.halt:
        why = f"Error: The agent gave no answer. {turn.halt.cause.what}."
        return Result(call_id, "failed", why + work_done(turn), **timing)
    return Result(call_id, "done", turn.answer or "(no output)", **timing)
