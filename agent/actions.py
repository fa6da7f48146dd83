"""What the loop does next. This depends on the transcript alone."""

import sys
from collections.abc import Collection, Iterator
from dataclasses import replace
from itertools import takewhile
from typing import Literal

from vitrina.agent.storage.state import State
from vitrina.agent.transcript import Call, Decision, Entry, Halt, Nested, Result, Turn, last_turn, unrun

Action = Literal["ask model", "run tools", "prepare approval", "wait for person", "out of steps", "done"]


def next_action(turn: Turn, max_steps: int, stepping: bool) -> Action:
    if turn.over:
        return "done"
    if calls := turn.open_calls:
        if any(ready_calls(turn)):
            return "run tools"
        unprepared = calls[0].gate == "approval" and calls[0].id not in turn.previews
        return "prepare approval" if unprepared else "wait for person"
    steps = _steps_since_resume(turn)
    if steps >= max_steps:
        return "out of steps"
    just_resumed = steps == 0 and any(entry.kind == "resume" for entry in turn.entries)
    return "wait for person" if stepping and not just_resumed else "ask model"


def _steps_since_resume(turn: Turn) -> int:
    recent = takewhile(lambda entry: entry.kind != "resume", reversed(turn.entries))
    return len([entry for entry in recent if entry.kind == "reply" and entry.calls])


def ready_calls(turn: Turn) -> Iterator[Call]:
    """The open calls that may run now. One that needs approval runs alone, after those before it."""
    for place, call in enumerate(turn.open_calls):
        allowed = (call.gate is None or call.id in turn.decisions) and not sub_agent_waits(turn, call.id)
        if call.gate == "approval":
            if allowed and place == 0:
                yield call
            return
        if allowed:
            yield call


def sub_agent_waits(turn: Turn, call_id: str) -> bool:
    """Whether the call runs a sub-agent that can do nothing more without the person."""
    nested = turn.nested.get(call_id)
    return nested is not None and next_action(nested, sys.maxsize, stepping=False) == "wait for person"


def undecided_calls(turn: Turn) -> list[Call]:
    """The calls that the person can decide on now. One that needs approval joins them once it has a preview.

    A sub-agent's call has a path as its id, such as "outer/inner", because two agents can choose the same id.
    """
    found = []
    for call in turn.open_calls:
        if nested := turn.nested.get(call.id):
            found += [replace(inner, id=f"{call.id}/{inner.id}") for inner in undecided_calls(nested)]
        elif call.id not in turn.decisions and (call.gate == "step" or (call.gate and call.id in turn.previews)):
            found.append(call)
    return found


def follow_path(turn: Turn, path: str) -> tuple[Turn, str]:
    """The turn that a call belongs to, and its id there."""
    *outer, call_id = path.split("/")
    for each in outer:
        turn = turn.nested[each]
    return turn, call_id


def in_its_place(outcome: Decision | Result, path: str) -> Entry:
    """The outcome as an entry of the outermost turn."""
    *outer, call_id = path.split("/")
    entry: Entry = replace(outcome, call_id=call_id)
    for each in reversed(outer):
        entry = Nested(each, entry)
    return entry


def closing(turn: Turn, halt: Halt, started: Collection[str] = ()) -> list[Entry]:
    """The entries that end a turn early and leave no call without a result."""
    entries: list[Entry] = []
    for call in turn.open_calls:
        if nested := turn.nested.get(call.id):
            stopped = unrun(call.id, "no answer")
            entries += [*closing_inside(turn, call.id, halt), replace(stopped, text=stopped.text + work_done(nested))]
        else:
            entries.append(unrun(call.id, "unfinished" if call.id in started else "not started"))
    return [*entries, halt]


def closing_inside(turn: Turn, call_id: str, halt: Halt) -> list[Entry]:
    """The entries that end the call's sub-agent, if it has one whose turn is still open."""
    if not (nested := turn.nested.get(call_id)) or nested.over:
        return []
    return [Nested(call_id, entry) for entry in closing(nested, halt, [call.id for call in ready_calls(nested)])]


def work_done(turn: Turn) -> str:
    """For the caller of a sub-agent that gave no answer, so that it does not repeat what has taken effect."""
    ran = "; ".join(dict.fromkeys(_calls_that_ran(turn)))
    return f" By then it had run: {ran}." if ran else " It had run no tool."


def _calls_that_ran(turn: Turn) -> Iterator[str]:
    running = [call.id for call in ready_calls(turn)]
    for call in turn.calls:
        result, decision = turn.results.get(call.id), turn.decisions.get(call.id)
        named = f"{call.name} {(decision and decision.arguments) or call.arguments}"[:200]
        if call.id in turn.nested:
            yield from _calls_that_ran(turn.nested[call.id])
        elif call.id in running or (result and result.unrun == "unfinished"):
            yield f"{named} (unfinished; it may have had an effect)"
        elif result and not result.unrun:
            yield f"{named} ({result.status})"


def closed_if_interrupted(state: State, even_if_waiting: bool = False) -> State:
    """End a saved turn that was running when its process died. One that was waiting for the person still waits."""
    if not state.history.entries:
        return state
    turn = last_turn(state.history.entries)
    action = next_action(turn, sys.maxsize, stepping=state.paused == turn.position)
    if action == "done" or (action == "wait for person" and not even_if_waiting):
        return state
    entries = closing(turn, Halt("interrupted"), [call.id for call in ready_calls(turn)])
    return replace(state, history=state.history.append(*entries))
