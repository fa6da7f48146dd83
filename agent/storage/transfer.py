"""Exports a chat as JSON, and imports one."""

import json
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from pydantic import ValidationError

from vitrina.agent.actions import closed_if_interrupted
from vitrina.agent.draft import PORTABLE_ID
from vitrina.agent.errors import Refused
from vitrina.agent.hosting import limits
from vitrina.agent.storage import format_1, serial
from vitrina.agent.storage.history import History
from vitrina.agent.storage.state import Queued, State, Upload, tidy_title
from vitrina.agent.transcript import Entry, Json, turns

IMPORT_BYTES = 200 * limits.MB
MOST_UPLOADS = 100


def export_chat(state: State) -> str:
    """Return JSON with every version of every turn, the config and the queue, but without attached files."""
    header = serial.dump_state(_portable(state))[1:-1]
    body = ",\n".join(serial.dump_entry(entry) for turn in state.history.turns.values() for entry in turn)
    return f'{{"format": "vitrina-chat", "version": {serial.VERSION}, {header}, "entries": [\n{body}\n]}}\n'


def import_chat(data: bytes, most_bytes: int = IMPORT_BYTES) -> State:
    """Read an exported chat. No tool call is left waiting to run. Raises Refused, naming the cause."""
    if len(data) > most_bytes:
        raise Refused(f"A chat to import can be {most_bytes // limits.MB} MB at most.")
    try:
        document: Any = json.loads(data)
    except (ValueError, RecursionError) as error:
        raise Refused(f"This file is not valid JSON ({error}). Import a chat that was exported as JSON.") from None
    if not isinstance(document, dict) or document.get("format") != "vitrina-chat":
        raise Refused("This file is not a chat exported from Vitrina.")
    if (version := document.get("version")) not in (1, serial.VERSION):
        raise Refused(f"This chat has format version {version!r}; this Vitrina reads 1 and 2. Upgrade it.")
    try:
        state = format_1.chat(document.get("entries")) if version == 1 else _read(document)
        _check(state)
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"]))
        place = f"entries.{place}" if "Header" not in error.title else place.partition(".")[2]
        raise Refused(f"This chat is damaged at {place}: {first['msg']}.") from None
    except ValueError as error:
        raise Refused(f"This chat is damaged: {error}.") from None
    return closed_if_interrupted(_portable(state), even_if_waiting=True)


def _portable(state: State) -> State:
    """Strip what must not leave or enter this server, such as the ids of queued files, which are parts of paths."""
    queue = [Queued(q.message, tuple(Upload(file.name) for file in q.uploads[:MOST_UPLOADS])) for q in state.queue]
    queue = [queued for queued in queue if queued.message.text.strip() or queued.uploads]
    model = "" if state.config.model.startswith("tour:") else state.config.model  # a tour belongs to its turn
    config = replace(state.config, model=model, set_aside={})
    return replace(state, name=tidy_title(state.name), config=config, queue=tuple(queue), uploads=(), paused="")


def _read(document: Json) -> State:
    entries = serial.parse_entries(document.pop("entries", None))
    found = {turn.user.id: tuple(turn.entries) for turn in turns(entries)}
    if sum(map(len, found.values())) != len(entries):
        raise ValueError("its entries are out of order, or two messages have one id")
    return serial.parse_header(document).with_turns(found)


def _check(state: State) -> None:
    """Accept only what the agent could have written, so that every page can draw it and every provider takes it."""
    history, ids = state.history, [queued.message.id for queued in state.queue]
    if not history.turns and (history.last or not ids):
        raise ValueError("it is empty")
    if history.turns and history.last not in history.turns:
        raise ValueError("`last` names no message")
    if len(set(ids) - history.turns.keys()) != len(ids) or len(ids) > limits.QUEUED_MESSAGES:
        raise ValueError("its queue is too long, or repeats a message")
    if not all(map(PORTABLE_ID.fullmatch, [*ids, *history.turns])):
        raise ValueError("a message has an invalid id")
    _check_turns(history)


def _check_turns(history: History) -> None:
    reached = {"": (0, False)}  # after each turn: how many turns lead there, and whether a setup is in force
    place = 0
    for id, entries in history.turns.items():
        if history.message(id).after not in reached:
            raise ValueError(f"entry {place} follows no earlier message")
        count, set_up = reached[history.message(id).after]
        may_wait = id == history.last and history.with_descendants(id) == [id]
        if (bad := _first_invalid(entries, count + 1, set_up, may_wait)) is not None:
            raise ValueError(f"entry {place + bad}, a {entries[bad].kind}, is out of order or invalid")
        reached[id] = count + 1, set_up or any(entry.kind == "setup" for entry in entries)
        place += len(entries)
    calls = [call.id for turn in turns(history.entries) for call in turn.calls]
    if len(set(calls)) != len(calls):
        raise ValueError("two calls have one id")


def _first_invalid(entries: Sequence[Entry], number: int, set_up: bool, may_wait: bool, level: int = 0) -> int | None:
    unanswered: set[str] = set()
    nested: dict[str, list[Entry]] = {}
    seen: set[str] = set()
    for place, entry in enumerate(entries):
        set_up |= entry.kind == "setup"
        if entry.kind == "nested":
            fits = entry.call_id in unanswered and level < limits.AGENT_LEVELS
            nested.setdefault(entry.call_id, []).append(entry.entry)
            fits &= (entry.entry.kind == "user") == (len(nested[entry.call_id]) == 1)  # one turn, from its start
        elif entry.kind == "preview" or entry.kind == "decision" or entry.kind == "result":
            fits = entry.call_id in unanswered
            if entry.kind == "result":
                unanswered.discard(entry.call_id)
                fits &= _first_invalid(nested.pop(entry.call_id, []), 1, False, False, level + 1) is None
        else:
            fits = not unanswered
        if entry.kind == "user":
            fits &= bool(entry.text.strip() or entry.attachments)
        if entry.kind == "reply":
            ids = [call.id for call in entry.calls]
            fits &= set_up and 0 <= entry.left_out < number and len(set(ids) - seen) == len(ids)
            fits &= all(map(PORTABLE_ID.fullmatch, ids))
            unanswered = set(ids)
            seen |= unanswered
        if not fits:
            return place
    broken = any(_first_invalid(inner, 1, False, may_wait, level + 1) is not None for inner in nested.values())
    return len(entries) - 1 if broken or (unanswered and not may_wait) else None
