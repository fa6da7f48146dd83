import re
from pathlib import Path

from vitrina.agent.providers.exchanges import exchanges
from vitrina.agent.storage.transfer import import_chat
from vitrina.agent.transcript import (
    Call,
    Reply,
    Result,
    User,
    turns,
)
from vitrina.ui.render import inspection

SAMPLE = (Path(__file__).parents[2] / "saved" / "format-1.json").read_bytes()


def test_token_parts_add_up_to_what_the_provider_reported():
    entries = import_chat(SAMPLE).history.entries
    for step, total in zip(exchanges(entries, turns(entries)[0]), (100, 200), strict=True):
        parts, tools = step.tokens()
        assert sum(parts.values()) == total and sum(tools.values()) == parts["Tool definitions"]


def test_the_timeline_leaves_out_waits_for_the_person():
    call = Call("id", "f", whole=True)
    (turn,) = turns([User("Hi"), Reply("m", (call,), at=100, seconds=1), Result("id", "done", "", at=700, seconds=3)])
    assert re.findall(r"left:(.*?);width:(.*?)\"", inspection.timeline(turn)) == [
        ("0.00%", "25.00%"),
        ("25.00%", "75.00%"),
    ]
