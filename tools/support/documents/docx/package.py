"""Opens the XML parts of a Word file. They are read piece by piece, since a whole tree takes far more memory."""

import posixpath
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import unquote
from xml.etree.ElementTree import Element, ParseError, TreeBuilder, XMLParser
from zipfile import ZipFile

from vitrina import ToolError
from vitrina.agent.hosting.limits import MB

XML_BYTES = 20 * MB
PIECE_BYTES = 4 * MB  # One paragraph's or row's XML. Its tree takes some twenty times this in memory.
CHUNK_BYTES = 2**16
DEPTH = 200
CONTAINERS = frozenset(["body", "tbl", "sdt", "sdtContent", "customXml", "ptLst"])


class Relationship(NamedTuple):
    kind: str
    target: str  # A part's name, or a link's address.


class Package:
    def __init__(self, archive: ZipFile) -> None:
        self.archive = archive
        self.members = {name.replace("\\", "/").lower(): name for name in archive.namelist()}
        self.room = XML_BYTES

    def pieces(self, part: str) -> Iterator[Element]:
        """Yield the children of a part's root, in the way of `unwrapped`. A missing part has none.

        Names have no namespace, so Strict and Transitional files look alike.
        """
        if part.lower() not in self.members:
            return
        parser, pending = XMLParser(target=(builder := _Builder())), 0
        with self.archive.open(self.members[part.lower()]) as file:
            while chunk := file.read(CHUNK_BYTES):
                self.room -= len(chunk)
                if self.room < 0:
                    raise ToolError(f"Its text and formatting unpack to over {XML_BYTES // MB} MB. Save it as a PDF.")
                parser.feed(chunk)
                pending = 0 if builder.finished else pending + len(chunk)
                if pending > PIECE_BYTES:
                    raise ToolError(
                        f"One paragraph or table row unpacks to over {PIECE_BYTES // MB} MB. Save it as a PDF."
                    )
                yield from builder.finished
                builder.finished.clear()
        parser.close()
        yield from builder.finished

    def relationships(self, part: str) -> dict[str, Relationship]:
        """Return what a part refers to, by id. The part "" is the file as a whole."""
        folder, name = posixpath.split(part)
        found = {}
        for element in self.pieces(posixpath.join(folder, "_rels", f"{name}.rels")):
            target = element.get("Target", "")
            if element.get("TargetMode") != "External":
                target = posixpath.normpath(posixpath.join(folder, unquote(target))).lstrip("/")
            found[element.get("Id", "")] = Relationship(posixpath.basename(element.get("Type", "")), target)
        return found


def unwrapped(parent: Element) -> Iterator[Element]:
    """Yield an element's children. A container, such as a table, is followed by its own children."""
    for child in parent:
        yield child
        if child.tag in CONTAINERS:
            yield from unwrapped(child)


def values(properties: Element | None) -> dict[str, str]:
    """Return each property's value by name. A switch that is on may have no value, and then gets "1"."""
    return {} if properties is None else {child.tag: child.get("val", "1") for child in properties}


def is_on(value: str | None) -> bool:
    return value not in (None, "0", "false", "off")


class _Builder:
    """Receives the parser's events, and builds one small tree at a time."""

    def __init__(self) -> None:
        self.finished: list[Element] = []
        self.tree = TreeBuilder()
        self.depth = 0  # Within the tree that is being built.
        self.at_root = True

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        tag = _local(tag)
        if self.at_root:
            self.at_root = False
        elif not self.depth and tag in CONTAINERS:
            self.finished.append(Element(tag))
        elif self.depth < DEPTH:
            self.depth += 1
            self.tree.start(tag, {_local(name): value for name, value in attributes.items()} if attributes else {})
        else:
            raise ParseError("The XML is nested too deeply.")

    def data(self, text: str) -> None:
        if self.depth:
            self.tree.data(text)

    def end(self, tag: str) -> None:
        if self.depth:
            element = self.tree.end(_local(tag))
            self.depth -= 1
            if not self.depth:
                self.finished.append(element)
                self.tree = TreeBuilder()

    def doctype(self, *_: str) -> None:
        raise ParseError("Word allows no document type, whose entities could expand to any size.")


@lru_cache(maxsize=1000)
def _local(name: str) -> str:
    return name.rpartition("}")[2]
