"""Following chats as they change."""

from __future__ import annotations

import asyncio
import threading
from collections.abc import Generator
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from vitrina.agent.chat import Chat

FRAME_SECONDS = 1 / 15  # for more of the same text; anything else is drawn at once
FRAMES_A_SECOND_IN_ALL = 120  # shared among watchers, so that a crowd gets fewer frames and not later ones
QUIET_SECONDS = 0.25

_watchers: set[Watcher] = set()


class Watcher:
    def __init__(self) -> None:
        self.changed, self.urgent = threading.Event(), threading.Event()

    def wake(self, urgent: bool) -> None:
        for event in (self.changed, self.urgent) if urgent else (self.changed,):
            if not event.is_set():
                event.set()


class _IdleWatcher(Watcher):
    def __init__(self) -> None:
        self.news = asyncio.Event()

    def wake(self, urgent: bool) -> None:
        if urgent:
            self.news.set()


async def until_idle(chat: Chat) -> None:
    """Wait, on the loop, until nothing more will happen in the chat without the person."""
    chat.watchers.add(watcher := _IdleWatcher())
    try:
        while chat.busy:
            watcher.news.clear()
            await watcher.news.wait()
    finally:
        chat.watchers.discard(watcher)


def frames(*chats: Chat) -> Generator[bool]:
    """Yield True whenever there is something new to draw, until no chat is busy.

    While nothing happens it yields False now and then, so that the caller can give up.
    """
    watcher = Watcher()
    groups = [_watchers, *(chat.watchers for chat in chats)]
    for group in groups:
        group.add(watcher)
    try:
        while True:
            watcher.urgent.clear()
            watcher.changed.clear()
            busy = any(chat.busy for chat in chats)
            yield True
            if not busy:
                return
            watcher.urgent.wait(max(FRAME_SECONDS, len(_watchers) / FRAMES_A_SECOND_IN_ALL))
            while not watcher.changed.wait(QUIET_SECONDS):
                yield False
    finally:
        for group in groups:
            group.discard(watcher)
