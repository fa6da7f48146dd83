"""PDF, Word and image files, made in code."""

import io
import zipfile
from xml.sax.saxutils import escape

from PIL import Image

OFFICE = "http://schemas.openxmlformats.org"


def pdf(*pages, locked=False):
    """A PDF with these texts as its pages. An empty text gives a page with only a drawing, like a scan."""
    kids = " ".join(f"{4 + 2 * number} 0 R" for number in range(len(pages)))
    objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        f"<</Type/Pages/Kids[{kids}]/Count {len(pages)}>>",
        "<</Type/Font/Subtype/Type1/BaseFont/Helvetica/Encoding/WinAnsiEncoding>>",
    ]
    for text in pages:
        lines = " ".join(f"<{line.encode('cp1252').hex()}> '" for line in text.splitlines())
        stream = f"BT /F1 10 Tf 12 TL 40 800 Td {lines} ET" if text else "40 40 500 700 re f"
        page = "/Type/Page/Parent 2 0 R/MediaBox[0 0 595 842]/Resources<</Font<</F1 3 0 R>>>>"
        objects.append(f"<<{page}/Contents {len(objects) + 2} 0 R>>")
        objects.append(f"<</Length {len(stream)}>>\nstream\n{stream}\nendstream")
    body, table = "%PDF-1.4\n", f"xref\n0 {len(objects) + 1}\n0000000000 65535 f \n"
    for number, content in enumerate(objects, 1):
        table += f"{len(body):010} 00000 n \n"
        body += f"{number} 0 obj\n{content}\nendobj\n"
    lock = f"/ID[<01><01>]/Encrypt<</Filter/Standard/V 1/R 2/P -4/O<{'ab' * 32}>/U<{'cd' * 32}>>>" if locked else ""
    trailer = f"trailer\n<</Size {len(objects) + 1}/Root 1 0 R{lock}>>\nstartxref\n{len(body)}\n%%EOF"
    return (body + table + trailer).encode()


def paragraph(text, style="Normal"):
    return f'<w:p><w:pPr><w:pStyle w:val="{style}"/></w:pPr><w:r><w:t>{escape(text)}</w:t></w:r></w:p>'


def docx(*blocks):
    namespace = f'xmlns:w="{OFFICE}/wordprocessingml/2006/main"'
    return zipped({"word/document.xml": f"<w:document {namespace}><w:body>{''.join(blocks)}</w:body></w:document>"})


def zipped(members):
    with zipfile.ZipFile(data := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return data.getvalue()


def picture(kind, size=(40, 30), mode="RGB", colour="red", **options):
    Image.new(mode, size, colour).save(data := io.BytesIO(), kind, **options)
    return data.getvalue()
