"""Running the loop as a task, with a time limit, and ending it so that every call has a result."""

import asyncio
import logging
from collections.abc import Callable
from time import monotonic

from vitrina.agent.actions import closing
from vitrina.agent.conversation import Conversation
from vitrina.agent.draft import OnCall
from vitrina.agent.equipment import Equipment
from vitrina.agent.errors import Fault, Refused
from vitrina.agent.hosting import limits
from vitrina.agent.hosting.slots import TimeLimit
from vitrina.agent.loop import loop
from vitrina.agent.problems import problem
from vitrina.agent.retries import RetryingModel
from vitrina.agent.scheduling import CallScheduler
from vitrina.agent.transcript import Halt, Reply


class _Paused(Exception):
    """Its argument is the Problem that says why."""


class _CheckedModel(RetryingModel):
    """Before each request, it checks that the chat has room, and that the host is not paying for nobody."""

    async def ask(self, on_call: OnCall) -> Reply:
        if self.chat.turn.replies and (why := self.chat.why_full()):  # a message that was accepted gets a reply
            raise _Paused(why)
        gone = monotonic() - self.chat.attended_at > limits.UNATTENDED_SECONDS
        if gone and self.equipment.client.credentials.sponsored:
            raise _Paused(problem("tab gone"))
        return await super().ask(on_call)


class Run:
    """One run of the loop. It lasts until the answer, a halt or a wait for the person, so a turn can take several.

    `equip` gives the chat's equipment as it is now. A run keeps what it began with, but starts no tool that is now off.
    """

    def __init__(
        self, chat: Conversation, equip: Callable[[], Equipment], seconds_used: float, on_end: Callable[[], None]
    ) -> None:
        self.chat, self.config, self.equipment = chat, chat.config, equip()
        self.model = _CheckedModel(chat, self.equipment)
        self.scheduler = CallScheduler(chat, self.equipment, self._still_on, lambda: self.stop(Halt("interrupted")))
        self._equip, self._on_end = equip, on_end
        self._limit = TimeLimit(self.equipment.max_seconds - seconds_used)
        self._task = asyncio.create_task(self._run())

    @property
    def seconds_used(self) -> float:
        """Of the turn's time limit, in this run and those before it."""
        return self.equipment.max_seconds - self._limit.seconds_left

    def stop(self, halt: Halt) -> None:
        """End the turn now. The text so far and the finished results are kept."""
        self._task.cancel()
        self._end(halt)

    async def _run(self) -> None:
        try:
            async with self._limit.running():
                halt = await self._loop()
        except TimeoutError:
            halt = Halt("limit", problem("time limit", seconds=f"{self.equipment.max_seconds:g}"))
        except Exception as error:  # a bug of ours, which must not leave the chat stuck
            logging.exception("The loop failed")
            halt = Halt("fault", problem("bug", error=type(error).__name__))
        self._end(halt)

    async def _loop(self) -> Halt | None:
        try:
            return await loop(self.chat, self.equipment.config, self.model, self.scheduler)
        except _Paused as pause:
            return Halt("limit", pause.args[0])
        except (Fault, Refused) as error:
            why = error.problem if isinstance(error, Fault) else problem("other", text=error)
        self.chat.append(*self.model.take_unfinished_reply(why), *self.scheduler.take_results())
        while self.scheduler.running:  # calls that started before the request failed may finish
            self.chat.append(*await self.scheduler.wait_for_results())
        return Halt("fault", why)

    def _end(self, halt: Halt | None) -> None:
        if halt:
            self.scheduler.cancel()
            self.chat.append(*self.model.take_unfinished_reply(halt.cause), *self.scheduler.take_results())
            self.chat.append(*closing(self.chat.turn, halt, self.scheduler.may_have_acted))
        self._on_end()

    def _still_on(self, tool: str) -> bool:
        return self.chat.config is self.config or tool in self._equip().offered
