"""The Streamlit code that the pages share. `session.py` holds the state of one browser tab."""
