"""What the loop does next, read from the transcript alone."""

from collections.abc import Collection, Iterator
from itertools import takewhile
from typing import Literal

from agent.transcript import Call, Entry, Halt, Result, Turn

Action = Literal["ask model", "run tools", "wait for person", "out of steps", "done"]


def next_action(turn: Turn, max_steps: int, stepping: bool) -> Action:
    if turn.over:
        return "done"
    if turn.open_calls:
        return "run tools" if any(ready_calls(turn)) else "wait for person"
    since_resume = list(takewhile(lambda entry: entry.kind != "resume", reversed(turn.entries)))
    steps = sum(entry.kind == "reply" for entry in since_resume)
    if steps >= max_steps:
        return "out of steps"
    cleared = steps == 0 and len(since_resume) < len(turn.entries)
    return "wait for person" if stepping and not cleared else "ask model"


def ready_calls(turn: Turn) -> Iterator[Call]:
    """The open calls that may run now. One that needs approval runs alone, after those before it."""
    for place, call in enumerate(turn.open_calls):
        cleared = call.gate is None or call.id in turn.decisions
        if call.gate == "approval":
            if cleared and place == 0:
                yield call
            return
        if cleared:
            yield call


def undecided_calls(turn: Turn) -> list[Call]:
    return [call for call in turn.open_calls if call.gate and call.id not in turn.decisions]


def closing(turn: Turn, halt: Halt, started: Collection[str] = ()) -> list[Entry]:
    """The entries that end a turn early and leave no call without a result."""
    unfinished, unstarted = "Stopped before it finished; it may have had an effect.", "Stopped before it ran."
    return [
        *(Result(call.id, "stopped", unfinished if call.id in started else unstarted) for call in turn.open_calls),
        halt,
    ]
