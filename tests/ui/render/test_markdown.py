import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from vitrina.ui.render import markdown

LINES = [
    "",
    "",
    "Text " * 60,
    "- item",
    "  more",
    "1. one",
    "2. two",
    "```",
    "    code",
    "| a | b |",
    "|---|---|",
    "> q",
    "# H",
    "===",
    "[r]",
    "[r]: https://a.example",
]


def without_seams(segments):
    return re.sub(r'<div class="v-prose">|</div>|\n', "", "".join(segments))


@given(st.lists(st.sampled_from(LINES), max_size=40), st.integers(1, 50), st.sampled_from(["\n", "\r\n"]))
def test_text_that_streams_in_any_chunks_ends_up_as_if_rendered_whole(lines, size, newline):
    text, prose = newline.join(lines), markdown.Prose()
    for end in range(0, len(text), size):
        prose.segments(text[:end], finished=False)
    assert without_seams(prose.segments(text, finished=True)) == without_seams([markdown.render(text)])


def test_what_has_settled_in_a_long_answer_is_not_rendered_again():
    text, prose = "A paragraph of a few words.\n\n" * 200, markdown.Prose()
    early = prose.segments(text[:2000], finished=False)
    late = prose.segments(text, finished=False)
    assert late[0] is early[0] and len(late[-1]) < 200


@pytest.mark.parametrize(
    ("opening", "line"),
    [("Intro.\n\n| a | b |\n|---|---|\n", "| w{} | x |\n"), ("```py\n", "w{} = 1\n\n"), ("", "- w{}\n  - y\n")],
)
def test_one_long_block_streams_in_small_pieces_that_miss_and_repeat_nothing(opening, line):
    text, prose = opening + "".join(map(line.format, range(150))), markdown.Prose()
    for end in range(1, len(text), 37):
        segments = prose.segments(text[:end], finished=False)
        assert re.findall(r"w\d+", "".join(segments)) == re.findall(r"w\d+", text[:end]) and len(segments[-1]) < 2500
    assert prose.segments(text, finished=True) == [markdown.render(text)]
