"""What the pages remember from one run of the script to the next. Each tab's `Session` has one."""

from concurrent.futures import Future
from dataclasses import dataclass, field

from vitrina.agent.chat import Chat
from vitrina.agent.providers.client import Client
from vitrina.agent.transcript import Result
from vitrina.ui.render.blocks import Block
from vitrina.ui.render.turns import Answer


@dataclass
class PageMemory:
    # The chat
    slots: dict[str, tuple[int, int]] = field(default_factory=dict)  # see `painter.leftovers`
    rendered: dict[object, tuple[list[Block], Answer | list[Block]]] = field(default_factory=dict)  # the shown turns
    earlier_turns: tuple[str, int] = "", 0  # a chat's id, and how many more of its turns were asked for
    offered_a_model: tuple[str, str] | None = None  # a chat's id and position
    ollama_asked: bool = False
    ollama_models: list[str] | None = None  # None unless Ollama is running
    # Warming up
    listings: dict[str, tuple[Client, Future[str], float]] = field(default_factory=dict)  # each with when it began
    models_shown: list[str] = field(default_factory=list)  # in the sidebar
    warmed: object = None
    # The Tools page
    shown_tool: str = ""  # the one that is open, in place of the list
    form_sizes: dict[str, int] = field(default_factory=dict)  # how many items each list in its form has
    trial_chat: tuple[str, Chat, list[Result]] | None = None  # what it is a copy of, the copy, and what trials changed
    trial_cards: dict[str, list[Block]] = field(default_factory=dict)  # by tool; only the latest is kept
    # Compare
    compared: dict[str, Chat] = field(default_factory=dict)  # by the column's title
