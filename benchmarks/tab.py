"""A browser tab on any chat app, as a black box: it types into the last text box and watches for marker words."""

import time
from contextlib import contextmanager
from pathlib import Path
from statistics import median

from playwright.sync_api import sync_playwright

from benchmarks.bench import cpu_ms, new_id
from tests.browser_rig import CHROMIUM, launch_browser
from tests.scripted.streams import chunks


@contextmanager
def chromium():
    if not CHROMIUM:
        raise SystemExit("This suite needs Chromium, on PATH or named in CHROMIUM.")
    with sync_playwright() as playwright:
        yield launch_browser(playwright)


class Tab:
    def __init__(self, browser, app, model, path=""):
        self.app, self.model = app, model
        self.page = browser.new_context(viewport={"width": 1280, "height": 900}).new_page()
        self.page.set_default_timeout(600_000)  # Chainlit can fall minutes behind a long answer
        self.page.add_init_script(path=Path(__file__).with_name("marks.js"))
        self.page.goto(app.url + path)
        self.box = self.page.locator("textarea:visible:enabled, #chat-input[contenteditable=true]").last
        self.box.wait_for()
        self.ready = time.time()
        self.page.wait_for_timeout(2000)  # a person typing; Chainlit drops a message that is sent sooner

    def close(self):
        self.page.context.close()

    def register(self, steps):
        """Register a play, with markers around its last step's text."""
        play = new_id()
        return self.model.play([*steps[:-1], steps[-1] | {"text": f"FIRST{play} {steps[-1]['text']} LAST{play}"}], play)

    def send(self, steps):
        play = self.register(steps)
        self.box.fill(f"Please run play-{play}")
        self.page.wait_for_timeout(50)
        self.box.press("Enter")
        return play

    def ask(self, steps):
        """Wait for the whole answer. Returns the page's marks, in seconds, and the model's log."""
        play = self.send(steps)
        self.page.wait_for_function(f"marks.LAST{play}", polling=100)
        self.page.wait_for_timeout(400)
        marks = {name.removesuffix(play): at / 1000 for name, at in self.page.evaluate("marks").items()}
        return marks, self.model.seen(play)

    def first_word(self, text):
        """Milliseconds from Enter to the first word, less the model's 300 of thinking: the median of five."""
        runs = [self.ask([{"text": text, "wait": 0.3, "rate": 100}])[0] for _ in range(5)]
        return median(marks["FIRST"] - marks["enter"] - 0.3 for marks in runs) * 1000

    def stream(self, text, rate):
        """How late an answer's last word shows, and the server's CPU time, in milliseconds."""
        before = cpu_ms(self.app.process)
        marks, seen = self.ask([{"text": text, "rate": rate}])
        return lateness(marks["LAST"], seen[0], text, rate), cpu_ms(self.app.process) - before


def lateness(shown, request, text, rate):
    """Counted from when the last word was due, so that an app gains nothing by holding the model's stream back."""
    return (shown - request["first_chunk"] - len(chunks(text)) / rate) * 1000
