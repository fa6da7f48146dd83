"""CPU for one iteration of the tool loop, with no UI: the median of three runs after a first, each of 40 streamed
iterations with three instant calls. Ours saves the chat. `sdk` is a bare loop over the Anthropic SDK, and no peer."""

import os
import subprocess
import sys
from statistics import median

from benchmarks.apps import PEERS, peer_python, peer_settings
from benchmarks.content import plain_prose
from benchmarks.report import OURS, Figure
from benchmarks.targets import ratio_at_most
from tests.browser_rig import ROOT
from tests.scripted.model import call

CASES = ("iteration",)
APPS = (OURS, "strands", "langchain", "pydantic-ai", "sdk")
STEPS = 40


def jobs(bench):
    for name in bench.apps(APPS):
        yield name, _iteration(bench, name)


def _iteration(bench, name):
    steps = [
        {"text": plain_prose(60), "calls": [call("lookup", key=f"{step}{k}", seconds=0) for k in "abc"]}
        for step in range(STEPS - 1)
    ]
    plays = [bench.model.play([*steps, {"text": plain_prose(60)}]) for _ in range(4)]
    folder = bench.folder()
    if name == OURS:
        command, place, settings = [sys.executable, "-m", "benchmarks.own_loop"], ROOT, {"VITRINA_HOME": str(folder)}
    else:
        command, place, settings = [peer_python(), PEERS / "agent_loops.py", name], folder, peer_settings(folder)
    command += [f"play-{play}" for play in plays]
    printed = subprocess.check_output(command, cwd=place, env=os.environ | settings, text=True, timeout=300)
    requests = [len(bench.model.seen(play)) for play in plays]  # Strands can make one more than there are steps
    if min(requests) < STEPS:
        raise RuntimeError(f"{name} made {requests} requests, not {STEPS} a run")
    spent = [float(cpu) / count for cpu, count in zip(printed.splitlines()[-1].split(), requests, strict=True)]
    yield Figure("CPU for one iteration, ms", name, median(spent[1:]) * 1000, ratio_at_most(0.5))
