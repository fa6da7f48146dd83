"""What all parts of one Word file share: its styles, its notes, and the record of what was left out."""

from collections import Counter
from xml.etree.ElementTree import Element, ParseError

from vitrina.tools.support.documents.docx.numbering import Numbering, numeral
from vitrina.tools.support.documents.docx.package import Package, is_on, values
from vitrina.tools.support.documents.docx.styles import Styles
from vitrina.tools.support.documents.notation import DELETED, Budget, Line, integer

NOTE_NUMERALS = {"footnote": "decimal", "endnote": "lowerRoman"}


class Document:
    def __init__(self, package: Package) -> None:
        self.package = package
        self.main = dict(package.relationships("").values()).get("officeDocument", "word/document.xml")
        if self.main.lower() not in package.members:
            raise ParseError("The main part is missing.")
        self.parts = dict(package.relationships(self.main).values())
        self.styles = Styles(package.pieces(self.part("styles")))
        self.numbering = Numbering(package.pieces(self.part("numbering")), self.styles)
        wanted = ("evenAndOddHeaders", "footnotePr", "endnotePr")
        self.settings = {item.tag: item for item in package.pieces(self.part("settings")) if item.tag in wanted}
        self.notes: dict[tuple[str, str], tuple[str, str]] = {}  # By kind and id, the author and the text.
        self.notes_taken: Counter[str] = Counter()
        self.left_out: Counter[str] = Counter()
        self.tracked = False  # Whether it has tracked changes.
        self.budget = Budget()

    def part(self, kind: str) -> str:
        """Return the name of the part that holds, for example, the "styles"."""
        return self.parts.get(kind, f"word/{kind}.xml")

    def note_deletion(self, deleted: Element) -> None:
        """Record a tracked deletion. Moved text is not lost, since it is read in its new place."""
        self.tracked = True
        if deleted.tag != "moveFrom":
            self.left_out[DELETED] += 1

    def take_note(self, reference: Element) -> tuple[str, list[Line]]:
        """Return the marker for a footnote, an endnote or a comment, and the line to write after its paragraph."""
        kind = reference.tag.removesuffix("Reference")
        author, text = self.notes.pop((kind, reference.get("id", "")), ("", ""))
        if kind == "comment":
            return "", [Line(f"[Comment by {author or 'a reader'}: {text}]")] if text else []
        if is_on(reference.get("customMarkFollows")):  # Its mark is ordinary text, here and in the note.
            return "", [Line(f"[^]: {text}")] if text else []
        rules = values(self.settings.get(f"{kind}Pr"))
        number = integer(rules.get("numStart"), 1) + self.notes_taken[kind]
        self.notes_taken[kind] += 1
        label = numeral(number, rules.get("numFmt", NOTE_NUMERALS[kind]))
        marker = f"[^{label}]" if kind == "footnote" else f"[^end {label}]"
        return marker, [Line(f"{marker}: {text}")] if text else []

    def diagram_lines(self, part: str) -> list[Line]:
        """Return the text in each box of a SmartArt diagram."""
        boxes = (point.findall("t/p") for point in self.package.pieces(part))
        texts = (" ".join("".join(line.itertext()).strip() for line in box).strip() for box in boxes)
        return [Line(f"- {text}") for text in texts if text]
