"""What happens before a tab's session begins: the secrets become settings, and the host is told of any mistake."""

import os
from functools import lru_cache

import streamlit as st
from streamlit.errors import StreamlitSecretNotFoundError

from vitrina.agent import settings
from vitrina.agent.hosting import host_log, mistakes
from vitrina.tools import catalog
from vitrina.ui.web.tab import current_tab

WHY_A_VISITOR = (
    "Someone has opened the app as a visitor, because they came from another computer or through a proxy, a tunnel or "
    "Docker. Visitors get your models only through VITRINA_DAILY_BUDGET and VITRINA_VISITOR_MODELS. If it was you, and "
    'nobody else can connect, set VITRINA_MODE to "private". On a public URL, set it to "public". See docs/hosting.md.'
)


def prepare() -> None:
    if "session" in st.session_state:
        return
    try:
        settings.adopt(st.secrets.to_dict())
    except StreamlitSecretNotFoundError as error:
        if error.error_id != "no-secrets-found":  # They might have said that this copy is public.
            host_log.tell(f"The app is closed until its secrets can be read. {error}")
            st.error("This app's settings cannot be read, so it is closed. Its log says why.")
            st.stop()
    _log_mistakes(tuple(item for item in os.environ.items() if item[0].startswith("VITRINA_")))
    if not (current_tab().access.owner or os.environ.get("VITRINA_MODE", "").strip()):
        host_log.tell(WHY_A_VISITOR)


@lru_cache(maxsize=1)
def _log_mistakes(_settings: object) -> None:
    """The argument is the cache's key, so this runs again only when a setting has changed."""
    for mistake in [*mistakes.in_settings(), *catalog.mistakes()]:
        host_log.tell(mistake)
