"""The built-in model's panel: download it, watch the download, use it."""

import streamlit as st

from vitrina.agent.providers.llama_cpp import download
from vitrina.agent.providers.local import Local
from vitrina.ui.web import widgets
from vitrina.ui.web.session import Session
from vitrina.ui.web.widgets import plain


def panel(session: Session, place: str) -> None:
    """`place` tells apart the copies of this panel on a page."""

    def choose() -> None:
        session.choices.pick_model(session.chat, Local.name)

    def fetch() -> None:
        download.start(session.access)
        choose()

    status = download.status()
    with st.container(gap="xsmall"):
        about = f"{status.name} runs on this computer's processor. It is private and free, but small and slow."
        st.caption(plain(about))
        if status.state == "downloading":
            _progress()
        elif status.state == "ready":
            if session.client.provider.name != Local.name:
                st.button("Use the built-in model", f"{place} use", on_click=session.later(choose))
        elif session.access.owner:
            if status.size:
                label = f"{'Resume the download' if status.done else 'Download the model'} ({_size(status.size)})"
                st.button(label, f"{place} fetch", icon=":material/download:", on_click=session.later(fetch))
            else:
                st.button("Look up its size", f"{place} size", on_click=session.later(download.measure, session.access))
            widgets.notes([status.problem], "error")


@st.fragment(run_every=0.5)
def _progress() -> None:
    status = download.status()
    if status.state != "downloading":
        st.rerun()
    share = min(1, status.done / status.size) if status.size else 0
    st.progress(share, f"Downloading: {_size(status.done)} of {_size(status.size or 0)}")


def _size(count: int) -> str:
    return f"{count / 1e9:.2f} GB" if count >= 1e9 else f"{count / 1e6:,.0f} MB"
