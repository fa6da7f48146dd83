"""Vitrina alone, at a usual size and ten times that, on seeded content. Times are milliseconds. Those of the page are
taken inside it, from the input event to the painted result; a download ends when the browser has the file."""

from benchmarks.report import OURS, Figure
from benchmarks.tab import chromium
from benchmarks.wide import answers, clicks, many_tools, prefixes, process
from benchmarks.wide.trial import Trial

TIMED = {
    case.__name__: case
    for case in (
        answers.protocols,
        answers.blocks,
        answers.stop,
        answers.compare,
        clicks.saved_chat,
        clicks.inspector,
        clicks.transfer,
        clicks.chat_list,
        many_tools.added_tools,
        many_tools.large_result,
        process.usage,
        process.idle,
        prefixes.prefix,
    )
}
CASES = tuple(TIMED)
APPS = (OURS,)


def jobs(bench):
    with chromium() as browser:
        for name in bench.cases(CASES):
            for size, factor in bench.sizes():
                yield f"{name}, {size}", _figures(TIMED[name], Trial(bench, browser, factor), size)


def _figures(case, trial, size):
    with trial:
        for row, value, target in case(trial):
            yield Figure(row, size, value, target)
