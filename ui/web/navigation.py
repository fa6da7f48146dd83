"""The menu of pages, and running the chosen one."""

import sys
from contextvars import ContextVar
from pathlib import Path
from typing import Any

import streamlit as st
from markupsafe import Markup

from vitrina.ui.render import html
from vitrina.ui.web.widgets import show

ROOT = Path(__file__).parents[2]
ICONS = {"chat": "forum", "inspector": "troubleshoot", "tools": "handyman", "compare": "compare_arrows"}
HIDE_THE_BOX = Markup('<style>[data-testid="stBottom"] { display: none; }</style>')

# Threads take turns every millisecond, so that an import or a long render does not hold up streams and clicks.
sys.setswitchinterval(0.001)

_inside_app = ContextVar("inside app.py", default=False)


def menu() -> Any:
    """Draw the menu, and return the page that the URL names."""
    st.set_page_config(page_icon="🔎")  # without one of ours, the browser would fetch each page's icon from Google
    chosen = st.navigation([page(name) for name in ICONS], position="top")
    chat, style = chosen.title == "Chat", html.style("turns.css", "prose.css", "app.css")
    title = "Vitrina" if chat else f"{chosen.title} · Vitrina"
    st.set_page_config(title, layout="centered" if chat else "wide", initial_sidebar_state=330)
    show(style if chat else style + HIDE_THE_BOX)
    return chosen


def page(name: str) -> Any:
    icon = f":material/{ICONS[name]}:"
    return st.Page(ROOT / "pages" / f"{name}.py", title=name.title(), icon=icon, default=name == "chat")


def run(chosen: Any) -> None:
    token = _inside_app.set(True)
    try:
        chosen.run()
    finally:
        _inside_app.reset(token)


def go_through_app() -> None:
    """On a server that has only just started, Streamlit runs a linked page without app.py. Run that first."""
    if not _inside_app.get():
        exec(compile((ROOT / "app.py").read_bytes(), ROOT / "app.py", "exec"), {})
        st.stop()
