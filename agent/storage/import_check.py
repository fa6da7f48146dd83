"""Tries a visitor's import in a child process first, as a small damaged file can take much memory to refuse."""

from vitrina.agent.errors import Refused, ToolError
from vitrina.agent.storage.transfer import import_chat
from vitrina.agent.transcript import Json, everything

TOO_COMPLEX = "This chat is too complex to import here."
MOST_MESSAGES = 500_000  # The Inspector builds every request of a turn, and each repeats the whole chat.


def run(data: bytes) -> Json:
    try:
        turns = import_chat(data).history.turns.values()
    except Refused as refusal:
        raise ToolError(str(refusal)) from None
    steps = max((sum(entry.kind == "reply" for entry in everything(turn)) for turn in turns), default=0)
    if steps * sum(map(len, turns)) > MOST_MESSAGES:
        raise ToolError(TOO_COMPLEX)
    return {}
