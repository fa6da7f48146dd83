"""An agent: a model, its tools and its limits."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import datetime, tzinfo
from functools import cached_property

from agent import limits, providers
from agent.actions import undecided_calls
from agent.chat import Chat
from agent.faults import Fault
from agent.paging import read_result
from agent.providers.base import Provider
from agent.toolkit import Tool, tool
from agent.transcript import Call, Decision, Effort, Setup
from agent.watch import frames

SYSTEM = "You are a helpful assistant. Use your tools for facts that they can look up or work out."
MAX_TOKENS = 8192
MAX_STEPS = 10


@dataclass
class Agent:
    """`model` is "provider:model". A turn keeps the agent that it began with, so build a new one to change it.

    `login` is a provider that has been given a key; by default the environment's is used.
    """

    model: str = field(default_factory=providers.default_model)
    tools: Sequence[Tool | Callable[..., object]] = ()
    system: str = SYSTEM
    max_tokens: int = MAX_TOKENS
    effort: Effort | None = None
    temperature: float | None = None
    max_steps: int = MAX_STEPS
    max_seconds: float = 300
    stepping: bool = False
    timezone: tzinfo | None = None
    login: Provider | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        self.provider = self.login or providers.find(self.model)()
        if not self.provider.access.owner:
            self.max_steps = min(self.max_steps, limits.VISITOR_STEPS)
        tools = [each if isinstance(each, Tool) else tool(each) for each in self.tools]
        allowed = [each for each in tools if self.provider.access.owner or not each.owner_only]
        self.offered = {each.name: each for each in [*allowed, read_result]} if allowed else {}
        self._today = datetime.now(self.timezone)

    async def setup(self) -> Setup:
        """What the model will be sent besides the history. Raises Fault if the provider cannot be used."""
        model, traits = await self.provider.describe(self.model.partition(":")[2])
        rules = f"Answer in the person's language. Today is {self._today:%A, %Y-%m-%d}."
        return Setup(
            model=f"{self.provider.name}:{model}",
            system=f"{self.system.strip()}\n\n{rules}".strip(),
            tools=tuple(each.spec for each in self.offered.values()),
            max_tokens=min(self.max_tokens, traits.window // 4, traits.max_tokens or self.max_tokens),
            window=traits.window,
            effort=self.effort,
            temperature=self.temperature if self.provider.takes_temperature(model) else None,
            images=traits.images,
        )

    @cached_property
    def chat(self) -> Chat:
        """The conversation that `ask` remembers."""
        return Chat.temporary(self.provider.access)

    def ask(self, text: str, approve: Callable[[Call], bool] = lambda call: False) -> str:
        """Run one turn and return the answer. Raises Fault if the turn ends without one.

        `approve` is asked about each call that needs it.
        """
        if not text.strip():
            raise ValueError("The message is empty.")
        self._today = datetime.now(self.timezone)
        self.chat.send(text, self)
        self.finish(approve)
        if halt := self.chat.turn.halt:
            raise Fault(halt.text)
        return self.chat.turn.answer

    def finish(self, approve: Callable[[Call], bool], on_frame: Callable[[], None] = lambda: None) -> None:
        """See the open turn through. Ctrl-C stops it."""
        chat = self.chat
        try:
            while True:
                for _ in frames(chat):
                    on_frame()
                if not chat.waiting:
                    return
                if call := next(iter(undecided_calls(chat.turn)), None):
                    chat.decide(Decision(call.id)) if approve(call) else chat.deny(call.id)
                else:
                    chat.resume(self)
        finally:
            chat.stop()
