"""Following a chat while it works, as the page and the terminal do."""

import asyncio
import math
import threading
from collections.abc import Generator, Iterable
from dataclasses import dataclass, field, replace
from time import monotonic

from vitrina.agent.activity import Activity
from vitrina.agent.chat import Chat, busy_chats
from vitrina.agent.conversation import Conversation
from vitrina.agent.retries import RetryingModel
from vitrina.agent.run import Run
from vitrina.agent.transcript import Reply, Result, Turn

FRAME_SECONDS = 1 / 15  # for more of the same text; anything else is drawn at once
CROWD_FRAME_SECONDS = 0.025  # times the root of the answers under way: a crowd gets fewer frames, and not later ones
QUIET_SECONDS = 0.25
PATIENT_SECONDS = 5  # after this, the person is told how long they have waited for the model


@dataclass(frozen=True)
class Live:
    """What is happening in a turn and is not in the transcript yet."""

    busy: bool = False
    reply: Reply | None = None  # as far as it has streamed
    results: dict[str, Result] = field(default_factory=dict)  # of the calls that finished before that reply did
    started: frozenset[str] = frozenset()
    status: str = ""
    activity: dict[str, Activity] = field(default_factory=dict)  # of the calls that are running
    nested: dict[str, tuple[Turn, Live]] = field(default_factory=dict)  # of the sub-agents that are at work


def snapshot(chat: Chat) -> tuple[Turn, Live]:
    """The chat's last turn as of one moment, though the loop goes on changing it."""
    busy, run = chat.busy, chat.run
    if not run:
        turn = chat.turn
        return turn, Live(busy and not turn.over)
    return _snapshot(chat, run, busy)


def _snapshot(chat: Conversation, run: Run, busy: bool) -> tuple[Turn, Live]:
    draft, status = run.model.draft, _status(run.model)
    started = frozenset(run.scheduler.started - run.scheduler.waiting)
    nested = {id: _snapshot(sub_run.chat, sub_run, busy) for id, sub_run in run.sub_runs.copy().items()}
    turn = chat.turn  # Read last, so that a reply that ends just now is in one place or both, never in neither.
    live = Live(busy and not turn.over, started=started, activity=run.scheduler.activity.copy(), nested=nested)
    if not draft or draft.at < turn.user.at or any(reply.at == draft.at for reply in turn.replies):
        # Nothing is streaming: the draft belongs to an earlier turn, or is in this turn's transcript by now.
        return turn, replace(live, status=status)
    request, wants_json = draft.request, bool(draft.request.setup.output_schema)
    reply = Reply(request.setup.model, tuple(draft.parts), "broken", left_out=request.left_out, lesson=draft.lesson)
    return turn, replace(
        live,
        reply=replace(reply, at=draft.at, unseen_images=request.unseen_images, wants_json=wants_json),
        results=run.scheduler.results.copy(),
        status=draft.status or status,
    )


def _status(model: RetryingModel) -> str:
    """What the person is waiting for, if it is not the usual short wait."""
    retrying, heard_at = model.retrying, model.heard_at
    if retrying:
        seconds = math.ceil(retrying[1] - monotonic())
        return f"{retrying[0].what}. Trying again" + (f" in {seconds} s" if seconds > 1 else "")
    waited = monotonic() - heard_at if heard_at else 0
    provider = model.equipment.client.provider.label
    return f"No word from {provider} for {waited:.0f} s" if waited >= PATIENT_SECONDS else ""


def frames(*chats: Chat) -> Generator[bool]:
    """Yield True whenever there is something new to draw, until no chat is busy.

    While nothing happens it yields False now and then, so that the caller can give up.
    """
    changed, urgent_change = threading.Event(), threading.Event()

    def wake(urgent: bool) -> None:
        if not changed.is_set():  # setting takes a lock, and this is called for every token
            changed.set()
        if urgent:
            urgent_change.set()

    for chat in chats:
        chat.watchers.add(wake)
    try:
        while True:
            urgent_change.clear()
            changed.clear()
            busy = any(chat.busy for chat in chats)
            yield True
            if not busy:
                return
            urgent_change.wait(max(FRAME_SECONDS, CROWD_FRAME_SECONDS * math.sqrt(_streams())))
            next_second = monotonic() + 1
            while not changed.wait(QUIET_SECONDS):
                if monotonic() >= next_second and any(map(_status, _models(chats))):
                    break  # the status counts seconds
                yield False
    finally:
        for chat in chats:
            chat.watchers.discard(wake)


def _streams() -> int:
    return sum(bool(model.heard_at) for model in _models(busy_chats.copy()))


def _models(chats: Iterable[Chat]) -> list[RetryingModel]:
    return [each.model for chat in chats if (run := chat.run) for each in run.family()]


async def until_idle(chat: Chat) -> None:
    """Wait, on the event loop, until nothing more will happen in the chat without the person."""
    changed = asyncio.Event()

    def wake(urgent: bool) -> None:
        if urgent:
            changed.set()

    chat.watchers.add(wake)
    try:
        while chat.busy:
            changed.clear()
            await changed.wait()
    finally:
        chat.watchers.discard(wake)
