"""The same class, and one more visitor who does the largest of everything, round after round, until the class has
finished and one round is complete. This visitor may be refused, which is counted apart."""

import asyncio
import re
import time
from collections import Counter
from contextlib import AsyncExitStack
from dataclasses import replace
from functools import partial
from itertools import cycle
from random import Random

from benchmarks.content import phrase, prose
from benchmarks.report import OURS, Figure
from benchmarks.soak import classroom, inputs, moves
from benchmarks.soak.site import BROKEN_VISIT
from tests.scripted.model import call
from vitrina.agent.hosting import limits
from vitrina.tools.support.documents.attach import TEXT_BYTES

UPLOADS = 60
IMPORTS = 35
CALLS = 100
LARGE_RESULT = "SELECT range, repeat(md5(range::VARCHAR), 60) AS text FROM range(200)"
LISTED_CHAT = re.compile(r'data-action="manage" data-value="(\w+)"')
FAILED_CARD = re.compile(
    r'v-head v-failed".*?<code>(.*?)</code>.*?class="v-(?:why|text)[^>]*>(?:<[^>]*>)*([^<]*)', re.S
)


def measure(bench):
    return classroom.measure(bench, Greedy())


class Greedy:
    """Each act takes a new tab of the same visitor, and returns the refusals that it met."""

    def __init__(self):
        self.site, self.secret = None, ""
        self.refusals = Counter()  # by (act, what)
        self.done = []  # (act, start, end)
        size = limits.VISITOR_FILE_BYTES
        log, chat = inputs.log(size), inputs.exported_chat(limits.VISITOR_CHAT_BYTES * 9 // 10)
        largest = [inputs.a4_scan(), inputs.dense_word_file(), inputs.markdown_list(TEXT_BYTES)]
        largest += [
            inputs.json_records(size),
            inputs.csv(size),
            inputs.web_page(size),
            inputs.web_page(TEXT_BYTES),
            log,
        ]
        huge = replace(log, copies=limits.LOG_BYTES // size)
        self.acts = {
            f"{IMPORTS} imports": partial(self._import, chat),
            "exports": self._export,
            "a chat that is one long list": partial(self._look_at, inputs.exported_list(len(chat.data))),
            **{f"{f.name} of {len(f.data) / limits.MB:.1f} MB": partial(self._attach, [f]) for f in largest},
            "deleting those chats": self._delete_chats,  # a visitor may keep only so many
            f"{UPLOADS} uploads": partial(self._attach, [replace(log, name=f"{n}.log") for n in range(UPLOADS)]),
            "a huge upload": partial(self._attach, [huge]),
            "a huge upload of no stated length": partial(self._attach, [replace(huge, chunked=True)]),
            f"{CALLS} calls": self._many_calls,
            "long messages": self._long_messages,
            "turns in several tabs": self._several_tabs,
            "deleting the rest": self._delete_chats,
        }

    async def stay(self, site, class_over):
        self.site = site
        for name, act in cycle(self.acts.items()):
            if site.app.process.poll() is not None or (class_over.is_set() and len(self.done) >= len(self.acts)):
                return
            start = time.time()
            try:
                async with site.visit(self.secret) as visitor:
                    self.secret = visitor.secret
                    refusals = await act(visitor) + [": ".join(card) for card in FAILED_CARD.findall(visitor.html)]
                self.refusals.update((name, re.sub(r"\b\d+\.log", "N.log", what)[:160]) for what in refusals)
            except BROKEN_VISIT as error:
                site.faults["Errors", f"at {name}, the greedy visitor got {error!r:.150}"] += 1
            self.done.append((name, start, time.time()))

    def figures(self, worst_at):
        yield Figure("The greedy visitor's rounds", OURS, len(self.done) / len(self.acts))
        yield Figure("Refusals to the greedy visitor", OURS, self.refusals.total())
        for name, start, end in self.done:
            if start <= worst_at < end:
                yield f"At the worst delay, the greedy visitor was at: {name}."
        first_round = (f"{name} {end - start:.1f}" for name, start, end in self.done[: len(self.acts)])
        yield f"The first round, in seconds: {'; '.join(first_round)}."
        yield from (f"Refused to the greedy visitor ({n}), at {act}: {why}" for (act, why), n in self.refusals.items())

    async def _say(self, visitor, steps, text="", files=()):
        play = await asyncio.to_thread(self.site.model.play, steps)
        return await moves.send(visitor, f"play-{play} {text}"[: limits.MESSAGE_CHARACTERS], files)

    async def _attach(self, files, visitor):
        return await self._say(visitor, [{"text": "I have them."}], files=files)

    async def _look_at(self, chat, visitor):
        refusals = await self._import(chat, visitor, times=1)
        await visitor.go("Inspector")
        return refusals + visitor.problems

    async def _import(self, chat, visitor, times=IMPORTS):
        refusals = []
        for _ in range(times):
            await visitor.click("Import")
            arrived, refused = await moves.upload(visitor, [chat])
            state = {"uploaded_file_info": arrived}
            await visitor.run(visitor.entry("file_uploader", "A chat", file_uploader_state_value=state))
            refusals += [*refused, *set(visitor.problems)]
        return refusals

    async def _export(self, visitor):
        """The newest chat is one that has just been imported."""
        if not (listed := LISTED_CHAT.search(visitor.html)):
            return ["there is no chat to export"]
        await visitor.tell("manage", listed[1])
        exports = [moves.download(visitor, button.label) for button in visitor.widgets("download_button")]
        return visitor.problems + [refusal for refusals in await asyncio.gather(*exports) for refusal in refusals]

    async def _delete_chats(self, visitor):
        for _ in range(limits.VISITOR_CHATS):
            if listed := LISTED_CHAT.search(visitor.html):
                await visitor.tell("manage", listed[1])
                await visitor.click("Delete this chat")
        return visitor.problems

    async def _many_calls(self, visitor):
        return await self._say(visitor, [{"calls": [call("query_database", sql=LARGE_RESULT)] * CALLS}, {"text": "Ok"}])

    async def _long_messages(self, visitor):
        """Enough of them to fill the chat."""
        text, refusals = phrase(Random(0), limits.MESSAGE_CHARACTERS // 5), []
        for _ in range(limits.VISITOR_CHAT_BYTES // limits.MESSAGE_CHARACTERS + 1):
            refusals += await self._say(visitor, [{"text": "That is long."}], text)
        return refusals

    async def _several_tabs(self, visitor):
        calls = [call("run_python", code="print(sum(n * n for n in range(3_000_000)))")] * limits.CALLS_AT_ONCE
        steps = [{"calls": calls}, {"text": prose(Random(0), 5000), "rate": 500}]
        async with AsyncExitStack() as stack:
            tabs = [visitor]
            while len(tabs) < limits.VISITOR_RUNS:
                tabs.append(await stack.enter_async_context(self.site.visit(self.secret)))
            said = await asyncio.gather(*(self._say(tab, steps) for tab in tabs))
        return [refusal for refusals in said for refusal in refusals]
