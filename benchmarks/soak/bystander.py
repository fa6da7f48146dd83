"""A visitor who only chats, one answer after another, to see how late the others make each word."""

import asyncio
import time
from random import Random

from benchmarks.crowd import MOST_DELAY_MS, RATE, WORDS, numbered_answer, p95_ms
from benchmarks.report import OURS, Figure
from benchmarks.soak.site import BROKEN_VISIT
from benchmarks.targets import at_most
from vitrina.agent.hosting.limits import VISITOR_CHATS


class Bystander:
    def __init__(self, site):
        self.site, self.answers = site, []
        self.worst_at = 0  # when the latest word of all was due

    async def chat_until(self, done):
        """Each answer gets a new chat, as an earlier answer that is drawn again would pass for the new one."""
        try:
            while not done.is_set():
                async with self.site.visit() as visitor:
                    for _ in range(VISITOR_CHATS):
                        await self._ask(visitor)
                        if done.is_set():
                            break
                        await visitor.click("New chat")
        except BROKEN_VISIT as error:
            self.site.faults["Errors", f"the bystander got {error!r:.150}"] += 1

    def figures(self):
        delays = []  # (seconds late, when it was due) for each word
        for answer in self.answers:
            if len(answer.arrivals) < len(answer.places):
                self.site.faults["Lost", "an answer to the bystander did not arrive whole"] += 1
            if answer.arrivals:
                start = self.site.model.seen(answer.play)[0]["first_chunk"]
                due = [start + place / RATE for place in answer.places]
                delays += [(at - then, then) for at, then in zip(answer.arrivals, due, strict=False)]
        if delays:
            worst, self.worst_at = max(delays)
            first = max(answer.arrivals[0] - answer.asked for answer in self.answers if answer.arrivals)
            yield Figure("Bystander: delay of a word, worst, ms", OURS, worst * 1000, at_most(MOST_DELAY_MS))
            yield Figure("Bystander: delay of a word, p95, ms", OURS, p95_ms(late for late, _ in delays))
            yield Figure("Bystander: Enter to first word, worst, ms", OURS, first * 1000)

    async def _ask(self, visitor):
        answer = await asyncio.to_thread(numbered_answer, self.site.model, Random(len(self.answers)), WORDS)
        self.answers.append(answer)
        answer.asked = time.time()
        await visitor.ask(f"Please run play-{answer.play}", answer.show)
        for problem in set(visitor.problems):
            self.site.faults["Refused", f"the bystander: {problem}"] += 1
        if not answer.arrivals:
            await asyncio.sleep(WORDS / RATE)  # a refusal must not turn the bystander into a load
