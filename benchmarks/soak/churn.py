"""After a warm-up that does each once, sessions come and go, ten at a time. They chat, paste a key, attach a small
file, upload one and never send it, try a tool on the Tools page, use Compare, or close in the middle of an answer. The
server is then left alone, for five minutes at most, until all that it holds is within a tenth of where it began."""

import asyncio
import time
from collections import Counter
from contextlib import suppress
from itertools import cycle, islice
from random import Random

import psutil

from benchmarks.content import prose
from benchmarks.report import OURS, Figure
from benchmarks.soak import moves
from benchmarks.soak.memory import memory_mb, peaks_of
from benchmarks.soak.site import BROKEN_VISIT, public_site
from benchmarks.targets import at_most
from tests.scripted.model import call

AT_ONCE = 10
SETTLING_SECONDS = 10  # for the warm-up's idle connections and threads to end
MOST_WAIT_SECONDS = 300
MARGIN = 1.1
NOTES = moves.File("notes.md", prose(Random(0), 3000).encode())
TABLE = moves.File("marks.csv", b"name,mark\n" + b"Ada,9\n" * 500)
UNSENT = moves.File("unsent.log", b"nothing happened\n" * 60_000)
LAST_WORD = "Farewell"
PLAYS = {
    "chat": [{"calls": [call("run_python", code="6 * 7")]}, {"text": prose(Random(0), 60) + LAST_WORD, "rate": 200}],
    "short": [{"text": LAST_WORD}],
    "long": [{"text": f"Beginning. {prose(Random(0), 500)}", "rate": 50}],
}


def measure(bench):
    with public_site(bench) as site:
        for name, steps in PLAYS.items():
            site.model.play(steps, name)
        asyncio.run(_come_and_go(site, VISITS, 1))
        time.sleep(SETTLING_SECONDS)
        before, start = _held(site), time.monotonic()
        with peaks_of(lambda: _held(site), 0.5) as peaks:
            asyncio.run(_come_and_go(site, islice(cycle(VISITS), bench.options.sessions), AT_ONCE))
            left = time.monotonic()
            while _grown(before, after := _held(site)) and time.monotonic() - left < MOST_WAIT_SECONDS:
                time.sleep(2)
        yield Figure("Sessions", OURS, bench.options.sessions)
        yield Figure("Until the last had gone, s", OURS, left - start)
        yield Figure("The wait after that, s", OURS, time.monotonic() - left)
        for name in sorted(before.keys() | peaks.keys() | after.keys()):
            yield Figure(name, "before", before[name])
            yield Figure(name, "peak", max(peaks.get(name, 0), before[name], after[name]))
            yield Figure(name, "after", after[name])
        grown = _grown(before, after)
        yield Figure("Of these, more than a tenth above where they began", OURS, len(grown), at_most(0))
        yield from site.verdict("Refused", "Lost")
        if grown:
            yield f"Still too high: {'; '.join(grown)}."


def _held(site):
    process = site.app.process
    held = Counter({f"Memory, {kind}, MB": size for kind, size in memory_mb(process, site.cgroup).items()})
    held["Temp folders and files"] = len(list(site.temp.iterdir()))
    with suppress(psutil.NoSuchProcess):
        held["Threads"] = process.num_threads()
        held["Child processes"] = len(process.children(recursive=True))
        held["Open files, sockets and pipes"] = process.num_handles() if psutil.WINDOWS else process.num_fds()
        held.update(f"Sockets, {connection.status}" for connection in process.net_connections("tcp"))
    return held


def _grown(before, now):
    return [name for name, count in now.items() if count > MARGIN * before[name]]


async def _come_and_go(site, visits, at_once):
    async def one_after_another():
        for visit in waiting:
            try:
                async with site.visit() as visitor:
                    expected = await visit(visitor)
                    site.faults.update(("Refused", problem) for problem in set(visitor.problems))
                    if expected not in visitor.html:
                        site.faults["Lost", f"{visit.__name__} did not show {expected!r}"] += 1
            except BROKEN_VISIT as error:
                site.faults["Errors", f"{visit.__name__} got {error!r:.150}"] += 1

    waiting = iter(visits)
    await asyncio.gather(*(one_after_another() for _ in range(at_once)))


# Each kind of visit returns a text that its page must show at the end.


async def chat(visitor):
    await moves.send(visitor, "play-chat")
    return LAST_WORD


async def paste_a_key(visitor):
    await visitor.run(visitor.entry("text_input", "API key", string_value=f"key-of-{visitor.session}"))
    return await chat(visitor)


async def attach_small_files(visitor):
    visitor.problems = await moves.send(visitor, "play-short", [NOTES, TABLE])
    return "500 rows"


async def upload_and_never_send(visitor):
    _, visitor.problems = await moves.upload(visitor, [UNSENT])
    return ""


async def try_a_tool(visitor):
    await visitor.go("Tools")
    await visitor.tell("show-tool", "query_database")
    await visitor.click("Run", visitor.entry("text_area", "sql", string_value="SELECT 'six' || 'teen'"))
    return "sixteen"


async def compare(visitor):
    await visitor.go("Compare")
    await visitor.click("Compare", visitor.entry("text_input", "Question", string_value="play-short"))
    return LAST_WORD


async def close_mid_answer(visitor):
    def show(text, _):
        if "Beginning." in text:
            asking.cancel()

    asking = asyncio.create_task(visitor.ask("play-long", show))
    await asyncio.wait([asking])
    if not asking.cancelled():
        asking.result()
    return "Beginning."


VISITS = (chat, paste_a_key, attach_small_files, upload_and_never_send, try_a_tool, compare, close_mid_answer)
