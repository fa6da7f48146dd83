"""Reads what is inside one paragraph: its runs of text, and the links, notes, equations and drawings among them."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import groupby
from typing import Protocol
from xml.etree.ElementTree import Element

from vitrina.tools.support.documents.docx import drawings, symbols
from vitrina.tools.support.documents.docx.document import Document
from vitrina.tools.support.documents.docx.equations import latex
from vitrina.tools.support.documents.docx.fields import PAGE_NUMBER, SILENT, Field
from vitrina.tools.support.documents.docx.numbering import BULLET
from vitrina.tools.support.documents.docx.package import Relationship, is_on
from vitrina.tools.support.documents.docx.styles import Format
from vitrina.tools.support.documents.notation import FIGURES, HIDDEN, Line, integer, link_target, marked, placeholder

CHARACTERS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
RAISED_HALF_POINTS = 4  # Smaller shifts only even out a line.


class Part(Protocol):
    """What a paragraph needs of the part that it is in."""

    document: Document
    relationships: dict[str, Relationship]

    def lines_in(self, element: Element) -> list[Line]: ...


@dataclass(frozen=True, slots=True)
class Span:
    text: str
    position: str = ""  # "superscript" or "subscript"
    struck: bool = False


class Paragraph:
    def __init__(self, part: Part) -> None:
        self.part = part
        self.document = part.document
        self.spans: list[Span] = []
        self.fields: list[Field] = []  # Those that are open, the innermost last.
        self.asides: list[Line] = []  # Its notes, comments and text boxes.

    def finish(self, label: str = "", level: int = 0) -> list[Line]:
        """Return the paragraph's line, followed by its asides, and begin the next paragraph."""
        text, asides = self._text(), self.asides
        self.spans, self.fields, self.asides = [], [], []
        if label.strip() and (text or (label.strip() != BULLET and not level)):  # A number alone may label a row.
            text = f"{label} {text}".rstrip()
        return [Line(text, level), *asides] if text else asides

    def _text(self) -> str:
        """Return the text. Word splits runs anywhere, so neighbours with the same marks are joined first."""
        pieces = []
        for struck, spans in groupby(self.spans, lambda span: span.struck):
            by_position = groupby(spans, lambda span: span.position)
            text = "".join(marked("".join(span.text for span in same), position) for position, same in by_position)
            pieces.append(marked(text, "struck") if struck else text)
        return "".join(pieces).replace("\xa0", " ").replace("\xad", "").replace("\u2011", "-").strip()

    def read(self, elements: Iterable[Element], formatting: Format) -> None:
        """Add the elements' text. Unknown ones, such as content controls and smart tags, are looked into."""
        for element in elements:
            match element.tag:
                case "r":
                    self._run(element, self.document.styles.of_run(element.find("rPr"), formatting))
                case "t":
                    self._add(symbols.translated(element.text or "", formatting.get("font", "")), formatting)
                case "pPr" | "rPr" | "sdtPr" | "Fallback":
                    pass
                case "del" | "moveFrom":
                    self.document.note_deletion(element)
                case "ins" | "moveTo":
                    self.document.tracked = True
                    self.read(element, formatting)
                case "hyperlink":
                    self._link(element, formatting)
                case "fldSimple":
                    self.fields.append(Field(len(self.spans), element.get("instr", ""), in_result=len(element) > 0))
                    self.read(element, formatting)
                    self._end_field()
                case "fldChar" | "instrText":
                    self._field(element)
                case "sym" | "symEx":
                    character = chr(int(element.get("char", "FFFD"), 16))
                    self._add(symbols.translated(character, element.get("font", "")), formatting)
                case "oMath":
                    self._equation(element)
                case "footnoteReference" | "endnoteReference" | "commentReference":
                    marker, lines = self.document.take_note(element)
                    self._add(marker)
                    self.asides += lines
                case "drawing" | "pict" | "object" | "contentPart":
                    self._drawing(element)
                case "subDoc":
                    self._leave_out(["linked document"], "")
                case "rt":  # A pronunciation guide, which is printed above its word.
                    self.read(element, formatting | {"vertAlign": "superscript"})
                case tag if tag in CHARACTERS:
                    self._add(CHARACTERS[tag])
                case _:
                    self.read(element, formatting)

    def _run(self, run: Element, formatting: Format) -> None:
        if not is_on(formatting.get("vanish")) or run.find("commentReference") is not None:
            self.read(run, formatting)
            return
        if any((text.text or "").strip() for text in run.iter("t")) or run.find("drawing") is not None:
            self.document.left_out[HIDDEN] += 1
        for mark in run.findall("fldChar"):  # A field may be only partly hidden, and must still end.
            self._field(mark)

    def _add(self, text: str, formatting: Format | None = None) -> None:
        if not text or (self.fields and not self.fields[-1].in_result):
            return
        if symbols.UNKNOWN in text:
            self.document.left_out["unknown symbol"] += text.count(symbols.UNKNOWN)
        formatting = formatting or {}
        struck = is_on(formatting.get("strike")) or is_on(formatting.get("dstrike"))
        self.spans.append(Span(text, _position(text, formatting), struck))

    def _text_since(self, start: int) -> str:
        text = "".join(span.text for span in self.spans[start:])
        self.document.budget.spend(len(text))
        return text

    def _link(self, link: Element, formatting: Format) -> None:
        start = len(self.spans)
        self.read(link, formatting)
        if (relationship := self.part.relationships.get(link.get("id", ""))) and len(self.spans) > start:
            anchor = f"#{link.get('anchor')}" if link.get("anchor") else ""
            self.document.budget.spend(len(relationship.target))
            self._add(link_target(self._text_since(start), relationship.target + anchor))

    def _field(self, mark: Element) -> None:
        step = mark.get("fldCharType")
        if step == "begin":
            self.fields.append(Field(len(self.spans), form=mark.find("ffData")))
        elif step == "end":
            self._end_field()
        elif self.fields and step == "separate":  # A field in another's instruction shows nothing.
            self.fields[-1].in_result = len(self.fields) == 1 or self.fields[-2].in_result
        elif self.fields:
            self.fields[-1].instruction += mark.text or ""

    def _end_field(self) -> None:
        if not self.fields:  # It began in an earlier paragraph, as a table of contents does.
            return
        field = self.fields.pop()
        result = self._text_since(field.start)
        if field.kind == "PAGE":  # The saved result is the number of whichever page was drawn last.
            del self.spans[field.start :]
            self._add(PAGE_NUMBER)
        elif addition := field.addition(result):
            self._add(addition)
        elif not field.in_result and not self.fields and field.kind not in SILENT:
            self._leave_out(["uncalculated field"], field.instruction)

    def _equation(self, equation: Element) -> None:
        for change in equation.iter():
            if change.tag in ("del", "moveFrom"):
                self.document.note_deletion(change)
        if text := latex(equation).strip():
            self._add(f"${text}$")

    def _drawing(self, drawing: Element) -> None:
        self._leave_out(drawings.kinds(drawing), drawings.description(drawing))
        for element in drawings.contents(drawing):
            if element.tag == "txbxContent":
                # A heading in a box is not the heading of the text that follows the box.
                self.asides += [Line(line.text) for line in self.part.lines_in(element)]
            elif element.tag == "textpath" and (text := element.get("string")):
                self.asides.append(Line(text))
            elif element.tag == "relIds" and (data := self.part.relationships.get(element.get("dm", ""))):
                self.asides += self.document.diagram_lines(data.target)

    def _leave_out(self, kinds: list[str], description: str) -> None:
        self.document.left_out.update(kinds)
        if kinds and (description or kinds != ["shape"]):  # Lines and frames are mostly decoration.
            self._add(placeholder(kinds[0], description))


def _position(text: str, formatting: Format) -> str:
    """Say whether text is a superscript or a subscript. Figures that were only shifted up or down count too."""
    if (position := formatting.get("vertAlign", "")) in ("superscript", "subscript"):
        return position
    shift = integer(formatting.get("position"), 0)
    if abs(shift) < RAISED_HALF_POINTS or text.strip().strip(FIGURES):
        return ""
    return "superscript" if shift > 0 else "subscript"
