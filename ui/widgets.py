"""Helpers for Streamlit's own widgets."""

import re
from collections.abc import Callable, Iterable
from typing import Any

import streamlit as st

from ui.render import html

JOINER = "\u2060"


def plain(text: str) -> str:
    """Text for a widget's label, which Streamlit reads as Markdown.

    Backslashes do not stop its emoji codes, arrows and links, so an invisible joiner breaks those up.
    """
    broken = re.sub(r":(?=\S)|[-<>~](?=[-=>])|@|(?<=www)\.", lambda match: match[0] + JOINER, " ".join(text.split()))
    return re.sub(r"[\\`*\[\]<>|~$&]|(?<![^\W_])_|_(?![^\W_])|^[-+#]|(?<=\d)[.)](?= )", r"\\\g<0>", broken)


def bound(key: str, value: object, keep: Callable[[Any], object]) -> dict[str, Any]:
    """Arguments that make a widget show `value` and hand each change to `keep`."""
    if key not in st.session_state or st.session_state[key] != value:
        st.session_state[key] = value
    return {"key": key, "on_change": lambda: keep(st.session_state[key])}


def attribute(owner: object, name: str) -> dict[str, Any]:
    return bound(name, getattr(owner, name), lambda value: setattr(owner, name, value))


def item(mapping: dict[str, Any], name: str, value: object, key: str) -> dict[str, Any]:
    return bound(f"{key}.{name}", value, lambda value: mapping.update({name: value}))


def notes(texts: Iterable[str], tone: str) -> None:
    """Takes one slot even when there is nothing to say, so that what follows keeps its place."""
    slot = st.empty()
    if drawn := "".join(html.note(text, tone) for text in texts if text):
        slot.html(drawn)
