import os
import sqlite3
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path

import psutil
import pytest
from playwright.sync_api import expect, sync_playwright

from tests.browser_rig import APP, CHROMIUM, launch_browser, serve

SCREEN = Path(__file__).with_name("screen.js").read_text("utf-8")

expect.set_options(timeout=20_000)


@dataclass
class App:
    url: str
    process: psutil.Process
    folder: Path

    @property
    def ran(self):
        return (self.folder / "ran").read_text().splitlines()

    @property
    def log(self):
        return (self.folder / "log").read_text()

    def release(self, key):
        """Let the held `lookup` of this key finish."""
        with (self.folder / "released").open("a") as released:
            released.write(key + "\n")


class Tab:
    """A page of the app, with the moves that tests repeat. Anything else goes to Playwright's page."""

    def __init__(self, page):
        self.page = page
        self.box = page.get_by_test_id("stChatInputTextArea")
        self.main = page.get_by_test_id("stMainBlockContainer")
        self.sidebar = page.get_by_test_id("stSidebar")
        self.dialog = page.get_by_role("dialog")
        self.states = page.locator(".v-head span")
        self.footers = page.locator(".v-footer")

    def __getattr__(self, name):
        return getattr(self.page, name)

    def send(self, text):
        if len(text) < 10_000:
            self.box.fill(text)
        else:  # Chromium takes minutes to type what it pastes at once
            self.page.evaluate("text => navigator.clipboard.writeText(text)", text)
            self.box.press("ControlOrMeta+V")
        expect(self.page.get_by_test_id("stChatInputSubmitButton")).to_be_enabled()
        self.box.press("Enter")

    def ask(self, text, answer):
        self.send(text)
        self.sees(answer)
        self.settle()

    def sees(self, text):
        expect(self.main).to_contain_text(text, use_inner_text=True)

    def settle(self):
        """Wait for the script to end, and for a rerun that a click has only just asked for."""
        for _ in range(2):
            self.page.wait_for_timeout(120)
            expect(self.page.get_by_test_id("stApp")).to_have_attribute("data-test-script-state", "notRunning")

    def screen(self):
        return self.page.evaluate(SCREEN)

    def button(self, name):
        return (
            self.page.get_by_role("button")
            .filter(has=self.page.get_by_text(name, exact=True))
            .or_(self.page.get_by_role("button", name=name, exact=True))
        )

    def click(self, name):
        self.button(name).last.click()

    def toggle(self, name):
        self.sidebar.locator("label").filter(has_text=name, visible=True).first.click()

    def pick(self, label, option, within=None):
        field = (within or self.sidebar).get_by_role("combobox", name=label)
        field.scroll_into_view_if_needed()
        self.page.wait_for_timeout(100)  # a scroll that arrives late closes the list again
        field.click()
        self.page.get_by_role("option", name=option, exact=True).click()

    def type(self, label, text, within=None):
        field = (within or self.sidebar).get_by_label(label, exact=True).filter(visible=True)
        field.fill(text)
        field.blur()
        self.settle()

    def go(self, name):
        self.page.get_by_role("link", name=name).first.click()

    def attach(self, name, data):
        self.page.locator("input[type=file]").set_input_files({"name": name, "mimeType": "text/plain", "buffer": data})
        expect(self.page.get_by_test_id("stChatInputSubmitButton")).to_be_enabled()

    def beside(self):
        """A second tab of the same browser, at the same address."""
        page = self.page.context.new_page()
        page.set_default_timeout(20_000)
        page.goto(self.page.url)
        return Tab(page)

    def download(self, name):
        with self.page.expect_download() as download:
            self.click(name)
        return Path(download.value.path()).read_bytes()


@pytest.fixture(scope="session")
def chromium():
    if not CHROMIUM:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("no Chromium on PATH or in CHROMIUM")


@pytest.fixture(scope="module")  # while it lives, Playwright's event loop holds the main thread
def browser(chromium):
    with sync_playwright() as playwright:
        yield launch_browser(playwright)


def start_app(stack, folder, environment, port=None):
    for name in ("ran", "released"):
        (folder / name).touch()
    settings = {
        "VITRINA_HOME": str(folder / "home"),
        "VITRINA_MODEL": "anthropic:scripted",
        "VITRINA_TOOL_FILES": str(Path(__file__).with_name("own_tools.py")),
        "VITRINA_TOUR_PACE": "0.05",
        "RAN": str(folder / "ran"),
        "HF_HUB_CACHE": str(folder / "hub"),
        "HF_HUB_OFFLINE": "1",
    }
    return App(*stack.enter_context(serve(APP, settings | environment, folder / "log", port)), folder)


@pytest.fixture(scope="session")
def shared_app(chromium, model_server, tmp_path_factory):
    with ExitStack() as stack:
        yield start_app(stack, tmp_path_factory.mktemp("app"), model_server.environment)


@pytest.fixture
def app(shared_app, model):
    """One server for most tests, with the owner's chats and settings cleared in between."""
    for name in ("ran", "released", "log"):
        (shared_app.folder / name).write_text("")
    if (file := shared_app.folder / "home" / "vitrina.db").exists():
        with closing(sqlite3.connect(file)) as database:
            database.executescript("DELETE FROM preferences; DELETE FROM entries; DELETE FROM chats")
    yield shared_app
    assert "Traceback" not in shared_app.log


@pytest.fixture
def own_app(browser, model, tmp_path):
    """Starts a server of the test's own. Servers that one test starts share a home folder."""
    (tmp_path / "log").touch()  # a test that is skipped starts none
    with ExitStack() as stack:
        yield lambda port=None, **environment: start_app(stack, tmp_path, environment, port)
    assert "Traceback" not in (tmp_path / "log").read_text()


@pytest.fixture
def visit(browser):
    """Opens an address in a browser profile of its own."""
    contexts = []

    def visit(url, **options):
        options = {
            "viewport": {"width": 1280, "height": 720},
            "permissions": ["clipboard-read", "clipboard-write"],
        } | options
        contexts.append(browser.new_context(**options))
        page = contexts[-1].new_page()
        page.set_default_timeout(20_000)
        page.goto(url)
        expect(page.locator("h1, [data-testid=stChatMessage]").first).to_be_visible()
        return Tab(page)

    yield visit
    for context in contexts:
        context.close()


@pytest.fixture
def tab(app, visit):
    tab = visit(app.url)
    tab.settle()
    return tab


@pytest.fixture
def proxy(relay):
    """Puts a proxy before an address. It adds no header at all, which makes it the hardest kind to notice."""
    return lambda url: relay(url).url
