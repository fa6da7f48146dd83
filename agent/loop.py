"""The agent loop: ask the model, run the tools that it calls, and go round until it answers."""

from __future__ import annotations

import asyncio
import logging
from dataclasses import replace
from time import monotonic
from typing import TYPE_CHECKING

from vitrina.agent.actions import closing, next_action, ready_calls
from vitrina.agent.approval import reason_to_ask
from vitrina.agent.context import fit_request, room, turns_to_drop
from vitrina.agent.draft import Draft
from vitrina.agent.errors import Fault, Refused
from vitrina.agent.execute import execute, preview
from vitrina.agent.hosting import limits
from vitrina.agent.paging import cap
from vitrina.agent.problems import Problem, problem
from vitrina.agent.providers.diagnosis import too_long
from vitrina.agent.tool import Tool
from vitrina.agent.transcript import Call, Halt, Result, last_setup, unrun

if TYPE_CHECKING:
    from vitrina.agent.agent import Agent
    from vitrina.agent.chat import AgentSource, Chat

RETRY_SECONDS = (0.5, 2.0)
LONGEST_RETRY_SECONDS = 20


class Run:
    """One stretch of a turn: it lasts until the answer, a halt, or a wait for the person."""

    def __init__(self, chat: Chat, agent: Agent, source: AgentSource, seconds: float) -> None:
        self.chat, self.agent, self.began = chat, agent, monotonic()
        self.config = chat.config  # the chat's set-up when this began
        self.draft: Draft | None = None
        self.retrying: Problem | None = None  # why the last request failed, while the loop waits to try again
        self.started: set[str] = set()  # the calls whose tools have been called
        self.news = asyncio.Event()  # a result or a decision has come
        self._source = source
        self._calls: dict[str, asyncio.Task[None]] = {}
        self._slots = asyncio.Semaphore(limits.CALLS_AT_ONCE)
        self._task = asyncio.create_task(self._run(seconds))

    def halt(self, halt: Halt) -> None:
        """End the turn now. What was said and what has finished stay."""
        for task in (self._task, *self._calls.values()):
            if task is not asyncio.current_task():
                task.cancel()
        self._calls = {}
        self._keep_reply(halt.cause)
        self.chat.append(*closing(self.chat.turn, halt, self.started))

    async def _run(self, seconds: float) -> None:
        try:
            async with asyncio.timeout(seconds):
                await self._loop()
        except TimeoutError:
            self.halt(Halt("limit", problem("time limit", seconds=f"{self.agent.max_seconds:g}")))
        except Exception as error:  # a bug of ours, which must not leave the chat stuck
            logging.exception("The loop failed")
            self.halt(Halt("fault", problem("bug", error=type(error).__name__)))
        self.chat.run_ended()

    async def _loop(self) -> None:
        config = self.agent.config
        while True:
            turn = self.chat.turn
            match next_action(turn, config.max_steps, config.stepping):
                case "ask model":
                    try:
                        await self._ask_model()
                    except (Fault, Refused) as error:
                        why = error.problem if isinstance(error, Fault) else problem("other", text=error)
                        self._keep_reply(why)
                        await asyncio.gather(*self._calls.values())  # a call that has started may finish
                        self.halt(Halt("fault", why))
                case "run tools":
                    for call in ready_calls(turn):
                        self._start(call)
                    self.news.clear()
                    await self.news.wait()
                case "prepare approval":
                    call = turn.open_calls[0]
                    entry = self._switched_off(call) or await preview(call, self._tools, self.chat.context)
                    self.chat.append(entry)
                case "out of steps":
                    self.halt(Halt("limit", problem("step limit", steps=config.max_steps)))
                case "wait for person" | "done":
                    return

    async def _ask_model(self) -> None:
        draft = await self._stream_with_retries()
        if code := _flaw(draft):
            raise Fault(problem(code))
        self._keep_reply()

    async def _stream_with_retries(self) -> Draft:
        """Try again for as long as that can help and would repeat nothing that the person has read."""
        pauses, left_out = iter(RETRY_SECONDS), 0
        while True:
            if (setup := await self.agent.setup()) != last_setup(self.chat.entries):
                self.chat.append(setup)
            request = fit_request(self.chat.entries, left_out)
            if request.tokens > room(setup):
                raise too_long()
            used_ids = [entry.call_id for entry in self.chat.entries if entry.kind == "result"]
            draft = self.draft = Draft(request, used_ids, self._call_written, self.chat.notify)
            try:
                await self.agent.provider.reply(request, draft)
                return draft
            except Fault as fault:
                pause: float | None = 0
                if any(part.kind == "text" or (part.kind == "call" and part.whole) for part in draft.parts):
                    raise
                if fault.cause == "too long" and (more := turns_to_drop(request, request.tokens // 2)) > left_out:
                    left_out = more
                elif fault.cause == "no images" and setup.images:
                    self.agent.provider.learn(request.model, images=False)
                elif fault.cause == "temporary" and (pause := next(pauses, None)) is not None:
                    if (pause := fault.retry_after or pause) > LONGEST_RETRY_SECONDS:
                        raise
                else:
                    raise
                self.retrying = fault.problem
                self._keep_reply(fault.problem)
                await asyncio.sleep(pause or 0)
                self.retrying = None

    def _call_written(self, call: Call) -> Call:
        """Start a call while the model is still writing the next, unless it or one before it may have to wait."""
        assert self.draft
        tools = self.agent.offered
        if why := reason_to_ask(call, tools, self.chat.context):
            return replace(call, gate="approval", why=why)
        if self.agent.config.stepping:
            return replace(call, gate="step")
        for earlier in self.draft.parts:
            if earlier.kind == "call":
                if earlier.id == call.id:
                    self._start(call)
                if earlier.gate or (not earlier.whole and earlier.name in tools and tools[earlier.name].may_ask):
                    break
        return call

    def _start(self, call: Call) -> None:
        if call.id not in self._calls:
            self._calls[call.id] = asyncio.create_task(self._run_call(call))

    async def _run_call(self, call: Call) -> None:
        if not await self._decisions_saved():
            self.halt(Halt("interrupted"))
            self.chat.run_ended()
            return
        async with self._slots:
            result = self._switched_off(call) or await self._execute(call)
        if self._calls.pop(call.id, None) is None:
            return  # the turn was halted, and the tool outlived its cancellation
        result = cap(result, last_setup(self.chat.entries))
        if self.draft:
            self.draft.results[call.id] = result
            self.chat.notify()
        else:
            self.chat.append(result)
        self.news.set()

    async def _decisions_saved(self) -> bool:
        """A call that waited for the person runs only once the store knows, so that no restart can say that it never
        ran, or run it again. False if another process has gone on with the chat."""
        record = self.chat.record
        if self.draft or not record or not any(call.gate for call in self.chat.turn.replies[-1].calls):
            return True
        return await record.settled()

    @property
    def _tools(self) -> dict[str, Tool]:
        """Those that the model was offered when it wrote the open calls. A call of a tool that has been switched on
        only since then was never checked for approval, so it must not run."""
        setup = last_setup(self.chat.entries)
        offered_then = {spec.name for spec in setup.tools} if setup else set()
        return {name: tool for name, tool in self.agent.offered.items() if name in offered_then}

    def _switched_off(self, call: Call) -> Result | None:
        """A run keeps the set-up that it began with, but a tool that has been switched off since never starts."""
        if self.chat.config is self.config or call.name not in self._tools:
            return None
        return None if call.name in self.chat.agent_from(self._source).offered else unrun(call.id, "switched off")

    async def _execute(self, call: Call) -> Result:
        decision = self.chat.turn.decisions.get(call.id)
        edited = decision.arguments if decision else None
        self.started.add(call.id)
        self.chat.notify()
        call = call if edited is None else replace(call, arguments=edited)
        return replace(await execute(call, self._tools, self.chat.context), arguments=edited)

    def _keep_reply(self, why_it_failed: Problem | None = None) -> None:
        if draft := self.draft:
            self.chat.append(draft.reply(why_it_failed), *draft.results.values())
            self.draft = None
            self.chat.notify()


def _flaw(draft: Draft) -> str:
    """The code for what is wrong with a reply that arrived without an error, or ""."""
    parts = draft.parts
    if draft.finish == "refused":
        return "declined"
    if draft.finish == "length":
        return "call cut" if any(part.kind == "call" and not part.whole for part in parts) else "reply cut"
    if not any(part.kind == "call" or (part.kind == "text" and part.text.strip()) for part in parts):
        return "empty"
    return ""
