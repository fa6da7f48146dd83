"""How an answer in JSON, and the notes on it, are shown."""

import pytest

from vitrina.agent.problems import problem
from vitrina.agent.transcript import Halt, Reply, User, last_turn
from vitrina.ui.render import structured

DEEP = "[" * 300 + "]" * 300


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ('{"a":"*é*"}', '{\n  "a": "*é*"\n}'),
        ("```json\n[1]\n```", "[\n  1\n]"),
        ('{"a": "half', '{"a": "half'),
        (DEEP, DEEP),
        ("Let me look that up.", ""),
    ],
    ids=["indented", "fenced", "streaming", "deep", "prose"],
)
def test_json_is_shown_as_code_only_where_it_was_asked_for(text, shown):
    assert structured.as_json(Reply("a:b", (), wants_json=True), text) == shown
    assert structured.as_json(Reply("a:b", ()), text) == ""


def test_a_note_shows_once_and_the_last_misfit_is_left_to_the_halt():
    misfit, note = problem("misfit", detail="why"), problem("schema in words")
    replies = [Reply("a:b", (), problem=misfit, notes=(note,)) for _ in range(3)]
    turn = last_turn([User("Hello"), *replies, Halt("fault", misfit)])
    again = f"{misfit.what}, so the model is asked again."
    assert structured.notes(turn) == [[note.text, again], [again], []]
