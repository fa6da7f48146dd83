"""One case at one size: a fresh server with a home of its own, and tabs that time what is done in them."""

from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from random import Random

from benchmarks.apps import launch
from benchmarks.bench import new_id
from benchmarks.report import OURS
from benchmarks.tab import Tab
from benchmarks.wide.histories import CONFIG
from vitrina.agent.storage import store
from vitrina.agent.storage.history import History
from vitrina.agent.storage.state import State


class Trial(ExitStack):
    def __init__(self, bench, browser, factor):
        super().__init__()
        self.bench, self.browser, self.factor = bench, browser, factor
        self.model, self.random, self.home = bench.model, Random(factor), bench.folder()
        self.store = store.Store(self.home / "vitrina.db")

    def save(self, entries, model=CONFIG.model):
        """Put a chat of the owner's in the store, and return its id."""
        record = store.Record(self.store, new_id() + new_id(), "owner")
        record.write(State(History.of(entries), replace(CONFIG, model=model)))
        self.store.flush()
        if record.problem:
            raise RuntimeError(record.problem)
        return record.id

    def launch(self, **settings):
        return self.enter_context(launch(OURS, self.home, **settings))

    def open(self, app=None, chat=""):
        tab = TimedTab(self.browser, app or self.launch(), self.model, f"/?chat={chat}" if chat else "")
        self.callback(tab.close)
        return tab


class TimedTab(Tab):
    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.page.evaluate(Path(__file__).with_name("stopwatch.js").read_text("utf-8") + "null")
        self.main = self.page.get_by_test_id("stMain")
        self.sidebar = self.page.get_by_test_id("stSidebar")
        self.settle()

    def settle(self):
        """Wait for the script to end, and for any rerun that follows it."""
        for _ in range(2):
            self.page.wait_for_timeout(200)
            self.page.locator("[data-test-script-state=notRunning]").wait_for()

    def button(self, name):
        return self.page.get_by_role("button").filter(has=self.page.get_by_text(name, exact=True)).last

    def link(self, name):
        return self.page.get_by_role("link", name=name).first

    def span(self, act, **until):
        """When the action began and when its result was painted, in seconds. stopwatch.js explains `until`."""
        self.page.evaluate("until => stopwatch.start(until)", until)
        act()
        if not (result := self.page.evaluate("stopwatch.result")):
            raise TimeoutError(f"The page never showed {until}")
        self.settle()
        return result["began"] / 1000, result["painted"] / 1000

    def timed(self, act, **until):
        began, painted = self.span(act, **until)
        return (painted - began) * 1000

    def began(self, act):
        """When the page got the action's input event, in seconds, for what ends outside the page."""
        self.page.evaluate("stopwatch.start({rerun: false})")
        act()
        return self.page.evaluate("stopwatch.began") / 1000
