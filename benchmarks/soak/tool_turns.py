"""Visitors run turns with lookup, run_python and query_database at once, and pause 3 to 12 seconds between turns. Each
question, result and answer holds a marker, which must reach its visitor's page, requests and saved chat, and nobody
else's. Memory is that of the app and its children."""

import asyncio
import hashlib
import re
import time
from collections import Counter
from dataclasses import dataclass, field
from random import Random
from statistics import median

import aiohttp

from benchmarks.apps import launch
from benchmarks.content import prose
from benchmarks.report import OURS, Figure
from benchmarks.soak.memory import peak_memory
from benchmarks.targets import at_most
from benchmarks.visitor import PUBLIC, visit
from tests.scripted.model import call
from vitrina.agent.storage import store, transfer

PAUSE_SECONDS = 3, 12
MEMORY = at_most(690)
MARKER = re.compile(r"mark\d+x\d+[a-z]+(?:\d:)?")


@dataclass
class Turn:
    """A marker is the turn's name and its part. No call's arguments hold its result's marker whole."""

    name: str
    play: str = ""
    results: set[str] = field(default_factory=set)
    page: set[str] = field(default_factory=set)
    seconds: float = 0

    @property
    def markers(self):
        return {f"{self.name}question", *self.results, f"{self.name}answer"}

    def show(self, text, _):
        self.page.update(MARKER.findall(text))


@dataclass
class Person:
    number: int
    secret: str = ""
    turns: list[Turn] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)


def measure(bench):
    people = [Person(number) for number in range(bench.options.visitors or 50)]
    with launch(OURS, bench.folder(), **PUBLIC) as app:
        with peak_memory(app.process) as peaks:
            asyncio.run(_everyone(bench, app, people))
            time.sleep(1)  # saving happens in the background
        saved = store.Store(app.folder / "vitrina.db")
        faults = Counter(fault for person in people for fault in _faults(person, bench.model, saved))
        faults["Errors", "a traceback in the app's log"] += app.log.count("Traceback")
    turns = [turn for person in people for turn in person.turns]
    figures = {"Visitors": len(people), "Seconds": bench.options.seconds, "Turns": len(turns)}
    if turns:
        figures["A turn, median, ms"] = median(turn.seconds for turn in turns) * 1000
        figures["A turn, slowest, ms"] = max(turn.seconds for turn in turns) * 1000
    yield from (Figure(row, OURS, value) for row, value in figures.items())
    yield from (Figure(f"Peak memory, {kind}, MB", OURS, peak, MEMORY) for kind, peak in peaks.items())
    for row in ("Errors", "Failed calls", "Lost messages", "Crossed messages"):
        yield Figure(row, OURS, sum(count for (kind, _), count in faults.items() if kind == row), at_most(0))
    yield from (f"{kind} ({count}): {what}" for (kind, what), count in (+faults).most_common(10))


async def _everyone(bench, app, people):
    deadline = time.monotonic() + bench.options.seconds
    await asyncio.gather(*(_stay(person, app, bench.model, deadline) for person in people))


async def _stay(person, app, model, deadline):
    random = Random(person.number)
    try:
        async with visit(app.url) as visitor:
            person.secret = visitor.secret
            await asyncio.sleep(random.uniform(0, PAUSE_SECONDS[0]))
            while time.monotonic() < deadline:
                turn = Turn(f"mark{person.number}x{len(person.turns)}")
                turn.play = await asyncio.to_thread(model.play, _steps(turn, random))
                person.turns.append(turn)
                start = time.monotonic()
                await visitor.ask(f"{turn.name}question play-{turn.play}", turn.show)
                turn.seconds = time.monotonic() - start
                person.errors += set(visitor.problems)
                await asyncio.sleep(min(random.uniform(*PAUSE_SECONDS), deadline - time.monotonic()))
    except (OSError, aiohttp.ClientError) as error:
        person.errors.append(repr(error))
    if not person.turns:
        person.errors.append("a visitor never got to ask")


def _steps(turn, random):
    calls = []
    for place in range(random.randint(1, 3)):
        part, size = f"result{place}:", random.randint(5, 30)
        turn.results.add(turn.name + part)
        code = f"print({turn.name!r} + {part!r}, sum(n * n for n in range({size * 1000})))"
        sql = f"SELECT '{turn.name}' || '{part}' AS marker, * FROM grades LIMIT {size}"
        lookup = call("lookup", key=turn.name + part.removesuffix(":"), seconds=size / 50)  # it adds the colon
        calls.append(random.choice([lookup, call("run_python", code=code), call("query_database", sql=sql)]))
    answer = f"{prose(random, random.randint(40, 150))}{turn.name}answer"
    return [{"calls": calls, "wait": 0.4, "rate": 80}, {"text": answer, "wait": 0.4, "rate": 50}]


def _faults(person, model, saved):
    """Yield (kind, what) for everything that went wrong for one person."""

    def compare(place, found, expected):
        yield from [("Lost messages", f"missing from {place}")] * len(expected - set(found))
        foreign = {marker for marker in found if not marker.startswith(f"mark{person.number}x")}
        yield from [("Crossed messages", f"another visitor's, in {place}")] * len(foreign)

    yield from (("Errors", error) for error in person.errors)
    so_far = set()
    for turn in person.turns:
        so_far |= turn.markers
        yield from compare("the page", turn.page, turn.markers)
        requests = model.seen(turn.play)
        if len(requests) != 2:
            yield "Errors", f"a turn made {len(requests)} requests, not 2"
        for request, to_come in zip(requests, [turn.results, set()], strict=False):
            expected = so_far - to_come - {f"{turn.name}answer"}
            yield from compare("a request", MARKER.findall(request["raw"]), expected)

    user = hashlib.sha256(person.secret.encode()).hexdigest()
    states = [saved.load(chat.id, user).saved for chat in saved.chats(user).result()]
    entries = [entry for state in states for entry in state.history.entries]
    said = " ".join(entry.text for entry in entries if entry.kind in ("user", "result", "reply"))
    yield from compare("the store", MARKER.findall(said), so_far)
    yield from compare("the store's other fields", MARKER.findall("".join(map(transfer.export_chat, states))), set())
    if sum(entry.kind == "user" for entry in entries) > len(person.turns):
        yield "Errors", "a message was saved twice"
    yield from (("Failed calls", e.text[:200]) for e in entries if e.kind == "result" and e.status != "done")
    yield from (("Errors", f"a turn halted: {e.text}") for e in entries if e.kind == "halt")
