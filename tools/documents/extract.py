"""A document's text."""

import threading
from contextlib import closing

from agent import ToolError

PDF_PAGES = 5_000

_pdfium = threading.Lock()  # PDFium is not thread-safe, even across documents.


def pdf_pages(data: bytes) -> list[str]:
    """One text a page, empty for a page without any. Raises ToolError for a locked, scanned or damaged file."""
    import pypdfium2

    pages = []
    try:
        with _pdfium, closing(pypdfium2.PdfDocument(data)) as document:
            if len(document) > PDF_PAGES:
                raise ToolError(f"The PDF has {len(document):,} pages, and the limit is {PDF_PAGES:,}. Split it.")
            for page in document:
                with closing(page), closing(page.get_textpage()) as text:
                    pages.append(text.get_text_range())
    except pypdfium2.PdfiumError as error:
        if error.err_code in (pypdfium2.raw.FPDF_ERR_PASSWORD, pypdfium2.raw.FPDF_ERR_SECURITY):
            raise ToolError("The PDF is locked with a password. Use a copy without one.") from None
        raise ToolError("The PDF is damaged, or is not a PDF. Export or download it again.") from None
    if not any(page.strip() for page in pages):
        raise ToolError("The PDF has no text: it looks like a scan. Run it through text recognition (OCR) first.")
    # PDFium marks a hyphen at a line's end with U+FFFE.
    return [page.replace("\ufffe", "").replace("\r\n", "\n").strip() for page in pages]
