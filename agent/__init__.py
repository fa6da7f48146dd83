"""The agent. Read `loop.py` first, then `transcript.py` for its data and `context.py` for what the model is sent."""

if __name__ == "agent":
    raise ImportError("The package is called vitrina, so change 'from agent import' to 'from vitrina import'.")
