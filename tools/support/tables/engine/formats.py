"""Finds what calamine does not report about a sheet: how its numbers are shown, and which formulas have no result."""

import io
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from xml.etree import ElementTree
from zipfile import ZipFile

BLOCK_BYTES = 1_000_000
PERCENT = -1
BUILT_IN = {"9": "0%", "10": "0.00%"}
ODF = "{urn:oasis:names:tc:opendocument:xmlns:%s:1.0}"
TABLE, OFFICE = ODF % "table", ODF % "office"


@dataclass
class Formats:
    """`shown` has, by column and row, PERCENT or the number of digits to which a cell is padded with zeros."""

    shown: dict[int, dict[int, int]] = field(default_factory=lambda: defaultdict(dict))
    merged: list[tuple[tuple[int, int], tuple[int, int]]] = field(default_factory=list)  # Only for ODS.
    uncalculated: int = 0


def _meaning(code: str) -> int:
    """Return PERCENT, the width of a format such as a postcode's 00000, or 0. A quoted % is only a suffix."""
    if "%" in re.sub(r'"[^"]*"|[\\_*].|\[[^]]*\]', "", code):
        return PERCENT
    return len(code) if re.fullmatch("00+", code) else 0


def of_xlsx(path: Path) -> dict[str, Formats]:
    """Return each sheet's formats by its name, as `of_xls` and `of_ods` do."""
    with ZipFile(path) as archive:
        styles = _xlsx_styles(archive)
        return {name: _scan(archive, part, styles) for name, part in _xlsx_parts(archive).items()}


def of_xls(path: Path) -> dict[str, Formats]:
    try:
        return _of_xls(path)
    except MemoryError:
        raise
    except Exception as error:  # xlrd meets damage with errors of many kinds, assertions among them.
        raise ValueError(f"its number formats cannot be read: {error}") from None


def _of_xls(path: Path) -> dict[str, Formats]:
    import xlrd

    sheets: dict[str, Formats] = defaultdict(Formats)
    with xlrd.open_workbook(path, io.StringIO(), formatting_info=True, on_demand=True, ragged_rows=True) as book:
        codes = {key: form.format_str or "" for key, form in book.format_map.items()}
        styles = [_meaning(codes.get(style.format_key, "")) for style in book.xf_list]
        for sheet in book if any(styles) else ():
            for row in range(sheet.nrows):
                for column in range(sheet.row_len(row)):
                    if meaning := styles[sheet.cell_xf_index(row, column)]:
                        sheets[sheet.name].shown[column][row] = meaning
            book.unload_sheet(sheet.name)
    return sheets


def of_ods(path: Path) -> dict[str, Formats]:
    sheets, formats, top = {}, Formats(), 0
    with ZipFile(path) as archive, archive.open("content.xml") as content:
        for _, element in ElementTree.iterparse(content):
            if element.tag == f"{TABLE}table":
                sheets[element.get(f"{TABLE}name", "")], formats, top = formats, Formats(), 0
            elif element.tag == f"{TABLE}table-row":
                rows = range(top, top := top + int(element.get(f"{TABLE}number-rows-repeated", 1)))
                for column, cell in _ods_cells(element):
                    _add_ods_cell(formats, cell, rows, column)
                element.clear()
    return sheets


def _ods_cells(row: ElementTree.Element) -> Iterator[tuple[int, ElementTree.Element]]:
    """Yield the cells that hold something, with their columns. Equal neighbours are stored once."""
    left = 0
    for cell in row:
        columns = range(left, left := left + int(cell.get(f"{TABLE}number-columns-repeated", 1)))
        if cell.get(f"{OFFICE}value-type"):
            yield from ((column, cell) for column in columns)


def _add_ods_cell(formats: Formats, cell: ElementTree.Element, rows: range, column: int) -> None:
    if cell.get(f"{OFFICE}value-type") == "percentage":
        formats.shown[column] |= dict.fromkeys(rows, PERCENT)
    elif re.fullmatch(r"0\d+", text := "".join(cell.itertext()).strip()):
        formats.shown[column] |= dict.fromkeys(rows, len(text))
    if (height := int(cell.get(f"{TABLE}number-rows-spanned", 1))) > 1:
        formats.merged.append(((rows[0], column), (rows[0] + height - 1, column)))


def _xlsx_parts(archive: ZipFile) -> dict[str, str]:
    """Map each sheet's name to its file in the archive."""
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    targets = {link.get("Id"): posixpath.join("/xl", link.get("Target", ""))[1:] for link in links}
    sheets = ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind("{*}sheets/{*}sheet")
    return {s.get("name", ""): targets[link] for s in sheets for key, link in s.items() if key.endswith("}id") and link}


def _xlsx_styles(archive: ZipFile) -> dict[bytes, int]:
    """Map the number of each style that matters to its meaning."""
    if "xl/styles.xml" not in archive.namelist():
        return {}
    styles = ElementTree.fromstring(archive.read("xl/styles.xml"))
    own = {form.get("numFmtId", ""): form.get("formatCode", "") for form in styles.iterfind("{*}numFmts/{*}numFmt")}
    codes = BUILT_IN | own
    used = (_meaning(codes.get(style.get("numFmtId", ""), "")) for style in styles.iterfind("{*}cellXfs/{*}xf"))
    return {b"%d" % at: meaning for at, meaning in enumerate(used) if meaning}


def _scan(archive: ZipFile, part: str, styles: dict[bytes, int]) -> Formats:
    """Search a sheet's XML with patterns, which is many times faster than parsing it."""
    styled = re.compile(rb' r="([A-Z]+)(\d+)"[^>]*? s="(%b)"' % b"|".join(styles))
    formats, rest = Formats(), b""
    with archive.open(part) as stream:
        while block := stream.read(BLOCK_BYTES):
            xml, _, rest = (rest + block).rpartition(b"row>")
            if b"<f" in xml:
                # An empty result is a true one only in a cell of the type "str".
                empty = re.findall(rb'(?<!t="str")><f\b[^<]*(?:</f>)?(?:<v ?/>|<v></v>)?</c>', xml)
                formats.uncalculated += len(empty)
            for letters, row, style in styled.findall(xml) if styles else ():
                formats.shown[_column(letters)][int(row) - 1] = styles[style]
    return formats


@cache
def _column(letters: bytes) -> int:
    number = 0
    for letter in letters:
        number = number * 26 + letter - ord("A") + 1
    return number - 1
