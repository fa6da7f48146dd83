"""What a block needs beyond its text: its direction, its own number in a list, and a limit to its nesting."""

import re

from markdown_it.rules_block import StateBlock, paragraph
from markdown_it.rules_core import StateCore

MAX_LEVEL = 40
RIGHT_TO_LEFT = re.compile("[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]")
WORD = re.compile(r"[^\W\d_][^\s-]*")


def nesting_rule(state: StateBlock, first: int, end: int, silent: bool) -> bool:
    """Makes what is nested too deeply a paragraph. At its own limit, markdown-it would drop it."""
    return state.level > MAX_LEVEL and paragraph(state, first, end, silent)


def numbers_rule(state: StateCore) -> None:
    """Keeps the numbers of a list that skips or counts down. One that repeats "1." still counts up."""
    previous: dict[int, int] = {}  # for each level of nesting
    for token in state.tokens:
        if token.type == "ordered_list_open":
            previous.pop(token.level + 1, None)
        elif token.type == "list_item_open" and token.info:
            number = int(token.info)
            if token.level in previous and not number == previous[token.level] <= 1:
                token.attrs["value"] = number
            previous[token.level] = number


def direction_rule(state: StateCore) -> None:
    """Sets a block in Arabic or Hebrew from right to left.

    `dir="auto"` goes by the first letter alone, so it gets a Hebrew sentence wrong that starts with "Python".
    """
    if not RIGHT_TO_LEFT.search(state.src):
        return
    words: list[bool] = []  # whether each is written from right to left
    for token in state.tokens:
        if token.level == 0 and token.nesting == 1:
            block, words = token, []
        elif token.level == 0 and token.nesting == -1 and words:
            if sum(words) / len(words) >= (0.3 if words[0] else 0.5):
                block.attrs["dir"] = "rtl"
        else:
            text = " ".join(child.content for child in token.children or () if child.type == "text")
            words += [bool(RIGHT_TO_LEFT.match(word)) for word in WORD.findall(text)]
