"""Asking the model for its next reply, and retrying a request that fails."""

import asyncio

from vitrina.agent.context import fit_request, room, turns_to_drop
from vitrina.agent.conversation import Conversation
from vitrina.agent.draft import Draft, OnCall
from vitrina.agent.equipment import Equipment
from vitrina.agent.errors import Fault
from vitrina.agent.problems import Problem, problem
from vitrina.agent.transcript import Reply, last_setup

RETRY_SECONDS = (0.5, 2.0)
LONGEST_RETRY_SECONDS = 20


class RetryingModel:
    def __init__(self, chat: Conversation, equipment: Equipment) -> None:
        self.chat, self.equipment = chat, equipment
        self.draft: Draft | None = None  # the reply to the latest request, as far as it has streamed
        self.retrying: Problem | None = None  # why that request failed, during the pause before the next attempt
        self._streaming = False

    async def ask(self, on_call: OnCall) -> Reply:
        """Send the transcript and return the reply. Raises Fault once another attempt cannot help."""
        client, pauses, left_out = self.equipment.client, list(RETRY_SECONDS), 0
        while True:
            draft = await self._begin_request(left_out, on_call)
            request, pause = draft.request, 0.0
            try:
                await client.reply(request, draft)
                break
            except Fault as fault:
                if draft.has_content:  # another attempt would repeat text that has been read, or a call that has run
                    raise
                if fault.cause == "too long" and turns_to_drop(request, request.tokens // 2) > left_out:
                    left_out = turns_to_drop(request, request.tokens // 2)
                elif fault.cause == "no images" and request.setup.images:
                    client.learn(request.model, images=False)
                elif fault.cause == "temporary" and pauses and (fault.retry_after or 0) <= LONGEST_RETRY_SECONDS:
                    pause = fault.retry_after or pauses[0]
                    del pauses[0]
                else:
                    raise
                self.retrying = fault.problem
            self.chat.append(*self.take_unfinished_reply(self.retrying))
            await asyncio.sleep(pause)
            self.retrying = None
        draft.check()
        self._streaming = False
        return draft.reply()

    def take_unfinished_reply(self, why: Problem) -> list[Reply]:
        """The reply that was streaming when the request failed or was stopped, if there was one."""
        streaming, self._streaming = self._streaming, False
        return [self.draft.reply(why)] if self.draft and streaming else []

    async def _begin_request(self, left_out: int, on_call: OnCall) -> Draft:
        setup = await self.equipment.setup()
        if setup != last_setup(self.chat.entries):
            self.chat.append(setup)
        request = fit_request(self.chat.entries, left_out)
        if request.tokens > room(setup):
            raise Fault(problem("too long"))
        used_ids = [entry.call_id for entry in self.chat.entries if entry.kind == "result"]
        self.draft, self._streaming = Draft(request, used_ids, on_call, self.chat.notify), True
        return self.draft
