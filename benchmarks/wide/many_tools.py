"""The pages with many added tools. A figure is the median of five, unless it says "first"."""

import time
from statistics import median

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


def added_tools(trial):
    count, file = 10 if trial.factor == 1 else 200, trial.home / "registers.py"
    file.write_text("\n".join(["from vitrina import tool", *(TOOL.format(number=n) for n in range(count))]), "utf-8")
    tab, row = trial.open(trial.launch(VITRINA_TOOL_FILES=str(file))), "10 / 200 added tools"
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


def _reload(tab, toggle):
    start = time.perf_counter()
    tab.page.reload()
    toggle.wait_for()
    tab.page.locator("[data-test-script-state=notRunning] .v-footer").last.wait_for()
    return (time.perf_counter() - start) * 1000
