"""How many visitors can stream at once, at 50 words a second each, before the 95th-percentile delay of a word passes
500 ms. A word's delay runs from when the model was due to write it until a light websocket client has it. Visitors ask
within five seconds of each other, and an answer takes fifteen. A refusal or a lost answer is a ceiling too."""

import asyncio
import re
import time
from contextlib import AsyncExitStack
from dataclasses import dataclass, field
from random import Random
from statistics import quantiles

from benchmarks.apps import launch
from benchmarks.bench import cpu_ms
from benchmarks.content import prose
from benchmarks.report import OURS, Figure
from benchmarks.targets import ratio_at_least
from benchmarks.visitor import PUBLIC, visit
from tests.scripted.streams import chunks
from vitrina.agent.hosting.limits import ALL_VISITORS_RUNS

CASES = ("streaming",)
APPS = (OURS, "streamlit")
CROWDS = (5, 10, 15, 20, 30, 50, 75, 100, 125, 150, 200)
RATE, WORDS, SPREAD_SECONDS, MOST_DELAY_MS = 50, 750, 5, 500
NUMBERED = re.compile(r"zq(\d+)z")


@dataclass
class Answer:
    """Each plain word carries its place, so the last number in any text that is drawn tells how far it has got."""

    play: str
    places: list[int]
    asked: float = 0
    arrivals: list[float] = field(default_factory=list)  # one for each of `places`
    problems: list[str] = field(default_factory=list)

    def show(self, text, at):
        if numbered := NUMBERED.match(text, max(text.rfind("zq"), 0)):
            while len(self.arrivals) < len(self.places) and self.places[len(self.arrivals)] <= int(numbered[1]):
                self.arrivals.append(at)


def jobs(bench):
    for name in bench.apps(APPS):
        yield name, _climb(bench, name)


def _climb(bench, name):
    most, held = bench.options.visitors or CROWDS[-1], 0
    ceiling = f"{most} was the most that was tried"
    with launch(name, bench.folder(), **PUBLIC) as app:
        asyncio.run(
            _stream(app, [numbered_answer(bench.model, Random(0), 50)], lambda: None)
        )  # imports are not the subject
        for size in [*(size for size in CROWDS if size < most), most]:
            figures, fault = _try(bench.model, app, size)
            yield from (Figure(f"{size} visitors: {row}", name, value) for row, value in figures.items())
            if fault:
                ceiling = f"at {size}, {fault}"
                break
            held = size
    yield Figure("**Visitors at once**", name, held, ratio_at_least(2))
    yield f"{name}: {ceiling}."


def _try(model, app, size):
    """The figures of one crowd, and why it was too large, if it was."""

    def read_clocks():
        clocks.append([time.time() * 1000, cpu_ms(app.process), time.process_time() * 1000, cpu_ms(model.process)])

    answers, clocks = [numbered_answer(model, Random(seed), WORDS) for seed in range(size)], []
    asyncio.run(_stream(app, answers, read_clocks))
    if problems := [problem for answer in answers for problem in answer.problems]:
        full = "server is full" in problems[0]
        return {}, f"it refused a visitor, as it allows {ALL_VISITORS_RUNS} runs at once" if full else problems[0]
    if any(len(answer.arrivals) < len(answer.places) for answer in answers):
        return {}, "an answer did not arrive whole"
    starts = [model.seen(answer.play)[0]["first_chunk"] for answer in answers]
    delay = p95_ms(
        at - start - place / RATE
        for answer, start in zip(answers, starts, strict=True)
        for place, at in zip(answer.places, answer.arrivals, strict=True)
    )
    wall, *spent = (after - before for before, after in zip(*clocks, strict=True))
    figures = {
        "delay of a word, p95, ms": delay,
        "Enter to first word, p95, ms": p95_ms(answer.arrivals[0] - answer.asked for answer in answers),
    }
    for who, cpu in zip(("app", "client", "scripted model"), spent, strict=True):
        figures[f"CPU of the {who}, % of a core"] = 100 * cpu / wall
    if delay > MOST_DELAY_MS:
        return figures, f"the delay passed {MOST_DELAY_MS} ms"
    return figures, "one answer ended before another began" if max(starts) - min(starts) > WORDS / RATE else ""


def numbered_answer(model, random, words):
    said = chunks(prose(random, words))[:words]
    numbered = {place: f"{word}zq{place}z" for place, word in enumerate(said) if word.strip().isalpha()}
    text = [numbered.get(place, word) for place, word in enumerate(said)]
    return Answer(model.play([{"text": text, "rate": RATE}]), list(numbered))


async def _stream(app, answers, read_clocks):
    async def ask(place, visitor, answer):
        await asyncio.sleep(SPREAD_SECONDS * place / len(answers))
        answer.asked = time.time()
        try:
            await visitor.ask(f"Please run play-{answer.play}", answer.show)
        except OSError as error:  # a timeout is one
            answer.problems.append(f"a visitor got {error!r}")
        answer.problems += visitor.problems

    async with AsyncExitStack() as stack:
        visitors = [await stack.enter_async_context(visit(app.url)) for _ in answers]
        await asyncio.sleep(2)  # people typing
        read_clocks()
        await asyncio.gather(*map(ask, range(len(answers)), visitors, answers, strict=False))
        read_clocks()


def p95_ms(seconds):
    values = list(seconds)
    return 1000 * (quantiles(values, n=20, method="inclusive")[-1] if len(values) > 1 else values[0])
