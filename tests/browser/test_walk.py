"""A seeded random walk over what people do, with the same checks after every step. tests/walk/ has both.

For a long one: `WALK_STEPS=1000 WALK_SEED=7 uv run pytest tests/browser/test_walk.py`.
"""

import os
import random
from collections import Counter
from urllib.parse import urlsplit

import pytest

from tests.scripted.model import until
from tests.walk import checks
from tests.walk.steps import STEPS, Moment
from tests.walk.world import KnownChat, KnownTab, World

LENT = {
    "VITRINA_MODE": "public",
    "VITRINA_DAILY_BUDGET": "100000",
    "VITRINA_VISITOR_MODELS": "anthropic:claude-haiku-5-5, openai:gpt-6-luna",
    "VITRINA_VISITOR_RATE": "100000",
    "VITRINA_VISITOR_TOOLS": "lookup, change, draw",
}


@pytest.mark.parametrize("who", ["owner", "visitor"])
def test_a_random_walk_never_finds_the_chat_lying_or_losing(model, own_app, visit, relay, tmp_path, who):
    seed, length = os.environ.get("WALK_SEED", "1"), int(os.environ.get("WALK_STEPS", "40"))
    world = World(model, tmp_path, random.Random(f"{who} {seed}"), visitor=who == "visitor")
    settings = model.environment | (LENT if world.visitor else {"VITRINA_MODE": "private"})
    apps = [own_app(**settings)]

    def restart():
        apps[-1].process.kill()
        until(lambda: not world.held() and not any(known.screen()["live"] for known in world.tabs))
        apps.append(own_app(urlsplit(apps[0].url).port, **settings))

    world.restart, world.line = restart, relay(apps[0].url)
    world.tabs.append(KnownTab(visit(world.line.url, viewport={"width": 1280, "height": 1000}), KnownChat()))
    world.tabs[0].tab.settle()
    checks.after_step(world, by_hand=False)
    taken = []
    try:
        while len(taken) < length:
            known = world.random.choice(world.tabs)
            at = Moment(world, known, known.screen())
            possible = [step for step in STEPS if step.when(at)]
            (step,) = world.random.choices(possible, [step.weight for step in possible])
            taken.append(f"{step.__name__} in tab {world.tabs.index(known)}")
            step(at)
            checks.after_step(world, step.by_hand)
    except Exception as error:
        for number, known in enumerate(world.tabs):
            known.tab.screenshot(path=tmp_path / f"tab-{number}.png")
        error.add_note(f"Seed {seed}, step {len(taken)}, after: {taken[-12:]}. Screenshots are in {tmp_path}.")
        raise
    print(Counter(name.split()[0] for name in taken), f"{len(world.ran)} calls ran")
