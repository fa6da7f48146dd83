"""`Agent` is the way to use Vitrina from a script: give it a model and some tools, and ask."""

import asyncio
import inspect
from collections.abc import Awaitable, Callable, Sequence
from concurrent.futures import Future
from contextvars import ContextVar
from dataclasses import replace
from datetime import date
from functools import cached_property
from queue import SimpleQueue
from typing import Any

from vitrina.agent import event_loop, providers
from vitrina.agent.actions import undecided_calls
from vitrina.agent.chat import Chat
from vitrina.agent.config import Config
from vitrina.agent.delegation import agent_tool
from vitrina.agent.equipment import Equipment
from vitrina.agent.errors import Fault
from vitrina.agent.live_updates import until_idle
from vitrina.agent.providers.client import Client
from vitrina.agent.storage.inbox import Reader
from vitrina.agent.storage.state import State
from vitrina.agent.tool import Tool, tool
from vitrina.agent.transcript import Call, Decision, Turn, unrun

_asking: ContextVar[tuple[Agent, ...]] = ContextVar("asking", default=())


class Agent:
    """One conversation. `model` is "provider:model", and each of `tools` is a typed function or a `Tool`.

    Other keywords set the fields of `Config`, such as `system` or `max_steps`. Keys come from the environment, unless
    you pass a `client` from `providers.client_for`.
    """

    def __init__(
        self,
        model: str = "",
        tools: Sequence[Tool | Callable[..., object]] = (),
        *,
        config: Config | None = None,
        max_seconds: float = Equipment.max_seconds,
        client: Client | None = None,
        reader: Reader | None = None,
        **changes: Any,
    ) -> None:
        config = config or Config()
        self._as_told = replace(config, model=model or config.model, **changes), client
        config = replace(config, model=model or config.model or providers.default_model(), **changes)
        made = [each if isinstance(each, Tool) else tool(each) for each in tools]
        client = client or providers.client_for(config.model)
        self.equipment = Equipment(config, made, client, reader, max_seconds=max_seconds)
        self._turn_lock = event_loop.PerProcess(asyncio.Lock)

    @cached_property
    def chat(self) -> Chat:
        """The conversation so far. `chat.entries` is its transcript."""
        equipment = self.equipment
        return Chat.temporary(equipment.client.access, State(config=equipment.config.with_only(equipment.offered)))

    def equip(self, config: Config) -> Equipment:
        """The chat calls this. Unlike a browser tab, an agent always has the same model and tools."""
        return self.equipment

    def as_tool(self, name: str, description: str) -> Tool:
        """This agent as a tool for another. Each call starts afresh, and an agent given no model uses its caller's."""
        config, client = self._as_told
        return agent_tool(name, description, config, lambda: self.equipment.tools, client)

    def ask(self, text: str, approve: Callable[[Call], bool] = lambda call: False) -> str:
        """Run one turn and return the answer. Raises Fault if the turn ends without one, and Ctrl-C stops it.

        `approve` decides on each call that needs approval. Questions from several threads are answered one at a time.
        """
        if event_loop.is_on_loop():
            raise RuntimeError("`agent.ask` would block every chat here. Use `await agent.ask_async(text)`.")
        questions: SimpleQueue[tuple[Call, Future[bool]] | None] = SimpleQueue()

        def ask_this_thread(call: Call) -> Future[bool]:
            answer = Future[bool]()
            questions.put((call, answer))
            return answer

        turn = event_loop.submit(self._answer(text, ask_this_thread))
        turn.add_done_callback(lambda _: questions.put(None))
        try:
            while question := questions.get():
                call, answer = question
                answer.set_result(approve(call))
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
        chat, self.equipment = self.chat, replace(self.equipment, today=date.today())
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
                    chat.decide(unrun(calls[0].id, "denied"), self)
        finally:
            chat.stop()
