"""Invented chats, as the loop would have saved them."""

import json
import time
from dataclasses import replace
from datetime import date, timedelta

from benchmarks.content import phrase, prose, sentence
from vitrina import Chart, Table
from vitrina.agent.hosting.access import OWNER
from vitrina.agent.transcript import Call, Reply, Result, Setup, Text, Usage, User
from vitrina.tools.catalog import BUILT_IN
from vitrina.tools.support.assistants import DEFAULT, assistants

MODEL = "anthropic:scripted"
SPECS = tuple(tool.spec for group in BUILT_IN.values() for tool in group)
CONFIG = replace(assistants(OWNER)[0][DEFAULT].config, model=MODEL)
SETUP = Setup(MODEL, CONFIG.system, SPECS, CONFIG.max_tokens, 200_000)
ENDING = "That is the whole story."  # the last words of every chat


def history(random, turns, steps=2, opening=""):
    """Each step but a turn's last makes one call, whose result is by turns a table and a chart."""
    entries, at = [], time.time() - turns * (steps + 1)
    for turn in range(turns):
        entries.append(User(sentence(random) if turn or not opening else opening, at=(at := at + 1)))
        if not turn:
            entries.append(SETUP)
        for step in range(steps):
            usage, at = Usage(2000 + 300 * step, random.randint(30, 300)), at + 1
            if step < steps - 1:
                name, display, text = _table(random) if (turn + step) % 2 else _chart(random)
                sql = f"SELECT * FROM {phrase(random, 1)} LIMIT {random.randint(10, 200)}"
                call = Call(f"call_{turn}_{step}", name, json.dumps({"sql": sql}), whole=True)
                entries.append(Reply(MODEL, (Text(sentence(random)), call), usage=usage, at=at, seconds=0.6))
                entries.append(Result(call.id, "done", text, (display,), at=at + 0.6, seconds=0.3))
            else:
                answer = prose(random, random.randint(40, 200)) + ENDING * (turn == turns - 1)
                entries.append(Reply(MODEL, (Text(answer),), usage=usage, at=at, seconds=0.9))
    return entries


def _table(random):
    rows = [
        [phrase(random, 2), phrase(random, 1), random.randrange(5000), round(random.uniform(0, 100), 2)]
        for _ in range(random.randint(5, 40))
    ]
    text = "\n".join(",".join(map(str, row)) for row in rows)
    return "query_database", Table(["item", "state", "count", "share"], rows), text


def _chart(random):
    days = [str(date(2026, 1, 1) + timedelta(day)) for day in range(random.randint(12, 180))]
    series = {name: [round(random.gauss(100, 20), 2) for _ in days] for name in ("north", "south")}
    chart = Chart(random.choice(["line", "bar"]), days, series, phrase(random, 3))
    return "plot_chart", chart, f"Drew {len(days)} points of each of two series."
