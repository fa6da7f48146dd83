"""The offline tools on generated files, in milliseconds. In-process figures follow a first use on a small file, so they
leave out imports. `vitrina call` is the whole command: start, attach, one call. Every result is checked."""

import json
import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from random import Random
from statistics import median

from benchmarks import files
from benchmarks.apps import VITRINA
from benchmarks.report import OURS, Figure
from benchmarks.targets import Target, at_most
from tests.tools.attaching import attach
from vitrina import Tool, ToolContext
from vitrina.agent.event_loop import submit
from vitrina.agent.execute import execute
from vitrina.agent.transcript import Call
from vitrina.tools.database import query_database
from vitrina.tools.files import search_files
from vitrina.tools.knowledge import search_knowledge_base


@dataclass(frozen=True)
class Case:
    row: str
    name: str
    make: Callable
    size: int
    tool: Tool
    arguments: str
    ready: Target | None = None
    first_result: Target | None = None
    call: Target | None = None


SQL = "SELECT region, sum(units * price), sum(count(*)) OVER () FROM sales GROUP BY region ORDER BY 2 DESC"
TIMED = {
    "csv": Case(
        "5 / 50 MB CSV", "sales.csv", files.sales, 5, query_database, json.dumps({"sql": SQL}),
        ready=at_most(5000), call=at_most(500),
    ),
    "pdf": Case(
        "30 / 300-page PDF", "report.pdf", files.report, 30, search_knowledge_base, '{"query": "zeppelin moored"}',
        first_result=at_most(3000),
    ),
    "log": Case(
        "10 / 100 MB log", "server.log", files.log, 10, search_files, json.dumps({"pattern": r"ERROR worker-\d+"}),
        call=at_most(2000),
    ),
}  # fmt: skip
CASES = tuple(TIMED)
APPS = (OURS,)


def jobs(bench):
    for name in bench.cases(CASES):
        for size, factor in bench.sizes():
            yield f"{name}, {size}", _figures(bench, TIMED[name], size, factor)


def _figures(bench, case, size, factor):
    _in_process(case, *_made(case.make, 2), bench.folder())
    data, expected = _made(case.make, case.size * factor)
    ready, first, *later = _in_process(case, data, expected, bench.folder())
    yield Figure(f"{case.row}: ready", size, ready, case.ready)
    yield Figure(f"{case.row}: attach to first result", size, ready + first, case.first_result)
    yield Figure(f"{case.row}: first `{case.tool.name}`", size, first, case.call)
    yield Figure(f"{case.row}: later ones", size, median(later), case.call)
    yield Figure(f"{case.row}: `vitrina call --attach`", size, _command(case, data, expected, bench.folder()))


@cache
def _made(make, size):
    return make(Random(size), size)


def _in_process(case, data, expected, folder):
    """The time to attach the file, then that of each of four calls."""
    context, start = ToolContext(folder), time.perf_counter()
    attachment = attach(case.name, data, context)
    spent = [_since(start)]
    if attachment.failed:
        raise RuntimeError(attachment.summary)
    call = Call("call", case.tool.name, case.arguments, whole=True)
    for _ in range(4):
        start = time.perf_counter()
        result = submit(execute(call, {case.tool.name: case.tool}, context)).result()
        spent.append(_since(start))
        _check(result.text, expected)
    return spent


def _command(case, data, expected, folder):
    (folder / case.name).write_bytes(data)
    command, start = [*VITRINA, "call", case.tool.name, case.arguments, "--attach", case.name], time.perf_counter()
    ended = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace", timeout=300)
    spent = _since(start)
    _check(ended.stdout or ended.stderr, expected)
    return spent


def _check(text, expected):
    if expected not in text.replace(",", ""):
        raise RuntimeError(f"The result lacks {expected!r}: {text[:500]}")


def _since(start):
    return (time.perf_counter() - start) * 1000
