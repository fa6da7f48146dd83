"""What people do. To add an action, write a function with @step: how likely it is, and when it can be taken."""

import copy
import re
from dataclasses import dataclass
from typing import Any

from playwright.sync_api import expect

from tests.walk.checks import PROVIDERS, eventually
from tests.walk.world import KnownChat, KnownTab

STEPS = []
MOST_CHATS = 4  # all of which fit in the sidebar's list


@dataclass
class Moment:
    """One step of the walk: the world, the tab in which it is taken, and what that tab showed before."""

    world: Any
    known: KnownTab
    screen: dict

    def __post_init__(self):
        self.tab, self.chat, self.random = self.known.tab, self.known.chat, self.world.random

    def has(self, *buttons):
        return self.screen["page"] == "chat" and bool(set(buttons) & set(self.screen["buttons"]))

    def click(self, name, place=0):
        """Now and then twice, as people do."""
        button = self.tab.button(name).nth(place)
        button.dblclick() if self.random.random() < 0.2 else button.click()

    def until(self, condition):
        def check():
            assert condition(), "the step had no effect"

        eventually(check)

    def changes_the_chat(self, act):
        """An action that starts the loop, which then reads the set-up afresh."""
        before = self.world.saved(self.chat)
        self.chat.running_with = None
        act()
        self.until(lambda: self.world.saved(self.chat) != before)

    def expect_setup(self, **changes):
        self.chat.setup = copy.deepcopy(self.chat.setup) | changes

    def settle_setup(self, name, value):
        """After a choice that changes other fields too, which are then taken from the sidebar."""
        self.until(lambda: self.known.screen()["setup"][name] == value)
        before, setup = {}, None
        while setup != before:  # A provider's list of models can arrive late, and change its default.
            self.tab.wait_for_timeout(700)
            self.until(lambda: self.world.held(self.chat) or not self.known.screen()["running"])
            before, setup = setup, self.known.screen()["setup"]
        self.chat.setup, self.world.by_hand[name] = setup, value


def step(weight, when=lambda at: True, by_hand=False):
    def register(function):
        function.weight, function.when, function.by_hand = weight, when, by_hand
        STEPS.append(function)
        return function

    return register


def in_chat(at):
    return at.screen["page"] == "chat"


def can_send(at):
    begun = [chat for chat in at.world.chats if chat.id]
    return in_chat(at) and len(at.screen["queued"]) < 3 and (at.chat.id or len(begun) < MOST_CHATS)


# Messages


@step(14, can_send)
def send(at):
    """While a turn is open, this queues."""
    play = at.world.new_play(at.chat)
    at.tab.send(play)
    at.known.box = ""
    at.chat.words.add(play)
    at.until(lambda: play in at.known.screen()["text"] and at.known.screen()["chat"])
    if not at.chat.id:
        at.chat.id = at.known.screen()["chat"]
        at.world.chats.append(at.chat)


@step(2, in_chat)
def half_type(at):
    at.known.box = f"Half a message {next(at.world.numbers)}"
    at.tab.box.fill(at.known.box)


@step(4, lambda at: at.has("Take back"))
def take_back(at):
    place = at.random.randrange(len(at.screen["queued"]))
    play = at.screen["queued"][place]
    at.click("Take back", place)
    at.chat.words.remove(play)
    at.known.box = "\n\n".join(filter(None, [play, at.known.box]))


@step(6, lambda at: at.has("Send now"))
def send_queued(at):
    at.changes_the_chat(lambda: at.click("Send now"))


@step(5, lambda at: at.has("Stop"))
def stop(at):
    at.changes_the_chat(lambda: at.click("Stop"))
    at.until(lambda: not at.world.held(at.chat))


@step(5, lambda at: at.has("Retry"))
def retry(at):
    at.changes_the_chat(lambda: at.click("Retry"))


@step(6, lambda at: at.has("Continue"))
def go_on(at):
    at.changes_the_chat(lambda: at.click("Continue"))


@step(3, lambda at: at.has("Edit my message"))
def edit(at):
    play = at.world.new_play(at.chat)
    at.tab.click("Edit my message")
    at.tab.dialog.get_by_label("Your message").fill(play)
    at.changes_the_chat(lambda: at.tab.click("Send again"))
    at.chat.words.add(play)


@step(5, lambda at: at.has("Retry") and at.has("Previous version", "Next version"))
def change_version(at):
    arrows = at.tab.locator(".v-versions button")
    at.changes_the_chat(arrows.nth(at.random.randrange(arrows.count())).click)


@step(20, lambda at: at.has("Allow"))
def decide(at):
    card = at.tab.locator('[class*="st-key-panel-"]').filter(has=at.tab.button("Allow"))
    allow = at.random.random() < 0.7
    if allow:
        at.world.allowed.add(re.search(r"key\d+x", card.inner_text())[0])
    button = card.get_by_role("button", name="Allow" if allow else "Deny", exact=True)
    at.changes_the_chat(at.random.choice([button.click, button.dblclick]))


@step(20, lambda at: at.has("Ask the model", "Run"))
def take_a_step(at):
    names = {"Ask the model", "Run", "Run to the end"} & set(at.screen["buttons"])
    at.changes_the_chat(lambda: at.click(at.random.choice(sorted(names))))


# The model


@step(10, lambda at: at.world.held(at.chat))
def let_the_model_answer(at, outcome="answer"):
    before = at.world.saved(at.chat)
    at.world.held(at.chat)[0].outcome = outcome
    at.until(lambda: at.world.saved(at.chat) != before)


@step(6, lambda at: at.world.held(at.chat))
def fail_the_model(at):
    let_the_model_answer(at, at.random.choice(["refusal", "drop"]))


# The set-up


@step(6, by_hand=True)
def toggle(at):
    """Up to three, without waiting in between. Now and then the page is switched at once."""
    tools = dict(at.chat.setup["tools"])
    for name in at.random.choices(["lookup", "change", "get_weather", "get_order"], k=at.random.randint(1, 3)):
        if tools[name] and name in ("lookup", "change") and at.random.random() < 0.5:
            name = "draw"  # so that the tools which the model calls are mostly on
        at.tab.toggle(name)
        tools[name] = not tools[name]
    at.expect_setup(tools=tools)
    if at.random.random() < 0.3:
        switch_page(at)
    wait_for_the_defaults(at)


@step(1.5, by_hand=True)
def step_mode(at):
    on = not at.chat.setup["stepping"]
    if not on or at.random.random() < 0.6:
        at.tab.toggle("Step mode")
        at.expect_setup(stepping=on)
        at.world.by_hand["stepping"] = on
        wait_for_the_defaults(at)


@step(2, by_hand=True)
def change_provider(at):
    name, before = next(name for name in PROVIDERS if name != at.chat.setup["provider"]), at.chat.setup
    at.tab.pick("Provider", name)
    at.settle_setup("provider", name)
    assert at.chat.setup["tools"] == before["tools"], "a provider changed the tools"


@step(2, by_hand=True)
def change_assistant(at):
    before = at.chat.setup
    name = "General" if before["assistant"] != "General" else "Customer support"
    at.tab.pick("Assistant", name)
    at.settle_setup("assistant", name)
    if at.random.random() < 0.4:
        at.tab.pick("Assistant", before["assistant"])
        at.settle_setup("assistant", before["assistant"])
        assert at.chat.setup == before, "the assistant did not come back as it was"
    else:
        at.chat.prompt = None


@step(1.5, by_hand=True)
def type_a_prompt(at):
    if at.screen.get("prompt") is None:
        at.tab.sidebar.get_by_text("Prompt and limits").click()
    at.chat.prompt = f"Typed prompt {next(at.world.numbers)}."
    field = at.tab.sidebar.get_by_label("System prompt").filter(visible=True)
    field.fill(at.chat.prompt)
    field.blur()
    wait_for_the_defaults(at)


def wait_for_the_defaults(at):
    at.tab.wait_for_timeout(400)


# Going elsewhere


@step(4)
def switch_page(at):
    page = at.random.choice(["Tools", "Inspector", "Compare"]) if in_chat(at) else "Chat"
    at.tab.go(page)
    if page != "Chat":
        expect(at.tab.get_by_role("heading", level=1)).to_have_text(page)
    at.until(lambda: at.known.screen()["page"] == page.lower())


@step(15, lambda at: not in_chat(at))
def back_to_the_chat(at):
    switch_page(at)


@step(2)
def new_chat(at):
    at.tab.click("New chat")
    at.tab.sees("Watch an AI agent work")
    at.tab.settle()
    start_blank(at.known)
    if not at.world.visitor:  # a visitor's choices are the tab's own
        setup = at.known.screen()["setup"]
        assert setup | at.world.by_hand == setup, "a new chat does not start from the last choices"


@step(5, lambda at: set(at.screen["listed"]) - {at.chat.id})
def open_another_chat(at):
    chat = at.random.choice([chat for chat in at.world.chats if chat is not at.chat])
    at.tab.sidebar.locator(f'[data-action="open"][data-value="{chat.id}"]').click()
    at.known.chat = chat


@step(1.5, lambda at: len(at.screen["listed"]) > 2)
def delete_a_chat(at):
    chat = at.random.choice(at.world.chats)
    at.tab.sidebar.locator(f'[data-action="manage"][data-value="{chat.id}"]').click()
    at.tab.click("Delete…")
    at.tab.click("Delete this chat and its files")
    at.until(lambda: not at.world.saved(chat) and not at.world.held(chat))
    at.world.chats.remove(chat)
    for known in at.world.tabs:
        if known.chat is chat:
            start_blank(known)


@step(1.5, lambda at: at.chat.id)
def second_tab(at):
    if len(at.world.tabs) > 1:
        at.world.tabs.remove(other := next(known for known in at.world.tabs if known is not at.known))
        other.tab.close()
    else:
        at.world.tabs.append(KnownTab(at.tab.beside(), at.chat))


@step(2)
def reload(at):
    at.tab.reload()
    if not at.chat.id:
        start_blank(at.known)


@step(1.5)
def lose_the_connection(at):
    with at.world.line.cut():
        at.until(lambda: not at.known.screen()["live"])


@step(1)
def restart_the_server(at):
    """Now and then, the person sends a message the moment that the box lets them."""
    for chat in at.world.chats:
        chat.at_restart = at.world.saved(chat).history if at.world.held(chat) else chat.at_restart
    at.world.restart()
    for known in at.world.tabs:
        if not known.chat.id:
            start_blank(known)
    for chat in at.world.chats:
        chat.running_with = None
    if at.chat.id and can_send(at) and at.random.random() < 0.5:
        send(at)


def start_blank(known):
    known.chat = KnownChat()
