"""Joining a text that was cut off to its continuation, so that the person reads one text."""

import re

FENCE = re.compile(r"^ *(?:```|~~~)", re.MULTILINE)
REOPENED_FENCE = re.compile(r"\s*(?:```|~~~)\w+ *\n")
SHORTEST_REPEAT = 8  # fewer characters than this can be the same by chance


def join(before: str, after: str) -> str:
    """Models do not always go on from the very character: they start over, open the code block again, or repeat
    the unfinished line."""
    if after.startswith(before):
        return after
    in_code = len(FENCE.findall(before)) % 2 == 1
    line = before.rpartition("\n")[2]
    if in_code and (reopened := REOPENED_FENCE.match(after)):
        after, shortest = after[reopened.end() :], 1
    else:
        shortest = SHORTEST_REPEAT
    if len(line) >= shortest and after.startswith(line):
        return before + after.removeprefix(line)
    new_sentence = not in_code and before.endswith((".", "!", "?", ":")) and after[:1].isupper()
    return f"{before} {after}" if new_sentence else before + after
