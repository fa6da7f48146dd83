"""Tries a visitor's import in a child process first, as a small damaged file can take much memory to refuse."""

from vitrina.agent.errors import Refused, ToolError
from vitrina.agent.storage.transfer import import_chat
from vitrina.agent.transcript import Json


def run(data: bytes) -> Json:
    try:
        import_chat(data)
    except Refused as refusal:
        raise ToolError(str(refusal)) from None
    return {}
