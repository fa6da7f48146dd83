"""Time Vitrina, alone and beside its peers, and print Markdown tables. Progress goes to standard error.

A suite is a module with a docstring, CASES, APPS and `jobs(bench)`, which yields (label, generator) pairs.
The generators yield figures and notes. The exit status is 1 if a job broke or the soak missed a limit.
"""

import argparse
import json
import sys
import traceback
from importlib import import_module
from pathlib import Path

from benchmarks.bench import prepared
from benchmarks.report import Results, hardware

SUITES = ("race", "loops", "wide", "crowd", "tools", "soak")


def parse():
    def names(text):
        return text.split(",")

    def count(most):
        def number(text):
            if not 1 <= int(text) <= most:
                raise argparse.ArgumentTypeError(f"must be from 1 to {most}")
            return int(text)

        return number

    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__.partition("\n")[0])
    parser.add_argument("suites", nargs="*", metavar="SUITE", help=f"{', '.join(SUITES)}; default: all but soak")
    parser.add_argument("--only", type=names, default=[], metavar="CASE,...", help="default: every case")
    parser.add_argument("--apps", type=names, default=[], metavar="APP,...", help="default: ours and every peer")
    parser.add_argument("--rounds", type=count(50), default=1, metavar="N", help="take turns, and report medians")
    parser.add_argument("--json", type=Path, metavar="FILE", help="also write every round's figures here")
    parser.add_argument("--quick", action="store_true", help="wide and tools: leave out the ten-times size")
    parser.add_argument(
        "--visitors", type=count(200), metavar="N", help="crowd: the most to try; soak: 50, or a class of 30"
    )
    parser.add_argument("--seconds", type=count(3600), default=300, metavar="N", help="tool_turns: default 300")
    parser.add_argument("--sessions", type=count(10_000), default=500, metavar="N", help="churn: default 500")
    parser.add_argument("--no-cap", action="store_true", help="soak: set no memory cap, to see how far memory goes")
    options = parser.parse_args()
    if unknown := set(options.suites) - set(SUITES):
        parser.error(f"no suite called {', '.join(unknown)}; there are: {', '.join(SUITES)}")
    suites = {name: import_module(f"benchmarks.{name}") for name in options.suites or SUITES[:-1]}
    for asked, kind in ((options.only, "CASES"), (options.apps, "APPS")):
        known = dict.fromkeys(name for suite in suites.values() for name in getattr(suite, kind))
        if unknown := set(asked) - set(known):
            parser.error(f"{', '.join(unknown)} is not among these suites' {kind.lower()}: {', '.join(known)}")
    return options, suites


def measure(suite, bench):
    results = Results(suite.APPS)
    for number in range(bench.options.rounds):
        bench.round = number
        for label, job in suite.jobs(bench):
            print(f"{suite.__name__}, round {bench.round + 1}: {label}", file=sys.stderr)
            try:
                for found in job:
                    results.add(found)
            except Exception as error:  # the other jobs' figures are still worth having
                if interrupted(error):
                    raise KeyboardInterrupt from None
                traceback.print_exc()
                results.add(f"**{label} broke:** {type(error).__name__}")
                results.broken = True
    return results


def interrupted(error):
    """Ctrl-C also ends the browser, and the error of closing it then hides the interrupt."""
    return error is not None and (isinstance(error, KeyboardInterrupt) or interrupted(error.__context__))


def main():
    options, suites = parse()
    record, failed = {"hardware": hardware(), "rounds": options.rounds}, False
    print(f"{record['hardware']} Medians of {options.rounds} round{'s' * (options.rounds > 1)}.")
    with prepared(options) as bench:
        for name, suite in suites.items():
            if not (bench.cases(suite.CASES) and bench.apps(suite.APPS)):
                continue
            results = measure(suite, bench)
            print(f"\n## {name.title()}\n\n{suite.__doc__.strip()}\n\n{results.markdown()}", flush=True)
            failed |= results.broken or (name == "soak" and results.ever_missed())
            record[name] = results.as_json()
            if options.json:
                options.json.write_text(json.dumps(record, indent=1), "utf-8")
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
