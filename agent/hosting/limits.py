"""The limits that keep one user from using up a shared server. docs/hosting.md lists them."""

import shutil
from collections.abc import Sequence
from pathlib import Path

from vitrina.agent.errors import Refused
from vitrina.agent.hosting.access import Access

MB = 1_000_000

# Messages and turns
MESSAGE_CHARACTERS = 200_000
QUEUED_MESSAGES = 5
CALLS_AT_ONCE = 16
AGENT_LEVELS = 3  # Of sub-agents, below the agent that the person talks to.
AGENT_RUNS = 20  # Of sub-agents in one turn, at all levels together.
STEPS = 200
VISITOR_STEPS = 25
VISITOR_RUNS = 4
ALL_VISITORS_RUNS = 200
UNATTENDED_SECONDS = 60  # After this long without its tab, a turn that the host pays for pauses.

# Files
FILE_BYTES = 50 * MB
LOG_BYTES = 200 * MB
VISITOR_FILE_BYTES = 10 * MB
VISITOR_MESSAGE_FILES = 20
IMAGE_BYTES = 500_000  # An image is scaled down to this, as it is kept in the transcript.
VISITOR_MESSAGE_IMAGE_BYTES = 3_500_000  # For all of them together, so that a message full of photos fits in a chat.
WORKSPACE_BYTES = 1000 * MB
VISITOR_WORKSPACE_BYTES = 30 * MB
VISITOR_INDEX_BYTES = 100 * MB  # The tables, search index and text that are made from a chat's files.
ALL_VISITORS_UPLOAD_BYTES = 2000 * MB
SPARE_DISK_BYTES = 200 * MB  # Visitors' files never take this, so that chats can still be saved.

# Chats and tabs
VISITOR_CHATS = 50
VISITOR_CHAT_BYTES = 5 * MB
VISITOR_MEMORY_BYTES = 30 * MB  # For the chats that one visitor has open.
ALL_VISITORS_MEMORY_BYTES = 100 * MB
ALL_VISITORS_TABS = 300

# Child processes
CHILDREN = 3
ALL_VISITORS_CHILDREN = 2
CHILD_BYTES = 1000 * MB
VISITOR_CHILD_BYTES = 190 * MB  # About 50 MB of it is code, which all children share.

SERVER_FULL = "The server is full right now. Try again in a minute."


def admit(access: Access, characters: int, queued: int, running: Sequence[Access]) -> None:
    """Raise Refused if a new message is past a limit. `running` holds the user of each other running chat."""
    if characters > MESSAGE_CHARACTERS:
        raise Refused(f"A message can hold {MESSAGE_CHARACTERS:,} characters. Attach a longer text as a file.")
    if queued >= QUEUED_MESSAGES:
        raise Refused(f"{QUEUED_MESSAGES} messages are waiting already. Let the agent catch up first.")
    if access.owner:
        return
    if sum(other.user == access.user for other in running) >= VISITOR_RUNS:
        raise Refused(f"You have {VISITOR_RUNS} answers under way already. Wait for one, or stop it.")
    if len(running) >= ALL_VISITORS_RUNS:
        raise Refused(SERVER_FULL)


def admit_files(access: Access, count: int, size: int) -> None:
    """Raise Refused if this many files, of this size in all, are too many for one message or too large for a chat."""
    if not access.owner and count > VISITOR_MESSAGE_FILES:
        raise Refused(f"A message can have {VISITOR_MESSAGE_FILES} files.")
    if size > workspace_bytes(access):
        raise Refused(
            f"A chat's files can add up to {workspace_bytes(access) // MB:,} MB. A new chat has room for more."
        )


def check_disk(access: Access, folder: Path, size: int) -> None:
    """Raise Refused if a visitor's files of this size would nearly fill the disk that the folder is on."""
    if not access.owner and shutil.disk_usage(folder).free - size < SPARE_DISK_BYTES:
        raise Refused("The server has no room for more files right now.")


def upload_bytes(access: Access) -> int:
    return LOG_BYTES if access.owner else VISITOR_FILE_BYTES


def image_bytes(access: Access, files: int) -> int:
    """The most for one image, in a message with this many files."""
    return IMAGE_BYTES if access.owner else min(IMAGE_BYTES, VISITOR_MESSAGE_IMAGE_BYTES // files)


def workspace_bytes(access: Access) -> int:
    return WORKSPACE_BYTES if access.owner else VISITOR_WORKSPACE_BYTES


def most_steps(access: Access) -> int:
    return STEPS if access.owner else VISITOR_STEPS


def child_memory(access: Access) -> int:
    return CHILD_BYTES if access.owner else VISITOR_CHILD_BYTES
