import random
import tracemalloc

import pytest

from tests.tools import made_word as made
from tests.tools.attaching import attach
from tests.tools.made_files import zipped
from tests.tools.made_word import cell, definition, drawing, field, item, level, maths, para, row, style, table
from vitrina import ToolError
from vitrina.tools.knowledge import search_knowledge_base
from vitrina.tools.support.documents import extract, notation
from vitrina.tools.support.documents.docx import package

PLAIN = "a Word document"
PICTURE = "<pic:pic/>"


@pytest.fixture
def sections(tmp_path):
    def read(*blocks, **parts):
        (tmp_path / "a.docx").write_bytes(made.word_file("".join(blocks), **parts))
        return extract.sections(tmp_path / "a.docx")

    return read


@pytest.fixture
def read(sections):
    """A file's lines that are not blank, and how it was read."""

    def lines(*blocks, **parts):
        found, how = sections(*blocks, **parts)
        return [line for section in found for line in section.text.split("\n") if line], how

    return lines


def up(text):
    return made.run(text, vertAlign="superscript")


def down(text):
    return made.run(text, vertAlign="subscript")


def symbol(font, code):
    return f'<w:r><w:sym w:font="{font}" w:char="{code}"/></w:r>'


def equation(content):
    return f"<m:oMath>{content}</m:oMath>"


STYLES = style("Up", text=made.properties(vertAlign="superscript")) + style("Power", basedOn="Up")
STYLES += style("Gone", text=made.properties(strike=True))
CHOICES = made.properties(result=1) + made.properties(listEntry="Low") + made.properties(listEntry="High")
INLINE = {
    "10⁶ cells": ["10", up("6"), " cells"],
    "10⁻¹² g": ["10", up("-1"), up("2 "), "g"],
    "x^(n+1)": ["x", up("n"), up("+1")],
    "21st": ["21", up("st")],
    "H₂O, V_(max)": ["H", down("2"), "O, V", down("max")],
    "10⁷": ["10", made.run("7", rStyle="Power")],
    "107": ["10", made.run("7", rStyle="Power", vertAlign="baseline")],
    "10⁸": ["10", made.run("8", position=8)],
    "~~50~~45": [made.run("5", strike=True), made.run("0", rStyle="Gone"), "45"],
    "~~10²~~ 9": [made.run("10", dstrike=True), made.run("2 ", dstrike=True, rStyle="Up"), "9"],
    "kept": [made.run("kept", rStyle="Gone", strike="false")],
    "3-4\t5": ["3", "<w:r><w:noBreakHyphen/><w:t>4</w:t><w:softHyphen/><w:tab/><w:t>5</w:t></w:r>"],
    "≥5 μg": [symbol("Symbol", "F0B3"), "5 ", made.run("m", '<w:rFonts w:ascii="Symbol"/>'), "g"],
    "☑☐": [symbol("Wingdings", "F0FE"), symbol("Wingdings", "00A8")],
    "Name: Ana": [
        "Name: ",
        f"<w:sdt><w:sdtPr><w:alias/></w:sdtPr><w:sdtContent>{made.run('Ana')}</w:sdtContent></w:sdt>",
    ],
    "see 4.2": ["see ", field(r"REF _Ref1 \r", "4.2"), field('XE "entry"')],
    "Figure 3": ["Figure ", f'<w:fldSimple w:instr="SEQ Figure">{made.run("3")}</w:fldSimple>'],
    "Dear Sir": ["Dear ", field(made.code("IF ") + field("MERGEFIELD sex", "M") + made.code('= "M" "Sir"'), "Sir")],
    "☒ yes": [field("FORMCHECKBOX", form='<w:checkBox><w:default w:val="0"/><w:checked/></w:checkBox>'), " yes"],
    "☐ no": [field("FORMCHECKBOX", form='<w:checkBox><w:default w:val="0"/></w:checkBox>'), " no"],
    "High": [field("FORMDROPDOWN", form=f"<w:ddList>{CHOICES}</w:ddList>")],
    "here (https://a.test/x)": [f'<w:hyperlink r:id="link">{made.run("here")}</w:hyperlink>'],
    "a.test/x": [f'<w:hyperlink r:id="link">{made.run("a.test/x")}</w:hyperlink>'],
    "there (https://b.test)": [field('HYPERLINK "https://b.test"', "there")],
    "above": [field(r'HYPERLINK \l "top"', "above")],
    r"$\frac{1}{2}$": [equation(maths("f", num="1", den="2"))],
    r"$\sqrt[3]{x^{2}}$": [equation(maths("rad", deg="3", e=maths("sSup", e="x", sup="2")))],
    "$∑_{i}^{n}{(a+b)}$": [equation(maths("nary", '<m:chr m:val="∑"/>', sub="i", sup="n", e=maths("d", e="a+b")))],
    r"\# of receipts": ["# of receipts"],
}


@pytest.mark.parametrize("namespaces", [made.TRANSITIONAL, made.STRICT], ids=["transitional", "strict"])
@pytest.mark.parametrize("text", INLINE)
def test_a_paragraph_keeps_its_meaning_and_nothing_is_said_to_be_missing(read, text, namespaces):
    found = read(para(*INLINE[text]), styles=STYLES, links={"link": "https://a.test/x"}, namespaces=namespaces)
    assert found == ([text], PLAIN)


def test_it_does_not_matter_where_word_splits_a_run(read):
    pieces = [("10", {}), ("-12", {"vertAlign": "superscript"}), (" was 50", {"strike": True}), ("45", {})]
    chance = random.Random(1)
    for _ in range(20):
        cuts = [(text, chance.randrange(len(text)), marks) for text, marks in pieces]
        runs = [made.run(half, **marks) for text, cut, marks in cuts for half in (text[:cut], text[cut:])]
        assert read(para(*runs))[0] == ["10⁻¹² ~~was 50~~45"]


def test_line_breaks_stay_and_a_drop_cap_joins_its_word(read):
    drop_cap = para("O", more='<w:framePr w:dropCap="drop"/>')
    assert read(drop_cap, para("nce 1", "<w:r><w:br/></w:r>", "2"))[0] == ["Once 1", "2"]


def test_tracked_changes_are_accepted_and_deleted_text_is_named(read):
    deleted = "<w:del><w:r><w:delText>30</w:delText></w:r></w:del>"
    earlier_format = "<w:rPrChange><w:rPr><w:strike/></w:rPr></w:rPrChange>"
    lines, how = read(
        para("Pay in ", deleted, f"<w:ins>{made.run('60')}</w:ins>", more="<w:rPr><w:del/></w:rPr>"),
        para(made.run(" days", earlier_format)),
        table(row("kept", "1"), row("gone", "2", **{"del": True})),
    )
    assert lines == ["Pay in 60 days", "| kept | 1"]
    assert how == f"{PLAIN} with its tracked changes accepted, leaving out deleted text"


def test_moved_text_is_read_once_and_is_not_missing(read):
    moved = made.run("moved")
    found = read(para(f"<w:moveFrom>{moved}</w:moveFrom>"), para("middle"), para(f"<w:moveTo>{moved}</w:moveTo>"))
    assert found == (["middle", "moved"], f"{PLAIN} with its tracked changes accepted")


@pytest.mark.parametrize(
    ("content", "text", "missing"),
    [
        (made.run("9", vanish=True), "", "hidden text"),
        (drawing(PICTURE, "A red kite"), "[picture: A red kite]", "1 picture"),
        (drawing(PICTURE * 2) + drawing("<c:chart/>"), "[picture][chart]", "2 pictures and 1 chart"),
        ("<w:object><v:shape><v:imagedata/></v:shape></w:object>", "[embedded object]", "1 embedded object"),
        ('<w:pict><v:shape alt="Logo"><v:imagedata/></v:shape></w:pict>', "[picture: Logo]", "1 picture"),
        (drawing("<a:prstGeom/>"), "", "1 shape"),
        (symbol("Webdings", "F021"), "\ufffd", "1 unknown symbol"),
        (field(r"EQ \f(1,2)"), r"[uncalculated field: EQ \f(1,2)]", "1 uncalculated field"),
    ],
)
def test_what_cannot_be_read_is_named(read, content, text, missing):
    assert read(para("5", content)) == ([f"5{text}"], f"{PLAIN}, leaving out {missing}")


def test_an_embedded_document_is_named_to_the_model_and_the_person(context):
    summary = attach("a.docx", made.word_file(para("text") + "<w:altChunk/>"), context).summary
    assert "was read as a Word document, leaving out 1 embedded document. " in summary


def test_a_file_of_only_pictures_is_refused(read):
    with pytest.raises(ToolError, match="no text that can be read, only 2 pictures"):
        read(para(drawing(PICTURE)), para(drawing(PICTURE)))


def test_a_text_box_is_read_once_and_its_heading_covers_no_other_text(sections):
    box = f"<w:txbxContent>{para('Boxed', pStyle='Heading1')}</w:txbxContent>"
    both = f"<mc:Choice>{drawing(box)}</mc:Choice><mc:Fallback><w:pict>{box}</w:pict></mc:Fallback>"
    (section,), how = sections(para("1", f"<mc:AlternateContent>{both}</mc:AlternateContent>", "2"), para("after"))
    assert (section.heading, section.text.split(), how) == ("", ["12", "Boxed", "after"], PLAIN)


def test_smartart_gives_its_words(read):
    points = "".join(
        f"<dgm:pt><dgm:t><a:p><a:r><a:t>{word}</a:t></a:r></a:p></dgm:t></dgm:pt>" for word in ("Plan", "Do")
    )
    found = read(para(drawing('<dgm:relIds r:dm="diagramData"/>')), diagramData=f"<dgm:ptLst>{points}</dgm:ptLst>")
    assert found == (["[SmartArt layout]", "- Plan", "- Do"], f"{PLAIN}, leaving out 1 SmartArt layout")


@pytest.mark.parametrize(
    ("kind", "lines"),
    [
        ("footnote", ["23 days.[^1]", "[^1]: Quokkas get fewer."]),
        ("endnote", ["23 days.[^end i]", "[^end i]: Quokkas get fewer."]),
        ("comment", ["23 days.", "[Comment by Ana: Quokkas get fewer.]"]),
    ],
)
def test_a_note_follows_its_paragraph_and_is_cited_under_that_heading(run, context, kind, lines):
    body = para("Holidays", pStyle="Heading1") + para("23 days.", f'<w:r><w:{kind}Reference w:id="7"/></w:r>')
    body += para("Discipline", pStyle="Heading1") + para("A warning.")
    note = f'<w:{kind} w:id="7" w:author="Ana">{para("Quokkas get fewer.")}</w:{kind}>'
    attach("a.docx", made.word_file(body, **{f"{kind}s": note}), context)
    found = run(search_knowledge_base, query="quokka").text.partition("\n\nOnly attached documents")[0]
    assert found == "[a.docx, Holidays]\n" + "\n\n".join(lines)


def test_headers_and_footers_that_show_are_read_once_under_their_own_heading(sections):
    references = '<w:headerReference r:id="header1"/><w:headerReference w:type="first" r:id="header2"/>'
    section = f'<w:sectPr>{references}<w:footerReference r:id="footer1"/></w:sectPr>'
    watermark = '<w:pict><v:shape><v:textpath string="DRAFT"/></v:shape></w:pict>'
    parts = {"header1": para("Acme", watermark), "header2": para("Off"), "footer1": para("Page ", field("PAGE", "7"))}
    (_, margins), how = sections(para("text", more=section), section, **parts)
    assert (margins.heading, how) == ("Page headers and footers", PLAIN)
    assert margins.text.strip().split("\n\n")[1:] == ["Header: Acme", "Header: DRAFT", "Footer: Page #"]


HEADING_STYLES = style("Ttulo1", name="heading 1") + style("Apartado", basedOn="Ttulo1") + style("T", name="Título 2")
HEADING_STYLES += style("Outline", made.properties(outlineLvl=1)) + style("Circle", basedOn="Circle")
HEADING_STYLES += style("Contents", made.properties(outlineLvl=9), basedOn="Ttulo1")


@pytest.mark.parametrize(
    ("formatting", "heading"),
    [
        ({"pStyle": "Ttulo1"}, "Cuotas"),
        ({"pStyle": "Apartado"}, "Cuotas"),
        ({"pStyle": "T"}, "Club › Cuotas"),
        ({"pStyle": "Outline"}, "Club › Cuotas"),
        ({"outlineLvl": 7}, "Club › Cuotas"),
        ({"pStyle": "Contents"}, "Club"),
        ({"pStyle": "Circle"}, "Club"),
    ],
)
def test_a_heading_is_known_by_its_level_however_it_gets_one(sections, formatting, heading):
    found, _ = sections(para("Club", pStyle="Ttulo1"), para("Cuotas", **formatting), para("240"), styles=HEADING_STYLES)
    assert found[-1].heading == heading


CLAUSES = definition(1, level(0, "decimal", "%1."), level(1, "decimal", "%1.%2"), level(2, "lowerLetter", "%3)"))
CLAUSES += made.instance(2, 1) + made.instance(3, 1, made.properties(startOverride=1))
CLAUSES += made.instance(4, 1, level(0, "upperLetter", "Part %1"))
CLAUSES += definition(5, level(0, "upperRoman", "%1.", start=4), level(1, "decimalZero", "%1.%2", isLgl=True))
CLAUSES += definition(6, level(0, "bullet", "o"), level(1, "lowerLetter", "(%2)", start=26, lvlRestart=0))
CLAUSES += definition(7, made.properties(numStyleLink="Clauses"))


@pytest.mark.parametrize(
    ("items", "labels"),
    [
        ([(1, 0), (1, 1), (1, 2), (1, 2), (1, 1), (1, 2), (1, 0), (1, 1)], "1.,1.1,a),b),1.2,a),2.,2.1"),
        ([(1, 0), (5, 0), (2, 0), (1, 0)], "1.,IV.,2.,3."),
        ([(1, 0), (1, 0), (3, 0), (3, 0)], "1.,2.,1.,2."),
        ([(1, 0), (1, 0), (3, 1), (3, 0)], "1.,2.,2.1,1."),
        ([(1, 1), (1, 0)], "1.1,2."),
        ([(1, 0), (4, 0)], "1.,Part B"),
        ([(5, 0), (5, 1)], "IV.,4.01"),
        ([(6, 0), (6, 1), (6, 0), (6, 1)], "-,(z),-,(aa)"),
        ([(1, 0), (7, 0)], "1.,2."),
        ([(0, 0), (99, 0), (1, 8)], ",,"),
    ],
    ids=[
        "levels",
        "continued",
        "restarted",
        "restarted-later",
        "skipped",
        "overridden",
        "legal",
        "never-restarted",
        "linked",
        "none",
    ],
)
def test_list_items_have_the_labels_that_word_shows(read, items, labels):
    body = [item(*place) + para("between") for place in items]
    lines, _ = read(*body, numbering=CLAUSES, styles=style("Clauses", made.in_list(1)))
    assert [line.removesuffix("x").strip() for line in lines[::2]] == labels.split(",")


def test_a_deleted_or_hidden_item_takes_no_number(read):
    unseen = [para(more=f"{made.in_list(1)}<w:rPr><w:{mark}/></w:rPr>") for mark in ("del", "vanish")]
    assert read(item(1), *unseen, item(1), numbering=CLAUSES)[0] == ["1. x", "2. x"]


def test_headings_are_numbered_by_their_styles(sections):
    numbering = definition(
        1, level(0, "decimal", "%1", pStyle="Heading1"), level(1, "decimal", "%1.%2", pStyle="Heading2")
    )
    styles = style("Heading1", made.in_list(1)) + style("Heading2", basedOn="Heading1")
    body = para("Aim", pStyle="Heading1") + para("Price", pStyle="Heading1") + para("Tax", pStyle="Heading2")
    assert sections(body, numbering=numbering, styles=styles)[0][-1].heading == "2 Price › 2.1 Tax"


BELOW = cell(" ", vMerge=True)
TABLES = {
    "down": ([row(cell("Hall", vMerge="restart"), "40", "90"), row(BELOW, "15", "25")], "| Hall | 15 | 25"),
    "amount": ([row("a", cell("500", vMerge="restart")), row("b", BELOW), row("c", BELOW)], "| c | 500 (merged)"),
    "across": ([row("a", "b", "c"), row(cell("Total", gridSpan=2), "9")], "| Total | Total | 9"),
    "old across": (
        [row("a", "b", "c"), row(cell("All", hMerge="restart"), cell("", hMerge=True), "9")],
        "| All | All | 9",
    ),
    "title": ([row("a", "b"), row(cell("North", gridSpan=2))], "| North"),
    "late start": ([row("a", "b", "c"), row("9", gridBefore=2)], "|  |  | 9"),
    "blank": ([row("a", "", "c")], "| a |  | c"),
    "lines": ([row(cell(para("12") + para("34")), "a|b")], r"| 12 <br> 34 | a\|b"),
    "nested": ([row(cell(table(row("a", "1"), row("b", "2"))), "z")], r"| \| a \| 1 <br> \| b \| 2 | z"),
    "controls": ([f"<w:sdt><w:sdtContent>{row('a', 'b')}</w:sdtContent></w:sdt>"], "| a | b"),
    "numbered": ([row(cell(para(more=made.in_list(1))), "a")] * 2, "| 2. | a"),
    "frame": ([row(cell(para("Title", pStyle="Heading1")))], "# Title"),
}


@pytest.mark.parametrize("name", TABLES)
def test_a_value_stays_in_its_column(read, name):
    rows, last = TABLES[name]
    assert read(table(*rows), para("after"), numbering=CLAUSES)[0][-2:] == [last, "after"]


def test_the_main_part_may_have_another_name(read):
    assert read(para("text"), main="document2.xml")[0] == ["text"]


@pytest.mark.parametrize(
    "xml",
    [
        "<document><body><p>",
        '<!DOCTYPE document [<!ENTITY a "b">]><document><body><p><t>&a;</t></p></body></document>',
        '<?xml version="1.0" encoding="none"?><document/>',
        f"<document>{'<p>' * 2000}{'</p>' * 2000}</document>",
        '<document><p><sym char="no"/></p></document>',
    ],
    ids=["cut", "entities", "encoding", "deep", "symbol"],
)
def test_bad_xml_gets_a_clear_error(context, xml):
    assert "is damaged, or is not a Word" in attach("a.docx", zipped({"word/document.xml": xml}), context).summary


@pytest.mark.parametrize(
    ("module", "limit", "message"),
    [
        (package, "XML_BYTES", "formatting unpack"),
        (package, "PIECE_BYTES", "One paragraph"),
        (notation, "CHARACTERS", "Split"),
    ],
)
def test_reading_stops_at_its_limits(read, monkeypatch, module, limit, message):
    monkeypatch.setattr(module, limit, 10_000)
    with pytest.raises(ToolError, match=message):
        read(table(row(*["cell"] * 2000)))


@pytest.mark.parametrize("shape", [lambda text: text, lambda text: table(row(cell(text)))], ids=["text", "table"])
def test_the_xml_is_never_all_in_memory(tmp_path, shape):
    body = "".join(shape(para(*[made.run(str(number), b=True, sz=22)] * 5)) for number in range(1200))
    (tmp_path / "a.docx").write_bytes(made.word_file(body.replace("</w:tbl><w:tbl>", "")))
    tracemalloc.start()
    try:
        (section,), _ = extract.sections(tmp_path / "a.docx")
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert "1199" * 5 in section.text and peak < 3 * len(body)
