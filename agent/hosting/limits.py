"""The limits that keep one user from using up a shared server. docs/hosting.md lists them."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from weakref import WeakValueDictionary

from vitrina.agent.errors import Refused
from vitrina.agent.event_loop import PerProcess
from vitrina.agent.hosting.access import Access

MB = 1_000_000
MESSAGE_CHARACTERS = 200_000
FILE_BYTES = 50 * MB
LOG_BYTES = 200 * MB
VISITOR_FILE_BYTES = 10 * MB
WORKSPACE_BYTES = 1000 * MB
VISITOR_WORKSPACE_BYTES = 30 * MB
QUEUED_MESSAGES = 5
CALLS_AT_ONCE = 16
VISITOR_RUNS = 4
ALL_VISITORS_RUNS = 100
STEPS = 200
VISITOR_STEPS = 25
VISITOR_CHATS = 50
VISITOR_CHAT_BYTES = 5 * MB
CHILD_PROCESSES = 3
CHILD_BYTES = 1000 * MB
VISITOR_CHILD_BYTES = 180 * MB  # about 50 MB of it is code, which all children share
CHILD_WAIT_SECONDS = 15

_children = PerProcess(lambda: asyncio.Semaphore(CHILD_PROCESSES))
_visitors_children: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()


def admit(access: Access, characters: int, queued: int, chat_bytes: int, running: Sequence[Access]) -> None:
    """Raise Refused if a new message is past a limit. `running` holds the user of each other running chat."""
    if characters > MESSAGE_CHARACTERS:
        raise Refused(f"A message can hold {MESSAGE_CHARACTERS:,} characters. Attach a longer text as a file.")
    if queued >= QUEUED_MESSAGES:
        raise Refused(f"{QUEUED_MESSAGES} messages are waiting already. Let the agent catch up first.")
    if access.owner:
        return
    if chat_bytes > VISITOR_CHAT_BYTES:
        raise Refused(f"This chat has reached its limit of {VISITOR_CHAT_BYTES // MB} MB. Start a new chat.")
    if sum(other.user == access.user for other in running) >= VISITOR_RUNS:
        raise Refused(f"You have {VISITOR_RUNS} answers under way already. Wait for one, or stop it.")
    if len(running) >= ALL_VISITORS_RUNS:
        raise Refused("The server is full right now. Try again in a minute.")


def workspace_bytes(access: Access) -> int:
    return WORKSPACE_BYTES if access.owner else VISITOR_WORKSPACE_BYTES


def most_steps(access: Access) -> int:
    return STEPS if access.owner else VISITOR_STEPS


def child_memory(access: Access) -> int:
    return CHILD_BYTES if access.owner else VISITOR_CHILD_BYTES


@asynccontextmanager
async def child_slot(access: Access) -> AsyncIterator[None]:
    """Hold this while a child process works for someone. A visitor gets one slot at a time."""
    async with AsyncExitStack() as held:
        try:
            async with asyncio.timeout(CHILD_WAIT_SECONDS):
                if not access.owner:
                    await held.enter_async_context(_visitors_children.setdefault(access.user, asyncio.Lock()))
                await held.enter_async_context(_children.get())
        except TimeoutError:
            raise Refused("The server is busy running other code and queries. Try again in a moment.") from None
        yield
