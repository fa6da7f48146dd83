"""Visitors arrive within ten seconds on a cold server. In an order of their own and with no pause, each takes every
tour, uses every tool that is open to them, and attaches a 12-megapixel photo, a 5 MB spreadsheet and a 300-page PDF or
Word file. Each result is checked. Meanwhile a bystander streams answers at 50 words a second."""

import asyncio
import time

from benchmarks.bench import cpu_ms
from benchmarks.report import OURS, Figure
from benchmarks.soak.bystander import Bystander
from benchmarks.soak.memory import APP_ALONE, peak_memory
from benchmarks.soak.pupil import Pupil
from benchmarks.soak.site import public_site
from benchmarks.targets import at_most
from vitrina.agent.storage.store import Store

VISITORS = 30
ARRIVAL_SECONDS = 10
SAVING_SECONDS = 2  # saving happens in the background
MEMORY = at_most(600)


def measure(bench, other=None):
    """`other` is one more visitor, with `stay(site, class_over)` and `figures(worst_at)`."""
    with public_site(bench) as site:
        pupils = [Pupil(site, number) for number in range(bench.options.visitors or VISITORS)]
        bystander, start, clocks = Bystander(site), time.time(), _cpu_seconds(site)
        with peak_memory(site.app.process, site.cgroup) as peaks:
            class_seconds = asyncio.run(_everyone(site, pupils, bystander, other))
            time.sleep(SAVING_SECONDS)
        shares = {who: (now - clocks[who]) / (time.time() - start) for who, now in _cpu_seconds(site).items()}
        store = Store(site.app.folder / "vitrina.db")
        for pupil in pupils:
            pupil.check(store)

        tasks = [task for pupil in pupils for task in pupil.tasks]
        slowest = max(tasks, key=lambda task: task.seconds)
        yield Figure("Visitors", OURS, len(pupils))
        yield Figure("Turns", OURS, len(tasks))
        yield Figure("Until the class had finished, s", OURS, class_seconds)
        yield Figure("A turn, slowest, s", OURS, slowest.seconds)
        for kind, peak in peaks.items():
            yield Figure(f"Peak memory, {kind}, MB", OURS, peak, None if kind == APP_ALONE else MEMORY)
        yield from bystander.figures()
        yield from site.verdict("Refused", "Lost", "Failed calls")
        yield from (Figure(f"CPU of {who}, % of a core", OURS, 100 * share) for who, share in shares.items())
        yield f"The slowest turn was {slowest.title}."
        if bystander.worst_at:
            yield f"The bystander's worst delay began {bystander.worst_at - start:.0f} s after the start."
        if other:
            yield from other.figures(bystander.worst_at)


async def _everyone(site, pupils, bystander, other):
    """Return how many seconds the class took."""
    start, class_over, all_over = time.monotonic(), asyncio.Event(), asyncio.Event()
    async with asyncio.TaskGroup() as group:
        group.create_task(bystander.chat_until(all_over))
        staying = group.create_task(other.stay(site, class_over)) if other else None
        await asyncio.gather(*(pupil.attend(ARRIVAL_SECONDS * n / len(pupils)) for n, pupil in enumerate(pupils)))
        seconds = time.monotonic() - start
        class_over.set()
        if staying:
            await staying
        all_over.set()
    return seconds


def _cpu_seconds(site):
    """An app that has been killed has no figure."""
    clocks = {"the benchmark and its stand-ins": time.process_time()}
    clocks["the scripted model"] = cpu_ms(site.model.process) / 1000
    if site.app.process.poll() is None:
        clocks["the app and its children"] = cpu_ms(site.app.process) / 1000
    return clocks
