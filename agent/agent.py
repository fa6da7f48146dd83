"""An agent: a set-up together with its real tools and its provider."""

import asyncio
import inspect
from collections.abc import Awaitable, Callable, Sequence
from concurrent.futures import Future
from contextvars import ContextVar
from dataclasses import replace
from datetime import datetime, tzinfo
from functools import cached_property
from queue import SimpleQueue
from typing import Any

from vitrina.agent import event_loop, providers
from vitrina.agent.actions import undecided_calls
from vitrina.agent.chat import Chat
from vitrina.agent.config import Config
from vitrina.agent.errors import Fault
from vitrina.agent.hosting import limits
from vitrina.agent.live_updates import until_idle
from vitrina.agent.paging import read_result
from vitrina.agent.providers.base import Provider
from vitrina.agent.storage.inbox import Reader
from vitrina.agent.storage.state import State
from vitrina.agent.tool import Tool, tool
from vitrina.agent.transcript import Call, Decision, Setup, Turn

_asking: ContextVar[tuple["Agent", ...]] = ContextVar("asking", default=())


class Agent:
    """`model` is "provider:model". Other keywords change the fields of `config`, such as `system` or `max_steps`.

    `login` is a provider that has been given a key; by default the environment's is used.
    """

    def __init__(
        self,
        model: str = "",
        tools: Sequence[Tool | Callable[..., object]] = (),
        *,
        config: Config | None = None,
        max_seconds: float = 300,
        timezone: tzinfo | None = None,
        login: Provider | None = None,
        reader: Reader | None = None,
        **changes: Any,
    ) -> None:
        config = config or Config()
        self.config = replace(config, model=model or config.model or providers.default_model(), **changes)
        self.max_seconds, self.timezone, self.reader = max_seconds, timezone, reader
        self.provider = login or providers.find(self.config.model)()
        owner = self.provider.access.owner
        if not owner:
            self.config = replace(self.config, max_steps=min(self.config.max_steps, limits.VISITOR_STEPS))
        made = [each if isinstance(each, Tool) else tool(each) for each in tools]
        allowed = [each for each in made if owner or not each.owner_only]
        self.offered = {each.name: each for each in [*allowed, read_result]} if allowed else {}
        self._today = datetime.now(timezone)
        self._turn_lock = event_loop.PerProcess(asyncio.Lock)

    def __call__(self, config: Config) -> "Agent":
        """As the source of a chat's agents, it always offers itself."""
        return self

    async def setup(self) -> Setup:
        """What the model will be sent besides the history. Raises Fault if the provider cannot be used."""
        config = self.config
        model, traits = await self.provider.describe(config.model.partition(":")[2])
        rules = f"Answer in the person's language. Today is {self._today:%A, %Y-%m-%d}."
        return Setup(
            model=f"{self.provider.name}:{model}",
            system=f"{config.system.strip()}\n\n{rules}".strip(),
            tools=tuple(each.spec for each in self.offered.values()),
            max_tokens=min(config.max_tokens, traits.window // 4, traits.max_tokens or config.max_tokens),
            window=traits.window,
            effort=config.effort,
            temperature=config.temperature if self.provider.takes_temperature(model) else None,
            images=traits.images,
            config=replace(config, set_aside={}),
        )

    @cached_property
    def chat(self) -> Chat:
        """The conversation that `ask` remembers."""
        return Chat.temporary(self.provider.access, State(config=self.config.with_only(self.offered)))

    def ask(self, text: str, approve: Callable[[Call], bool] = lambda call: False) -> str:
        """Run one turn and return the answer. Raises Fault if the turn ends without one, and Ctrl-C stops it.

        `approve` is asked about each call that needs it. Questions that are asked at the same time take turns.
        """
        if event_loop.is_on_loop():
            raise RuntimeError("`agent.ask` would block every chat here. Use `await agent.ask_async(text)`.")
        questions: SimpleQueue[tuple[Call, Future[bool]] | None] = SimpleQueue()

        def ask_this_thread(call: Call) -> Future[bool]:
            questions.put((call, answer := Future[bool]()))
            return answer

        turn = event_loop.submit(self._answer(text, ask_this_thread))
        turn.add_done_callback(lambda _: questions.put(None))
        try:
            while question := questions.get():
                question[1].set_result(approve(question[0]))
            return turn.result()
        finally:
            turn.cancel()

    async def ask_async(self, text: str, approve: Callable[[Call], bool | Awaitable[bool]] = lambda call: False) -> str:
        """Like `ask`, from any event loop. `approve` may be async, and cancelling this stops the turn."""
        loop = asyncio.get_running_loop()

        async def decide(call: Call) -> bool:
            answer = approve(call)
            return await answer if inspect.isawaitable(answer) else answer

        turn = self._answer(text, lambda call: asyncio.run_coroutine_threadsafe(decide(call), loop))
        return await asyncio.wrap_future(event_loop.submit(turn))

    async def _answer(self, text: str, approve: Callable[[Call], Future[bool]]) -> str:
        if not text.strip():
            raise ValueError("The message is empty.")
        if self in _asking.get():
            raise RuntimeError("An agent's own tool cannot ask it, as it is waiting for that tool. Use another Agent.")
        _asking.set((*_asking.get(), self))
        async with self._turn_lock.get():
            turn = await self._take_turn(text, approve)
        if turn.halt:
            raise Fault(turn.halt.cause)
        return turn.answer

    async def _take_turn(self, text: str, approve: Callable[[Call], Future[bool]]) -> Turn:
        chat, self._today = self.chat, datetime.now(self.timezone)
        chat.send(text, self)
        try:
            while True:
                await until_idle(chat)
                if not chat.waiting:
                    return chat.turn
                if not (calls := undecided_calls(chat.turn)):
                    chat.resume(chat.position, self)
                elif await asyncio.wrap_future(approve(calls[0])):
                    chat.decide(Decision(calls[0].id), self)
                else:
                    chat.deny(calls[0].id, self)
        finally:
            chat.stop()
