"""Extracts a document's text, in sections that can be cited by page, heading or line."""

import re
import time
from collections import Counter
from contextlib import closing
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from vitrina import ToolError
from vitrina.tools.support.decoding import decode
from vitrina.tools.support.documents.notation import Line, listed, markdown

NOTE_MARKER = re.compile(r"\[\^[\w ]+\]")
PDF_PAGES = 5_000
PDF_CHARACTERS = 10_000_000
PDF_SECONDS = 30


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
        from vitrina.tools.support.documents.docx import reader as docx

        lines, left_out, tracked = docx.read(path)
        how = "a Word document with its tracked changes accepted" if tracked else "a Word document"
        return _converted(lines, left_out, how)
    text, encoding = decode(path.read_bytes(), encoding)
    text = re.sub(r"\r\n?", "\n", text)
    if suffix == ".txt":
        return [Section(text, verbatim=True)], f"{encoding} text"
    if suffix in (".html", ".htm"):
        from vitrina.tools.support.documents import markup

        return _converted(*markup.read(text), f"a web page in {encoding}")
    return _markdown_sections(text), f"Markdown in {encoding}"


def pdf_pages(data: bytes) -> list[str]:
    """Return each page's text, which may be empty. Raises ToolError for a locked, scanned or damaged file."""
    import pypdfium2

    pages = []
    try:
        with closing(pypdfium2.PdfDocument(data)) as document:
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


def _converted(lines: list[Line], left_out: Counter[str], how: str) -> tuple[list[Section], str]:
    """Return the sections of a Word file or a web page, with what was left out of it added to `how`."""
    if left_out:
        placeholders = re.compile(rf"(\[({'|'.join(left_out)})\]\s*)+")
        if all(placeholders.fullmatch(line.text) for line in lines):
            raise ToolError(f"It has no text that can be read, only {listed(left_out)}.")
        how += f", leaving out {listed(left_out)}"
    headings = [(number, line.level, line.text) for number, line in enumerate(lines) if line.level]
    return _split([f"{markdown(line)}\n" for line in lines], headings, verbatim=False), how


def _markdown_sections(text: str) -> list[Section]:
    from markdown_it import MarkdownIt

    headings = [
        (token.map[0], int(token.tag[1]), title.content)
        for token, title in pairwise(MarkdownIt().disable("inline").parse(text))
        if token.type == "heading_open" and token.map
    ]
    return _split(text.split("\n"), headings, verbatim=True)


def _split(lines: list[str], headings: list[tuple[int, int, str]], verbatim: bool) -> list[Section]:
    """Split lines at headings, each given as its line's index, its level and its title.

    A section keeps its heading's line, and its name includes the headings above.
    """
    found, start = [], 0
    trail: dict[int, str] = {}
    for index, level, title in headings:
        found.append(Section("\n".join(lines[start:index]), " › ".join(trail.values()), 0, verbatim))
        trail = {above: text for above, text in trail.items() if above < level}
        trail[level] = " ".join(NOTE_MARKER.sub("", title).split())[:100]
        start = index
    found.append(Section("\n".join(lines[start:]), " › ".join(trail.values()), 0, verbatim))
    return [section for section in found if section.text.strip()]
