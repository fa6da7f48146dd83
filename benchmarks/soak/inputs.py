"""The large files that visitors attach. Each is made once and kept in .cache/, until this file or its size changes."""

import hashlib
import io
import json
from functools import cache, wraps
from pathlib import Path
from random import Random

from PIL import Image, ImageChops

from benchmarks import files
from benchmarks.content import VOCABULARY, phrase, prose, sentence
from benchmarks.soak.moves import File
from tests.browser_rig import ROOT
from tests.tools.made_files import OFFICE, docx, paragraph, picture, zipped
from vitrina.agent.hosting.limits import MB
from vitrina.agent.storage import transfer
from vitrina.agent.storage.history import History
from vitrina.agent.storage.state import State
from vitrina.agent.transcript import Reply, Setup, Text, User

FOLDER = ROOT / ".cache" / "soak" / hashlib.sha256(Path(__file__).read_bytes()).hexdigest()[:12]
PAGES = 300
SHEET_ROWS = 145_000  # which makes 5 MB
ZEPPELIN = "The zeppelin was moored at Kestrel Point."


def kept(name):
    """Make a function of (random, *sizes), which returns bytes and the expected text, into one that returns a File."""

    def decorate(make):
        @cache
        @wraps(make)
        def load(*sizes):
            data = FOLDER / "-".join([*map(str, sizes), name])
            expected = data.with_name(f"{data.name}.expected")
            if not expected.exists():
                FOLDER.mkdir(parents=True, exist_ok=True)
                made, text = make(Random(0), *sizes)
                data.write_bytes(made)
                expected.write_text(text, "utf-8")
            return File(name, data.read_bytes(), expected.read_text("utf-8"))

        return load

    return decorate


@kept("photo.jpg")
def photo(random):
    """Twelve megapixels with detail at every scale and a sensor's grain, turned on its side as by a phone."""
    size = 4000, 3000

    def noise(shrunk):
        small = size[0] // shrunk, size[1] // shrunk
        return Image.frombytes("RGB", small, random.randbytes(3 * small[0] * small[1])).resize(size, Image.BICUBIC)

    scene = noise(500)
    for shrunk, weight in ((50, 0.3), (8, 0.2), (1, 0.07)):
        scene = ImageChops.blend(scene, noise(shrunk), weight)
    exif = Image.Exif()
    exif[0x0112] = 6  # Orientation
    scene.save(data := io.BytesIO(), "JPEG", quality=92, exif=exif)
    return data.getvalue(), ""


@kept("sales.xlsx")
def spreadsheet(random):
    """The text is the row count and the sum of `units`."""
    words = ["id", "region", "product", "units", "price", "cost", *VOCABULARY]
    units = [random.randint(1, 40) for _ in range(SHEET_ROWS)]

    def row(number, values):
        cells = (
            f'<c r="{column}{number}" t="s"><v>{words.index(value)}</v></c>'
            if isinstance(value, str)
            else f'<c r="{column}{number}"><v>{value}</v></c>'
            for column, value in zip("ABCDEF", values, strict=True)
        )
        return f'<row r="{number}">{"".join(cells)}</row>'

    rows = [row(1, words[:6])]
    for id, sold in enumerate(units, 1):
        amounts = [round(random.uniform(1, 900), 2) for _ in range(2)]
        rows.append(row(id + 1, [id, *random.choices(VOCABULARY[19:], k=2), sold, *amounts]))
    return _workbook("".join(rows), words), f"{SHEET_ROWS},{sum(units)}"


@kept("report.pdf")
def long_pdf(random):
    return files.report(random, PAGES)


@kept("report.docx")
def long_word_file(random):
    """As much text as the PDF has, with a heading for each page."""
    blocks = []
    for _ in range(PAGES):
        blocks.append(paragraph(phrase(random, 3), "Heading1"))
        blocks += [paragraph(" ".join(sentence(random) for _ in range(5))) for _ in range(9)]
    blocks.insert(-10, paragraph(ZEPPELIN))
    return docx(*blocks), "Kestrel Point"


@kept("scan.png")
def a4_scan(random):
    """A4 at 600 dpi."""
    return picture("PNG", (4961, 7016), "RGBA", "ivory"), ""


@kept("dense.docx")
def dense_word_file(random):
    """About 1 MB, which unpacks to 17 MB of XML."""
    return docx(_filled(lambda: paragraph(phrase(random, 3)), 17 * MB)), ""


@kept("list.md")
def markdown_list(random, size):
    return _filled(lambda: f"- {phrase(random, 1)}\n", size).encode(), ""


@kept("records.json")
def json_records(random, size):
    def record():
        return json.dumps({"item": phrase(random, 2), "units": random.randrange(99), "tags": [phrase(random, 1)]})

    return f"[{_filled(lambda: record() + ',', size).removesuffix(',')}]".encode(), ""


@kept("page.html")
def web_page(random, size):
    return f"<html><body>{_filled(lambda: f'<p><b>{phrase(random, 1)}</b></p>', size)}</body></html>".encode(), ""


@kept("sales.csv")
def csv(random, size):
    return files.sales(random, size // MB)


@kept("server.log")
def log(random, size):
    return files.log(random, size // MB)


@kept("chat.json")
def exported_chat(random, size):
    entries, left = [], size
    while left > 0:
        answer = prose(random, 3000)
        setup = [] if entries else [Setup("anthropic:scripted", "", (), 8192, 200_000)]
        entries += [User(sentence(random)), *setup, Reply("anthropic:scripted", (Text(answer),))]
        left -= len(answer.encode()) + 1000
    return transfer.export_chat(State(History.of(entries))).encode(), ""


@kept("list.json")
def exported_list(random, size):
    setup = Setup("anthropic:scripted", "", (), 8192, 200_000)
    entries = [User("List them."), setup, Reply("anthropic:scripted", (Text("- item\n" * (size // 8)),))]
    return transfer.export_chat(State(History.of(entries))).encode(), ""


def _filled(make, size):
    """Just short of the size in bytes, so that a file at a limit is still accepted."""
    pieces, left = [], size - 1000
    while left > 0:
        pieces.append(make())
        left -= len(pieces[-1].encode())
    return "".join(pieces)


def _workbook(rows, words):
    main, related = f'xmlns="{OFFICE}/spreadsheetml/2006/main"', f"{OFFICE}/officeDocument/2006/relationships"

    def links(**targets):
        listed = (f'<Relationship Id="{kind}" Type="{related}/{kind}" Target="{to}"/>' for kind, to in targets.items())
        return f'<Relationships xmlns="{OFFICE}/package/2006/relationships">{"".join(listed)}</Relationships>'

    sheets = '<sheets><sheet name="Sales" sheetId="1" r:id="worksheet"/></sheets>'
    members = {
        "[Content_Types].xml": f'<Types xmlns="{OFFICE}/package/2006/content-types"/>',
        "_rels/.rels": links(officeDocument="xl/workbook.xml"),
        "xl/workbook.xml": f'<workbook {main} xmlns:r="{related}">{sheets}</workbook>',
        "xl/_rels/workbook.xml.rels": links(worksheet="worksheets/sheet1.xml", sharedStrings="sharedStrings.xml"),
        "xl/sharedStrings.xml": f"<sst {main}>{''.join(f'<si><t>{word}</t></si>' for word in words)}</sst>",
        "xl/worksheets/sheet1.xml": f"<worksheet {main}><sheetData>{rows}</sheetData></worksheet>",
    }
    return zipped(members)
