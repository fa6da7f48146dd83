"""Entries as JSON: the format of the store and of exported chats."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from functools import cache
from typing import Any

from pydantic import TypeAdapter, ValidationError

from agent import limits
from agent.access import Refused
from agent.draft import PORTABLE_ID
from agent.transcript import Entry, encodable

VERSION = 1
IMPORT_BYTES = 20 * limits.MB


@cache
def _adapter() -> TypeAdapter[list[Entry]]:
    return TypeAdapter(list[Entry], config={"allow_inf_nan": False})


def dump_entry(entry: Entry) -> str:
    try:
        return _adapter().dump_json([entry], warnings=False)[1:-1].decode()
    except ValueError:  # a lone surrogate, as in an MCP server's schema
        return encodable(json.dumps(asdict(entry), ensure_ascii=False))


def load_entries(texts: Sequence[str]) -> list[Entry]:
    return _adapter().validate_json(f"[{','.join(texts)}]")


def export_chat(entries: Sequence[Entry]) -> str:
    body = ",\n".join(map(dump_entry, entries))
    return f'{{"format": "vitrina-chat", "version": {VERSION}, "entries": [\n{body}\n]}}\n'


def import_chat(data: bytes, most_bytes: int = IMPORT_BYTES) -> list[Entry]:
    """The entries of an exported chat. Raises Refused, naming the cause, for anything else."""
    if len(data) > most_bytes:
        raise Refused(f"A chat to import can be {most_bytes // limits.MB} MB at most.")
    try:
        document: Any = json.loads(data)
    except (ValueError, RecursionError) as error:
        raise Refused(f"This file is not valid JSON ({error}). Import a chat that was exported as JSON.") from None
    if not isinstance(document, dict) or document.get("format") != "vitrina-chat":
        raise Refused("This file is not a chat exported from Vitrina.")
    if document.get("version") != VERSION:
        raise Refused(
            f"This chat has format version {document.get('version')!r}; this Vitrina reads {VERSION}. Upgrade it."
        )
    try:
        entries = _adapter().validate_json(json.dumps(document.get("entries")))
    except ValidationError as error:
        first = error.errors()[0]
        raise Refused(f"This chat is damaged at entries.{'.'.join(map(str, first['loc']))}: {first['msg']}.") from None
    _check_order(entries)
    return entries


def _check_order(entries: Sequence[Entry]) -> None:
    """Accept only what the loop could have written, so that every page can draw it and every provider take it."""
    if not entries:
        raise Refused("This chat is empty.")
    seen: set[str] = set()
    unanswered: set[str] = set()
    turns, set_up = 0, False
    for place, entry in enumerate(entries):
        turns += entry.kind == "user"
        set_up |= entry.kind == "setup"
        if entry.kind == "decision" or entry.kind == "result":
            fits = entry.call_id in unanswered
            unanswered -= {entry.call_id} if entry.kind == "result" else set()
        else:
            fits = turns > 0 and not unanswered
        if entry.kind == "user":
            fits &= bool(entry.text.strip() or entry.attachments)
        if entry.kind == "reply":
            ids = [call.id for call in entry.calls]
            fits &= set_up and 0 <= entry.left_out < turns and len(set(ids) - seen) == len(ids)
            fits &= all(map(PORTABLE_ID.fullmatch, ids))
            unanswered = set(ids)
            seen |= unanswered
        if not fits:
            raise Refused(f"This chat is damaged: entry {place}, a {entry.kind}, is out of order or invalid.")
