"""One visitor in a class, who goes through a lesson. Their saved chats then show whether all went right."""

import asyncio
import hashlib
import time

from benchmarks.soak import moves
from benchmarks.soak.lesson import lesson
from benchmarks.soak.site import BROKEN_VISIT
from vitrina.agent.transcript import turns

MEANT_TO_FAIL = {"mistake": 1}  # how many of a tour's first calls do


class Pupil:
    def __init__(self, site, number):
        self.site, self.chats, self.secret = site, lesson(number, site.web), ""
        self.tasks = [task for chat in self.chats for task in chat]

    async def attend(self, after_seconds):
        await asyncio.sleep(after_seconds)
        try:
            async with self.site.visit() as visitor:
                self.secret = visitor.secret
                for chat in self.chats:
                    for task in chat:
                        await self._do(visitor, task)
                    await visitor.click("New chat")
        except BROKEN_VISIT as error:
            self.site.faults["Errors", f"a visitor got {error!r:.150}"] += 1

    def check(self, store):
        user = hashlib.sha256(self.secret.encode()).hexdigest()
        states = [store.load(chat.id, user).saved for chat in store.chats(user).result()]
        saved = [turn for state in states for turn in turns(state.history.entries)]
        for task in self.tasks:
            found = [turn for turn in saved if _is_turn_of(task, turn.user)]
            if len(found) == 1:
                self.site.faults.update(self._faults(task, found[0]))
            else:
                self.site.faults["Lost", f"a message was saved {len(found)} times"] += 1

    async def _do(self, visitor, task):
        if task.tour:
            start = time.monotonic()
            await visitor.click(f"**{task.tour.title} tour**")
            problems = await moves.see_out(visitor)
            task.shown = 'data-action="inspect"' in visitor.html  # the footer of a turn that is over
        else:
            await asyncio.to_thread(self.site.model.play, task.script(), task.play)
            await moves.switch_on(visitor, [call["name"] for call, _ in task.calls])
            start = time.monotonic()
            problems = await moves.send(visitor, f"Please run play-{task.play}", task.files)
            task.shown = task.last_word in visitor.html
        task.seconds = time.monotonic() - start
        self.site.faults.update(("Refused", problem) for problem in problems)

    def _faults(self, task, turn):
        """Yield (kind, what) for everything that went wrong in a task's turn."""
        yield from (("Refused", file.summary[:200]) for file in turn.user.attachments if file.failed)
        attached = {file.name for file in turn.user.attachments}
        yield from (("Lost", f"{file.name} is not in its message") for file in task.files if file.name not in attached)
        if turn.halt or not turn.over:
            yield "Lost", f"a turn has no answer: {turn.halt.text if turn.halt else 'it never ended'}"
            return
        if not task.shown:
            yield "Lost", f"the page did not show the answer to {task.title}"
        results = [(call.name, turn.results[call.id]) for call in turn.calls]
        for name, result in results[MEANT_TO_FAIL.get(turn.user.tour, 0) :]:
            if result.status != "done":
                yield "Failed calls", f"{name}: {' '.join(result.text.split())[:150]}"
        if task.tour:
            return
        if len(results) != len(task.calls) or task.last_word not in turn.answer:
            yield "Lost", f"the saved turn of {task.title} is not whole"
        for (name, result), (_, expected) in zip(results, task.calls, strict=False):
            if result.status == "done" and not all(text in result.text for text in expected):
                yield "Failed calls", f"the result of {name} lacks {expected}"
        if self.site.model.seen(task.play)[0]["images"] < task.images:
            yield "Lost", "a photo did not reach the model"


def _is_turn_of(task, message):
    return message.tour == task.tour.name if task.tour else task.play in message.text
