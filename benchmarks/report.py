"""Figures, gathered over rounds and printed as a Markdown table."""

import os
import platform
import re
from collections import defaultdict
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from statistics import median

import psutil

from benchmarks.targets import Target

OURS = "ours"
NOT_RIVALS = (OURS, "sdk")  # the bare SDK loop is a floor to look at


@dataclass(frozen=True)
class Figure:
    """One cell. The column is an app or a size."""

    row: str
    column: str
    value: float
    target: Target | None = None


class Results:
    def __init__(self, apps):
        self.compared = len(apps) > 1
        self.samples = defaultdict(lambda: defaultdict(list))
        self.targets, self.notes, self.broken = {}, [], False

    def add(self, found):
        """Take a figure, or a note to print under the table."""
        if isinstance(found, Figure):
            self.samples[found.row][found.column].append(found.value)
            self.targets[found.row] = found.target
        elif found not in self.notes:
            self.notes.append(found)

    def ever_missed(self):
        """Whether any one round missed a target. Only for suites without peers."""
        return any(
            not target.met(value, None)
            for row, target in self.targets.items()
            if target
            for values in self.samples[row].values()
            for value in values
        )

    def as_json(self):
        return {"figures": self.samples, "notes": self.notes}

    def markdown(self):
        columns = list(dict.fromkeys(column for cells in self.samples.values() for column in cells))
        head = ["", *columns, *["ours ÷ best peer"] * self.compared, "target", "met"]
        lines = [head, ["---", *["---:"] * (len(head) - 3), "---", "---"]]
        for row, cells in self.samples.items():
            medians = {column: median(values) for column, values in cells.items()}
            shown = [_number(medians[column]) if column in medians else "" for column in columns]
            lines.append([row, *shown, *self._judgement(medians, self.targets[row])])
        return "\n\n".join(["\n".join(f"| {' | '.join(line)} |" for line in lines), *self.notes])

    def _judgement(self, medians, target):
        """Without peers the columns are sizes, and a target must hold at each."""
        ours, best, ratio = list(medians.values()), None, []
        if self.compared:
            ours = [medians[OURS]] if OURS in medians else []
            best = min((value for app, value in medians.items() if app not in NOT_RIVALS), default=None)
            ratio = [f"{ours[0] / best:.2f}×" if ours and best and best > 0 else ""]
        if not target or not ours or (target.relative and best is None):
            return [*ratio, target.text if target else "", ""]
        return [*ratio, target.text, "yes" if all(target.met(value, best) for value in ours) else "**no**"]


def _number(value):
    return f"{value:,.{0 if abs(value) >= 100 or value == round(value) else 1}f}"


def hardware():
    described = Path("/proc/cpuinfo")
    named = re.search(r"model name\s*: (.+)", described.read_text()) if described.exists() else None
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return (
        f"{named[1] if named else platform.processor() or platform.machine()}, {cores} cores, "
        f"{psutil.virtual_memory().total / 1e9:.0f} GB; {platform.system()} {platform.machine()}; "
        f"Python {platform.python_version()}, Streamlit {version('streamlit')}; "
        f"load at the start {psutil.getloadavg()[0]:.1f}."
    )
