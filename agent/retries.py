"""Asking the model for its next reply, and retrying a request that fails."""

import asyncio
from dataclasses import replace
from functools import partial
from itertools import takewhile
from time import monotonic

from vitrina.agent import output_schema, tool_choice
from vitrina.agent.context import Request, fit_request, is_misfit, room, turns_to_drop
from vitrina.agent.conversation import Conversation
from vitrina.agent.draft import Draft, OnCall
from vitrina.agent.equipment import Equipment
from vitrina.agent.errors import Fault
from vitrina.agent.event_loop import in_thread
from vitrina.agent.problems import Problem, problem
from vitrina.agent.providers.fallbacks import Fallbacks
from vitrina.agent.transcript import Reply, Setup, last_setup

RETRY_SECONDS = (0.5, 2.0)
LONGEST_RETRY_SECONDS = 65  # free plans count by the minute
MOST_ATTEMPTS = 20
MOST_MENDS = 2  # how often the model is asked again for an answer that fits the schema


class RetryingModel:
    def __init__(self, chat: Conversation, equipment: Equipment) -> None:
        self.chat, self.equipment = chat, equipment
        self.draft: Draft | None = None  # the reply to the latest request, as far as it has streamed
        self.retrying: tuple[Problem, float] | None = None  # why that request failed, and when the next one starts
        self.heard_at: float | None = None  # while a request is under way: when it began, or last got anything
        self._streaming = False

    async def ask(self, on_call: OnCall) -> Reply:
        """Send the transcript and return the reply. Raises Fault once another attempt cannot help."""
        self.heard_at = monotonic()
        client, setup = self.equipment.client, await self.equipment.setup()
        attempts = _Attempts(client.fallbacks(setup.model))
        while True:
            draft = self._begin_request(attempts.fallbacks.concessions.applied_to(setup), attempts.left_out, on_call)
            try:
                await client.reply(draft.request, draft)
                break
            except Fault as fault:
                if draft.has_content:  # another attempt would repeat text that has been read, or a call that has run
                    raise
                pause = attempts.plan_next(fault, draft.request)
                self.retrying = fault.problem, monotonic() + pause
                self.chat.append(*self.take_unfinished_reply(fault.problem))
            await asyncio.sleep(pause)
            self.retrying, self.heard_at = None, monotonic()
            setup = await self.equipment.setup()  # a local server tells its real window only once it has started
        client.concessions[setup.model] = attempts.fallbacks.lasting
        self.heard_at = None
        draft.check()
        reply = draft.reply()
        if setup.output_schema and not reply.calls:
            reply = await self._checked(reply, setup.output_schema)
        self._streaming = False
        return reply

    def take_unfinished_reply(self, why: Problem) -> list[Reply]:
        """The reply that was streaming when the request failed or was stopped, if there was one."""
        streaming, self._streaming = self._streaming, False
        return [self.draft.reply(why)] if self.draft and streaming else []

    async def _checked(self, reply: Reply, schema: str) -> Reply:
        """The reply, with its answer if that fits the schema. With a problem, it leaves the loop to ask again."""
        turn, equipment = self.chat.turn, self.equipment
        answer = output_schema.unfenced(replace(turn, entries=[*turn.entries, reply]).answer)
        judge = equipment.output_models.get(schema, schema)
        why = await in_thread(output_schema.why_unfit, answer, judge, equipment.client.access.owner)
        if not why:
            return replace(reply, json_answer=answer)
        misfit = problem("misfit", detail=why)
        since_halt = takewhile(lambda entry: entry.kind != "halt", reversed(turn.entries))
        if sum(map(is_misfit, since_halt)) >= MOST_MENDS:
            raise Fault(misfit)
        return replace(reply, problem=misfit)

    def _begin_request(self, setup: Setup, left_out: int, on_call: OnCall) -> Draft:
        request = self._record(setup, left_out)
        used_ids = [entry.call_id for entry in self.chat.entries if entry.kind == "result"]
        on_setup = partial(self._record, left_out=request.left_out)
        self.draft, self._streaming = Draft(request, used_ids, on_call, self._heard, on_setup), True
        return self.draft

    def _record(self, setup: Setup, left_out: int) -> Request:
        """Add the setup to the transcript if it is new, and build the request that follows."""
        if setup != last_setup(self.chat.entries):
            self.chat.append(setup)
        request = fit_request(self.chat.entries, left_out)
        if why := tool_choice.why_impossible(request.choice, [tool.name for tool in setup.tools]):
            raise Fault(why)
        if request.tokens > room(setup):
            raise Fault(problem("over window", window=f"{setup.window:,}"))
        return request

    def _heard(self, urgent: bool) -> None:
        self.heard_at = monotonic()
        self.chat.notify(urgent)


class _Attempts:
    """What changes from one attempt at a request to the next."""

    def __init__(self, fallbacks: Fallbacks) -> None:
        self.fallbacks = fallbacks
        self.left_out = 0  # how many of the oldest turns to leave out
        self._pauses, self._made = list(RETRY_SECONDS), 0

    def plan_next(self, fault: Fault, request: Request) -> float:
        """Prepare the next attempt, and return the seconds to wait before it. Raises Fault if none can help."""
        self._made += 1
        if self._made == MOST_ATTEMPTS:
            raise fault
        if self.fallbacks.follow(fault, request):
            return 0
        if fault.cause == "too long" and (fewer := turns_to_drop(request, request.tokens // 2)) > request.left_out:
            self.left_out = fewer
            return 0
        if fault.cause in ("too long", "refused"):
            if self.fallbacks.guess(fault, request):
                return 0
            raise self.fallbacks.unexplained or fault
        if fault.cause == "temporary" and self._pauses and (fault.retry_after or 0) <= LONGEST_RETRY_SECONDS:
            usual = self._pauses.pop(0)
            return fault.retry_after or usual
        raise fault
