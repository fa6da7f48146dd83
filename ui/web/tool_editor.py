"""What the model is told about one tool, which the person can reword, and its "Ask first" switch."""

from functools import partial
from typing import Literal

import streamlit as st

from vitrina.agent import rewording
from vitrina.agent.context import tool_tokens
from vitrina.agent.tool import Tool
from vitrina.ui.render import html, inspection
from vitrina.ui.web.session import Session
from vitrina.ui.web.widgets import bound, plain, show

CHARACTERS = 20_000
MOST_FIELDS = 12  # with more parameters than this, the person picks one


def draw(session: Session, tool: Tool) -> None:
    """`tool` is as its code has it."""
    shown = rewording.reworded(tool, session.config)
    texts = rewording.descriptions(shown)
    _lapsed(session, tool)
    _field(session, "Description", tool.name, texts.pop(tool.name), height=150)
    keys = list(texts)
    if len(keys) > MOST_FIELDS:
        keys = [st.selectbox("Parameter to reword", keys, format_func=_parameter, key=f"parameter of {tool.name}")]
    for key in keys:
        _field(
            session,
            plain(f"Description of {_parameter(key)}"),
            key,
            texts[key],
            height="content" if len(texts[key]) > 100 else 68,
        )
    hint = "Reword it to see the model's choice change"
    if rewording.in_force(tool, session.config):
        kept = "new ones" if session.access.owner else "this tab's new ones"
        hint = f"Reworded for this chat and {kept}; empty a box to undo"
    st.caption(f"{hint}. With its schema, it costs about {tool_tokens(shown.spec):,} tokens in every request.")
    show(html.tag("div", "v-inside", html.code(inspection.pretty(shown.schema), "json")))


def ask_first(session: Session, tool: Tool) -> None:
    locked, why = tool.confirm and not session.access.owner, "Each call waits until you press Allow or Deny."
    if locked:
        why += " Only the host can switch that off."
    if tool.address:
        why += " Even when this is off, a call asks before it goes to an address that nobody gave."
    asks = rewording.reworded(tool, session.config).confirm
    keep = partial(session.choices.set_ask_first, session.chat, tool.name)
    st.toggle("Ask first", help=why, disabled=locked, **bound(f"ask first.{tool.name}", asks, keep))


def _field(session: Session, label: str, key: str, text: str, height: int | Literal["content"]) -> None:
    reword = partial(session.choices.reword, session.chat, key)
    typed = bound(f"description.{key}", text, lambda new: session.soon(reword, new))
    st.text_area(label, height=height, max_chars=max(CHARACTERS, len(text)), **typed)


def _lapsed(session: Session, tool: Tool) -> None:
    with st.container(gap="xsmall"):
        for key, text in rewording.lapsed(tool, session.config).items():
            said = f"The code's description of {key} has changed, so the model now gets that. Your rewording was:"
            show(html.note(said, "warning") + html.folded(text))
            reword = partial(session.choices.reword, session.chat, key)
            with st.container(horizontal=True, gap="xsmall"):
                st.button("Use mine again", f"again.{key}", on_click=session.later(reword, text))
                st.button("Forget mine", f"forget.{key}", on_click=session.later(reword, ""))


def _parameter(key: str) -> str:
    return key.partition(".")[2]
