"""The places where CommonMark would lose a word or a sign of what a model wrote."""

import pytest
from bs4 import BeautifulSoup

from vitrina.ui.render.markdown import Prose, render


def page(text):
    return BeautifulSoup(render(text), "html.parser")


@pytest.mark.parametrize(
    "text",
    [
        *("a*b*c", "2*3*4", "2**3 + 4**5", "(a+b)*(c+d)*e", "x[0]*y[1]*2", "x^* and y^*", "f(*args, **kwargs)"),
        *("src/*.py and lib/*.js", "**/*.py or **/*.js", "COUNT(*), SUM(*)", "*.py,*.js", "a *b*c", "α*β*γ"),
        *("__init__", "obj.__dict__ and __init__.py", "a_b_c", "x._a and y_"),
        *(
            r"C:\Users\.config\_new\*.txt",
            r"\\server\share\$x",
            "C:\\dir\\\nD:\\",
            r"%TEMP%\_a",
            r"..\..\a",
            r"\d+\.\d+",
        ),
        *("A\n=\nB", "Use the <br> tag", "handlers[name](event)", "[report](sandbox:/mnt/report.csv)"),
        *(
            "A claim.[^1]\n[^1]: Source",
            "[note]: remember",
            '[1]: https://a.example "The title"',
            "https://a.example/%41",
        ),
    ],
)
def test_text_that_only_looks_like_markdown_is_shown_as_written(text):
    assert page(text).text.strip() == text


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("*a* **b** _c_ __d e__", "<em>a</em> <strong>b</strong> <em>c</em> <strong>d e</strong>"),
        ("***a*** (*b*)", "<em><strong>a</strong></em> (<em>b</em>)"),
        ("**A**pplication **2*3*4**", "<strong>A</strong>pplication <strong>2*3*4</strong>"),
        ("这是**重点**内容", "这是<strong>重点</strong>内容"),
        (r"**C:\dir\a.txt**", r"<strong>C:\dir\a.txt</strong>"),
        (r"\*a\* b\_c \$5 \[1\]", "*a* b_c $5 [1]"),
    ],
)
def test_emphasis_and_escapes_still_work(text, shown):
    assert page(text).p.decode_contents() == shown


@pytest.mark.parametrize(
    ("row", "cells"),
    [
        ("| `a|b` | c |", ["a|b", "c"]),
        (r"| `a\|b` | c \| d |", ["a|b", "c | d"]),
        ("| a | b | c | d |", ["a", "b", "c", "d"]),
        ("| $5 | 6$ |", ["$5", "6$"]),
        ("| ` | ` |", ["`", "`"]),
        ("| | b |", ["", "b"]),
        ("| soup<br>fish<BR />tea | `<br>` |", ["soup\nfish\ntea", "<br>"]),
        ("| <br> | a break |", ["<br>", "a break"]),
    ],
)
def test_a_table_keeps_every_cell(row, cells):
    assert [cell.text for cell in page(f"| x | y |\n|---|--:|\n{row}").select("td")] == cells


def test_a_table_has_its_alignments_and_ends_at_the_next_block():
    shown = page("Text\na | b | c\n:-:|--:\n1 | 2 | 3\n- item")
    assert [cell.get("style") for cell in shown.select("td")] == ["text-align:center", "text-align:right", None]
    assert shown.p.text == "Text" and shown.li.text == "item"


def test_a_task_list_has_boxes_that_cannot_be_changed():
    boxes = page("- [x] done\n- [ ] open").select("li input[disabled]")
    assert [box.has_attr("checked") for box in boxes] == [True, False]


def test_a_list_keeps_its_own_numbers_unless_they_are_all_one():
    assert [item.get("value") for item in page("3. a\n2. b\n2. c").select("ol[start='3'] li")] == [None, "2", "2"]
    assert not page("1. a\n1. b").select("[value]")


def test_links_work_and_their_titles_and_definitions_are_shown():
    shown = page('[a][r] 10[2] [b](https://b.example "Bee")\n\n[r]: https://r.example\n[2]: https://two.example')
    assert [link["href"] for link in shown.p.select("a")] == [f"https://{name}.example" for name in ("r", "two", "b")]
    assert shown.text.strip() == "a 10[2] b (Bee)\n[r]: https://r.example\n[2]: https://two.example"


def test_a_fence_shows_its_language_and_file_name():
    assert page("```python app.py\nx = 1\n```").select_one(".v-info").text == "python app.py"


@pytest.mark.parametrize(
    ("text", "direction"),
    [
        ("אני לומד Python היום.", "rtl"),
        ("Python היא שפה טובה.", "rtl"),
        ("- مرحبا بالعالم `print the long name`\n- شكرا", "rtl"),
        ("| الاسم | Age |\n|---|---|\n| علي | 3 |", "rtl"),
        ("שלום means peace in Hebrew.", None),
    ],
)
def test_a_block_runs_in_the_direction_of_its_words(text, direction):
    assert [block.get("dir") for block in page(f"{text}\n\nEnglish.").div.find_all(recursive=False)] == [
        direction,
        None,
    ]


@pytest.mark.parametrize("mark", ["> ", "- ", "1. ", "["])
def test_deep_nesting_loses_nothing(mark):
    assert "word" in page(mark * 300 + "word").text


@pytest.mark.parametrize("piece", ["\\( ", "\\[ x\n", "$a ", "$$ a b c ", "\\begin{align} ", "`|\\|$", "a\\", "-|"])
def test_thousands_of_marks_that_never_close_lose_no_word(piece):
    text = page(f"{piece * 2400} first\n\n|a|\n|-|\n{piece * 2400} last").text
    assert "first" in text and "last" in text


def test_a_bare_web_or_mail_address_is_a_link():
    links = [page(text).a["href"] for text in ("See HTTPS://a.test/b.", "Write to mailto:ana@example.com")]
    assert links == ["HTTPS://a.test/b", "mailto:ana@example.com"]


def test_a_text_with_too_much_formatting_is_shown_whole_as_it_was_written():
    text = "- <b>item</b>\n" * 20_000
    assert render(text) == "".join(Prose().segments(text, finished=False))
    assert page(text).select_one(".v-text").text == text and not page(text).select("li, b")
