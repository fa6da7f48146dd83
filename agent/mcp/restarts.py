"""Telling the model and the person that a server has started afresh, and may have forgotten what earlier calls did."""

from collections.abc import Collection, Sequence

from vitrina.agent.displays import Code, Note
from vitrina.agent.mcp.config import ServerConfig
from vitrina.agent.mcp.results import shortened
from vitrina.agent.tool import Output
from vitrina.agent.transcript import Entry


def note(config: ServerConfig) -> str:
    what = "restarted" if config.command else "reconnected"
    return f"The MCP server {config.name} was {what} before this call. It may have forgotten what earlier calls did."


def with_note(output: Output, note: str) -> Output:
    displays = output.displays or (Code(shortened(output.text)),)  # Displays take the place of the text on the card.
    return Output(f"[{note}]\n\n{output.text}", Note(note), *displays)


def is_news(entries: Sequence[Entry], tools: Collection[str], connected_at: float, note: str) -> bool:
    """Whether this chat used the server's tools before it last connected, and has not had the note since.

    Asking the transcript covers every chat that shares the server, and one that is reopened in another tab.
    """
    calls = {call.id for entry in entries if entry.kind == "reply" for call in entry.calls if call.name in tools}
    results = [entry for entry in entries if entry.kind == "result" and entry.call_id in calls]
    used = any(result.status == "done" and result.at + result.seconds < connected_at for result in results)
    told = any(note in result.text and result.at + result.seconds >= connected_at for result in results)
    return used and not told
