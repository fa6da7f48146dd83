"""A past request with its reply, for the Inspector. Requests are not stored, but rebuilt from the transcript."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from vitrina.agent import providers
from vitrina.agent.context import Prompt, Request, build_request, digest, estimate, message_tokens, tool_tokens
from vitrina.agent.providers import fallbacks
from vitrina.agent.transcript import Entry, Json, Reply, Turn

PARTS = "System prompt", "Tool definitions", "History", "Your message", "This turn's calls and results"
SYSTEM, TOOLS, HISTORY, MESSAGE, THIS_TURN = PARTS


@dataclass(frozen=True)
class Exchange:
    request: Request
    reply: Reply

    @property
    def body(self) -> Json:
        """What was sent, built again. Raises Refused for a provider that this Vitrina does not have."""
        return providers.find(self.request.setup.model).body(self.request)

    @property
    def differs(self) -> bool:
        """Whether `body` is known not to be what was sent, as when a later release words a request differently."""
        return bool(self.reply.digest) and digest(self.body) != self.reply.digest

    @property
    def concessions(self) -> list[str]:
        """What the request went without because the server had refused it, in sentences."""
        provider = providers.PROVIDERS.get(self.request.setup.model.partition(":")[0])
        return fallbacks.described(provider(), self.request.setup) if provider else []

    def tokens(self) -> tuple[dict[str, int], dict[str, int]]:
        """Input tokens by part and by tool: estimates, scaled to add up to the provider's total."""
        setup, messages = self.request.setup, self.request.messages
        tools = {spec.name: tool_tokens(spec) for spec in self.request.tools}
        parts = Counter(dict.fromkeys(PARTS, 0) | {SYSTEM: estimate(setup.system), TOOLS: sum(tools.values())})
        for message in messages:
            current = MESSAGE if isinstance(message, Prompt) else THIS_TURN
            parts[current if message.turn == messages[-1].turn else HISTORY] += message_tokens(message)
        scaled = _scale(parts, self.reply.usage.input or parts.total())
        return scaled, _scale(tools, scaled[TOOLS])


def exchanges(entries: Sequence[Entry], turn: Turn) -> list[Exchange]:
    return [
        Exchange(build_request(entries[:at], entry.left_out), entry)
        for at, entry in enumerate(turn.entries, turn.start)
        if entry.kind == "reply"
    ]


def _scale(sizes: dict[str, int], total: int) -> dict[str, int]:
    """Scale the sizes to a total. Rounding the running sum, and not each size, makes them add up exactly."""
    scaled, whole, running, given = {}, sum(sizes.values()) or 1, 0, 0
    for name, size in sizes.items():
        running += size
        scaled[name] = round(running * total / whole) - given
        given += scaled[name]
    return scaled
