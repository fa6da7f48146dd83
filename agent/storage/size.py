"""How large a chat is, as stored and in memory."""

import threading
from dataclasses import dataclass

from vitrina.agent.storage.history import History
from vitrina.agent.storage.serial import dump_entry

VALUE_BYTES = 40  # About what Python needs for a number, a short string or a list, beyond its text.


@dataclass(frozen=True)
class Size:
    stored: int = 0
    in_memory: int = 0

    @staticmethod
    def of_json(data: bytes) -> Size:
        return Size(len(data), len(data) + VALUE_BYTES * sum(map(data.count, b",[{")))

    def __add__(self, other: Size) -> Size:
        return Size(self.stored + other.stored, self.in_memory + other.in_memory)


class Meter:
    """Measures one chat. A history only grows, so each entry is measured once."""

    def __init__(self) -> None:
        self.size = Size()  # as last read
        self._measured: dict[str, int] = {}  # how many entries of each turn
        self._lock = threading.Lock()

    def read(self, history: History) -> Size:
        with self._lock:
            for id, entries in history.turns.items():
                for entry in entries[self._measured.get(id, 0) :]:
                    self.size += Size.of_json(dump_entry(entry).encode())
                    self._measured[id] = self._measured.get(id, 0) + 1
            return self.size
