"""Properties of any answer. For a longer search: ANSWERS=20000 uv run pytest tests/ui/render/test_whole_answers.py"""

import os
import re
import unicodedata
from random import Random

from bs4 import BeautifulSoup
from markdown_it import MarkdownIt

from tests.ui.render.answers import WORD, answer
from vitrina.agent.transcript import Reply, Text, User
from vitrina.ui.render import export
from vitrina.ui.render.markdown import Prose, render

SEEDS = range(int(os.environ.get("ANSWERS", "100")))


def missing_words(text, segments):
    """Only what can be seen counts: no attribute, and not the source that MathML carries along."""
    page = BeautifulSoup("".join(segments), "html.parser")
    for hidden in page.select("annotation, mphantom"):
        hidden.extract()
    return set(WORD.findall(text)) - set(WORD.findall(unicodedata.normalize("NFKC", page.text)))


def without_seams(segments):
    return re.sub(r'<div class="v-prose">|</div>|\n', "", "".join(segments))


def test_no_word_that_the_model_wrote_is_missing_from_the_page():
    for seed in SEEDS:
        text = answer(Random(seed))
        assert not missing_words(text, [render(text)]), (seed, text)


def test_streaming_in_any_pieces_loses_no_word_on_the_way_and_ends_as_the_whole():
    for seed in SEEDS:
        random, prose = Random(seed), Prose()
        text = answer(random).replace("\n", random.choice(["\n", "\n", "\r\n"]))
        for end in sorted(random.choices(range(len(text) + 1), k=random.randint(1, 25))):
            segments = prose.segments(text[:end], finished=False)
            if random.random() < 0.2:  # reading every frame would be slow
                assert not missing_words(text[:end], segments), (seed, text[:end])
        assert without_seams(prose.segments(text, finished=True)) == without_seams([render(text)]), (seed, text)


def test_the_markdown_export_has_every_word_and_nothing_that_a_viewer_would_load_or_run():
    viewer = MarkdownIt("commonmark").enable("table")
    for seed in SEEDS:
        random = Random(seed)
        texts = answer(random), answer(random)
        exported = export.as_markdown([User("Hi"), Reply("openai:m", tuple(map(Text, texts)))])
        assert WORD.findall(exported) == WORD.findall("\n".join(texts)), seed
        page = BeautifulSoup(viewer.render(exported), "html.parser")
        assert not page.select("img, a:not([href^=http])") and not page.find(WORD), (seed, texts)
        assert page.select("pre")[-1].text.startswith("m · 1 step"), (seed, texts)
