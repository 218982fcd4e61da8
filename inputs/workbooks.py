"""The cells of an .xlsx workbook, as text."""

import datetime
import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from inputs.errors import BadInput
from inputs.locations import Location
from inputs.text import MEGABYTE

if TYPE_CHECKING:
    from python_calamine import CalamineSheet

ZIP = b"PK\x03\x04"
# The container of .xls, and of an .xlsx that has a password.
COMPOUND = b"\xd0\xcf\x11\xe0"
MOST_CELLS = 10_000_000
FILLED_CELL = re.compile(rb"""<(?:\w+:)?c\s[^<>]*?\br=["']([A-Za-z]{1,9})(\d{1,12})["'][^<>/]*>""")


@contextmanager
def opened_zip(path: Location, data: bytes) -> Iterator[zipfile.ZipFile]:
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            yield archive
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError) as error:
        raise BadInput(f"{path} is damaged or incomplete ({error}). Save it again.") from error


def read_sheets(path: Location, data: bytes, *, limit_mb: int) -> dict[str, list[list[str]]]:
    """The rows of each visible sheet, from its first row and column."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    if data.startswith(COMPOUND):
        raise BadInput(f"{path} is an .xls file, or has a password. Save it as plain .xlsx.")
    _ensure_small(path, data, limit_mb)
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        return {
            one.name: _cells(book.get_sheet_by_name(one.name, load_merged_cells=True))
            for one in book.sheets_metadata
            if one.typ == SheetTypeEnum.WorkSheet and one.visible == SheetVisibleEnum.Visible
        }
    except CalamineError as error:
        raise BadInput(f"{path} is not a whole .xlsx workbook ({error}). Save it again.") from error


def _ensure_small(path: Location, data: bytes, limit_mb: int) -> None:
    """Calamine holds a sheet as a full rectangle, so one far cell could take all the memory."""
    with opened_zip(path, data) as archive:
        if sum(member.file_size for member in archive.infolist()) > limit_mb * MEGABYTE:
            raise BadInput(f"{path} unpacks to more than the limit of {limit_mb} MB.")
        if "xl/workbook.xml" not in archive.namelist():
            raise BadInput(f"{path} is not an .xlsx workbook. Save it as .xlsx or as CSV.")
        cells = 0
        for member in archive.infolist():
            columns, height = set(), 0
            for cell in FILLED_CELL.finditer(archive.read(member)):
                columns.add(cell[1].upper())
                height = max(height, int(cell[2]))
            cells += height * max(map(_column_number, columns), default=0)
    if cells > MOST_CELLS:
        raise BadInput(
            f"{path} spans more than the limit of {MOST_CELLS:,} cells. "
            "Delete what lies far below the table or far to its right."
        )


def _column_number(letters: bytes) -> int:
    number = 0
    for letter in letters:
        number = number * 26 + letter - ord("A") + 1
    return number


def _cells(sheet: "CalamineSheet") -> list[list[str]]:
    stored = sheet.to_python(skip_empty_area=False, preserve_errors=True)
    rows = [[_text(cell) for cell in row] for row in stored]
    # A cell that is merged downwards speaks for each of its rows.
    for (top, left), (bottom, _) in sheet.merged_cell_ranges or ():
        for row in rows[top + 1 : bottom + 1]:
            row[left : left + 1] = rows[top][left : left + 1]
    return rows


def _text(cell: object) -> str:
    match cell:
        case bool():
            return str(cell).upper()
        case float():
            # A spreadsheet shows 15 digits, and stores a whole number as a float.
            return f"{cell:.15g}"
        case datetime.timedelta():
            return f"{cell.total_seconds():.15g}"
    return str(getattr(cell, "value", cell)).strip()
