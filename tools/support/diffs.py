"""Compares two versions of a text. For long ones, this runs in a child process."""

import difflib


def run(before: list[str], after: list[str]) -> dict[str, list[str]]:
    """Return the `changes` as the lines of a unified diff, without its header."""
    return {"changes": list(difflib.unified_diff(before, after, lineterm=""))[2:]}
