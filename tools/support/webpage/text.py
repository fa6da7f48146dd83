"""Finds a download's title and text. It runs in a child process, since a page can take too much time or memory."""

from copy import deepcopy

from vitrina import ToolError
from vitrina.tools.support.documents import markup
from vitrina.tools.support.documents.extract import pdf_pages
from vitrina.tools.support.webpage import formatting

PART_CHARACTERS = 300_000  # The agent keeps this much of a tool result, and lets the model read it in pages.
THOROUGH_CHARACTERS = 500_000  # Past this size, trafilatura's fallback extractors take quadratic time.
SHORT_CHARACTERS = 300  # With less main text than about this, trafilatura returns the bare words instead.


def run(data: bytes, url: str, media_type: str, charset: str, part: int) -> dict[str, str | int]:
    """Return the `title`, the `text` of one part (counting from 1), and the number of `parts`."""
    title, text = read(data, url, media_type, charset)
    starts = range(0, len(text), PART_CHARACTERS)
    if part > len(starts):
        raise ToolError(f"There is no part {part}: the last is {len(starts)}.")
    return {"title": title, "text": text[starts[part - 1] :][:PART_CHARACTERS], "parts": len(starts)}


def read(data: bytes, url: str, media_type: str, charset: str) -> tuple[str, str]:
    """Return the title, if any, and the text, which is Markdown for a web page. Raises ToolError if there is none."""
    if media_type == "application/pdf":
        return "", "\n\n".join(f"## Page {number}\n\n{page}" for number, page in enumerate(pdf_pages(data), 1))
    text = _decode(data, charset)
    title = ""
    if "html" in (media_type or text[:1000].lower()):
        title, text = _main_content(text, url)
    if not text.strip():
        raise ToolError("The page has no readable text. It may need JavaScript or a login; try another source.")
    return title, text


def _decode(data: bytes, charset: str) -> str:
    import chardet

    # chardet trusts the first charset declaration that it finds, and the HTTP header's must win over the page's.
    declared = f'<meta charset="{charset}">'.encode() if charset and b"\0" not in data[:1000] else b""
    encoding = chardet.detect(declared + data, max_bytes=len(data) + 100, prefer_superset=True)["encoding"]
    if encoding is None:
        raise ToolError("The address holds binary data. Only web pages, text and PDFs can be read.")
    return data.decode(encoding, errors="replace").removeprefix("\ufeff")


def _main_content(html: str, url: str) -> tuple[str, str]:
    import trafilatura
    from lxml.html import HTMLParser, document_fromstring  # type: ignore[import-untyped]
    from trafilatura.utils import repair_faulty_html

    # trafilatura's own parser silently drops the rest of a page once 256 tags have been left open.
    parser = HTMLParser(huge_tree=True, encoding="utf-8", remove_comments=True, remove_pis=True)
    tree = document_fromstring(f"<html>{repair_faulty_html(html, '')}".encode(), parser)
    if any("depth" in error.message for error in parser.error_log.filter_from_fatals()):
        raise ToolError("The page is nested too deeply to read. Try another source.")
    title = " ".join(tree.findtext(".//title", "").split())[:200]
    for link in tree.xpath("//a[starts-with(@href, '#') or starts-with(@href, 'javascript:')]"):  # They lead nowhere.
        link.drop_tag()
    fast = len(html) > THOROUGH_CHARACTERS
    if not fast and (short := _short_text(tree, url)):
        return title, short
    formatting.spell_out(tree)
    text = trafilatura.extract(
        tree, url, fast=fast, output_format="markdown", include_links=True, include_comments=False
    )
    return title, formatting.unescaped(text or "")


def _short_text(tree: formatting.Element, url: str) -> str:
    """Return the text of a short page with a table or a numbered list, which trafilatura would take apart."""
    from lxml.etree import strip_elements  # type: ignore[import-untyped]

    content = deepcopy(tree)
    strip_elements(content, "title", "script", "nav", "footer", "aside", with_tail=False)
    length = sum(len(text.strip()) for text in content.xpath("//text()[not(parent::style)]"))
    if length > SHORT_CHARACTERS or not content.xpath("//table | //ol"):
        return ""
    content.make_links_absolute(url, handle_failures="ignore")
    return markup.to_text(formatting.source(content))
