"""CSV and .xlsx as people save them: any separator or letter case, a title row, blank rows."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice, pairwise, zip_longest
from types import MappingProxyType
from typing import NamedTuple
from unicodedata import normalize

from inputs.errors import BadInput
from inputs.locations import Location
from inputs.text import decode, name_key, read_bytes
from inputs.workbooks import COMPOUND, ZIP, read_sheets

LIMIT_MB = 200
SEPARATORS = ",;\t"
HEADER_WITHIN_ROWS = 10
DITTO = '"'
ABOUT_QUOTES = 'Remove the stray ", or write out the value that a ditto mark stands for.'


@dataclass(frozen=True)
class Row:
    path: Location
    line: int
    cells: dict[str, str]
    sheet: str = ""
    # What `line` counts.
    unit: str = "line"

    def __getitem__(self, column: str) -> str:
        return self.cells.get(column, "")

    @property
    def place(self) -> str:
        return f"{self.unit} {self.line}" + (f" of the sheet {self.sheet}" if self.sheet else "")

    def with_cells(self, cells: Mapping[str, str]) -> "Row":
        return replace(self, cells={**self.cells, **cells})

    def error(self, cause: str) -> BadInput:
        return BadInput(f"{self.path}, {self.place}: {cause}")

    def seconds(self, column: str) -> float | None:
        """The cell as a number, with or without its unit, or as m:ss or h:mm:ss."""
        if not self[column]:
            return None
        written = name_key(self[column])
        if with_unit := re.fullmatch(r"(\d+(?:[.,]\d+)?)(?:s|secs?|seconds?)", written):
            return float(with_unit[1].replace(",", "."))
        if clock := re.fullmatch(r"(?:(\d+):)?(\d+):([0-5]\d(?:[.,]\d+)?)", written):
            hours, minutes, seconds = (float(n.replace(",", ".")) for n in clock.groups("0"))
            return hours * 3600 + minutes * 60 + seconds
        return self.number(column)

    def number(self, column: str) -> float | None:
        """The cell as a number, written with a decimal point or comma; None when it is empty."""
        if not self[column]:
            return None
        try:
            return float(normalize("NFKC", self[column]).replace(",", "."))
        except ValueError:
            raise self.error(f"{column} is {self[column]!r}, which is not a number.") from None


def column_name(heading: str) -> str:
    return re.sub(r"[\s-]+", "_", heading.strip().lower().rstrip("?: "))


class _Record(NamedTuple):
    """One row as the file holds it. A quoted cell can spread it over several lines."""

    line: int
    cells: list[str]
    lines: list[str]


class _Unreadable(BadInput):
    """The text is not CSV with this separator."""


def read_table(
    path: Location, *, required: Sequence[str], synonyms: Mapping[str, str] = MappingProxyType({})
) -> list[Row]:
    """The rows under the first header that has every required column."""
    data = read_bytes(path, limit_mb=LIMIT_MB)
    return parse_table(path, data, required=required, synonyms=synonyms, stand_ins={})


def parse_table(
    path: Location,
    data: bytes,
    *,
    required: Sequence[str],
    synonyms: Mapping[str, str],
    stand_ins: Mapping[str, Sequence[str]],
) -> list[Row]:
    """As `read_table`. A workbook gives the rows of every sheet that has such a header.

    `stand_ins` lists the columns that will do for a required one. They keep their own names.
    """
    wanted = [stand_ins.get(name, [name]) for name in required]
    if data.startswith((ZIP, COMPOUND)):
        tables = []
        for sheet, rows in read_sheets(path, data, limit_mb=LIMIT_MB).items():
            filled = (_Record(line, row, []) for line, row in enumerate(rows, 1) if any(row))
            if found := _header(filled, wanted, synonyms):
                tables.append(_Table(path, "", *found, sheet).rows(filled))
        if tables:
            return [row for table in tables for row in table]
    else:
        text = decode(path, data)
        for separator in SEPARATORS:
            records = _records(path, text, separator)
            if found := _header(records, wanted, synonyms):
                return _Table(path, separator, *found).rows(records)
    raise BadInput(f"{path} needs a header row with the columns {', '.join(required)}.")


def _records(path: Location, text: str, separator: str) -> Iterator[_Record]:
    lines = io.StringIO(text, newline=None).readlines()
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    done = 0
    try:
        for cells in reader:
            if any(cell.strip() for cell in cells):
                stripped = [cell.strip() for cell in cells]
                yield _Record(done + 1, stripped, lines[done : reader.line_num])
            done = reader.line_num
    except csv.Error as error:
        raise _Unreadable(
            f"{path}, line {done + 1}: cannot read a quoted cell ({error}). {ABOUT_QUOTES}"
        ) from error


def _header(
    records: Iterator[_Record], wanted: Sequence[Sequence[str]], synonyms: Mapping[str, str]
) -> tuple[_Record, list[str], list[str]] | None:
    """The header's record, its columns and the wanted ones, if it is among the first records."""
    with suppress(_Unreadable):
        for record in islice(records, HEADER_WITHIN_ROWS):
            names = [synonyms.get(name, name) for name in map(column_name, record.cells)]
            found = [next((one for one in some if one in names), "") for some in wanted]
            if all(found):
                return record, names, found
    return None


@dataclass(frozen=True)
class _Table:
    path: Location
    separator: str
    header: _Record
    columns: list[str]
    required: Sequence[str]
    sheet: str = ""

    def rows(self, records: Iterator[_Record]) -> list[Row]:
        if repeated := [name for name, n in Counter(self.columns).items() if name and n > 1]:
            raise BadInput(f"{self.path} has two columns named {repeated[0]}.")
        rows, narrowest = [], len(self.columns)
        spread = [self.header] if len(self.header.lines) > 1 else []
        for record in records:
            rows.append(self._row(record))
            narrowest = min(narrowest, len(record.cells))
            if len(record.lines) > 1:
                spread.append(record)
        if spread:
            self._refuse_quoted_rows(spread, rows, max(narrowest, 2))
        return rows

    def _row(self, record: _Record) -> Row:
        cells, width = record.cells, len(self.columns)
        named = {
            name: cell for name, cell in zip_longest(self.columns, cells, fillvalue="") if name
        }
        row = Row(self.path, record.line, named, self.sheet, "row" if self.sheet else "line")
        if any(cells[width:]):
            raise row.error(
                f"{len(cells)} cells under {width} columns. "
                "Put quotes around a cell that holds the separator."
            )
        if len(cells) < width and self._has_adjacent_dittos(record):
            raise row.error(f"two lone quotes join two cells into one. {ABOUT_QUOTES}")
        return row

    def _has_adjacent_dittos(self, record: _Record) -> bool:
        line = record.lines[0]
        return DITTO in line and (DITTO, DITTO) in pairwise(self._split(line))

    def _refuse_quoted_rows(self, spread: list[_Record], rows: list[Row], narrowest: int) -> None:
        """Raise if a quoted cell holds lines that are rows of this table.

        Two stray quotes make valid CSV, so only its content tells such a cell from a long note.
        """
        keys = [
            _Key.of(self.columns.index(name), [row[name] for row in rows]) for name in self.required
        ]
        for record in spread:
            first, *others = map(self._split, record.lines)
            if not _fills(first, keys):
                continue
            for line, cells in enumerate(others, record.line + 1):
                if len(cells) >= narrowest and _fills(cells, keys) and _is_like(cells, keys):
                    raise BadInput(
                        f"{self.path}, line {record.line}: a quote opens a cell that takes in "
                        f"line {line}, which reads as a row of its own. {ABOUT_QUOTES}"
                    )

    def _split(self, line: str) -> list[str]:
        """A line's cells, if quotes meant nothing."""
        return [cell.strip() for cell in line.split(self.separator)]


class _Key(NamedTuple):
    """A required column, and what its cells look like."""

    position: int
    recurring: set[str]
    shapes: set[tuple[bool, bool]]

    @classmethod
    def of(cls, position: int, cells: list[str]) -> "_Key":
        recurring = {_recurring(cell) for cell in cells if not _recurring(cell).isdigit()} - {""}
        return cls(position, recurring, set(map(_shape, cells)))


def _fills(cells: list[str], keys: list[_Key]) -> bool:
    return all(key.position < len(cells) and cells[key.position] for key in keys)


def _is_like(cells: list[str], keys: list[_Key]) -> bool:
    """Whether a line has a ditto mark, or its required cells resemble those of other rows."""
    return (
        DITTO in cells
        or any(_recurring(cells[key.position]) in key.recurring for key in keys)
        or all(_shape(cells[key.position]) in key.shapes for key in keys)
    )


def _shape(cell: str) -> tuple[bool, bool]:
    """Whether a cell has spaces, and whether it has digits."""
    return " " in cell, any(map(str.isdigit, cell))


def _recurring(cell: str) -> str:
    """What recurs down a column: a file name's extension, or else the whole cell."""
    return cell.rpartition(".")[2].casefold()
