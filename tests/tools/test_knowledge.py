import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.tools.attaching import attach
from tests.tools.made_files import docx, paragraph, pdf
from vitrina import ToolContext
from vitrina.tools.files import write_file
from vitrina.tools.knowledge import search_knowledge_base
from vitrina.tools.support.documents.markup import to_text


@pytest.fixture
def best(run):
    """The best passage for a query, as its Link."""
    return lambda query: run(search_knowledge_base, query=query).displays[0].items[0]


@pytest.mark.parametrize(
    ("query", "heading"),
    [
        ("Can I cancel my order?", "Cancelling an order"),
        ("how many days to return an item", "Returns"),
        ("my parcel is lost", "Late or lost parcels"),
        ("broken zips", "Warranty"),
        ("what's the rule on mobile phones?", "Phones"),
        ("¿Cuánto cuesta el menú del comedor?", "Horario y precios del comedor"),
        ("DEVOLUCION", "Bajas y devoluciones"),
        ("com demanar una beca", "Beques"),
        ("anullacio", "Anul·lacions"),
    ],
)
def test_a_question_finds_its_section_of_the_samples(best, query, heading):
    title = best(query).title
    assert title.endswith(heading) and "invented sample" in title


PAIRS = (
    "berry:berries knife:knives box:boxes woman:women lápiz:lápices camión:camiones país:países pez:peces "
    "vaca:vaques taronja:taronges llengua:llengües cançó:cançons bosc:boscos plaça:places pingüino:PINGUINOS "
    "col·legi:collegis l'àvia:avies wi-fi:wifi 1,500:1500 ﬁnch:finch Łódź:lodz 東京都庁:東京 cafe\u0301:CAFÉ"
)


def test_accents_case_plurals_and_punctuation_do_not_matter(run, tmp_path):
    pairs = [pair.split(":") for pair in PAIRS.split()]
    for written, asked in ((0, 1), (1, 0)):
        chat = ToolContext(tmp_path / str(written))
        attach("words.md", "".join(f"# §\n{pair[written]}\n" for pair in pairs).encode(), chat)
        for pair in pairs:
            assert pair[written] in run(search_knowledge_base, chat, query=pair[asked], max_results=20).text, pair


@pytest.mark.parametrize("query", ['"refund', "refund AND (NOT", "refund* ^ NEAR/2 words:", "refund'; DROP TABLE x"])
def test_query_syntax_is_only_text(run, query):
    assert "refund" in run(search_knowledge_base, query=query).text


def test_finding_nothing_is_no_failure_and_does_not_echo_the_query(run):
    result = run(search_knowledge_base, query="xyzzy.plugh")
    assert (
        result.status == "done" and "shop-policies.md (invented sample)" in result.text and "xyzzy" not in result.text
    )


def test_a_query_without_words_is_a_failure(run):
    assert "no words" in run(search_knowledge_base, query=" ?! ").text


CELL = f"<w:tbl><w:tr><w:tc>{paragraph('The quokka naps.')}</w:tc></w:tr></w:tbl>"
HTML = "<meta charset=windows-1252><script>quokka()</script><h1>Zoo</h1><h2>Cafés</h2><p>The <b>quo</b>kka\nnaps."
DOCUMENTS = {
    "a.pdf": (pdf("Nothing here.", "", "The quok-\nka naps."), "page 3"),
    "a.docx": (docx(paragraph("Zoo", "Heading1"), paragraph("Pens", "Heading2"), CELL), "Zoo › Pens"),
    "a.html": (HTML.encode("cp1252"), "Zoo › Cafés"),
    "a.md": (b"Zoo\r\n===\r\n## Old\r\nx\r\n## Pens\r\n```\r\n# code\r\n```\r\nThe quokka naps.", "Zoo › Pens"),
    "plain.html": (b"<html>\n<body>\n<p>The quokka naps.", "passage 1"),
    "a.txt": (("filler " * 113 + "\n\nThe quokka naps.").encode("utf-16"), "line 3"),
}


@pytest.mark.parametrize("name", DOCUMENTS)
def test_an_attached_document_is_cited_by_page_heading_or_line(run, context, name):
    data, place = DOCUMENTS[name]
    attach(name, data, context)
    (link,) = run(search_knowledge_base, query="quokkas").displays[0].items
    assert link.title == f"{name}, {place}" and "The quokka naps." in link.snippet


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ("<ol start=3><li><p>a<ul><li>b</ul><li>c</ol>", "3. a\n\n  - b\n\n4. c"),
        ("<table><tr><td colspan=999><p>a</p><td>b<tr><td>c</table>", "| a | b\n\n| c"),
        ("<h2>a<br>b</h2>c<br>d &amp; <i>e</i>f<!-- g -->", "## a b\n\nc\n\nd & ef"),
        ("<div>" * 3000 + "deep", "deep"),
        ("", ""),
    ],
    ids=["lists", "table", "breaks", "deep", "empty"],
)
def test_html_keeps_all_its_text_and_its_shape(html, text):
    assert to_text(html) == text


@pytest.mark.parametrize(
    "body",
    [
        paragraph("Each quokka costs 900 euros.", "Heading2"),
        paragraph("The parties agree. " * 9 + "Each quokka costs 900 euros.", "Heading2") + paragraph("Tax is extra."),
        paragraph("Each quokka¹² costs 900 euros."),
    ],
    ids=["only a heading", "long heading", "raised citation"],
)
def test_a_clause_is_found_however_it_is_formatted(run, context, body):
    attach("a.docx", docx(paragraph("Price", "Heading1"), body, paragraph("End", "Heading1")), context)
    assert "900 euros" in run(search_knowledge_base, query="quokka").text


def test_the_samples_stay_out_of_a_search_of_attached_documents_unless_asked_for(run, context):
    def titles(**arguments):
        return [link.title for link in run(search_knowledge_base, query="returns", **arguments).displays[0].items]

    attach("ours.txt", b"Our own shop takes returns for 90 days, and asks no questions.", context)
    assert titles() == ["ours.txt, line 1"]
    assert all("(invented sample)" in title for title in titles(samples=True))
    nothing = run(search_knowledge_base, query="warranty").text
    assert "Searched: ours.txt." in nothing and "samples=true" in nothing


def test_documents_go_with_a_branch_and_not_to_another_chat(run, context, tmp_path):
    attach("a.txt", b"The quokka naps.", context)
    branch = ToolContext(shutil.move(context.folder, tmp_path / "branch"))
    assert "naps" in run(search_knowledge_base, branch, query="quokka").text
    assert "naps" not in run(search_knowledge_base, ToolContext(tmp_path / "other"), query="quokka").text


def test_rewriting_a_document_updates_its_passages(run, context):
    attach("a.md", b"The quokka naps.", context)
    run(write_file, path="a.md", content="The quokka hops.")
    assert run(search_knowledge_base, query="quokka").text.startswith("[a.md, line 1]\nThe quokka hops.\n\nOnly")


def test_parallel_first_searches_agree(run):
    with ThreadPoolExecutor() as pool:
        (text,) = set(pool.map(lambda _: run(search_knowledge_base, query="warranty").text, range(4)))
    assert text.count("three-year") == 1


def test_a_document_that_a_write_emptied_is_found_no_more(run, context):
    attach("a.md", b"The quokka naps.", context)
    run(write_file, path="a.md", content="")
    assert "naps" not in run(search_knowledge_base, query="quokka").text
