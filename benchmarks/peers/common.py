"""What every peer shares: the one tool, the request settings, and the timing of a loop."""

import time

SCHEMA = {
    "type": "object",
    "properties": {"key": {"type": "string"}, "seconds": {"type": "number"}},
    "required": ["key"],
}
REQUEST = {
    "model": "scripted",
    "max_tokens": 8000,
    "tools": [{"name": "lookup", "description": "Look a key up.", "input_schema": SCHEMA}],
}


def lookup(key: str, seconds: float = 0) -> str:
    """Look a key up."""
    time.sleep(seconds)
    return f"value of {key}: " + "lorem ipsum " * 40


def results(calls, outputs):
    blocks = [
        {"type": "tool_result", "tool_use_id": call.id, "content": output}
        for call, output in zip(calls, outputs, strict=True)
    ]
    return {"role": "user", "content": blocks}


def time_each(ask, prompts):
    """Print the seconds of this process's CPU that each prompt takes, on one last line."""
    spent = []
    for prompt in prompts:
        before = time.process_time()
        ask(prompt)
        spent.append(time.process_time() - before)
    print("\n", *spent)
