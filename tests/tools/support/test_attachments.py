import base64
import gzip
import io
import random
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from hypothesis import given, strategies
from PIL import Image, ImageChops

from tests.tools.attaching import attach
from tests.tools.made_files import docx, paragraph, pdf, picture, zipped
from vitrina import ToolContext
from vitrina.agent import image_fitting as images
from vitrina.agent.hosting.access import OWNER, Access
from vitrina.agent.hosting.limits import FILE_BYTES, IMAGE_BYTES, LOG_BYTES, VISITOR_FILE_BYTES
from vitrina.tools.database import query_database
from vitrina.tools.files import read_file, search_files, write_file
from vitrina.tools.knowledge import search_knowledge_base
from vitrina.tools.support import charsets, workspace
from vitrina.tools.support.attachments import reread, size_limit
from vitrina.tools.support.documents import attach as documents


def saved(context):
    return sorted(file.name for file in context.folder.rglob("*") if file.is_file() and "sample" not in file.name)


def opened(attachment):
    return Image.open(io.BytesIO(base64.b64decode(attachment.image.data)))


def test_a_log_is_saved_as_it_came_and_says_how_it_was_read(context):
    data = "arrancó\r\nfalló\r\n".encode("utf-16")
    attachment = attach("app.log", data, context)
    assert "utf-16 text, 2 lines" in attachment.summary and "search_files" in attachment.summary
    assert attachment.displays[0].text == "arrancó\nfalló" and (context.workspace / "app.log").read_bytes() == data


def test_a_csv_file_becomes_a_table(context):
    attachment = attach("sales.csv", b"city,units\nVic,3\nReus,4\n", context)
    assert not attachment.failed and any(display.kind == "table" for display in attachment.displays)


def test_a_pdf_can_be_read_and_searched_by_line_too(run, context):
    attachment = attach("Plan.PDF", pdf("First things", "", "Last things"), context)
    assert "3 pages, 1 of them blank or scanned" in attachment.summary
    assert run(read_file, path="Plan.PDF", start_line=-2).text.endswith("5: [page 3]\n6: Last things")
    assert run(search_files, pattern="things", path="Plan.PDF").text.startswith("2 matching lines")


def test_text_too_large_to_index_is_still_a_file(context, monkeypatch):
    monkeypatch.setattr(documents, "TEXT_BYTES", 10)
    assert "search_knowledge_base leaves it out" in attach("a.txt", b"eleven long", context).summary


BAD = {
    "scan.pdf": (pdf("", ""), "scan"),
    "locked.pdf": (pdf("text", locked=True), "password"),
    "cut.pdf": (pdf("text")[:90], "damaged"),
    "bomb.docx": (zipped({"word/document.xml": b" " * 11_000_000}), "zip bomb"),
    "cut.docx": (docx(paragraph("text"))[:-40], "damaged"),
    "other.docx": (zipped({"a.txt": "text"}), "not a Word document"),
    "blank.docx": (docx(paragraph("")), "no text"),
    "app.html": (b"<script>draw()</script>", "no text"),
    "cut.xlsx": (b"PK\x03\x04 and no more", "damaged"),
    "cut.png": (picture("PNG")[:60], "damaged"),
    "huge.png": (picture("PNG", (7000, 7000), "1"), "million pixels"),
    "empty.txt": (b"", "empty"),
    "files.zip": (zipped({"a.txt": "text"}), "Unpack it"),
    "app.log.2.GZ": (gzip.compress(b"text"), "Unpack it"),
    "photo.heic": (b"\0\0\0\x18ftypheic" + bytes(99), "JPEG or PNG"),
    "heic.jpg": (b"\0\0\0\x18ftypheic" + bytes(99), "JPEG or PNG"),
    "letter.doc": (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(999), "DOCX or PDF"),
    "letter.rtf": (rb"{\rtf1\ansi caf\'e9}", "DOCX or PDF"),
    "talk.pptx": (zipped({"ppt/presentation.xml": "<p/>"}), "as PDF"),
    "costs.numbers": (zipped({"Index/Document.iwa": "x"}), "XLSX or CSV"),
    "blob": (bytes(range(256)), "not text"),
    "zeros.log": (bytes(20_001), "not text"),
}


@pytest.mark.parametrize("name", BAD)
def test_a_bad_file_names_its_cause_and_leaves_nothing(context, name):
    data, cause = BAD[name]
    attachment = attach(name, data, context)
    assert attachment.failed and cause in attachment.summary.replace(name, "")
    assert saved(context) == []


def test_logs_may_be_larger_and_visitors_files_must_be_smaller(tmp_path):
    assert {size_limit(name, OWNER) for name in ("a.LOG", "a.log.1", "/var/syslog", "access_log")} == {LOG_BYTES}
    assert {size_limit(name, OWNER) for name in ("a.csv", "a.log.pdf", "catalog")} == {FILE_BYTES}
    refused = attach("a.log", b"x" * (VISITOR_FILE_BYTES + 1), ToolContext(tmp_path, Access()))
    assert refused.failed and "limit of 10 MB" in refused.summary


def test_a_full_workspace_takes_no_more(context, monkeypatch):
    monkeypatch.setattr("vitrina.agent.hosting.limits.WORKSPACE_BYTES", 1000)
    assert [attach(name, b"x" * 600, context).failed for name in ("a.log", "a.log", "b.log")] == [False, False, True]


@pytest.mark.parametrize(
    ("name", "safe"),
    [
        ("../../up.log", "up.log"),
        ("C:\\Users\\ana\\notes.log", "notes.log"),
        ("NUL.tar.log", "_NUL.tar.log"),
        ('a:b*"c\n.log. ', "a_b__c .log"),
        ("..", "file"),
        ("an\u0303o\u202e\udcff.log", "año__.log"),
        ("é" * 300 + ".log", "é" * 58 + ".log"),
    ],
)
def test_a_name_is_made_safe(context, name, safe):
    assert attach(name, b"text", context).name == safe and saved(context) == [safe]


@given(strategies.lists(strategies.sampled_from([*" ./\\:é\u0301\0", "con", "COM1", "é" * 59])).map("".join))
def test_a_safe_name_stays_as_it_is(name):
    safe = workspace.safe_name(name)
    assert workspace.safe_name(safe) == safe == Path(safe).name


def test_a_different_file_of_the_same_name_is_kept_beside_the_first(context):
    attach("a.log", b"one", context)
    second = attach("A.log", b"two", context)
    assert second.name == "A-2.log" and "renamed" in second.summary
    assert (context.workspace / "a.log").read_bytes() == b"one"


def test_parallel_files_of_one_name_are_all_kept(context):
    with ThreadPoolExecutor() as pool:
        names = list(pool.map(lambda number: attach("a.log", b"%d" % number, context).name, range(6)))
    assert [(context.workspace / name).read_text() for name in names] == list("012345")


def test_the_same_file_twice_is_kept_once(run, context):
    assert {attach("a.md", b"The quokka naps.", context).name for _ in range(2)} == {"a.md"}
    assert run(search_knowledge_base, query="quokka").text.count("naps") == 1


def test_a_large_photo_is_scaled_turned_upright_and_loses_its_metadata(context):
    exif = Image.Exif()
    exif[0x0112], exif[0x010F] = 6, "Camera maker"
    attachment = attach("photo.jpg", picture("JPEG", (4000, 2000), exif=exif), context)
    assert opened(attachment).size == (784, 1568) and not opened(attachment).getexif()
    assert "2000 × 4000 pixels, scaled to 784 × 1568" in attachment.summary


def test_a_noisy_image_is_stored_at_a_modest_size(context):
    Image.frombytes("RGB", (1200, 1200), random.Random(0).randbytes(3 * 1200**2)).save(data := io.BytesIO(), "BMP")
    assert len(base64.b64decode(attach("noise.bmp", data.getvalue(), context).image.data)) <= IMAGE_BYTES


@pytest.mark.parametrize(
    ("kind", "mode", "colour", "seen"),
    [("PNG", "RGBA", (0, 0, 0, 0), 255), ("PNG", "I;16", 0x8000, 128), ("JPEG", "CMYK", (0, 0, 0, 255), 0)],
)
def test_an_image_looks_as_it_did_whatever_its_mode_and_name(context, kind, mode, colour, seen):
    attachment = attach("a.png", picture(kind, mode=mode, colour=colour), context)
    assert attachment.image.media_type == f"image/{kind.lower()}"
    assert opened(attachment).getpixel((0, 0)) == (seen, seen, seen)


@pytest.mark.parametrize("name", ["a.log", "a.txt"])
@pytest.mark.parametrize("nuls", [5, 8192, 400_003])
def test_a_log_with_nuls_from_a_rotation_or_a_crash_is_a_log(run, context, name, nuls):
    attachment = attach(name, bytes(nuls) + "ERROR sin conexión\n".encode("cp1252") + bytes(nuls) + b"up\n", context)
    assert attachment.displays[0].text == "ERROR sin conexión\nup"
    assert run(read_file, path=name).text.endswith("1: ERROR sin conexión\n2: up")
    assert run(search_files, pattern="^error.*ón$").text.startswith("1 matching line among 2 lines")


def test_only_a_file_that_is_not_plain_ascii_has_an_encoding(context):
    files = {"a.csv": b"a,b\n1,2\n", "a.log": b"ok\n", "a.pdf": pdf("Página"), "b.csv": "año,b\n1,2\n".encode()}
    assert [attach(name, data, context).encoding for name, data in files.items()] == ["", "", "", "utf-8"]


def test_the_first_non_ascii_lines_show_wherever_they_are(context):
    lines = ["fine"] * 300_000 + ["x" * 500 + " señal", "fine", "ñu"]
    attachment = attach("a.log", "\r\n".join(lines).encode("cp1252"), context)
    assert attachment.displays[1].text.split("\n")[1:] == [f"300001: …{'x' * 57} señal", "300003: ñu"]
    assert "encoding was guessed" in attachment.summary


def test_a_stray_byte_is_shown_and_told_of(run, context):
    data = ("Región;Importe\n" + "Andalucía;1,50\nCataluña;2,50\n" * 20).encode() + b"Arag\xf3n;3,00\n"
    attachment = attach("a.csv", data, context)
    assert attachment.summary.count("1 character") == 1
    assert attachment.displays[-1].text.endswith("3: Cataluña;2,50\n42: Arag\ufffdn;3,00")
    assert run(query_database, sql="SELECT sum(importe) FROM a WHERE #1 = 'Cataluña'").text.split()[-1] == "50"


POLISH = "miasto,sprzedaż\nŁódź,3\nGdańsk,5\n".encode("iso8859-2")


def test_every_tool_uses_the_encoding_that_the_person_chose(run, context):
    for name in ("a.csv", "a.txt"):
        assert attach(name, POLISH, context).encoding != "iso8859-2"
        again = reread(name, "iso8859-2", context)
        assert again.encoding == "iso8859-2" and "was chosen" in again.summary
        assert "2: Łódź,3" in run(read_file, path=name).text
    assert "Łódź" in run(query_database, sql="FROM a").text
    assert "Łódź" in run(search_knowledge_base, query="lodz").text
    assert run(search_files, pattern="gdańsk").text.startswith("2 matching lines")
    assert "-Łódź,3" in write_file.preview(path="a.txt", content="", context=context)[0].text
    assert attach("a.csv", POLISH, context).encoding == "iso8859-2"


def test_a_chosen_encoding_does_not_apply_to_what_is_written_later(run, context):
    attach("a.txt", POLISH, context)
    reread("a.txt", "iso8859-2", context)
    run(write_file, path="a.txt", content="Kraków")
    assert run(read_file, path="a.txt").text.endswith("1: Kraków")
    assert "Kraków" in run(search_knowledge_base, query="krakow").text


def test_a_reading_that_fails_leaves_the_earlier_one(run, context, monkeypatch):
    attach("a.txt", POLISH, context)
    reread("a.txt", "iso8859-2", context)
    monkeypatch.setattr(documents, "INGEST", "no.such.reader")
    assert reread("a.txt", "cp1251", context).failed and reread("a.txt", "rot13", context).failed
    assert reread("gone.txt", "cp1251", context).failed
    assert "Łódź" in run(read_file, path="a.txt").text


@pytest.mark.parametrize("encoding", charsets.CHOICES)
def test_any_choice_can_be_tried_on_any_text(context, encoding):
    attach("a.log", POLISH, context)
    assert reread("a.log", encoding, context).encoding == encoding


def test_json_is_a_table_if_it_holds_records_and_otherwise_says_why_not(context):
    assert attach("a.json", b'[{"a": 1}, {"a": 2}]', context).tools == ("query_database",)
    broken = attach("b.json", b'[{"a": 1}, {"a": 2},]', context)
    assert "read_file" in broken.tools and "valid JSON, so it is no SQL table" in broken.summary


def test_no_file_is_parsed_in_the_apps_process(tmp_path):
    files = {"a.png": picture("PNG"), "a.pdf": pdf("text"), "a.docx": docx(paragraph("text")), "a.html": b"<p>text"}
    for name, data in (files | {"a.md": b"# text", "a.json": b'[{"a": 1}]'}).items():
        (tmp_path / name).write_bytes(data)
    code = f"""
import pathlib, sys, vitrina
from vitrina.tools.support.attachments import attach
folder = pathlib.Path({str(tmp_path)!r})
for file in sorted(folder.glob("a.*")):
    assert not attach(file.name, file, vitrina.ToolContext(folder / "chat")).failed, file
print(*sys.modules)"""
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"PIL", "pypdfium2", "lxml", "markdown_it", "duckdb", "snowballstemmer"} & set(loaded)


def test_a_visitor_can_attach_a_page_scanned_at_600_dpi(tmp_path):
    data = io.BytesIO()
    Image.new("RGB", (4960, 7016), "teal").save(data, "PNG", compress_level=1)
    image = opened(attach("scan.png", data.getvalue(), ToolContext(tmp_path, Access())))
    assert image.size == (1109, 1568) and image.getcolors() == [(1109 * 1568, (0, 128, 128))]


@pytest.mark.parametrize("size", [(1, 1), (3, 9000), (9000, 3), (1569, 700), (2351, 2000), (200, 100)])
def test_scaling_in_strips_gives_what_scaling_at_once_would(size):
    original = Image.frombytes("L", size, random.Random(0).randbytes(size[0] * size[1]))
    scaled = images._narrowed(original)
    assert max(scaled.size) == min(images.SIDE, max(size))
    assert ImageChops.difference(scaled.convert("L"), original.resize(scaled.size)).getextrema()[1] <= 1


def test_text_that_is_too_complex_to_index_is_still_a_file(run, context, monkeypatch):
    monkeypatch.setattr("vitrina.agent.hosting.limits.CHILD_BYTES", 60_000_000)
    assert "too complex to index" in attach("list.md", b"- item\n" * 300_000, context).summary
    assert run(read_file, path="list.md", start_line=-1).text.endswith("300000: - item")


def test_a_visitors_tables_and_index_count_towards_a_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(workspace, "VISITOR_INDEX_BYTES", 1000)
    context = ToolContext(tmp_path, Access())
    assert not attach("a.md", b"Words", context).failed
    assert "search index have reached their limit" in attach("b.md", b"More", context).summary
