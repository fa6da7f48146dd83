"""Vitrina: `streamlit run app.py`."""

from ui import frame

frame.navigate()
