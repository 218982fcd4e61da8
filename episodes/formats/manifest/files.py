"""Numbers from the CSV, parquet, JSON, npy, npz and HDF5 files that a manifest points to.

Judges may see these errors, so they give the line or the key, and never the file.
"""

import re
from datetime import UTC, datetime

import numpy as np
import pyarrow as pa

from episodes.formats.errors import Missing, NotRead, Unreadable, reading
from episodes.formats.manifest.columns import Numbers, as_rows, by_position, choose, joined
from episodes.formats.manifest.keyed import read_hdf5, read_npz
from episodes.formats.manifest.nested import read_json
from episodes.formats.parquet import Floats, matrix, open_parquet
from episodes.formats.recording import MOST_CHANNELS
from episodes.formats.sources import Samples
from inputs.errors import BadInput
from inputs.locations import Location, on_disk
from inputs.tables import LIMIT_MB, Row, column_name, read_table
from inputs.text import read_text

BLANKS = {"na", "n/a", "#n/a", "null", "none"}
TRUTHS = {"true": 1.0, "false": 0.0, "yes": 1.0, "no": 0.0}


def read_numbers(root: Location, source: Samples) -> Numbers:
    path = root / source.path
    suffix = path.suffix.lower()
    readers = {".csv": _csv, ".tsv": _csv, ".parquet": _parquet, ".npy": _npy, ".npz": read_npz}
    read = (readers | {".h5": read_hdf5, ".hdf5": read_hdf5}).get(suffix, read_json)
    with reading(path, ValueError, EOFError, RecursionError, kind=suffix[1:]):
        try:
            numbers = read(path, source)
        except NotRead:
            raise
        except BadInput as error:
            _ensure_text(path)
            raise Unreadable(str(error).replace(str(path), "The file")) from error
    values, stamps = numbers.values, numbers.stamps
    if stamps is not None and len(stamps) != len(values):
        raise Unreadable(f"It has {len(stamps)} timestamps for {len(values)} rows.")
    if source.rows and source.rows[1] > len(values):
        raise Unreadable(f"It has {len(values)} rows, but the manifest asks for {source.rows[1]}.")
    if not values.size:
        raise Missing("The file holds no rows of this signal.")
    if values.shape[1] > MOST_CHANNELS:
        raise NotRead(f"It has {values.shape[1]:,} channels; the limit is {MOST_CHANNELS:,}.")
    rows = slice(*source.rows) if source.rows else slice(None)
    return Numbers(values[rows], numbers.names, None if stamps is None else stamps[rows])


def _ensure_text(path: Location) -> None:
    """A file that is too large, or in another encoding, may be sound."""
    try:
        read_text(path, limit_mb=LIMIT_MB)
    except BadInput as error:
        raise NotRead(str(error).replace(str(path), "The file")) from error


def _csv(path: Location, source: Samples) -> Numbers:
    named = [name for name in (*source.columns, source.key, source.time) if isinstance(name, str)]
    anchors = [name for name in named if not name.isdigit()] or [_first_heading(path)]
    rows = read_table(path, required=[column_name(anchors[-1])])
    if not rows:
        raise Missing("The file holds no rows of this signal.")
    names, clock = choose(list(max(rows, key=lambda row: len(row.cells)).cells), source)
    values = np.array([[_cell(row, name) for name in names] for row in rows])
    stamps = None if clock is None else np.array([_moment(row, clock) for row in rows])
    return Numbers(values, names, stamps)


def _first_heading(path: Location) -> str:
    line = read_text(path, limit_mb=LIMIT_MB).lstrip().partition("\n")[0]
    heading = next(filter(None, (cell.strip('" \r') for cell in re.split("[,;\t]", line))), "")
    if re.fullmatch(r"[-+.\d]+(e[-+]?\d+)?", heading, re.IGNORECASE):
        raise NotRead("Its first row holds numbers, where the columns' names should be.")
    return heading


def _cell(row: Row, column: str) -> float:
    word = row[column].lower()
    if word in TRUTHS:
        return TRUTHS[word]
    number = None if word in BLANKS else row.number(column)
    return np.nan if number is None else number


def _moment(row: Row, column: str) -> float:
    if not re.match(r"\d{4}-\d\d-\d\d[T ]", row[column]):
        return _cell(row, column)
    moment = datetime.fromisoformat(row[column])
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


def _parquet(path: Location, source: Samples) -> Numbers:
    with open_parquet(path) as file:
        names, clock = choose(file.schema_arrow.names, source)
        table = file.read([*names, *filter(None, [clock])], use_threads=False)
    columns = {name: _arrow(table[name]) for name in table.column_names}
    return joined(columns, names, clock)


def _arrow(column: pa.ChunkedArray) -> Floats:
    if pa.types.is_timestamp(column.type) or pa.types.is_duration(column.type):
        ticks = {"s": 1, "ms": 1e3, "us": 1e6, "ns": 1e9}[column.type.unit]
        return matrix(column.cast(pa.int64())) / ticks
    return matrix(column)


def _npy(path: Location, source: Samples) -> Numbers:
    # Mapping the file refuses pickles, and headers that claim more than is there.
    with on_disk(path) as file:
        try:
            array = np.lib.format.open_memmap(file, mode="r")
        except ValueError as error:
            if "Python objects" in str(error):
                raise NotRead("It holds pickled objects, which are not read.") from error
            raise
        if array.dtype.names:
            names, clock = choose(array.dtype.names, source)
            return joined({name: as_rows(array[name]) for name in array.dtype.names}, names, clock)
        return by_position(as_rows(array), source)
