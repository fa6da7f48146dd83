"""The agent. Read `loop.py` first, then `transcript.py` for its data and `context.py` for what the model is sent."""

if __name__ == "agent":
    raise ImportError("Vitrina's package is called `vitrina`, so write `from vitrina import …`.", name="agent")
