"""Running the loop as a task, with a time limit, and ending it so that every call has a result."""

import asyncio
import logging
from collections.abc import Callable, Iterator
from dataclasses import replace
from time import monotonic

from vitrina.agent.actions import closing
from vitrina.agent.config import Config
from vitrina.agent.conversation import Conversation
from vitrina.agent.delegation import AgentTool, SubChat, equipment_for, result_of
from vitrina.agent.draft import OnCall
from vitrina.agent.equipment import Equipment
from vitrina.agent.errors import Fault, Refused
from vitrina.agent.hosting import limits
from vitrina.agent.hosting.slots import TimeLimit
from vitrina.agent.loop import loop
from vitrina.agent.problems import problem
from vitrina.agent.retries import RetryingModel
from vitrina.agent.scheduling import CallScheduler
from vitrina.agent.transcript import Halt, Reply, Result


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
        self.scheduler = CallScheduler(chat, self.equipment, self._still_on, self._on_conflict, self._delegate)
        self.sub_runs: dict[str, Run] = {}  # of the sub-agents that are at work, by the id of their call
        self._equip, self._on_end = equip, on_end
        self._limit = TimeLimit(self.equipment.max_seconds - seconds_used)
        self._task = asyncio.create_task(self._run())

    @property
    def seconds_used(self) -> float:
        """Of the turn's time limit, in this run and those before it."""
        return self.equipment.max_seconds - self._limit.seconds_left

    def family(self) -> Iterator[Run]:
        """This run, and those of the sub-agents below it."""
        yield self
        for run in self.sub_runs.copy().values():
            yield from run.family()

    def wake(self) -> None:
        """Call this when the person has decided on a call."""
        for run in self.family():
            run.scheduler.wake.set()

    def stop(self, halt: Halt | None) -> None:
        """End the run now, and with a halt its turn too. The text so far and the finished results are kept."""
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
            return await loop(self.chat, self._loop_config(), self.model, self.scheduler)
        except _Paused as pause:
            return Halt("limit", pause.args[0])
        except (Fault, Refused) as error:
            why = error.problem if isinstance(error, Fault) else problem("other", text=error)
        self.chat.append(*self.model.take_unfinished_reply(why), *self.scheduler.take_results())
        while self.scheduler.running:  # calls that started before the request failed may finish
            self.chat.append(*await self.scheduler.wait_for_results())
        return Halt("fault", why)

    def _end(self, halt: Halt | None) -> None:
        for run in list(self.sub_runs.values()):
            run.stop(halt)
        if halt:
            self.scheduler.cancel()
            self.chat.append(*self.model.take_unfinished_reply(halt.cause), *self.scheduler.take_results())
            entries = closing(self.chat.turn, halt, self.scheduler.may_have_acted)
            self.chat.append(*map(self.scheduler.with_prints, entries))
        self._on_end()

    def _still_on(self, tool: str) -> bool:
        return self.chat.config is self.config or tool in self._equip().offered

    def _on_conflict(self) -> None:
        self.stop(Halt("interrupted"))

    def _loop_config(self) -> Config:
        return self.equipment.config

    async def _delegate(self, call_id: str, agent: AgentTool, task: str) -> Result | None:
        """Start a sub-agent, or let it carry on, and wait until it has answered or needs the person."""
        chat, equipment, ended = SubChat(self.chat, call_id), equipment_for(agent, self.equipment), asyncio.Event()
        if not chat.entries:
            chat.begin(task)

        def on_end() -> None:
            del self.sub_runs[call_id]
            ended.set()

        self.sub_runs[call_id] = _SubRun(chat, equipment, self, agent.name, on_end)
        await ended.wait()
        return result_of(call_id, chat.turn) if chat.turn.over else None


class _SubRun(Run):
    """A sub-agent's run. Its caller's time limit goes on counting, and stops both."""

    def __init__(self, chat: SubChat, equipment: Equipment, caller: Run, tool: str, on_end: Callable[[], None]) -> None:
        self._caller, self._tool = caller, tool
        super().__init__(chat, lambda: equipment, 0, on_end)

    def _still_on(self, tool: str) -> bool:
        return self._caller._still_on(self._tool)

    def _on_conflict(self) -> None:
        self._caller._on_conflict()

    def _loop_config(self) -> Config:
        return replace(self.equipment.config, stepping=False)  # step mode pauses before its calls, not its requests
