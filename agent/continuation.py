"""Joining a text that was cut off to its continuation, so that the person reads one text."""

import re

FENCE = re.compile(r"^ *(?:```|~~~)", re.MULTILINE)
REOPENED_FENCE = re.compile(r"\s*(?:```|~~~)\w+ *\n")
SHORTEST_REPEAT = 8  # fewer characters than this can be the same by chance
REPEATED_LINES = 30


def join(before: str, after: str) -> str:
    """Models do not always go on from the very character: they start over, open the code block again, or repeat
    the unfinished line, perhaps with the lines before it, as from the start of a formula."""
    if after.startswith(before):
        return after
    in_code = len(FENCE.findall(before)) % 2 == 1
    if in_code and (reopened := REOPENED_FENCE.match(after)):
        after, shortest = after[reopened.end() :], 1
    else:
        shortest = SHORTEST_REPEAT
    lines = before.rsplit("\n", REPEATED_LINES)
    for start in range(len(lines)):
        repeat = "\n".join(lines[start:])
        if lines[-1] and len(repeat) >= shortest and after.startswith(repeat):
            return before + after.removeprefix(repeat)
    new_sentence = not in_code and before.endswith((".", "!", "?", ":")) and after[:1].isupper()
    return f"{before} {after}" if new_sentence else before + after
