"""Transcripts as HTML and as text. Nothing here imports Streamlit, so pages, exports and the terminal share it."""
