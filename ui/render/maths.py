"""LaTeX as MathML, which a browser typesets by itself, with the system's fonts.

The math-core library does the conversion. This file adapts its input, and checks its output before trusting it.
"""

import re
import unicodedata
from collections import Counter
from functools import cache, lru_cache
from html import unescape
from itertools import accumulate
from typing import TYPE_CHECKING
from xml.etree.ElementTree import Element, ParseError, fromstring

from markupsafe import Markup

from vitrina.ui.render import html

if TYPE_CHECKING:
    from math_core import LatexToMathML

# The library recurses for each brace and for many commands, and a stack overflow there would end the whole process.
MAX_CHARACTERS = 6000
MAX_COMMANDS = 400
MAX_DEPTH = 30
DEFINITION = re.compile(r"\\(?:[egx]?def|let|futurelet|\w*command|Declare\w+)(?![a-zA-Z])")

MACROS = {
    "mbox": r"\text{#1}",
    "substack": r"\begin{subarray}{c}#1\end{subarray}",
    "textnormal": r"\text{#1}",
    "vec": r"\overset{\rightarrow}{#1}",  # Chromium puts the library's combining arrow beside the letter
    "euro": "€",
    **dict.fromkeys(("hdots", "dotsb", "dotsc"), r"\dots"),
    **{name: rf"\operatorname{{{name}}}" for name in ("sgn", "tr", "rank", "lcm", "sech", "arccot")},
}
# What models write, and the nearest thing that the library knows.
REWRITES = [
    (r"(\d ?)%", r"\1\\%"),  # a percentage, which LaTeX would take for the start of a comment
    (r"\\\\\[[\d.]+ ?(?:pt|em|ex|mm|cm)\]", r"\\\\"),
    (r"(?<![\\\w])([a-zA-Z]{3,}) +(?=[a-zA-Z]{2})", r"\1\\ "),  # words would run together
    (r"\\(?:large|Large|small|nolimits)\b", ""),
    (r"\\label\{", r"\\tag{"),
    (r"\\begin\{alignat\*?\}\{\d+\}", r"\\begin{align}"),
    (r"\\begin\{eqnarray\*?\}", r"\\begin{darray}{rcl}"),
    (r"\\end\{eqnarray\*?\}", r"\\end{darray}"),
    (r"\\(begin|end)\{(?:alignat|flalign)\*?\}", r"\\\1{align}"),
    (r"\\(begin|end)\{split\}", r"\\\1{aligned}"),
    (r"\\(begin|end)\{smallmatrix\}", r"\\\1{matrix}"),
    (r"\\(begin|end)\{displaymath\}", r"\\\1{equation}"),
    (r"\\(begin|end)\{(align|equation|gather|multline)\}", r"\\\1{\2*}"),  # or each formula would be number (1)
]
# Commands, and those arguments that describe the layout. Every other letter and digit must reach the page.
NOT_WORDS = re.compile(
    r"\\begin\{(?:d|sub)?array\}\s*\{[lcr|: ]*\}|\\(?:begin|end|color|textcolor|hspace)\{[^{}]*\}|\\[a-zA-Z]+|\\."
)
COMMENT = re.compile(r"(?<!\\)(?:\\\\)*%")

HTML_ENTITY = re.compile(r"&[A-Z]\w+;")  # such as &ApplyFunction;, which XML does not know
ELEMENTS = {
    *("math", "mrow", "mi", "mn", "mo", "mtext", "mspace", "mfrac", "msqrt", "mroot", "mstyle", "mpadded", "mphantom"),
    *("msub", "msup", "msubsup", "munder", "mover", "munderover", "mmultiscripts", "mprescripts", "menclose"),
    *("mtable", "mtr", "mtd", "b", "i", "em", "code", "span"),
}
ATTRIBUTES = {
    *("display", "displaystyle", "scriptlevel", "mathvariant", "accent", "accentunder", "notation", "form"),
    *("stretchy", "symmetric", "largeop", "movablelimits", "minsize", "maxsize", "lspace", "rspace"),
    *("linethickness", "width", "height", "depth"),
}
STYLES = {
    *("text-align", "justify-items", "margin-left", "math-shift"),
    *(f"{kind}-{side}" for kind in ("border", "padding") for side in ("top", "right", "bottom", "left")),
}
# Keywords and short lengths, so that nothing can be moved over other text or out of sight.
VALUE = re.compile(r"(?:(?:[a-z]++|[0-4](?:\.\d+)?(?:r?em|ex|px)?|-0\.[0-3]\d*em)(?: |$))+")
FORMULA = re.compile(r"<math[ >].*?<annotation [^>]*>(.*?)</annotation></semantics></math>", re.DOTALL)


@lru_cache(maxsize=128)  # the end of a streaming answer is rendered again for each frame
def typeset(latex: str, display: bool) -> Markup | None:
    """The formula as MathML, or None if it cannot be shown whole and safely."""
    from math_core import LatexError

    if not _within_limits(latex) or COMMENT.search(adapted := _adapted(latex)):
        return None
    try:
        mathml = _converter().convert_with_local_state(adapted, displaystyle=display)
        tree = fromstring(HTML_ENTITY.sub(lambda name: unescape(name[0]), mathml))
        content = html.tag("mrow", "", *map(_checked, tree))
    except LatexError, ParseError, ValueError:
        return None
    if _letters(NOT_WORDS.sub(" ", adapted)) - _letters(_visible_text(tree)):
        return None
    source = html.tag("annotation", "", latex.strip(), encoding="application/x-tex")
    return html.tag("math", "", html.tag("semantics", "", content, source), display="block" if display else "inline")


def packed(markup: Markup) -> Markup:
    """The markup with each formula moved into an attribute, from which ui/static/maths.js unpacks it.

    `st.html` removes MathML, with all its text. Until the script has run, a formula shows as its source.
    """

    def pack(formula: re.Match[str]) -> str:
        return html.tag("span", "", Markup(formula[1]), data_mathml=formula[0])  # noqa: S704 (a part of the markup)

    return Markup(FORMULA.sub(pack, str(markup))) if "<math" in markup else markup  # noqa: S704


def _within_limits(latex: str) -> bool:
    if len(latex) > MAX_CHARACTERS or len(re.findall(r"\\.", latex)) > MAX_COMMANDS or DEFINITION.search(latex):
        return False
    steps = ({"{": 1, "}": -1}.get(sign, 0) for sign in re.findall(r"\\.|[{}]", latex))
    return max(accumulate(steps), default=0) <= MAX_DEPTH


def _adapted(latex: str) -> str:
    for pattern, replacement in REWRITES:
        latex = re.sub(pattern, replacement, latex)
    latex = re.sub(r"\\text\w*\{[^{}]*\}", lambda text: re.sub(r"(?<!\\)[_&#%]", r"\\\g<0>", text[0]), latex)
    # Several lines, alignment marks and tags need an environment, which models often leave out.
    outside = re.sub(r"(?s)\\begin\{.*\\end\{|\\substack\{[^{}]*|\\&", "", latex)
    if "&" in outside:
        return rf"\begin{{align*}}{latex}\end{{align*}}"
    if r"\\" in outside or r"\tag" in outside:
        return rf"\begin{{gather*}}{latex}\end{{gather*}}"
    return latex


def _checked(element: Element, depth: int = 0) -> Markup:
    """The element written anew, with known layout attributes only. This leaves out colours, ids and classes."""
    attributes = {name: value for name, value in element.items() if name in ATTRIBUTES}
    declared = (declaration.partition(":") for declaration in element.get("style", "").split(";"))
    styles = {name.strip(): value.strip() for name, _, value in declared if name.strip() in STYLES}
    values = [*attributes.values(), *styles.values()]
    if element.tag not in ELEMENTS or depth > 2 * MAX_DEPTH or not all(map(VALUE.fullmatch, values)):
        raise ValueError(f"<{element.tag}> is not plain MathML")
    if styles:
        attributes["style"] = ";".join(f"{name}:{value}" for name, value in styles.items())
    content = [part for child in element for part in (_checked(child, depth + 1), child.tail or "")]
    return html.tag(element.tag, "", element.text or "", *content, **attributes)


def _visible_text(element: Element) -> str:
    if element.tag == "mphantom":
        return re.sub(r"\D", "", "".join(element.itertext()))  # invisible digits only line up a column
    return (element.text or "") + "".join(_visible_text(child) + (child.tail or "") for child in element)


def _letters(text: str) -> Counter[str]:
    """The letters and digits in a text. A bold or double-struck letter counts as the plain one."""
    return Counter(filter(str.isalnum, unicodedata.normalize("NFKD", text)))


@cache
def _converter() -> LatexToMathML:
    from math_core import LatexToMathML

    return LatexToMathML(macros=MACROS, allow_unreliable_rendering=True, fancy_error=False)
