"""Extracts a document's text, in sections that can be cited by page, heading or line."""

import io
import re
import threading
import time
import zipfile
from contextlib import closing
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from vitrina import ToolError
from vitrina.agent.hosting.limits import MB
from vitrina.tools.support.archives import check_zip
from vitrina.tools.support.decoding import decode
from vitrina.tools.support.documents.markup import to_text

PACKED = (".pdf", ".docx")
TEXT = (".txt", ".md", ".markdown", ".html", ".htm")
TEXT_BYTES = 5 * MB
WORD_XML_BYTES = 20 * MB  # Parsing takes some twenty times this in memory.
PDF_PAGES = 5_000
PDF_CHARACTERS = 10_000_000
PDF_SECONDS = 30

_pdfium = threading.Lock()  # PDFium is not thread-safe, even across documents.


@dataclass(frozen=True)
class Section:
    text: str
    heading: str = ""
    page: int = 0
    verbatim: bool = False  # The text is the file's own, so a passage without a heading can be cited by line.


def sections(path: Path, encoding: str = "") -> tuple[list[Section], str]:
    """Return a document's sections, and a note on how it was read. Raises ToolError if it cannot be read.

    A text file's encoding is detected, unless one is given.
    """
    suffix = path.suffix.lower()
    if suffix == ".pdf":
        pages = pdf_pages(path.read_bytes())
        blank = f", {pages.count('')} of them blank or scanned and so not searchable" if "" in pages else ""
        how = f"a PDF of {len(pages):,} {'page' if len(pages) == 1 else 'pages'}{blank}"
        return [Section(text, page=number) for number, text in enumerate(pages, 1)], how
    if suffix == ".docx":
        return _by_heading(to_text(_word_html(path))), "a Word document, without its pictures, headers and footers"
    text, encoding = decode(path.read_bytes(), encoding)
    text = re.sub(r"\r\n?", "\n", text)
    if suffix == ".txt":
        return [Section(text, verbatim=True)], f"{encoding} text"
    if suffix in (".html", ".htm"):
        return _by_heading(to_text(text)), f"a web page in {encoding}"
    return _by_heading(text, verbatim=True), f"Markdown in {encoding}"


def pdf_pages(data: bytes) -> list[str]:
    """Return each page's text, which may be empty. Raises ToolError for a locked, scanned or damaged file."""
    import pypdfium2

    pages = []
    try:
        with _pdfium, closing(pypdfium2.PdfDocument(data)) as document:
            if len(document) > PDF_PAGES:
                raise ToolError(f"The PDF has {len(document):,} pages, and the limit is {PDF_PAGES:,}. Split it.")
            room, deadline = PDF_CHARACTERS, time.monotonic() + PDF_SECONDS
            for page in document:
                with closing(page), closing(page.get_textpage()) as text:
                    pages.append(text.get_text_range())
                room -= len(pages[-1])
                if room < 0 or time.monotonic() > deadline:
                    raise ToolError(
                        f"The PDF passed the limit of {PDF_CHARACTERS:,} characters or {PDF_SECONDS} seconds "
                        f"at page {len(pages):,}. Split it."
                    )
    except pypdfium2.PdfiumError as error:
        if error.err_code in (pypdfium2.raw.FPDF_ERR_PASSWORD, pypdfium2.raw.FPDF_ERR_SECURITY):
            raise ToolError("The PDF is locked with a password. Use a copy without one.") from None
        raise ToolError("The PDF is damaged, or is not a PDF. Export or download it again.") from None
    if not any(page.strip() for page in pages):
        raise ToolError("The PDF has no text: it looks like a scan. Run it through text recognition (OCR) first.")
    # PDFium marks a hyphen at a line's end with U+FFFE.
    return [page.replace("\ufffe", "").replace("\r\n", "\n").strip() for page in pages]


def _word_html(path: Path) -> str:
    import mammoth

    check_zip(path)
    with zipfile.ZipFile(path) as archive:
        size = sum(member.file_size for member in archive.infolist() if member.filename.endswith((".xml", ".rels")))
    if size > WORD_XML_BYTES:
        raise ToolError(f"Its text and formatting unpack to over {WORD_XML_BYTES // MB} MB. Save it as a PDF.")
    try:
        html = mammoth.convert_to_html(io.BytesIO(path.read_bytes()), convert_image=lambda image: [])
    except Exception:  # mammoth has no error class of its own.
        raise ToolError(f"{path.name} is damaged, or is not a Word document. Save it again.") from None
    return str(html.value)


def _by_heading(markdown: str, verbatim: bool = False) -> list[Section]:
    """Split Markdown at its headings. A section keeps its heading's line, and its name includes the headings above."""
    from markdown_it import MarkdownIt

    tokens = MarkdownIt().disable("inline").parse(markdown)
    lines = markdown.split("\n")
    found, start = [], 0
    trail: dict[str, str] = {}
    for token, title in pairwise(tokens):
        if token.type == "heading_open" and token.map:
            found.append(Section("\n".join(lines[start : token.map[0]]), " › ".join(trail.values()), 0, verbatim))
            trail = {tag: text for tag, text in trail.items() if tag < token.tag}
            trail[token.tag] = " ".join(title.content.split())[:100]
            start = token.map[0]
    found.append(Section("\n".join(lines[start:]), " › ".join(trail.values()), 0, verbatim))
    return [section for section in found if section.text.strip()]
