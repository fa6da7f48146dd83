"""Works out a paragraph's or a run's formatting, from its own properties and the styles that it inherits."""

import re
from collections.abc import Iterable
from xml.etree.ElementTree import Element

from vitrina.tools.support.documents.docx.package import values
from vitrina.tools.support.documents.notation import integer

Format = dict[str, str]

MEANINGFUL = frozenset(["outlineLvl", "numId", "ilvl", "vertAlign", "position", "strike", "dstrike", "vanish"])
# Word saves its own headings under their English names in every language. Other programs may translate them.
HEADING = re.compile(r"(?:heading|t[íi]tulo|t[íi]tol|titolo|titre|encabezado|überschrift|kop) ?([1-9])", re.IGNORECASE)
GENERATIONS = 20  # Styles can be based on each other in a circle.


class Styles:
    def __init__(self, elements: Iterable[Element]) -> None:
        self.own: dict[str, Format] = {}
        self.parents: dict[str, str] = {}
        self.resolved: dict[str, Format] = {}
        for element in elements:
            if style := element.get("styleId"):
                about = values(element)
                formatting = _properties(element.find("pPr")) | _properties(element.find("rPr"))
                self.own[style] = _heading(about.get("name", style)) | formatting
                self.parents[style] = about.get("basedOn", "")

    def named(self, style: str) -> Format:
        """Return a style's formatting, with all that it inherits."""
        if style not in self.resolved:
            found: Format = {}
            ancestor = style
            for _ in range(GENERATIONS):
                found = self.own.get(ancestor, _heading(ancestor)) | found
                if not (ancestor := self.parents.get(ancestor, "")):
                    break
            self.resolved[style] = found
        return self.resolved[style]

    def of_paragraph(self, properties: Element | None) -> Format:
        style = values(properties).get("pStyle", "")
        return self.named(style) | _properties(properties) | {"style": style}

    def of_run(self, properties: Element | None, paragraph: Format) -> Format:
        if properties is None:
            return paragraph
        return paragraph | self.named(values(properties).get("rStyle", "")) | _properties(properties)


def heading_level(paragraph: Format) -> int:
    """Return a heading's level from 1 to 9, or 0 for body text."""
    level = integer(paragraph.get("outlineLvl"), 9)
    return level + 1 if 0 <= level < 9 else 0


def _heading(name: str) -> Format:
    match = HEADING.fullmatch(name)
    return {"outlineLvl": str(int(match[1]) - 1)} if match else {}


def _properties(element: Element | None) -> Format:
    """Return those properties that can change what text means."""
    found = {}
    for child in () if element is None else element:
        if child.tag in MEANINGFUL:
            found[child.tag] = child.get("val", "1")
        elif child.tag == "numPr":
            found |= _properties(child)
        elif child.tag == "framePr":
            found["dropCap"] = child.get("dropCap", "none")
        elif child.tag == "rFonts" and "ascii" in child.attrib:
            found["font"] = child.attrib["ascii"]
    return found
