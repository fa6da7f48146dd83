import asyncio
import gzip
import itertools
import json

import psutil
import pytest

from tests.tools.web_stubs import Reply, Server, hang_up
from vitrina import ToolContext, ToolError
from vitrina.agent.event_loop import submit
from vitrina.agent.execute import execute
from vitrina.agent.hosting.access import Access
from vitrina.agent.transcript import Call
from vitrina.tools.scrape import scrape_website
from vitrina.tools.support.webpage import download
from vitrina.tools.support.webpage.text import PART_CHARACTERS, read

HTML = {"Content-Type": "text/html"}
PROSE = "The ferry leaves the harbour at nine, and the crossing takes about two hours in calm weather. " * 4
PAGE = f"""<!DOCTYPE html><html><head><title>Island
 ferries</title></head><body><nav><a href="/shop">Gift shop</a></nav><article><h1>Timetable</h1><p>{PROSE}</p>
<p>See the <a href="fares">fares</a> or go <a href="#top">up</a>.</p></article><footer>Cookie policy</footer></body>"""
PDF = b"""%PDF-1.4
1 0 obj <</Type /Catalog /Pages 2 0 R>> endobj
2 0 obj <</Type /Pages /Kids [3 0 R] /Count 1>> endobj
3 0 obj <</Type /Page /Parent 2 0 R /MediaBox [0 0 300 100] /Contents 4 0 R
/Resources <</Font <</F <</Type /Font /Subtype /Type1 /BaseFont /Helvetica>>>>>>>> endobj
4 0 obj <</Length 42>> stream
BT /F 12 Tf 9 50 Td (Winter sailings) Tj ET
endstream endobj
trailer <</Root 1 0 R>>"""


@pytest.fixture
def site(monkeypatch):
    with Server(Reply(PAGE, headers=HTML)) as server:
        monkeypatch.setenv("VITRINA_ALLOW_HOSTS", f"other.test, 127.0.0.1:{server.server_port}")
        yield server


def test_a_page_becomes_markdown_that_repeats_nothing_of_its_address(run, site):
    url = f"{site.url}/boats/times?u=chosen.example"
    result = run(scrape_website, url=url)
    assert result.text.startswith("Island ferries\nSource: 127.0.0.1, read on 20")
    assert "# Timetable" in result.text and f"[fares]({site.url}/boats/fares)" in result.text
    assert not any(text in result.text for text in ("Gift shop", "Cookie policy", "chosen.example"))
    links, code = result.displays
    assert (links.items[0].title, links.items[0].url, "# Timetable" in code.text) == ("Island ferries", url, True)
    assert scrape_website.address == "url"


def test_a_pdf_is_read_by_page_whatever_type_it_claims(run, site):
    site.answer = Reply(PDF, headers={"Content-Type": "application/octet-stream"})
    assert run(scrape_website, url=site.url).text.endswith("## Page 1\n\nWinter sailings")


def test_a_very_long_text_comes_in_parts(run, site):
    site.answer = Reply("a" * PART_CHARACTERS + "the end", headers={"Content-Type": "text/plain"})
    assert run(scrape_website, url=site.url, part=2).text.endswith("Part 2 of 2.\n\nthe end")
    assert "the last is 2" in run(scrape_website, url=site.url, part=3).text


def test_a_redirect_is_followed_without_reading_its_body(run, site):
    moved = Reply(itertools.repeat(b"x" * 1000), 302, {"Location": "/new"})
    site.answer = lambda request: Reply("Moved in") if request.path == "/new" else moved
    text = run(scrape_website, url=site.url).text
    assert text.startswith(f"Source: {site.url}/new,") and text.endswith("Moved in")


def test_only_the_owner_reaches_a_listed_private_address(run, site, tmp_path):
    assert "private or local" in run(scrape_website, ToolContext(tmp_path, Access()), url=site.url).text
    assert site.connections == 0


def test_an_unlisted_private_address_is_refused_after_a_redirect_too(run, site):
    with Server("secret") as private:
        site.answer = Reply(status=301, headers={"Location": private.url})
        for url in (private.url, site.url, private.url.removeprefix("http://")):
            assert "private or local" in run(scrape_website, url=url).text
    assert private.connections == 0


def test_a_proxy_in_the_environment_is_not_used(run, site, monkeypatch):
    site.answer = Reply(status=404)
    with Server() as proxy:
        monkeypatch.setenv("HTTP_PROXY", proxy.url)
        run(scrape_website, url=site.url)
    assert (site.connections, proxy.connections) == (1, 0)


@pytest.mark.parametrize(
    ("url", "message"),
    [
        ("file:///notes.txt", "http or https"),
        ("", "http or https"),
        ("https://one.test@two.test/", "without a user name"),
        ("http://site.test:port/", "not a valid address"),
        ("nowhere.test/page", "nowhere.test was not found"),
    ],
)
def test_a_bad_address_gets_a_clear_error(run, url, message):
    result = run(scrape_website, url=url)
    assert (result.status, message in result.text) == ("failed", True), result.text


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        (Reply(PAGE, 404, HTML), "answered 404 Not Found"),
        (Reply(PAGE, 429, HTML), "429 Too Many Requests"),
        (hang_up, "could not be fetched"),
        (Reply(status=302, headers={"Location": "/"}), "redirects more than 10 times"),
        (Reply(headers={"Content-Type": "video/mp4"}), "holds video/mp4"),
        (Reply(headers=HTML | {"Content-Length": "6000000"}), "limit of 5 MB"),
        (Reply(itertools.repeat(b"x" * 65536), headers=HTML), "limit of 5 MB"),
        (Reply(gzip.compress(bytes(21_000_000)), headers={"Content-Encoding": "gzip"}), "20 MB for a PDF"),
        (Reply(b"x" * 6_000_000), "limit of 5 MB"),
        (Reply(b"not gzip", headers={"Content-Encoding": "gzip"}), "could not be fetched"),
        (Reply(b"%PDF-1.4 and no more"), "damaged"),
    ],
)
def test_a_bad_answer_is_a_failure_that_names_the_cause(run, site, answer, message):
    site.answer = answer
    result = run(scrape_website, url=site.url)
    assert (result.status, message in result.text) == ("failed", True), result.text


def test_a_trickle_meets_the_deadline(run, site, monkeypatch):
    monkeypatch.setattr(download, "SECONDS", 0.2)
    site.answer = Reply(b"x" for _ in iter(lambda: site.closing.wait(0.01), True))
    assert "too slow" in run(scrape_website, url=site.url).text


@pytest.mark.parametrize(
    ("limit", "value"),
    [("vitrina.tools.scrape.READ_SECONDS", 0.001), ("vitrina.agent.hosting.limits.CHILD_BYTES", 1_000_000)],
)
def test_reading_is_stopped_at_its_limits(run, site, monkeypatch, limit, value):
    monkeypatch.setattr(limit, value)
    assert "too complex" in run(scrape_website, url=site.url).text


def test_stopping_ends_the_child_process(site, context):
    async def stop_while_reading():
        before = set(psutil.Process().children())
        call = Call("call", "scrape", json.dumps({"url": site.url}), whole=True)
        task = asyncio.create_task(execute(call, {"scrape": scrape_website}, context))
        while not (children := set(psutil.Process().children()) - before) and not task.done():
            await asyncio.sleep(0.005)
        task.cancel()
        await asyncio.wait([task])
        return task.cancelled(), [child.is_running() for child in children]

    assert submit(stop_while_reading()).result() == (True, [False])


@pytest.mark.parametrize("declared_in", ["header", "page"])
@pytest.mark.parametrize(
    ("text", "encoding", "label"),
    [
        ("El niño pagó 5 €", "cp1252", "iso-8859-1"),
        ("El niño pagó 5 €", "iso8859-15", "iso-8859-15"),
        ("El niño pagó 5 €", "utf-8", "utf-8"),
        ("El niño pagó 5 €", "utf-8-sig", "utf-8"),
        ("El niño pagó 5 €", "utf-16", "utf-16"),
        ("El niño pagó 5 €", "utf-8", "no-such-encoding"),
        ("Łódź płynie", "iso8859-2", "iso-8859-2"),
        ("Паром уходит", "koi8-r", "koi8-r"),
        ("船は九時に出ます", "shift_jis", "shift_jis"),
        ("渡轮九点出发 镕", "gbk", "gb2312"),
    ],
)
def test_any_declared_encoding_is_read(text, encoding, label, declared_in):
    meta, charset = (f'<meta charset="{label}">', "") if declared_in == "page" else ("", label)
    data = f"<html><head>{meta}</head><body><p>{text}</p></body></html>".encode(encoding)
    assert read(data, "http://site.test", "text/html", charset) == ("", text)


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_an_undeclared_accent_after_much_ascii_is_read(encoding):
    data = (PROSE * 1000 + "El niño pagó después de la travesía.").encode(encoding)
    assert read(data, "", "text/plain", "")[1].endswith("El niño pagó después de la travesía.")


@pytest.mark.parametrize(
    ("data", "media_type", "text"),
    [
        (b"<p>Closed today</p>", "text/html", "Closed today"),
        (b"<html><body><p>Closed today</p></body></html>", "", "Closed today"),
        (b'<?xml version="1.0" encoding="utf-8"?><html><body><p>Closed</p></body></html>', "text/html", "Closed"),
        (b'{"a": "<b>"}', "application/json", '{"a": "<b>"}'),
    ],
)
def test_fragments_and_plain_text_are_read(data, media_type, text):
    assert read(data, "http://site.test", media_type, "")[1] == text


@pytest.mark.parametrize(
    ("data", "media_type", "message"),
    [
        (b"", "text/html", "no readable text"),
        (b"<html><body><div></div><script>draw()</script></body></html>", "text/html", "may need JavaScript"),
        (b"<div>Deep" * 3000, "text/html", "nested too deeply"),
        (bytes(range(256)) * 9, "application/zip", "binary data"),
    ],
    ids=["empty", "script", "deep", "binary"],
)
def test_a_download_that_cannot_be_read_is_a_failure(data, media_type, message):
    with pytest.raises(ToolError, match=message):
        read(data, "http://site.test", media_type, "")


def test_text_after_hundreds_of_unclosed_tags_is_kept():
    data = "<html><body>" + "".join(f"<div><p>Crossing {number}. {PROSE}</p>" for number in range(400))
    assert "Crossing 399." in read(data.encode(), "http://site.test", "text/html", "")[1]


def test_real_pages_keep_their_content(recorded):
    items = json.loads((recorded / "services/index.json").read_bytes())["items"]
    pages = [item for item in items if item["file"].startswith("pages/")]
    assert pages
    for page in pages:
        _, text = read((recorded / "services" / page["file"]).read_bytes(), "http://site.test", "text/html", "")
        assert any(phrase in text for phrase in page["expected"]["must_contain"]), page["file"]
