"""Stars, underscores and backslashes that are part of the text: `2*3*4`, `src/*.py`, `__init__`, a Windows path."""

import re

from markdown_it.rules_inline import StateInline, emphasis

LETTER = "0-9A-Za-zÀ-ÖØ-öø-Ͽ"  # not Chinese or Japanese, where emphasis has no spaces around it
# These match at the start of a run of stars or underscores.
CANNOT_OPEN = re.compile(rf"(?<=[{LETTER})\]}}|'^])[*_]|(?<=[.{{])(?:_|\*(?!\*))|\*(?:[/,)]|\.\w)|\*\*/")
CANNOT_CLOSE = re.compile(rf"\*[{LETTER}({{\\]|(?<=[/^{{])\*(?!\*)|(?<=[{LETTER})])\*\*\d|_[{{\\]")
DUNDER = re.compile(r"__[A-Za-z][A-Za-z0-9_]{0,80}__(?!\w)")
# A path, a pattern or a LaTeX command, from its first backslash. Stars at its end may close emphasis.
BACKSLASHED = re.compile(
    r"(?:(?<=\b[A-Za-z]:)|(?<=%)|(?=\\[\\A-Za-z])|(?=\\\.[a-z]))"
    r"(?:\\\\|\\(?![()\[\]])(?:\*(?!\*)|\$)?|[\w.-]|\*(?=[\w.]*[\w\\]))+"
)
ESCAPE = re.compile(r"\\[*_`#$<>~+\-&\[\]\n]|(?<=\d)\\[.)]|\\!\[")
OPEN_FORMULA = re.compile(r"\\\[(?![^\\\]]{0,200}\\?\])")


def emphasis_rule(state: StateInline, silent: bool) -> bool:
    start, count = state.pos, len(state.delimiters)
    if state.src[start] not in "*_":
        return False
    if name := DUNDER.match(state.src, start, state.posMax):
        return _keep(state, name[0], silent)
    if not emphasis.tokenize(state, silent):
        return False
    for delimiter in state.delimiters[count:]:
        delimiter.open = delimiter.open and not CANNOT_OPEN.match(state.src, start)
        delimiter.close = delimiter.close and not CANNOT_CLOSE.match(state.src, start)
    return True


def backslash_rule(state: StateInline, silent: bool) -> bool:
    """Keeps a backslash, unless it escapes something that Markdown would have acted on."""
    if state.src[state.pos] != "\\":
        return False
    if run := BACKSLASHED.match(state.src, state.pos, state.posMax):
        return _keep(state, run[0], silent)
    if mark := OPEN_FORMULA.match(state.src, state.pos, state.posMax):
        return _keep(state, mark[0], silent)
    return not ESCAPE.match(state.src, state.pos) and _keep(state, "\\", silent)


def _keep(state: StateInline, text: str, silent: bool) -> bool:
    if not silent:
        state.push("text_special", "", 0).content = text
    state.pos += len(text)
    return True
