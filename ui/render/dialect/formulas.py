"""Finding LaTeX in Markdown, and telling it from prices and shell variables."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from markdown_it.rules_block import StateBlock
from markdown_it.rules_inline import StateInline

MAX_LINES = 100
ENVIRONMENT = (
    r"(?:equation|displaymath|align|aligned|alignat|flalign|gather|gathered|multline|eqnarray|split"
    r"|[dr]?cases|array|[pbBvV]?matrix)\*?"
)
CODE = r"(?<!`)(?P<ticks>`++)(?:[^`]|(?!(?P=ticks)(?!`))`++){1,2000}?(?P=ticks)(?!`)"
# No formula reaches past the next opening mark of its own kind, which keeps the search linear.
FORMULA = re.compile(
    rf"""
      \\\( (?P<round> (?:[^\\`]|\\[^()])++ ) \\\)
    | \\\[ (?P<square> (?:[^\\`]|\\[^\[\]])++ ) \\\]
    | (?<!\$) \$\$ (?P<double> (?:[^\\$`]|\\.|\$(?!\$))++ ) \$\$ (?!\$)
    | (?<![a-zA-Z0-9$]) \$ (?P<single> (?:[^\\$`\n]|\\.)++ ) \$ (?: (?![a-zA-Z0-9_$({{]) | (?=(?:th|st|nd|rd|s)\b) )
    | (?P<bare> \\begin\{{(?P<name>{ENVIRONMENT})\}} (?:(?!\\begin\{{(?P=name)\}})[^`])*? \\end\{{(?P=name)\}} )
    """,
    re.VERBOSE | re.DOTALL,
)
OPENING = re.compile(rf"{CODE}|(?P<mark>(?<!\$)\$\$(?!\$)|\\\[|\\begin\{{{ENVIRONMENT}\}})|\\.")
LATEX_SIGNS = re.compile(r"\\[a-zA-Z{]|\^|_\{")
OPERATORS = re.compile(r"[\\^_=+*/<>]")
WORDS = re.compile(
    r"[\w%],? +[^\W\d]{2}|[^\W\d]{2}[,.:;]? +\w|^\s+[^\W\d]{2,}:?\s+$|\*\*|[^\W\x00-\u03ff\u2070-\u214f]"
)
UNFINISHED = re.compile(r"""\w.*[-/:,("“]$|^["')”]""")
SENTENCE = re.compile(r"[^\W\d]{2} [^\W\d]{2,} [^\W\d]{2}|^#+ ")


@dataclass(frozen=True)
class Formula:
    source: str  # with its marks
    latex: str
    display: bool


def formula_at(text: str, position: int, end: int) -> Formula | None:
    found = FORMULA.match(text, position, end)
    if not found or not found.lastgroup or not found[found.lastgroup].strip():
        return None
    kind, latex = found.lastgroup, found[found.lastgroup]
    before, after = text[max(0, position - 2) : position], text[found.end() : found.end() + 1]
    on_its_own = before[-1:] in ("", "\n") and after in ("", "\n")
    if LATEX_SIGNS.search(latex) or kind == "round":
        is_maths = kind != "single" or latex[0].isspace() or not latex[-1].isspace()
    elif kind == "square":  # "\[1\]" is also how Markdown escapes brackets
        is_maths = on_its_own or bool(OPERATORS.search(latex))
    elif kind == "double":
        is_maths = on_its_own or "=" in latex or not WORDS.search(latex)
    else:
        is_maths = _is_plain_maths(latex, before)
    return Formula(found[0], latex, kind not in ("round", "single")) if is_maths else None


def scan(text: str, signs: re.Pattern[str]) -> Iterator[str | Formula | re.Match[str]]:
    """The text in order: each match of `signs`, or the formula that begins there, and the plain text between them."""
    position = 0
    while sign := signs.search(text, position):
        formula = formula_at(text, sign.start(), len(text))
        yield text[position : sign.start()]
        yield formula or sign
        position = sign.start() + len(formula.source if formula else sign[0])
    yield text[position:]


def _is_plain_maths(text: str, before: str) -> bool:
    """Whether a text between two dollar signs is maths, although it has no LaTeX command in it."""
    if WORDS.search(text) or UNFINISHED.match(text[-80:]):
        return False
    if text[0].isspace() and text[-1].isspace():  # "$ x $", but not "5 $ + 6 $" or "$ 5 + $ 6"
        return not before[:1].isdigit() and bool(re.search("[a-zA-Z=]", text))
    return text == text.strip()


def inline_rule(state: StateInline, silent: bool) -> bool:
    if state.src[state.pos] not in "$\\" or not (formula := formula_at(state.src, state.pos, state.posMax)):
        return False
    if not silent:
        state.push("formula", "", 0).meta["formula"] = formula
    state.pos += len(formula.source)
    return True


def block_rule(state: StateBlock, first: int, end: int, silent: bool) -> bool:
    """Keeps a formula of several lines in one paragraph, though a line may look like a list item or be empty."""
    line = line_text(state, first)
    position = _unclosed_mark(line)
    if position is None or state.is_code_block(first):
        return False
    lines = _following_lines(state, first, end)
    text = "\n".join([line, *lines])
    formula = formula_at(text, position, len(text))
    if formula and (position == 0 or OPERATORS.search(formula.latex)):
        count = formula.source.count("\n")
    else:
        if first + len(lines) + 2 >= state.lineMax:  # its end may be still to come
            state.env.setdefault("open formulas", []).append(first)
        if position or not re.match(r"\\begin|(?:\$\$|\\\[)\s*(?:$|\\)", line):
            return False
        count = [*lines, ""].index("")
    if not silent:
        state.line = first + count + 1
        state.push("paragraph_open", "p", 1).map = [first, state.line]
        state.push("inline", "", 0).content = "\n".join([line, *lines[:count]])
        state.push("paragraph_close", "p", -1)
    return True


def line_text(state: StateBlock, line: int) -> str:
    """A line without its indentation, and without the marks of the lists and quotations around it."""
    return state.src[state.bMarks[line] + state.tShift[line] : state.eMarks[line]].strip()


def _unclosed_mark(line: str) -> int | None:
    """Where a line opens a displayed formula that it does not close."""
    if "$$" not in line and "\\" not in line:
        return None
    position = 0
    while found := OPENING.search(line, position):
        closed = FORMULA.match(line, found.start())
        if found["mark"] and not closed:
            return found.start()
        position = (closed or found).end()
    return None


def _following_lines(state: StateBlock, first: int, end: int) -> list[str]:
    """The lines that a formula could go on in. A code fence, or a sentence after an empty line, is not part of it."""
    lines: list[str] = []
    for number in range(first + 1, min(end, first + MAX_LINES)):
        line = line_text(state, number)
        is_prose = lines[-1:] == [""] and "\\" not in line and SENTENCE.search(line)
        if is_prose or line.startswith(("```", "~~~")) or (line and state.sCount[number] < state.blkIndent):
            break
        lines.append(line)
    return lines
