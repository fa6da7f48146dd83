from html.parser import HTMLParser

import pytest
from markupsafe import Markup

from vitrina.ui.render import html

TEXT = """"'><img src=x onerror=y> &amp; </p>"""


def parsed(markup):
    """The elements that a browser would find, with their attributes, and the text."""
    elements, texts, parser = [], [], HTMLParser()
    parser.handle_starttag = lambda name, attributes: elements.append((name, dict(attributes)))
    parser.handle_data = texts.append
    parser.feed(markup)
    parser.close()
    return elements, "".join(texts)


def test_a_plain_string_in_an_element_is_text_and_markup_is_not():
    assert parsed(html.tag("p", "", TEXT, html.tag("b", "", "!"))) == ([("p", {}), ("b", {})], f"{TEXT}!")


def test_a_plain_string_in_an_attribute_stays_inside_it():
    assert parsed(html.tag("p", TEXT, aria_label=TEXT)) == ([("p", {"class": TEXT, "aria-label": TEXT})], "")


@pytest.mark.parametrize(
    "join",
    [lambda markup: markup + TEXT, lambda markup: TEXT + markup, lambda markup: html.join([markup, TEXT])],
    ids=["after", "before", "join"],
)
def test_a_plain_string_that_is_joined_to_markup_is_text(join):
    joined = join(html.tag("b", ""))
    assert isinstance(joined, Markup) and parsed(joined) == ([("b", {})], TEXT)


def test_a_run_of_elements_is_the_same_as_each_on_its_own():
    assert html.tags("td", [TEXT, ""], [TEXT, "b"]) == html.tag("td", TEXT, TEXT) + html.tag("td", "", "b")
