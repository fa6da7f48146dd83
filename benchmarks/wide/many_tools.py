"""A user's own tools: many of them, and one with a large result. A figure is the median of five."""

import os
import subprocess
import time
from statistics import median

from benchmarks.apps import VITRINA
from benchmarks.wide.clicks import AT_ONCE, TIMES, WELCOME
from tests.scripted.model import call

TOOL = '''
@tool
def record_{number}(key: str, limit: int = 10) -> str:
    """Look a key up in register {number}. Use it when the person names that register.

    Args:
        key: The key, as it is written in the register.
        limit: The most lines to return.
    """
    return key
'''
FRAME = '''
import pandas as pd
from vitrina import tool

@tool
def orders(count: int) -> pd.DataFrame:
    """List the orders."""
    ids, days = pd.RangeIndex(count), pd.date_range("2026-01-01", periods=count, freq="min")
    return pd.DataFrame({"id": "ORD-" + ids.astype(str), "placed": days, "units": ids % 7, "total": ids * 1.25})
'''


def added_tools(trial):
    count, file = 10 if trial.factor == 1 else 200, trial.home / "registers.py"
    file.write_text("\n".join(["from vitrina import tool", *(TOOL.format(number=n) for n in range(count))]), "utf-8")
    row = "10 / 200 added tools"
    yield f"{row}: `vitrina call`, which loads them", _command(file, "record_7", '{"key": "found"}', "found"), None
    tab = trial.open(trial.launch(VITRINA_TOOL_FILES=str(file)))
    toggle = tab.sidebar.locator("label").filter(has_text="get_weather").first
    yield f"{row}: a sidebar toggle", median(tab.timed(toggle.click) for _ in range(TIMES)), AT_ONCE
    there, back = [], []
    for _ in range(TIMES):
        there.append(tab.timed(tab.link("Tools").click, text="MCP servers"))
        back.append(tab.timed(tab.link("Chat").click, text=WELCOME))
    yield f"{row}: switch to Tools", median(there), None
    yield f"{row}: back to the chat", median(back), None
    turns = [tab.ask([{"calls": [call("record_7", key="a")]}, {"text": "Found."}])[0] for _ in range(TIMES)]
    yield f"{row}: a turn with one call", median(marks["LAST"] - marks["enter"] for marks in turns) * 1000, None
    yield f"{row}: reload the chat page", median(_reload(tab, toggle) for _ in range(TIMES)), None


def large_result(trial):
    count, file = 100 if trial.factor == 1 else 100_000, trial.home / "order_list.py"
    file.write_text(FRAME, "utf-8")
    row = "A DataFrame of 100 / 100,000 rows"
    yield f"{row}: `vitrina call`", _command(file, "orders", f'{{"count": {count}}}', f'"ORD-{count - 1}"'), None
    tab = trial.open(trial.launch(VITRINA_TOOL_FILES=str(file)))
    turns = [tab.ask([{"calls": [call("orders", count=count)]}, {"text": "Listed."}])[0] for _ in range(TIMES)]
    tab.main.get_by_text("ORD-99", exact=True).last.wait_for(state="attached")
    yield f"{row}: a turn", median(marks["LAST"] - marks["enter"] for marks in turns) * 1000, None
    toggle = tab.sidebar.locator("label").filter(has_text="get_weather").first
    yield f"{row}: reload after five such turns", median(_reload(tab, toggle) for _ in range(TIMES)), None


def _command(file, tool, arguments, expected):
    def once():
        start = time.perf_counter()
        printed = subprocess.check_output([*VITRINA, "call", tool, arguments], env=settings, text=True, timeout=120)
        if expected not in printed:
            raise RuntimeError(f"The result lacks {expected!r}: {printed[:500]}")
        return (time.perf_counter() - start) * 1000

    settings = os.environ | {"VITRINA_TOOL_FILES": str(file), "VITRINA_HOME": str(file.parent)}
    return median(once() for _ in range(TIMES))


def _reload(tab, toggle):
    start = time.perf_counter()
    tab.page.reload()
    toggle.wait_for()
    tab.page.locator("[data-test-script-state=notRunning] .v-footer").last.wait_for()
    return (time.perf_counter() - start) * 1000
