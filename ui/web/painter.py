"""Putting blocks on the page, and redrawing only those that change."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from itertools import count, zip_longest
from time import sleep, thread_time

import streamlit as st
from markupsafe import Markup
from streamlit.delta_generator import DeltaGenerator

from vitrina.agent.chat import Chat
from vitrina.agent.displays import Chart
from vitrina.agent.live_updates import frames
from vitrina.ui.render.blocks import Block, Group
from vitrina.ui.web import call_controls, traffic
from vitrina.ui.web.chart import show_chart
from vitrina.ui.web.session import Session
from vitrina.ui.web.tab import allow_interruption
from vitrina.ui.web.widgets import show

BLANK = Markup("<i hidden></i>")


class Painter:
    """A container of blocks. `name` must be the same in every run for the same position on the page.

    Streamlit clears what an earlier run left behind only when the script ends, which is not until the answer does.
    So each painter remembers how many slots its position had, and blanks those that it no longer needs.
    """

    def __init__(self, session: Session, chat: Chat, name: str, box: DeltaGenerator | None = None) -> None:
        self.session, self.chat, self.name, self.box = session, chat, name, box or st.container(gap=None)
        self.turn = ""  # the id of the turn that it draws, if that can have buttons
        self._slots: list[DeltaGenerator] = []
        self._drawn: list[Block] = []
        self._groups: dict[str, Painter] = {}
        self._new_key = map(f"{name}-{{}}".format, count()).__next__  # no key may be used twice in a run

    def paint(self, blocks: Sequence[Block]) -> None:
        padded = [*blocks, *[BLANK] * leftovers(self.session, self.name, len(blocks))]
        for place, (block, drawn) in enumerate(zip_longest(padded, self._drawn, fillvalue=BLANK)):
            if place == len(self._slots):
                self._slots.append(self.box.empty())
            elif block is drawn or block == drawn:
                continue
            self._draw(self._slots[place], block, f"{self.name}-{place}")
        self._drawn = padded

    def _draw(self, slot: DeltaGenerator, block: Block, name: str) -> None:
        if isinstance(block, Group):
            self._draw_group(slot, block, name)
            return
        self._groups.pop(name, None)
        if isinstance(block, Markup):
            show(block or BLANK, slot)
            return
        key = self._new_key()
        with slot.container(gap=None, key=f"panel-{key}"):
            for place, piece in enumerate([*block.pieces, *[BLANK] * leftovers(self.session, name, len(block.pieces))]):
                if isinstance(piece, Markup):
                    show(piece)
                elif isinstance(piece, Chart):
                    show_chart(piece, f"{key}-{place}")
                else:
                    call_controls.buttons(self.session, self.chat, self.turn, piece)

    def _draw_group(self, slot: DeltaGenerator, group: Group, name: str) -> None:
        """A group has a painter of its own, so that a sub-agent's words do not redraw its charts and buttons."""
        if name not in self._groups:
            key = f"{'panel' if group.frame == 'card' else 'nested'}-{self._new_key()}"
            inner = self._groups[name] = Painter(self.session, self.chat, name, slot.container(gap=None, key=key))
            inner.turn, inner._new_key = self.turn, self._new_key
        self._groups[name].paint(group.blocks)


def leftovers(session: Session, name: str, needed: int) -> int:
    """How many more slots the container at this position may still have in the browser.

    An interrupted run may or may not have reached the browser, so this goes by the most since a run last finished.
    """
    sizes = session.memory.slots
    most = max(needed, sizes.get(name, (0, 0))[0])
    sizes[name] = most, needed
    return most - needed


def run_ends(session: Session) -> None:
    """Streamlit is about to clear what this run did not draw."""
    allow_interruption()  # it clears nothing after a run that has been replaced
    session.memory.slots = {name: (needed, needed) for name, (_, needed) in session.memory.slots.copy().items()}


def follow(session: Session, *chats: Chat) -> Iterator[None]:
    """Yield once for each frame to draw, until the chats are idle or the person clicks."""
    with closing(frames(*chats)) as changes:
        for number, changed in enumerate(changes):
            allow_interruption()
            if number and session.has_changed():
                st.rerun()
            busy = any(chat.busy for chat in chats)
            if changed:
                if session.chat in chats:
                    session.painted = session.chat.position, session.chat.busy
                before = thread_time()
                with traffic.frames.turn():
                    yield
                if session.dialog:  # its widgets do not work until the script ends
                    return
                if session.loading and busy:  # a slow browser loads no widget until the script ends; see bridge.js
                    return
                if number and busy and (spent := thread_time() - before) > 0.01:
                    sleep(spent)  # a huge table must leave time for the stream
    if session.has_changed():
        st.rerun()
