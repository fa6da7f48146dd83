"""An AppTest of app.py, with the moves that tests repeat. They find things by their labels, as a person does."""

import json
import re
from urllib.parse import unquote

from bs4 import BeautifulSoup
from streamlit.components.v2.bidi_component.main import _make_trigger_id
from streamlit.testing.v1 import AppTest

from tests.browser_rig import ROOT
from vitrina.agent.storage.transfer import export_chat

PROSE = ("markdown", "caption", "title", "subheader")
FIELDS = ("text_input", "text_area", "number_input", "selectbox", "checkbox", "toggle", "button_group")


def label_of(widget):
    """The first line of a widget's label, without its Markdown."""
    return re.sub(r"\*\*|\\|\u2060", "", widget.label.partition("\n")[0]).strip()


def markup_of(block):
    return BeautifulSoup("".join(element.value for element in block.html), "html.parser")


def text_of(block):
    """The text that shows, which leaves out what is folded."""
    markup = markup_of(block)
    for hidden in markup.select("style, details:not([open]) > :not(summary)"):
        hidden.extract()
    prose = [node.value for node in block if node.type in PROSE]
    return "\n".join([markup.get_text(), *prose, *map(label_of, block.button)])


class Tab:
    def __init__(self, chat=""):
        self.app = AppTest.from_file(ROOT / "app.py", default_timeout=60)
        if chat:
            self.app.query_params["chat"] = chat
        self.run()

    # What shows

    @property
    def main(self):
        return self.app.main

    @property
    def sidebar(self):
        return self.app.sidebar

    @property
    def dialog(self):
        (dialog,) = self.app.get("dialog")
        return dialog

    @property
    def text(self):
        return text_of(self.main)

    @property
    def title(self):
        """The page's heading. A chat that has begun has none."""
        return "".join(title.value for title in self.main.title)

    @property
    def chat_id(self):
        return self.app.query_params.get("chat", "")

    @property
    def states(self):
        """The state on each card, without the time that its call took."""
        return [text.partition(" · ")[0] for text in self.texts(".v-head span")]

    @property
    def footers(self):
        return self.texts(".v-footer")

    @property
    def saved_chats(self):
        return self.texts('[data-action="open"]', self.sidebar)

    @property
    def returned_to_the_box(self):
        """The texts that bridge.js is told to put back into the input box."""
        (bridge,) = self.app.get("bidi_component")
        return list(json.loads(json.loads(bridge.proto.json)["returned"]).values())

    @property
    def tools_on(self):
        return {label_of(toggle) for toggle in self.sidebar.toggle if toggle.value} - {"Step mode"}

    def texts(self, selector, within=None):
        """The text of each piece of our own HTML that matches, folded or not."""
        return [each.get_text().strip() for each in markup_of(within or self.main).select(selector)]

    def rows(self, selector, within=None):
        """The body of a table, as the other cells of each row by its first."""
        rows = markup_of(within or self.main).select(f"{selector} tr:has(td)")
        cells = [[cell.get_text() for cell in row.select("td")] for row in rows]
        return {first: rest for first, *rest in cells}

    def buttons(self, label):
        return [button for button in self.app.button if label_of(button) == label]

    def fields(self, label, within=None):
        return [node for node in within or self.app if node.type in FIELDS and label_of(node) == label]

    def field(self, label, within=None):
        (field,) = self.fields(label, within)
        return field

    # What a person does

    def run(self):
        self.app.run()
        self._check()

    def ask(self, text, files=None):
        box = self.app.chat_input(key="message").set_value(text)
        for name, data in (files or {}).items():
            box.upload(name, data)
        self.run()

    def click(self, label, place=-1):
        self.buttons(label)[place].click()
        self.run()

    def fill(self, label, value, within=None):
        """Change a field of a form, which sends nothing until its button is clicked."""
        self.field(label, within).set_value(value)

    def set(self, label, value, within=None):
        self.fill(label, value, within)
        self.run()

    def toggle(self, label):
        self.set(label, not self.field(label).value)

    def open_settings(self):
        self.app.session_state["settings"] = True
        self.run()

    def go(self, page):
        self.app.switch_page(f"pages/{page.lower()}.py")
        self.run()

    def press(self, label, place=-1):
        """Click a button in our own HTML. AppTest runs no JavaScript, so this sends the event that bridge.js would."""
        buttons = markup_of(self.app).select("button[data-action]")
        button = [each for each in buttons if label in (each.get_text(), each.get("title"))][place]
        event = {"action": button["data-action"], "value": unquote(button["data-value"])}
        (bridge,) = self.app.get("bidi_component")
        states = self.app._tree.get_widget_states()
        trigger = states.widgets.add(id=_make_trigger_id(bridge.proto.id, "events"))
        trigger.json_trigger_value = json.dumps([{"event": "event", "value": event}])
        self.app._run(states)
        self._check()

    def exported(self):
        """The open chat's JSON export. AppTest cannot download."""
        return export_chat(self.app.session_state.session.chat.state).encode()

    def import_chat(self, data):
        self.click("Import")
        self.dialog.file_uploader[0].upload("chat.json", data)
        self.run()

    def _check(self):
        assert not self.app.exception, "\n".join([self.app.exception[0].message, *self.app.exception[0].stack_trace])
