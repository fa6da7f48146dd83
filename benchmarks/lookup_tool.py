"""The peers' one tool, as a user's tool file."""

from benchmarks.peers import common
from vitrina import tool


@tool
def lookup(key: str, seconds: float = 0) -> str:
    """Look a key up."""
    return common.lookup(key, seconds)
