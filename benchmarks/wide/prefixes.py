"""How much of each request repeats the one before from its first byte, which is what prompt caches reward."""

from itertools import pairwise
from statistics import median

from benchmarks.content import phrase, prose, sentence
from benchmarks.lookup_tool import lookup
from benchmarks.targets import at_most
from benchmarks.wide.answers import PROTOCOLS
from tests.scripted.model import call
from vitrina import Agent
from vitrina.tools.catalog import BUILT_IN

TOOLS = [lookup, *(tool for group in BUILT_IN.values() for tool in group)]


def prefix(trial):
    count = 4 * trial.factor
    for protocol, provider in PROTOCOLS.items():
        agent = Agent(f"{provider}:scripted", TOOLS, max_steps=count)
        within = list(pairwise(_turn(trial, agent, count)))
        yield from _figures(f"{protocol}, within a turn of 4 / 40 steps", within, at_most(0))
        agent = Agent(f"{provider}:scripted", TOOLS)
        turns = [_turn(trial, agent, 3) for _ in range(count)]
        across = [(earlier[-1], later[0]) for earlier, later in pairwise(turns)]
        yield from _figures(f"{protocol}, across 4 / 40 turns", across, None)


def _turn(trial, agent, steps):
    """Run a turn in which the model reasons at every step, and return its requests' bodies."""
    random = trial.random
    calling = [
        {
            "think": sentence(random),
            "calls": [call("lookup", key=phrase(random, 2)) for _ in range(random.randint(1, 3))],
        }
        for _ in range(steps - 1)
    ]
    play = trial.model.play([*calling, {"think": sentence(random), "text": prose(random, 80)}])
    agent.ask(f"{sentence(random)} play-{play}")
    return [request["raw"].encode() for request in trial.model.seen(play)]


def _figures(row, pairs, target):
    """The brackets that close a request cannot repeat, so they do not count as lost."""
    shares, lost = [], []
    for earlier, later in pairs:
        same = next((at for at, byte in enumerate(earlier) if byte != later[at]), len(earlier))
        shares.append(100 * same / len(later))
        lost.append(len(earlier[same:].rstrip(b"]}")))
    yield f"{row}: % of a request that repeats", median(shares), None
    yield f"{row}: most bytes of the one before that do not", max(lost), target
