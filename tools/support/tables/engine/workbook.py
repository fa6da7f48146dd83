"""Reads the sheets of an XLSX file as they look on screen."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator
from datetime import timedelta
from pathlib import Path
from typing import Any
from xml.etree import ElementTree
from zipfile import ZipFile

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, CellError, SheetTypeEnum, SheetVisibleEnum

from vitrina import ToolError

from .sheet import Sheet, native

BLOCK_BYTES = 1_000_000
DAMAGED = "It is damaged, too spread out, or no Excel workbook ({}). Save it again as XLSX."


def read(path: Path) -> Iterator[Sheet]:
    try:
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book, ZipFile(path) as archive:
            parts, paddings = _parts(archive), _paddings(archive)
            for about in book.sheets_metadata:
                if about.typ == SheetTypeEnum.WorkSheet:
                    notes = [] if about.visible == SheetVisibleEnum.Visible else ["The sheet is hidden."]
                    digits, uncalculated = _scan(archive, parts[about.name], paddings)
                    if uncalculated:
                        notes.append(
                            f"{uncalculated} formula(s) have no saved result and are NULL. "
                            "Open the file in a spreadsheet program and save it again."
                        )
                    rows = _rows(book.get_sheet_by_name(about.name, load_merged_cells=True), digits, notes)
                    yield Sheet(about.name, rows, notes)
    except (CalamineError, ElementTree.ParseError, KeyError) as error:
        raise ToolError(DAMAGED.format(error)) from None


def _rows(cells: CalamineSheet, digits: dict[int, dict[int, int]], notes: list[str]) -> Iterator[list[str]]:
    if cells.start is None:
        return
    left = cells.start[1]
    merged = defaultdict(list)
    for (top, column), (bottom, _) in cells.merged_cell_ranges:
        for at in range(top + 1, min(bottom, cells.total_height) + 1):
            merged[at].append(column - left)
    above: list[Any] = []
    repeated = 0
    rows: Iterator[list[Any]] = cells.iter_rows(preserve_errors=True)
    for at, values in enumerate(rows):
        for column in merged.get(at, ()):
            # A merged label holds for each of its rows. A merged number would be counted twice.
            if 0 <= column < len(above) and above[column] and not isinstance(above[column], int | float):
                values[column] = above[column]
                repeated += 1
        row = [value if type(value) is str else _text(value) for value in values]
        for column, width in digits.get(at, {}).items():
            if 0 <= column - left < len(row) and row[column - left].isdigit():
                row[column - left] = row[column - left].zfill(width)
        above = values
        yield row
    if repeated:
        notes.append("Labels merged over several rows are repeated in each.")


def _text(value: object) -> str:
    if type(value) is float:
        return native(value)
    if isinstance(value, CellError):
        return value.value
    if isinstance(value, timedelta):
        minutes, seconds = divmod(round(abs(value.total_seconds())), 60)
        return f"{'-' if value.days < 0 else ''}{minutes // 60}:{minutes % 60:02}:{seconds:02}"
    return str(value)


# Calamine reports neither formats nor formulas, so the functions below look for them in the XML.


def _parts(archive: ZipFile) -> dict[str, str]:
    """Map each sheet's name to its file in the archive."""
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    targets = {link.get("Id"): posixpath.join("/xl", link.get("Target", ""))[1:] for link in links}
    sheets = ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind("{*}sheets/{*}sheet")
    return {s.get("name", ""): targets[link] for s in sheets for key, link in s.items() if key.endswith("}id")}


def _paddings(archive: ZipFile) -> dict[bytes, int]:
    """Find the styles that pad a number with zeros, as postcodes have, and to how many digits."""
    if "xl/styles.xml" not in archive.namelist():
        return {}
    styles = ElementTree.fromstring(archive.read("xl/styles.xml"))
    codes = {form.get("numFmtId"): form.get("formatCode", "") for form in styles.iterfind("{*}numFmts/{*}numFmt")}
    used = (codes.get(style.get("numFmtId"), "") for style in styles.iterfind("{*}cellXfs/{*}xf"))
    return {b"%d" % at: len(code) for at, code in enumerate(used) if re.fullmatch("00+", code)}


def _scan(archive: ZipFile, part: str, paddings: dict[bytes, int]) -> tuple[dict[int, dict[int, int]], int]:
    """Return the padded cells' widths by row and column, and the number of formulas without a result."""
    padded = re.compile(rb'<c r="([A-Z]+)(\d+)"[^>]* s="(%b)"' % b"|".join(paddings))
    digits: dict[int, dict[int, int]] = defaultdict(dict)
    uncalculated, rest = 0, b""
    with archive.open(part) as stream:
        while block := stream.read(BLOCK_BYTES):
            xml, _, rest = (rest + block).rpartition(b"</row>")
            if b"<f" in xml:
                # An empty result is a true one only in a cell of the type "str".
                uncalculated += len(re.findall(rb'(?<!t="str")><f\b[^<]*(?:</f>)?(?:<v ?/>|<v></v>)?</c>', xml))
            for letters, row, style in padded.findall(xml) if paddings else ():
                column = sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters)))
                digits[int(row) - 1][column - 1] = paddings[style]
    return digits, uncalculated
