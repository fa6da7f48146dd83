"""Reads the sheets of an XLSX, XLS or ODS file as they look on screen."""

import shutil
from collections import defaultdict
from collections.abc import Iterator
from datetime import timedelta
from pathlib import Path
from typing import Any
from xml.etree import ElementTree
from zipfile import ZipFile

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    PasswordError,
    SheetMetadata,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from vitrina import ToolError

from .formats import PERCENT, Formats, of_ods, of_xls, of_xlsx
from .sheet import NATIVE, Sheet, native

FORMATS = {"xlsx": of_xlsx, "xls": of_xls, "ods": of_ods}
DAMAGED = "It is damaged, too spread out, or no workbook ({}). Save it again as XLSX."


def read(path: Path, form: str, scratch: Path) -> Iterator[Sheet]:
    """Yield each sheet. `form` is a key of FORMATS, and `scratch` a folder for temporary files."""
    try:
        with _open(path, form, scratch / f"book.{form}") as book:
            found = FORMATS[form](path)
            for about in book.sheets_metadata:
                if about.typ == SheetTypeEnum.WorkSheet:
                    yield _sheet(book, about, found.pop(about.name, Formats()), form)
    except PasswordError:
        raise ToolError("It is locked with a password. Save a copy without one.") from None
    except (CalamineError, ElementTree.ParseError, KeyError, ValueError) as error:
        raise ToolError(DAMAGED.format(error)) from None


def _sheet(book: CalamineWorkbook, about: SheetMetadata, formats: Formats, form: str) -> Sheet:
    """Only the sheet's `rows` hold on to its cells, so their memory is freed once they have been read."""
    warnings = [] if about.visible == SheetVisibleEnum.Visible else ["The sheet is hidden."]
    if formats.uncalculated:
        warnings.append(
            f"{formats.uncalculated} formula(s) have no saved result and are NULL. "
            "Open the file in a spreadsheet program and save it again."
        )
    cells = book.get_sheet_by_name(about.name, load_merged_cells=form != "ods")
    if form != "ods":
        formats.merged = cells.merged_cell_ranges
    notes: list[str] = []
    return Sheet(about.name, _rows(cells, formats, notes), notes, warnings)


def _open(path: Path, form: str, copy: Path) -> CalamineWorkbook:
    """Open a copy with the right extension, which calamine goes by. It refuses some sound zips until repacked."""
    shutil.copyfile(path, copy)
    try:
        return CalamineWorkbook.from_path(copy)
    except CalamineError:
        if form == "xls":
            if _is_locked_xlsx(path):
                raise PasswordError from None
            raise
    with ZipFile(path) as source, ZipFile(copy, "w") as target:
        for name in dict.fromkeys(source.namelist()):
            with source.open(name) as member, target.open(name, "w") as written:
                shutil.copyfileobj(member, written)
    return CalamineWorkbook.from_path(copy)


def _is_locked_xlsx(path: Path) -> bool:
    """Excel wraps a locked XLSX in the container that XLS files have."""
    return "EncryptedPackage".encode("utf-16-le") in path.read_bytes()


def _rows(cells: CalamineSheet, formats: Formats, notes: list[str]) -> Iterator[list[str]]:
    if cells.start is None:
        return
    left = cells.start[1]
    merged = defaultdict(list)
    for (top, column), (bottom, _) in formats.merged:
        for at in range(top + 1, min(bottom, cells.total_height) + 1):
            merged[at].append(column - left)
    shown = [(column - left, rows) for column, rows in formats.shown.items() if 0 <= column - left < cells.width]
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
        for column, meanings in shown:
            if at in meanings and type(values[column]) in (int, float):
                if meanings[at] == PERCENT:
                    row[column] = f"{NATIVE}{values[column] * 100:.15g}%"
                elif row[column].isdigit():
                    row[column] = row[column].zfill(meanings[at])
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
