"""What HTML's tags, attributes and styles say about their text. Attached and downloaded pages share these rules."""

import re
from collections.abc import Mapping
from string import ascii_lowercase

from vitrina.tools.support.documents.notation import integer, roman

Attributes = Mapping[str, str]

TAG_MARKS = {"sup": "superscript", "sub": "subscript", "del": "struck", "s": "struck", "strike": "struck"}
STYLE_MARK = re.compile(
    r"vertical-align\s*:\s*(super|sub)\b|text-decoration(?:-line)?\s*:[\w\s]{0,30}line-through", re.I
)
STYLE_HIDES = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.I)
STYLE_LIST = re.compile(r"list-style(?:-type)?\s*:\s*(lower|upper)-(alpha|latin|roman)", re.I)
CLASS_SELECTOR = re.compile(r"\s*(?:span)?\.([\w-]+)\s*")
SPANNED_ROWS = 65_534  # The most that browsers allow.
SPANNED_COLUMNS = 1_000
# The LaTeX for MathML's structures. A number stands for the child at that index.
FORMULAS = {
    "mfrac": r"\frac{{{0}}}{{{1}}}",
    "mroot": r"\sqrt[{1}]{{{0}}}",
    "msup": "{{{0}}}^{{{1}}}",
    "mover": "{{{0}}}^{{{1}}}",
    "msub": "{{{0}}}_{{{1}}}",
    "munder": "{{{0}}}_{{{1}}}",
    "msubsup": "{{{0}}}_{{{1}}}^{{{2}}}",
    "munderover": "{{{0}}}_{{{1}}}^{{{2}}}",
}


class Marks:
    """Tells which elements are superscripts, subscripts or struck out: by tag, by style, or by a class's rule."""

    def __init__(self) -> None:
        self.classes: dict[str, str] = {}

    def add_style_sheet(self, css: str) -> None:
        """Learn the rules whose selector is one class, which is how word processors export their formatting."""
        for rule in css.split("}"):
            selectors, _, style = rule.rpartition("{")
            if mark := _style_mark(style):
                matches = map(CLASS_SELECTOR.fullmatch, selectors.split(","))
                self.classes |= {match[1]: mark for match in matches if match}

    def of(self, tag: str, attributes: Attributes) -> str:
        if tag in TAG_MARKS or not attributes:
            return TAG_MARKS.get(tag, "")
        by_class = (self.classes[name] for name in attributes.get("class", "").split() if name in self.classes)
        return _style_mark(attributes.get("style", "")) or next(by_class, "")


def _style_mark(style: str) -> str:
    if match := STYLE_MARK.search(style):
        return f"{match[1].lower()}script" if match[1] else "struck"
    return ""


def is_hidden(tag: str, attributes: Attributes) -> bool:
    if tag in ("html", "body") or not attributes:  # Some pages hide all of themselves until a script has run.
        return False
    return attributes.get("hidden", "until-found") != "until-found" or bool(
        STYLE_HIDES.search(attributes.get("style", ""))
    )


def spans(cell: Attributes) -> tuple[int, int]:
    """Return how many columns and rows a cell covers. A rowspan of 0 reaches to the end of its group."""
    columns, rows = integer(cell.get("colspan"), 1), integer(cell.get("rowspan"), 1) or SPANNED_ROWS
    return min(max(columns, 1), SPANNED_COLUMNS), max(rows, 1)


def labels(ordered: Attributes, values: list[str | None]) -> list[str]:
    """Return the labels of an ordered list's items, given each item's `value` attribute."""
    kind = ordered.get("type", "1")
    if style := STYLE_LIST.search(ordered.get("style", "")):
        kind = "i" if style[2].lower() == "roman" else "a"
        kind = kind.upper() if style[1].lower() == "upper" else kind
    step = -1 if "reversed" in ordered else 1
    number = integer(ordered.get("start"), len(values) if step < 0 else 1) - step
    found = []
    for value in values:
        number = integer(value, number + step)
        text = {"a": _letters, "i": roman}.get(kind.lower(), str)(number)
        found.append(f"{text.upper() if kind.isupper() else text}.")
    return found


def _letters(number: int) -> str:
    """Count from a to z, and on with aa and ab."""
    if number < 1:
        return str(number)
    before, letter = divmod(number - 1, 26)
    return (_letters(before) if before else "") + ascii_lowercase[letter]


def formula(tag: str, children: list[str]) -> str:
    """Return the LaTeX for a MathML element, given that of its children."""
    if tag in FORMULAS:
        return FORMULAS[tag].format(*children, "", "", "")
    match tag:
        case "math":
            return f"${''.join(children)}$"
        case "msqrt":
            return rf"\sqrt{{{''.join(children)}}}"
        case "mfenced":
            return f"({','.join(children)})"
        case "mtr":
            return " & ".join(children)
        case "mtable":
            return r"\begin{matrix}" + r" \\ ".join(children) + r"\end{matrix}"
        case "annotation" | "annotation-xml" | "mphantom":
            return ""
    return "".join(children)
