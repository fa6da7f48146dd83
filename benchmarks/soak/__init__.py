"""A public copy under load for minutes. Each case has a fresh server, and its note below says what it does."""

from dataclasses import replace

from benchmarks.report import OURS, Figure
from benchmarks.soak import churn, classroom, greedy, tool_turns

MODULES = {"tool_turns": tool_turns, "classroom": classroom, "greedy": greedy, "churn": churn}
CASES = tuple(MODULES)
APPS = (OURS,)


def jobs(bench):
    for name in bench.cases(CASES):
        yield name, _labelled(name, bench)


def _labelled(name, bench):
    yield f"**{name}.** {' '.join(MODULES[name].__doc__.split())}"
    for found in MODULES[name].measure(bench):
        yield replace(found, row=f"{name}: {found.row}") if isinstance(found, Figure) else f"{name}: {found}"
