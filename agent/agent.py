"""`Agent` is the way to use Vitrina from a script: give it a model and some tools, and ask."""

import asyncio
import inspect
import json
import warnings
from collections.abc import Awaitable, Callable, Sequence
from concurrent.futures import Future
from contextvars import ContextVar
from dataclasses import replace
from datetime import date
from functools import cached_property, partial
from queue import SimpleQueue
from typing import Any, overload

from pydantic import BaseModel

from vitrina.agent import event_loop, output_schema, providers, tool_choice
from vitrina.agent.actions import undecided_calls
from vitrina.agent.chat import Chat
from vitrina.agent.config import Config
from vitrina.agent.delegation import agent_tool
from vitrina.agent.equipment import Equipment
from vitrina.agent.errors import Fault, Refused
from vitrina.agent.live_updates import until_idle
from vitrina.agent.providers.client import Client
from vitrina.agent.storage.inbox import Reader
from vitrina.agent.storage.state import State
from vitrina.agent.tool import Tool, tool
from vitrina.agent.transcript import Call, Decision, Turn, unrun

type Approve = Callable[[Call], bool]
type ApproveAsync = Callable[[Call], bool | Awaitable[bool]]

_asking: ContextVar[tuple[Agent, ...]] = ContextVar("asking", default=())


class Agent:
    """One conversation. `model` is "provider:model", and each of `tools` is anything that `tool` takes.

    Other keywords set the fields of `Config`, such as `system`, `max_steps` or `output_schema`. `tool_choice` is
    "auto", "none", "required" or a tool's name. Keys come from the environment, unless you pass a `client` from
    `providers.client_for`.
    """

    def __init__(
        self,
        model: str = "",
        tools: Sequence[object] = (),
        *,
        config: Config | None = None,
        max_seconds: float = Equipment.max_seconds,
        client: Client | None = None,
        reader: Reader | None = None,
        **changes: Any,
    ) -> None:
        config = config or Config()
        made = [tool(each) for each in tools]
        config = _checked(replace(config, model=model or config.model, **changes), made)
        self._as_told = config, client
        config = replace(config, model=config.model or providers.default_model())
        # With no model it can still be a tool, which borrows its caller's. Its own client is then never used.
        self._has_model = bool(config.model or client)
        client = client or providers.client_for(config.model or "compatible")
        clients = partial(providers.client_for, access=client.access)  # a visitor's sub-agents are a visitor's too
        self.equipment = Equipment(config, made, client, reader, max_seconds=max_seconds, clients=clients)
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

    @overload
    def ask(self, text: str, approve: Approve = ...) -> str: ...
    @overload
    def ask[T: BaseModel](self, text: str, approve: Approve = ..., *, output: type[T]) -> T: ...
    def ask(
        self, text: str, approve: Approve = lambda call: False, *, output: type[BaseModel] | None = None
    ) -> str | BaseModel:
        """Run one turn and return the answer. Raises Fault if the turn ends without one, and Ctrl-C stops it.

        `approve` decides on each call that needs approval. Questions from several threads are answered one at a time.
        With a Pydantic model as `output`, the answer is an instance of it.
        """
        if event_loop.is_on_loop():
            raise RuntimeError("`agent.ask` would block every chat here. Use `await agent.ask_async(text)`.")
        questions: SimpleQueue[tuple[Call, Future[bool]] | None] = SimpleQueue()

        def ask_this_thread(call: Call) -> Future[bool]:
            answer = Future[bool]()
            questions.put((call, answer))
            return answer

        turn = event_loop.submit(self._answer(text, ask_this_thread, output))
        turn.add_done_callback(lambda _: questions.put(None))
        try:
            while question := questions.get():
                call, answer = question
                answer.set_result(approve(call))
            return _returned(turn.result(), output)
        finally:
            turn.cancel()

    @overload
    async def ask_async(self, text: str, approve: ApproveAsync = ...) -> str: ...
    @overload
    async def ask_async[T: BaseModel](self, text: str, approve: ApproveAsync = ..., *, output: type[T]) -> T: ...
    async def ask_async(
        self, text: str, approve: ApproveAsync = lambda call: False, *, output: type[BaseModel] | None = None
    ) -> str | BaseModel:
        """Like `ask`, from any event loop. `approve` may be async, and cancelling this stops the turn."""
        loop = asyncio.get_running_loop()

        async def decide(call: Call) -> bool:
            answer = approve(call)
            return await answer if inspect.isawaitable(answer) else answer

        turn = self._answer(text, lambda call: asyncio.run_coroutine_threadsafe(decide(call), loop), output)
        return _returned(await asyncio.wrap_future(event_loop.submit(turn)), output)

    async def _answer(self, text: str, approve: Callable[[Call], Future[bool]], output: type[BaseModel] | None) -> Turn:
        if not self._has_model:
            raise Refused(providers.NO_MODEL)
        if not text.strip():
            raise ValueError("The message is empty.")
        if self in _asking.get():
            raise RuntimeError("An agent's own tool cannot ask it, as it is waiting for that tool. Use another Agent.")
        _asking.set((*_asking.get(), self))
        async with self._turn_lock.get():
            usual = self.equipment
            self.equipment = usual if output is None else _answering_as(output, usual)
            try:
                return await self._take_turn(text, approve)
            finally:
                self.equipment = usual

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


def _checked(config: Config, tools: Sequence[Tool]) -> Config:
    """The set-up with its tool choice spelt out. Raises Refused if that or its output schema cannot work."""
    typed, names = config.tool_choice, [each.name for each in tools]
    if not isinstance(typed, str) or tool_choice.why_impossible(tool_choice.parse(typed), names):
        valid = ["auto", "none", "required", *names] if names else ["auto", "none"]
        raise Refused(f"With these tools, tool_choice cannot be {typed!r}. It can be: {', '.join(valid)}.")
    if not isinstance(config.output_schema, str):
        raise Refused("output_schema is a JSON schema as text. For a Pydantic model, use ask(text, output=Model).")
    if why := output_schema.why_unusable(config.output_schema, owner=True):
        raise Refused(why.text)
    return replace(config, tool_choice=tool_choice.parse(typed))


def _answering_as(output: type[BaseModel], equipment: Equipment) -> Equipment:
    if not (isinstance(output, type) and issubclass(output, BaseModel)):
        raise TypeError(f"`output` takes a subclass of Pydantic's BaseModel, not {output!r}.")
    schema = json.dumps(output.model_json_schema(), ensure_ascii=False)
    return replace(equipment, config=replace(equipment.config, output_schema=schema), output_models={schema: output})


def _returned(turn: Turn, output: type[BaseModel] | None) -> str | BaseModel:
    """What a script gets from a turn. The notes that the page would show become warnings."""
    if turn.halt:
        raise Fault(turn.halt.cause)
    for note in (note for reply in turn.replies for note in reply.notes):
        if note.code != "schema in words":  # the answer fits all the same
            warnings.warn(note.text, stacklevel=3)
    return output.model_validate_json(turn.answer) if output else turn.answer
