"""Vitrina: `streamlit run app.py`. This draws what all pages share, and then the page that the URL names.

The input box and the sidebar are drawn here, so that the browser keeps what is typed in them when the page changes.
"""

from vitrina.ui.web import housekeeping, input_box, navigation

page = navigation.menu()
housekeeping.admit()
input_box.draw()

# On a server that has just started, the rest takes a moment to import. The person can begin to type meanwhile.
from vitrina.ui.web import layout, startup, traffic  # noqa: E402
from vitrina.ui.web.session import current_session  # noqa: E402

startup.prepare()
with traffic.pages.turn():
    session = current_session()
    session.catch_up(page.title.lower())  # sends the message from the box, or acts on a click
    layout.draw(session)
navigation.run(page)
