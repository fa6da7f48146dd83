"""What the process costs when it is asked for next to nothing."""

import subprocess
import time
from statistics import median

from benchmarks.apps import VITRINA
from benchmarks.bench import cpu_ms
from benchmarks.targets import at_most
from tests.scripted.model import call

IDLE_SECONDS = 10


def usage(trial):
    def once():
        start = time.perf_counter()
        subprocess.run([*VITRINA, "--help"], check=True, capture_output=True, timeout=60)
        return time.perf_counter() - start

    if trial.factor == 1:  # it has no size
        yield "`vitrina --help`", median(once() for _ in range(7)) * 1000, at_most(150)


def idle(trial):
    app = trial.launch()
    for _ in range(trial.factor):
        trial.open(app).ask([{"calls": [call("lookup", key="a")]}, {"text": "Hello."}])
    time.sleep(2)
    before = cpu_ms(app.process)
    time.sleep(IDLE_SECONDS)
    spent = (cpu_ms(app.process) - before) / IDLE_SECONDS
    yield "Idle CPU in each second, with 1 / 10 tabs open", spent, at_most(1)  # one tick of the clock in all
