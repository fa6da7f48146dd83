"""An answer in JSON, and the notes on how the model was steered."""

import json
from contextlib import suppress

from vitrina.agent.context import is_misfit
from vitrina.agent.output_schema import unfenced
from vitrina.agent.transcript import Reply, Turn, encodable

# Indenting makes a text larger by its depth, so a long or deep one stays as it was written.
INDENTED_CHARACTERS, INDENTED_BRACKETS = 10_000, 200


def as_json(reply: Reply, text: str) -> str:
    """A text of this reply as JSON to show in a code block, or "" if it is prose. It may be unfinished."""
    text = unfenced(text)
    if not (reply.wants_json and text.startswith(("{", "["))):
        return ""
    if "\n" not in text and len(text) <= INDENTED_CHARACTERS and sum(map(text.count, "{[")) <= INDENTED_BRACKETS:
        with suppress(ValueError):
            return encodable(json.dumps(json.loads(text), ensure_ascii=False, indent=2))
    return text


def notes(turn: Turn) -> list[list[str]]:
    """The sentences to show after each of a turn's replies. A note is given once, and each misfit is explained."""
    said: set[str] = set()
    after = []
    for reply in turn.replies:
        new = [note.text for note in reply.notes if note.text not in said]
        said.update(new)
        in_the_halt = turn.halt and reply is turn.replies[-1] and turn.halt.problem == reply.problem
        if reply.problem and is_misfit(reply) and not in_the_halt:
            new.append(f"{reply.problem.what}, so the model is asked again.")
        after.append(new)
    return after
