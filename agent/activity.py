"""What a tool says while it runs."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Activity:
    progress: str = ""  # the value that it last yielded
    printed: str = ""
