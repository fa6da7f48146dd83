import re
import subprocess
import sys
import unicodedata

import pytest
from bs4 import BeautifulSoup

from vitrina.ui.render import maths
from vitrina.ui.render.markdown import Prose, render


def page(text):
    return BeautifulSoup(render(text), "html.parser")


def formulas(text):
    return [(each["display"], each.annotation.text) for each in page(text).select("math")]


@pytest.mark.parametrize(
    ("text", "display", "latex"),
    [
        (r"So \(S = \{1, 2\}\).", "inline", r"S = \{1, 2\}"),
        ("If $x$ is odd", "inline", "x"),
        ("the $n$th term", "inline", "n"),
        ("Take $ x + 1 $ now", "inline", "x + 1"),
        ("It is $2x + 3y = 7$, for $5", "inline", "2x + 3y = 7"),
        (r"Pay $5 or $\frac{1}{2}$ of it", "inline", r"\frac{1}{2}"),
        (r"It costs $\$5$", "inline", r"\$5"),
        ("**Let $a_1 * b_1$ be**", "inline", "a_1 * b_1"),
        ("设$x^2$为", "inline", "x^2"),
        ("$$a*b*c$$", "block", "a*b*c"),
        (r"Thus \[x = 1\] holds", "block", "x = 1"),
        ("\\[\nA\n=\n\\pi r^2\n\\]", "block", "A\n=\n\\pi r^2"),
        ("Then:\n$$\na\n- b\n+ c\n$$\nwhere", "block", "a\n- b\n+ c"),
        ("Then: $$\na^2\n- b\n$$, so", "block", "a^2\n- b"),
        ("$$\n\na\n\n> b\n\n$$", "block", "a\n\n> b"),
        ("1. First:\n   \\[\n   a\n   - b\n   \\]\n2. Next", "block", "a\n- b"),
        ("> $$\n> a\n> - b\n> $$", "block", "a\n- b"),
        ("\\begin{align}\na &= b\n- c\n\\end{align}", "block", "\\begin{align}\na &= b\n- c\n\\end{align}"),
        ("| a | b |\n|---|---|\n| $|x|$ | 2 |", "inline", "|x|"),
        ("| a | b |\n|---|---|\n| \\(\\|x\\|\\) | 2 |", "inline", r"\|x\|"),
    ],
)
def test_maths_is_typeset_however_it_is_marked(text, display, latex):
    assert formulas(text) == [(display, latex)]


@pytest.mark.parametrize(
    "text",
    [
        *("$5 and $10", "5$ or 6$", "$5-$10", "$5/$10", "US$ 5 or US$ 6", "US$5, A$6", "$5 (in US$)", "$5k to $2M"),
        *("$5, or 6$", "5 $ + 6 $", "5 $ a 6 $", "$ 5 or $ 6", "$5或6$", "$5 for x^2 and $6", '"$" or "$"'),
        *("$HOME and $PATH", "$HOME/$USER", "$PATH:$HOME", "${a}${b}", "$(pwd)/$(name)", "$a_b,$c_d", "$1 $2"),
        *("$$ or $$$", "One is $$ and the other $$.", "Price: $$\nOther: $$", "$_GET and $_POST"),
    ],
)
def test_prices_and_variables_stay_as_they_were_written(text):
    assert page(text).text.strip() == text


@pytest.mark.parametrize("text", ["`$x$`", r"`\(x\)`", "```latex\n$$\nx^2\n$$\n```", "    $x^2$", "$5 `x^2$`"])
def test_code_stays_code(text):
    assert not formulas(text) and page(text).code


@pytest.mark.parametrize(
    ("latex", "shown"),
    [
        (r"\sin x", "sinx"),
        ("50% + x", "50%+x"),
        ("total cost = 5", "total cost=5"),
        (r"\text{R&D_cost}", "R&D_cost"),
        (r"\text{<b>x</b>}", "<b>x</b>"),
        (r"\boxed{\mathbf{F} = m\mathbb{R}}", "F=mR"),
        (r"x \tag{7}", "x(7)"),
        (r"a &= b \\[2pt] &= c", "a=b=c"),
        (r"\begin{equation}\begin{split}a&=b\end{split}\end{equation}", "a=b"),
        (r"\begin{align}a&=b\label{first}\end{align}", "a=b(first)"),
        (r"\begin{eqnarray}a&=&b\end{eqnarray}", "a=b"),
        (r"\begin{array}{c|l}1&2\\\hline 3&4\end{array}", "1234"),
        (r"\sum_{\substack{i\\j}}", "∑ij"),
    ],
)
def test_what_models_write_is_typeset_with_nothing_lost_or_added(latex, shown):
    text = BeautifulSoup(maths.typeset(latex, True), "html.parser").mrow.text
    assert re.sub("[\u2061-\u2064]", "", unicodedata.normalize("NFKC", text)) == shown


@pytest.mark.parametrize(
    "latex",
    [
        *(r"\unknown{a*b*c}", r"\frac{1}{", "x % a comment", r"\phantom{word}", r"\newcommand{\a}{word} x"),
        *(r"\href{https://a.example}{b}", r"\style{position:fixed}{b}", r"\eqref{first}", r"\class{v-button}{b}"),
        *(r"a\hspace{-90em}b", r"a\hspace{900em}b", r"\raisebox{9em}{b}", r"\genfrac{}{}{99em}{}{a}{b}"),
    ],
)
def test_latex_that_cannot_be_shown_whole_and_safely_is_shown_as_its_source(latex):
    assert page(rf"See \({latex}\).").text.strip() == rf"See \({latex}\)."


def test_a_model_cannot_colour_or_name_anything():
    shown = maths.typeset(r"\begin{align}\color{white}a\label{root}\end{align}\textsf{b}", True)
    assert "<mi>a</mi>" in shown and not re.search(r"color:|id=|class=", shown)


def test_no_depth_or_size_crashes_the_process_and_plain_text_does_not_load_the_library():
    script = r"""
import sys, threading
from vitrina.ui.render.markdown import render

def deep():
    for opening, closing in [("{", "}"), ("x^{", "}"), (r"\sqrt", ""), (r"\left(", r"\right)"), (r"\not", ""),
                             (r"\sqrt[", "]x"), (r"^\sqrt", ""), ("^", ""), (r"\def\a{\a\a}\a", ""), ("x+", "")]:
        for count in (29, 190, 399, 1400, 20_000):
            assert "word" in render(rf"\({opening * count} word{closing * count}\)")

render("It costs $5 or $10.")
assert "math_core" not in sys.modules
threading.stack_size(1 << 20)
from concurrent.futures import ThreadPoolExecutor
ThreadPoolExecutor().submit(deep).result()
"""
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize("marks", [("$", "$"), ("$$", "$$"), (r"\(", r"\)"), (r"\[", r"\]"), ("\\[\n", "\n\\]")])
def test_a_formula_shows_as_it_was_written_until_it_is_complete(marks):
    text, prose = r"\{a*b*c\}_{i} \, \mathbf{x}_{j}^* \\ \|y^*\| \% 2".join(marks), Prose()
    for end in range(1, len(text)):
        (segment,) = prose.segments(text[:end], finished=False)
        assert BeautifulSoup(segment, "html.parser").text.strip() == text[:end].strip()
    assert "<math" in prose.segments(text, finished=False)[0]


def test_a_packed_formula_shows_its_source_and_carries_its_mathml():
    formula = maths.typeset("a < b", False)
    holder = BeautifulSoup(maths.packed(render("If $a < b$.")), "html.parser").select_one("[data-mathml]")
    assert holder.text == "a < b" and holder["data-mathml"] == formula
