"""A chat's state as JSON, for the store and for exports."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field
from functools import cache
from typing import Any

from pydantic import TypeAdapter

from vitrina.agent.config import Config
from vitrina.agent.storage.history import History
from vitrina.agent.storage.state import Queued, State, Upload
from vitrina.agent.transcript import Entry, encodable

VERSION = 2


@dataclass(frozen=True)
class Header:
    """A chat's state without its entries. `last` is the id of the message whose turn ends the transcript."""

    name: str = ""
    config: Config = field(default_factory=Config)
    last: str = ""
    queue: tuple[Queued, ...] = ()
    uploads: tuple[Upload, ...] = ()
    paused: str = ""

    @staticmethod
    def of(state: State) -> Header:
        return Header(state.name, state.config, state.history.last, state.queue, state.uploads, state.paused)

    def with_turns(self, turns: dict[str, tuple[Entry, ...]]) -> State:
        return State(History(turns, self.last), self.config, self.queue, self.uploads, self.name, self.paused)


def dump_entry(entry: Entry) -> str:
    return _dump(_entries(), entry)


def dump_state(state: State) -> str:
    return _dump(_headers(), Header.of(state))


def load_state(header: str, rows: Sequence[tuple[str, str]]) -> State:
    """Rebuild a state from rows of a turn's id and an entry's JSON. Raises ValueError if anything is damaged."""
    turns: dict[str, list[Entry]] = {}
    entries = load_entries(body for _, body in rows)
    for (turn, _), entry in zip(rows, entries, strict=True):
        turns.setdefault(turn, []).append(entry)
    (loaded,) = _headers().validate_json(f"[{header}]")
    return loaded.with_turns({id: tuple(group) for id, group in turns.items()})


def load_entries(bodies: Iterable[str]) -> list[Entry]:
    """The reverse of `dump_entry`."""
    return _entries().validate_json(f"[{','.join(bodies)}]")


def parse_entries(entries: object) -> list[Entry]:
    """Validate entries that came from `json.loads`. Raises ValidationError."""
    return _entries().validate_json(json.dumps(entries))


def parse_header(document: object) -> Header:
    return _headers().validate_json(json.dumps([document]))[0]


def _dump(adapter: TypeAdapter[list[Any]], value: Any) -> str:
    try:
        return adapter.dump_json([value], warnings=False)[1:-1].decode()
    except ValueError:  # Pydantic refuses a lone surrogate, which an MCP server's schema can hold.
        return encodable(json.dumps(asdict(value), ensure_ascii=False))


@cache
def _entries() -> TypeAdapter[list[Entry]]:
    return TypeAdapter(list[Entry], config={"allow_inf_nan": False})


@cache
def _headers() -> TypeAdapter[list[Header]]:
    return TypeAdapter(list[Header], config={"allow_inf_nan": False})
