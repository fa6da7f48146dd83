"""What a turn is drawn from. Most of it is plain HTML, and the rest needs Streamlit's own elements."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Literal

from markupsafe import Markup

from vitrina.agent.displays import Chart
from vitrina.agent.transcript import Call
from vitrina.ui.render import html

type Piece = Markup | Chart | Call  # a Call stands for its Allow and Deny buttons
type Block = Markup | Panel | Group


@dataclass(frozen=True)
class Panel:
    """A card with a chart or with buttons."""

    pieces: tuple[Piece, ...]


@dataclass(frozen=True)
class Group:
    """Blocks in a frame, each of which is redrawn by itself: a sub-agent's run, or the card that holds it."""

    frame: Literal["card", "nested"]
    blocks: tuple[Block, ...]


def card(pieces: Iterable[Piece | Group]) -> Block:
    merged = html.merged(pieces)
    if len(merged) == 1 and isinstance(merged[0], Markup):
        return html.tag("div", "v-card v-inside", merged[0])
    wrapped = [html.tag("div", "v-inside", each) if isinstance(each, Markup) else each for each in merged]
    if any(isinstance(each, Group) for each in wrapped):
        return Group("card", tuple(each for each in wrapped if isinstance(each, Markup | Group)))
    return Panel(tuple(each for each in wrapped if not isinstance(each, Group)))


def static(block: Block, chart: Callable[[Chart], Markup]) -> Markup:
    """A block as HTML alone, without its buttons. `chart` draws its charts."""
    if isinstance(block, Markup):
        return block
    if isinstance(block, Group):
        return html.tag("div", f"v-{block.frame}", *(static(each, chart) for each in block.blocks))
    pieces = [chart(piece) if isinstance(piece, Chart) else piece for piece in block.pieces]
    return html.tag("div", "v-card", *(piece for piece in pieces if isinstance(piece, Markup)))
