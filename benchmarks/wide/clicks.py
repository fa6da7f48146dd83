"""Clicks on a page that has much behind it. A figure is the median of five, unless it says "first"."""

import time
from dataclasses import replace
from functools import partial
from statistics import median

from benchmarks.targets import at_most
from benchmarks.wide.histories import CONFIG, ENDING, history
from vitrina.agent.storage.history import History
from vitrina.agent.storage.state import State
from vitrina.agent.storage.transfer import export_chat
from vitrina.agent.transcript import Text

TIMES = 5
AT_ONCE = at_most(150)
WELCOME = "Watch an AI agent work"
INSPECTED = "Request and reply"


def saved_chat(trial):
    """Every copy is opened once, so each comes from the store and not from memory."""
    entries = history(trial.random, 50 * trial.factor)
    chats = [trial.save(entries) for _ in range(1 + TIMES)]
    tab, row, opened = trial.open(), "50 / 500 turns", []
    for chat in chats:
        tab.timed(tab.button("New chat").click, text=WELCOME)
        opened.append(tab.timed(_listed(tab, "open", chat).click, text=ENDING))
    yield f"{row}: reopen, first in this browser", opened[0], None
    yield f"{row}: reopen", median(opened[1:]), AT_ONCE
    yield f"{row}: a sidebar toggle", _toggle(tab), AT_ONCE
    for name, text in {"Tools": "MCP servers", "Inspector": INSPECTED}.items():
        there, back = _there_and_back(tab, name, text)
        yield f"{row}: switch to {name}", median(there), AT_ONCE
        yield f"{row}: back from {name}", median(back), AT_ONCE


def inspector(trial):
    tab, row = trial.open(chat=trial.save(history(trial.random, 1, 4 * trial.factor))), "Inspector, 4 / 40 steps"
    there, back = _there_and_back(tab, "Inspector", INSPECTED)
    yield f"{row}: open", median(there), None
    yield f"{row}: back to the chat", median(back), None
    tab.timed(tab.link("Inspector").click, text=INSPECTED)
    views = [tab.main.get_by_text(name, exact=True) for name in ("JSON", "Readable")]
    switches = [[tab.timed(view.click) for view in views] for _ in range(TIMES)]
    yield f"{row}: show the JSON", median(to_json for to_json, _ in switches), None


def transfer(trial):
    entries = history(trial.random, 50 * trial.factor)
    chat, file = trial.save(entries), trial.home / "exported.json"
    tab, row = trial.open(chat=chat), "50 / 500 turns"
    tab.timed(_listed(tab, "manage", chat).click, selector="[role=dialog]", text="Web page")
    for name in ("Web page", "Markdown", "JSON"):
        yield f"{row}: export as {name}", median(_download(tab, name) for _ in range(TIMES)), None
    tab.page.get_by_role("dialog").get_by_role("button", name="Close").click()
    tab.settle()
    file.write_text(export_chat(State(History.of(entries), CONFIG)), "utf-8")
    imports = []
    for _ in range(TIMES):
        tab.timed(tab.button("New chat").click, text=WELCOME)
        tab.timed(tab.button("Import").click, selector="[role=dialog] input[type=file]")
        field = tab.page.locator("[role=dialog] input[type=file]")
        imports.append(tab.timed(partial(field.set_input_files, file), text=ENDING))
    yield f"{row}: import", median(imports), None


def chat_list(trial):
    """The words that are searched for are in one answer each, so every chat must be read through."""
    for number in range(100 * trial.factor):
        entries = history(trial.random, trial.random.randint(1, 8), opening=f"Chat number {number}.")
        if number < TIMES:
            entries[-1] = replace(entries[-1], parts=(Text(f"It was a zeppelin{number}."),))
        trial.save(entries)
    tab, row = trial.open(), "100 / 1,000 chats"
    yield f"{row}: a sidebar toggle", _toggle(tab), AT_ONCE
    field = tab.sidebar.get_by_placeholder("Search chats")
    searches = [
        tab.timed(partial(field.fill, f"zeppelin{number}"), selector=".v-chats", text=f"Chat number {number}.")
        for number in range(TIMES)
    ]
    yield f"{row}: search, with the box's own pause after typing", median(searches), None


def _listed(tab, action, chat):
    return tab.sidebar.locator(f'[data-action="{action}"][data-value="{chat}"]')


def _toggle(tab):
    toggle = tab.sidebar.locator("label").filter(has_text="get_weather").first
    return median(tab.timed(toggle.click) for _ in range(TIMES))


def _there_and_back(tab, page, text):
    there, back = [], []
    for _ in range(TIMES):
        there.append(tab.timed(tab.link(page).click, text=text))
        back.append(tab.timed(tab.link("Chat").click, selector='[data-testid="stMain"]:has(.v-footer)', text=ENDING))
    return there, back


def _download(tab, name):
    with tab.page.expect_download() as download:
        clicked = tab.began(tab.button(name).click)
    file = download.value.path()
    spent = time.time() - clicked
    if ENDING not in file.read_text("utf-8"):
        raise RuntimeError(f"The export as {name} lacks the chat's end.")
    tab.settle()
    return spent * 1000
