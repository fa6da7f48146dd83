"""Saving chats, and reading them back. `chats.py` is the way in."""
