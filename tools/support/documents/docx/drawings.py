"""Finds what a drawing holds: text, which is kept, and pictures, charts and the like, which can only be named."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element

KINDS = {"chart": "chart", "relIds": "SmartArt layout", "pic": "picture", "imagedata": "picture"}
WITH_TEXT = ("txbxContent", "textpath")  # A text box, and WordArt or a watermark.


def contents(drawing: Element) -> Iterator[Element]:
    """Yield the elements that hold text or are one of the KINDS, but none from within them."""
    for child in drawing:
        if child.tag in KINDS or child.tag in WITH_TEXT:
            yield child
        elif child.tag != "Fallback":
            yield from contents(child)


def kinds(drawing: Element) -> list[str]:
    """Name each thing in the drawing that text cannot show."""
    if drawing.tag == "object" or drawing.find("OLEObject") is not None:
        return ["embedded object"]  # Its picture is only a preview.
    inside = list(contents(drawing))
    is_rule = any("hr" in shape.attrib for shape in drawing)
    if not inside and not is_rule:
        return ["shape"]
    return [KINDS[element.tag] for element in inside if element.tag in KINDS]


def description(drawing: Element) -> str:
    """Return the drawing's alternative text."""
    about = drawing.find("*/docPr")
    if about is not None:
        return about.get("descr") or about.get("title", "")
    return next((shape.attrib["alt"] for shape in drawing if "alt" in shape.attrib), "")
