"""CSV as spreadsheets save it: any usual separator, any letter case, a title row, blank rows."""

import csv
import io
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from types import MappingProxyType

from inputs.errors import BadInput
from inputs.locations import Location
from inputs.text import read_text

LIMIT_MB = 200
SEPARATORS = ",;\t"
HEADER_WITHIN_ROWS = 10


@dataclass(frozen=True)
class Row:
    path: Location
    line: int
    cells: dict[str, str]

    def __getitem__(self, column: str) -> str:
        return self.cells.get(column, "")

    def error(self, cause: str) -> BadInput:
        return BadInput(f"{self.path}, line {self.line}: {cause}")

    def number(self, column: str) -> float | None:
        """The cell as a number, written with a decimal point or comma; None when it is empty."""
        if not self[column]:
            return None
        try:
            return float(self[column].replace(",", "."))
        except ValueError:
            raise self.error(f"{column} is {self[column]!r}, which is not a number.") from None


def column_name(heading: str) -> str:
    return re.sub(r"[\s-]+", "_", heading.strip().lower())


def read_table(
    path: Location, *, required: Sequence[str], synonyms: Mapping[str, str] = MappingProxyType({})
) -> list[Row]:
    """The rows under the first header that has every required column."""
    text = read_text(path, limit_mb=LIMIT_MB)
    for separator in SEPARATORS:
        lines = _lines(text, separator)
        try:
            for _, cells in islice(lines, HEADER_WITHIN_ROWS):
                header = [synonyms.get(name, name) for name in map(column_name, cells)]
                if set(required) <= set(header):
                    return _rows(path, header, lines)
        except csv.Error:
            continue
    raise BadInput(f"{path} needs a header row with the columns {', '.join(required)}.")


def _lines(text: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(
        io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True, strict=True
    )
    for cells in reader:
        if any(cell.strip() for cell in cells):
            yield reader.line_num, [cell.strip() for cell in cells]


def _rows(path: Location, header: list[str], lines: Iterator[tuple[int, list[str]]]) -> list[Row]:
    if repeated := [name for name in header if name and header.count(name) > 1]:
        raise BadInput(f"{path} has two columns named {repeated[0]}.")
    rows: list[Row] = []
    try:
        for line, cells in lines:
            row = Row(path, line, {k: v for k, v in zip(header, cells, strict=False) if k})
            if any(cells[len(header) :]):
                raise row.error(
                    f"{len(cells)} cells under {len(header)} columns. "
                    "Put quotes around a cell that holds the separator."
                )
            rows.append(row)
    except csv.Error as error:
        place = f"after line {rows[-1].line}" if rows else "in the first row"
        raise BadInput(f"{path}, {place}: cannot read a quoted cell ({error}).") from error
    return rows
