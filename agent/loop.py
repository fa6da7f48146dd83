"""The agent loop: ask the model, run the tools that it calls, and go round until it answers."""

from __future__ import annotations

import asyncio
import logging
from dataclasses import replace
from time import monotonic
from typing import TYPE_CHECKING

from agent import limits
from agent.access import Refused
from agent.actions import closing, next_action, ready_calls
from agent.approval import reason_to_ask
from agent.context import fit_request, room, turns_to_drop
from agent.draft import Draft
from agent.execute import execute, preview
from agent.faults import Fault, too_long
from agent.paging import cap
from agent.transcript import Call, Halt, Result, last_setup

if TYPE_CHECKING:
    from agent.agent import Agent
    from agent.chat import Chat

RETRY_SECONDS = (0.5, 2.0)
LONGEST_RETRY_SECONDS = 20


class Run:
    """One stretch of a turn: it lasts until the answer, a halt, or a wait for the person."""

    def __init__(self, chat: Chat, agent: Agent, seconds: float) -> None:
        self.chat, self.agent = chat, agent
        self.deadline = monotonic() + seconds
        self.draft: Draft | None = None
        self.running: dict[str, asyncio.Task[None]] = {}
        self.news = asyncio.Event()  # a result or a decision has come
        self._slots = asyncio.Semaphore(limits.CALLS_AT_ONCE)
        self._task = asyncio.create_task(self._run(seconds))

    def halt(self, halt: Halt) -> None:
        """End the turn now. What was said and what has finished stay."""
        for task in (self._task, *self.running.values()):
            if task is not asyncio.current_task():
                task.cancel()
        started, self.running = self.running, {}
        self._keep_reply()
        self.chat.append(*closing(self.chat.turn, halt, started))

    async def _run(self, seconds: float) -> None:
        try:
            async with asyncio.timeout(seconds):
                await self._loop()
        except TimeoutError:
            self.halt(Halt("limit", f"This turn reached its time limit of {self.agent.max_seconds:g} seconds."))
        except Exception as error:  # a bug of ours, which must not leave the chat stuck
            logging.exception("The loop failed")
            self.halt(Halt("fault", f"Vitrina itself failed ({type(error).__name__}; see its log): retry."))
        self.chat.run_ended()

    async def _loop(self) -> None:
        while True:
            match next_action(self.chat.turn, self.agent.max_steps, self.agent.stepping):
                case "ask model":
                    try:
                        await self._ask_model()
                    except (Fault, Refused) as fault:
                        self._keep_reply()
                        await asyncio.gather(*self.running.values())  # a call that has started may finish
                        self.halt(Halt("fault", str(fault)))
                case "run tools":
                    for call in ready_calls(self.chat.turn):
                        self._start(call)
                    self.news.clear()
                    await self.news.wait()
                case "out of steps":
                    self.halt(Halt("limit", f"This turn reached its limit of {self.agent.max_steps} steps."))
                case "wait for person" | "done":
                    return

    async def _ask_model(self) -> None:
        draft = await self._stream_with_retries()
        for place, part in enumerate(draft.parts):
            if part.kind == "call" and part.gate == "approval":
                draft.parts[place] = replace(part, preview=await preview(part, self.agent.offered, self.chat.context))
        if problem := _problem(draft):
            raise Fault(problem)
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
                if any(part.kind == "text" or (part.kind == "call" and part.whole) for part in draft.parts):
                    raise
                if fault.cause == "too long" and (more := turns_to_drop(request, request.tokens // 2)) > left_out:
                    left_out = more
                elif fault.cause == "no images" and setup.images:
                    self.agent.provider.learn(request.model, images=False)
                elif fault.cause == "passing" and (pause := next(pauses, None)) is not None:
                    if (pause := fault.retry_after or pause) > LONGEST_RETRY_SECONDS:
                        raise
                    draft.tell(f"{str(fault).rpartition(':')[0]}. Trying again")
                    await asyncio.sleep(pause)
                else:
                    raise

    def _call_written(self, call: Call) -> Call:
        """Start a call while the model is still writing the next, unless it or one before it may have to wait."""
        assert self.draft
        tools = self.agent.offered
        if why := reason_to_ask(call, tools, self.chat.context):
            return replace(call, gate="approval", why=why)
        if self.agent.stepping:
            return replace(call, gate="step")
        for earlier in self.draft.parts:
            if earlier.kind == "call":
                if earlier.id == call.id:
                    self._start(call)
                if earlier.gate or (not earlier.whole and earlier.name in tools and tools[earlier.name].may_ask):
                    break
        return call

    def _start(self, call: Call) -> None:
        if call.id not in self.running:
            self.running[call.id] = asyncio.create_task(self._run_call(call))
            self.chat.notify()

    async def _run_call(self, call: Call) -> None:
        decision = self.chat.turn.decisions.get(call.id)
        edited = decision.arguments if decision else None
        if call.gate == "approval" and not await self.chat.claim():
            result = Result(call.id, "stopped", "Not run: this chat has gone on in another window.")
        else:
            async with self._slots:
                call = call if edited is None else replace(call, arguments=edited)
                result = await execute(call, self.agent.offered, self.chat.context)
        if self.running.pop(call.id, None) is None:
            return  # the turn was halted, and the tool outlived its cancellation
        if edited is not None:
            result = replace(result, edited=True, text=f"[The person changed the arguments to {edited}]\n{result.text}")
        result = cap(result, last_setup(self.chat.entries))
        if self.draft:
            self.draft.results[call.id] = result
            self.chat.notify()
        else:
            self.chat.append(result)
        self.news.set()

    def _keep_reply(self) -> None:
        if draft := self.draft:
            self.chat.append(draft.reply(), *draft.results.values())
            self.draft = None
            self.chat.notify()


def _problem(draft: Draft) -> str:
    """What is wrong with a reply that arrived without an error."""
    if draft.finish == "refused":
        return "The model declined to answer: reword your message, or pick another model."
    if draft.finish == "length":
        cut = any(part.kind == "call" and not part.whole for part in draft.parts)
        what = "a tool call short, so it did not run" if cut else "the reply short"
        return f"The output limit cut {what}: raise the limit in the settings, or retry to go on."
    if not any(part.kind == "call" or (part.kind == "text" and part.text.strip()) for part in draft.parts):
        return "The model's reply was empty: retry, or reword your message."
    return ""
