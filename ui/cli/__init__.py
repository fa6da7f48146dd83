"""The `vitrina` command. `main.py` reads its arguments."""
