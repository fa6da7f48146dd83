"""Helpers for Streamlit's own widgets."""

import re
import secrets
from collections.abc import Callable, Iterable, Sequence
from time import monotonic
from typing import Any, Literal

import streamlit as st
from markupsafe import Markup, escape
from streamlit.delta_generator import DeltaGenerator

from vitrina.ui.render import html, maths
from vitrina.ui.web.tab import current_tab

JOINER = "\u2060"
ECHO_SECONDS = 2  # for how long a browser may still send a value that the server has replaced


def show(markup: Markup, place: DeltaGenerator | None = None, width: Literal["stretch", "content"] = "stretch") -> None:
    """The only way for HTML to reach the page. If it is given a plain `str` by mistake, that shows as text."""
    (place or st).html(maths.packed(escape(markup)), width=width)


def plain(text: str) -> str:
    """Text for a widget's label, which Streamlit reads as Markdown.

    Backslashes do not stop its emoji codes, arrows and links, so an invisible joiner breaks those up.
    """
    broken = re.sub(r":(?=\S)|[-<>~](?=[-=>])|@|(?<=www)\.", lambda match: match[0] + JOINER, " ".join(text.split()))
    return re.sub(r"[\\`*\[\]<>|~$&]|(?<![^\W_])_|_(?![^\W_])|^[-+#]|(?<=\d)[.)](?= )", r"\\\g<0>", broken)


def bound(name: str, value: object, keep: Callable[[Any], object]) -> dict[str, Any]:
    """Arguments that make a widget show the server's `value`, and hand each change by the person to `keep`.

    The value is the widget's default, so it is right whenever the widget appears. If it changes in any other way, as
    when another chat is opened, a new widget takes over, so what the browser remembers is never written back.
    """
    state, keys = st.session_state, current_tab().widget_keys
    if name not in keys or keys[name] not in state or state[keys[name]] != value:
        keys[name] = f"{name}.{secrets.token_hex(4)}"
    key = keys[name]

    def changed() -> None:
        # Streamlit also calls this when the browser repeats the value of a widget that has left the page.
        nonlocal value
        if keys[name] == key and state[key] != value:
            value = state[key]
            keep(value)

    return {"key": key, "value": value, "on_change": changed}


def bound_choice[T](name: str, options: Sequence[T], value: T | None, keep: Callable[[Any], object]) -> dict[str, Any]:
    """As `bound`, for a select box."""
    arguments = bound(name, value, keep)
    del arguments["value"]
    return arguments | {"options": options, "index": None if value is None else options.index(value)}


def typed_field(label: str, key: str, value: str, keep: Callable[[str], object], **options: Any) -> None:
    """A field for what belongs to the tab, such as an API key. After a restart, only the browser still has that.

    So unlike a `bound` widget it keeps its key, and a new session takes over what is in it.
    """
    state = st.session_state

    def changed() -> None:
        nonlocal value
        old, replaced_at = state.get(f"{key} was", ("", 0))
        echo = state[key] == old and monotonic() - replaced_at < ECHO_SECONDS
        if state[key] != value and not echo:
            value = state[key]
            keep(value)

    replacing = key in state and state[key] != value
    if replacing:  # it was typed into another copy of this field
        state[f"{key} was"], state[key] = (state[key], monotonic()), value
    shown = st.text_input(label, "" if replacing else value, key=key, on_change=changed, **options)
    if shown and not value:
        keep(shown)


def notes(texts: Iterable[str], tone: html.Tone) -> None:
    """This takes one slot even when there is nothing to say, so that what follows keeps its place."""
    slot = st.empty()
    if drawn := html.join(html.note(text, tone) for text in texts if text):
        show(drawn, slot)
