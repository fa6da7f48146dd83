import pytest

from tests.tools.attaching import attach
from vitrina import ToolError
from vitrina.tools.support.documents import extract, notation
from vitrina.tools.support.documents.markup import to_text
from vitrina.tools.support.webpage.text import read

PROSE = f"<p>{'The ferry leaves the harbour at nine, and the crossing takes about two hours in calm weather. ' * 4}</p>"
SHEET = "<style>.c1{color:red} .c2, .c3 {vertical-align:super}</style>"
HEAD = "<table><tr><th>Room<th>Morning<th>Evening"
KEPT = {
    "10⁶ of H₂O": "<p>10<sup>6</sup> of H<sub>2</sub>O",
    "2^(2^(n)) V_(max)": "<p>2<sup>2<sup>n</sup></sup> V<sub>max</sub>",
    "~~50~~45, ~~60~~55": "<p><del>50</del><ins>45</ins>, <s><b>6</b>0</s>55",
    "~~70~~65": '<p><span style="text-decoration: line-through">70</span>65',
    "10⁷ and 10⁸": '<p>10<span style="vertical-align:super">7</span> and 10<span class="c1 c3">8</span>',
    "~~Old rule~~": "<del><p>Old rule</p><p>More</p></del>",
    "Due on 3 May.": "<p>Due on <time>3 May</time>.",
    r"$\frac{1}{{x}_{2}}$": "<p>Add <math><mfrac><mn>1</mn> <msub><mi>x</mi><mn>2</mn></msub></mfrac></math>",
    "☒ packed": "<ul><li><input type=checkbox checked> packed<li>other</ul>",
    "| Hall | 15 | 25": f"{HEAD}<tr><td rowspan=2>Hall<td>40<td>90<tr><td>15<td>25</table>",
    "| Gym | 15 | 90 (merged)": f"{HEAD}<tr><td>Hall<td>40<td rowspan=0>90<tr><td>Gym<td>15</table>",
    "| Total | Total | 9": f"{HEAD}<tr><td colspan=2>Total<td>9</table>",
    "| Gym | 1 | 2": f"{HEAD}<tbody><tr><td rowspan=5>Hall<td>3<td>4<tbody><tr><td>Gym<td>1<td>2</table>",
    "| ~~Gym~~ | ~~1~~ | ~~2~~": f'{HEAD}<tr style="text-decoration:line-through"><td>Gym<td>1<td>2</table>',
}


def downloaded(html):
    return read(f"<html><head>{SHEET}</head><body>{html}".encode(), "http://site.test", "text/html", "")[1]


READERS = {
    "attached": lambda html: to_text(SHEET + html),
    "article": lambda html: downloaded(f"<article>{PROSE}{html}{PROSE}</article>"),
    "short page": downloaded,
}


@pytest.mark.parametrize("reader", READERS)
@pytest.mark.parametrize("text", KEPT)
def test_a_page_keeps_its_meaning(reader, text):
    assert text in READERS[reader](KEPT[text])


@pytest.mark.parametrize(
    ("start", "labels"),
    [
        ("<ol start=3><li>", ("3", "4")),
        ("<ol start=-1><li>", ("-1", "0")),
        ("<ol><li value=7>", ("7", "8")),
        ("<ol reversed><li>", ("2", "1")),
        ("<ol type=a start=26><li>", ("z", "aa")),
        ('<ol style="list-style-type: upper-roman" start=4><li><p>', ("IV", "V")),
    ],
)
def test_list_items_have_the_labels_that_a_browser_shows(start, labels):
    html = f"{start}ferry<li>bus</ol>"
    assert to_text(html) == "{}. ferry\n\n{}. bus".format(*labels)
    assert "- ({}) ferry\n- ({}) bus".format(*labels) in READERS["article"](html)


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ('<span style="display:none">005</span>5<p hidden>Old', "[hidden: 005]5\n\n[hidden: Old]"),
        ("<pre># note\nif a:\n    b</pre># of items", "```\n# note\nif a:\n    b\n```\n\n\\# of items"),
        ('<a href="https://a.test/x">here</a> <a href="#top">up</a>', "here (https://a.test/x) up"),
        ("<select><option>S<option selected>M</select>", "☐ S\n\n☒ M"),
        ('<math><mn>2</mn></math><span class="katex-html"><b>2</b></span>', "$2$"),
        ("<table><tr><td><h1>Title</h1><table><tr><td>a<td>1</table></table>", "# Title\n\n| a | 1"),
    ],
    ids=["hidden", "code", "links", "choice", "katex", "layout"],
)
def test_an_attached_page_says_what_a_browser_shows(html, text):
    assert to_text(html) == text


def test_an_attached_page_names_its_pictures_and_only_real_headings_split_it(tmp_path):
    (tmp_path / "a.html").write_text('<h1>Zoo</h1><p># of pens<p>---<p><img alt="Map"><img alt=""><svg><g/></svg>')
    (section,), how = extract.sections(tmp_path / "a.html")
    assert section.heading == "Zoo" and "[picture: Map]" in section.text and how.endswith(", leaving out 2 pictures")


def test_a_short_downloaded_page_loses_its_menu_and_keeps_its_links():
    html = '<nav>Shop</nav><ol><li><a href="/fares">Fares</a></ol>'
    assert downloaded(html) == "1. Fares (http://site.test/fares)"


def test_a_control_character_does_not_stop_a_download():
    assert "~~50~~45" in READERS["article"]("<p><del>5\x010</del>45")


@pytest.mark.parametrize(
    "html",
    ["<table><tr>" + "<td rowspan=0>a" * 300 + "<tr>" * 300, "<sup>a" * 1000, "<s>" * 500 + "<br>" * 500],
    ids=["cells", "nesting", "marks"],
)
def test_a_small_page_cannot_make_endless_work(monkeypatch, html):
    monkeypatch.setattr(notation, "CHARACTERS", 100_000)
    with pytest.raises(ToolError, match="Split it"):
        to_text(html)


def test_an_attached_page_without_pictures_is_not_said_to_lack_any(context):
    assert "leaving out" not in attach("a.html", b"<p>Closed today", context).summary
