"""Vitrina's tool loop on a saved chat: `python -m benchmarks.own_loop PROMPT ...`."""

import sys

from benchmarks.lookup_tool import lookup
from benchmarks.peers.common import time_each
from vitrina import Agent
from vitrina.agent.hosting.access import OWNER
from vitrina.agent.storage import chats


def ask(prompt):
    agent = Agent("anthropic:scripted", [lookup], max_steps=100)
    chat = agent.chat = chats.new(OWNER)
    agent.ask(prompt)
    chat.record.store.flush()  # saving happens in the background, and counts
    if chat.record.problem or any(result.status != "done" for result in chat.turn.results.values()):
        raise RuntimeError(chat.record.problem or "A call failed.")


if __name__ == "__main__":
    time_each(ask, sys.argv[1:])
