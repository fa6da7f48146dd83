"""Reads a Word file as lines of text, as it would look with its tracked changes accepted."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from xml.etree.ElementTree import Element, ParseError
from zipfile import ZipFile

from vitrina import ToolError
from vitrina.tools.support.archives import check_zip
from vitrina.tools.support.documents.docx.document import Document
from vitrina.tools.support.documents.docx.fields import PAGE_NUMBER
from vitrina.tools.support.documents.docx.package import Package, is_on, unwrapped, values
from vitrina.tools.support.documents.docx.paragraph import Paragraph
from vitrina.tools.support.documents.docx.styles import heading_level
from vitrina.tools.support.documents.grid import Cell, Grid
from vitrina.tools.support.documents.notation import Line, integer, placeholder

MARGINS_HEADING = "Page headers and footers"


def read(path: Path) -> tuple[list[Line], Counter[str], bool]:
    """Return the lines, what was left out, and whether there were tracked changes. Raises ToolError for a bad file."""
    check_zip(path)
    try:
        with ZipFile(path) as archive:
            document = Document(Package(archive))
            _load_notes(document)
            body = Part(document, document.main)
            lines = body.lines(document.package.pieces(document.main)) + _margins(body)
    except ParseError, ValueError, LookupError, OverflowError:  # The last three: a bad encoding or character code.
        raise ToolError(f"{path.name} is damaged, or is not a Word document. Save it again.") from None
    return lines, document.left_out, document.tracked


class Part:
    """Reads the paragraphs and tables of the body, the notes, a header or a footer."""

    def __init__(self, document: Document, name: str) -> None:
        self.document = document
        self.relationships = document.package.relationships(name)
        self.margins: dict[str, str] = {}  # For each header or footer in use, by its part, which of the two it is.

    def lines_in(self, element: Element) -> list[Line]:
        return self.lines(unwrapped(element))

    def lines(self, blocks: Iterable[Element]) -> list[Line]:
        lines: list[Line] = []
        paragraph, grid = Paragraph(self), Grid(self.document.budget)
        for block in blocks:
            if block.tag in ("p", "tbl", "altChunk") and grid.rows:
                lines += grid.lines()
                grid = Grid(self.document.budget)
            match block.tag:
                case "p":
                    lines += self._paragraph(block, paragraph)
                case "tbl":
                    lines += paragraph.finish()
                case "tr":
                    self._add_row(block, grid)
                case "oMath" | "oMathPara":
                    paragraph.read([block], {})
                    lines += paragraph.finish()
                case "AlternateContent":
                    lines += self.lines(block.findall("Choice[1]/*"))
                case "ins" | "moveTo":
                    self.document.tracked = True
                    lines += self.lines_in(block)
                case "del" | "moveFrom":
                    self.document.note_deletion(block)
                case "sectPr":
                    self._find_margins(block)
                case "altChunk":
                    self.document.left_out["embedded document"] += 1
                    lines.append(Line(placeholder("embedded document", "")))
        return lines + grid.lines() + paragraph.finish()

    def _paragraph(self, element: Element, paragraph: Paragraph) -> list[Line]:
        """Read a paragraph. If it runs on into the next one, return nothing yet."""
        styles, properties = self.document.styles, element.find("pPr")
        formatting = styles.of_paragraph(properties)
        paragraph.read(element, formatting)
        mark = None  # The formatting of the paragraph mark, which ends it.
        for setting in () if properties is None else properties:
            if setting.tag == "sectPr":
                self._find_margins(setting)
            elif setting.tag == "rPr":
                mark = setting
        if values(mark).keys() & {"del", "moveFrom"}:
            self.document.tracked = True
            return []
        is_drop_cap = formatting.get("dropCap", "none") != "none"
        is_hidden = not paragraph.spans and is_on(styles.of_run(mark, formatting).get("vanish"))
        if is_drop_cap or is_hidden:
            return []
        label = self.document.numbering.label(formatting)
        self.document.budget.spend(len(label))
        return paragraph.finish(label, heading_level(formatting))

    def _add_row(self, row: Element, grid: Grid) -> None:
        about_row = values(row.find("trPr"))
        if "del" in about_row:
            self.document.note_deletion(row)
            return
        skipped = integer(about_row.get("gridBefore"), 0)
        cells = [Cell([], skipped)] if skipped > 0 else []
        for element in unwrapped(row):
            if element.tag != "tc":
                continue
            about = values(element.find("tcPr"))
            columns = integer(about.get("gridSpan"), 1)
            is_blank = not any((text.text or "").strip() for text in element.iter("t"))
            if is_blank and cells and about.get("hMerge", "restart") != "restart":
                cells[-1].columns += columns
            elif is_blank and about.get("vMerge", "restart") != "restart":
                cells.append(Cell([], columns, continues=True))
            else:
                cells.append(Cell(self.lines_in(element), columns))
        grid.add_row(cells)

    def _find_margins(self, section: Element) -> None:
        """Note a section's headers and footers. Word keeps those for first and even pages even when they are off."""
        settings = values(section) | {tag: item.get("val", "1") for tag, item in self.document.settings.items()}
        shown = {"first": is_on(settings.get("titlePg")), "even": is_on(settings.get("evenAndOddHeaders"))}
        for reference in section:
            relationship = self.relationships.get(reference.get("id", ""))
            if (
                relationship
                and relationship.kind in ("header", "footer")
                and shown.get(reference.get("type", ""), True)
            ):
                self.margins[relationship.target] = relationship.kind


def _load_notes(document: Document) -> None:
    for kind in ("footnote", "endnote", "comment"):
        name = document.part(f"{kind}s")
        part = Part(document, name)
        for note in document.package.pieces(name):
            text = " ".join(line.text for line in part.lines_in(note))
            document.notes[kind, note.get("id", "")] = note.get("author", ""), text
            document.numbering.counts.clear()  # A list in a note is no part of one in the body.


def _margins(body: Part) -> list[Line]:
    """Return each different line of the headers and footers, under a heading of their own."""
    document = body.document
    lines = dict.fromkeys(
        Line(f"{kind.capitalize()}: {line.text}")
        for name, kind in body.margins.items()
        for line in Part(document, name).lines(document.package.pieces(name))
        if line.text != PAGE_NUMBER
    )
    return [Line(MARGINS_HEADING, 1), *lines] if lines else []
