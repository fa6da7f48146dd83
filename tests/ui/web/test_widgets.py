import sys

from streamlit.testing.v1 import AppTest


def test_show_puts_a_plain_string_on_the_page_as_text_and_markup_as_it_is(monkeypatch):
    def page():
        import streamlit as st

        from vitrina.ui.render import html
        from vitrina.ui.web.widgets import show

        show("<b>a & b</b>")
        show("<b>in a slot</b>", st.empty())
        show(html.tag("b", "", "a & b"))

    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])  # Streamlit puts the script there
    app = AppTest.from_function(page, default_timeout=60).run()
    assert [element.value for element in app.html] == [
        "&lt;b&gt;a &amp; b&lt;/b&gt;",
        "&lt;b&gt;in a slot&lt;/b&gt;",
        "<b>a &amp; b</b>",
    ]
