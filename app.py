"""Vitrina: `streamlit run app.py`."""

from vitrina.ui.web import navigation

navigation.navigate()
