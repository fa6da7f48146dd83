"""Which calls need the person's approval: those that change something, or go to an address that nobody gave."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Literal

from vitrina.agent.errors import ToolError
from vitrina.agent.execute import resolve
from vitrina.agent.tool import Tool, ToolContext
from vitrina.agent.transcript import Call, Entry


def reason_to_ask(
    call: Call, tools: Mapping[str, Tool], context: ToolContext
) -> Literal["changes", "new address"] | None:
    """Why the call must wait for Allow or Deny, or None if it need not."""
    if call.name not in tools or not tools[call.name].may_ask:
        return None
    try:
        tool, arguments = resolve(call, tools, context)
    except ToolError:
        return None  # it will fail without running
    if tool.confirm:
        return "changes"
    address = str(arguments.get(tool.address or "") or "")
    if address and not was_given(address, _sources(context.entries, tools)):
        return "new address"
    return None


def was_given(address: str, texts: Iterator[str]) -> bool:
    """Whether a text has this exact address. If part of one counted, the model's choice of part could leak data."""
    host, slash, path = re.sub(r"(?i)^https?://", "", address.strip()).partition("/")
    if not host:
        return False
    end = r"/?(?![\w/=%&~+-]|[.?:,;]\w)" if path else r"(?![\w@-]|\.\w)"
    pattern = re.compile(rf"(?<![\w.@-])(?i:{re.escape(host)}){re.escape((slash + path).rstrip('/'))}{end}")
    return any(host.lower() in text.lower() and pattern.search(text) for text in texts)  # the first test is quicker


def _sources(entries: Sequence[Entry], tools: Mapping[str, Tool]) -> Iterator[str]:
    """The texts that can give an address: the person's messages, and results that the model could not dictate."""
    calls: dict[str, Call] = {}
    for entry in entries:
        if entry.kind == "user" and not entry.from_agent:
            yield entry.text
        elif entry.kind == "reply":
            calls |= {call.id: call for call in entry.calls}
        elif entry.kind == "result" and entry.status == "done":
            call = calls[entry.call_id]
            if entry.by_person or (call.name in tools and not tools[call.name].computed):
                text = entry.full or entry.text
                if not tools.get(call.name) or not tools[call.name].address:
                    # A tool may repeat its arguments, and those are the model's own words.
                    for echo in set(re.findall(r"[\w-]+\.[^\s\"\\]+", call.arguments)):
                        text = text.replace(echo, "\0")
                yield text
