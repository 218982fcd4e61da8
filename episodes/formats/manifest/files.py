"""Numbers from the CSV, parquet, JSON and npy files that a manifest points to.

Judges may see these errors, so they give the line or the key, and never the file.
"""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from episodes.formats.episode import Samples
from episodes.formats.errors import Missing, Unreadable, reading
from episodes.formats.parquet import Floats, matrix, open_parquet
from episodes.formats.recording import MOST_CHANNELS
from inputs.errors import BadInput, suggestion
from inputs.tables import LIMIT_MB, Row, column_name, read_table
from inputs.text import read_text

BLANKS = {"na", "n/a", "#n/a", "null", "none", "-"}
TRUTHS = {"true": 1.0, "false": 0.0, "yes": 1.0, "no": 0.0}
BOOKKEEPING = {"t", "time", "time_s", "timestamp", "frame", "frame_index", "index", "episode_index"}


@dataclass(frozen=True)
class Numbers:
    values: Floats
    names: list[str]
    stamps: Floats | None


def read_numbers(root: Path, source: Samples) -> Numbers:
    path = root / source.path
    suffix = path.suffix.lower()
    read = {".csv": _csv, ".tsv": _csv, ".parquet": _parquet, ".npy": _npy}.get(suffix, _json)
    with reading(path, ValueError, EOFError, RecursionError, kind=suffix[1:]):
        try:
            numbers = read(path, source)
        except BadInput as error:
            raise Unreadable(str(error).replace(str(path), "The file")) from error
    values, stamps = numbers.values, numbers.stamps
    if stamps is not None and len(stamps) != len(values):
        raise Unreadable(f"It has {len(stamps)} timestamps for {len(values)} rows.")
    if source.rows and source.rows[1] > len(values):
        raise Unreadable(f"It has {len(values)} rows, but the manifest asks for {source.rows[1]}.")
    if not values.size:
        raise Missing("The file holds no rows of this signal.")
    if values.shape[1] > MOST_CHANNELS:
        raise Unreadable(f"It has {values.shape[1]:,} channels; the limit is {MOST_CHANNELS:,}.")
    rows = slice(*source.rows) if source.rows else slice(None)
    return Numbers(values[rows], numbers.names, None if stamps is None else stamps[rows])


def _csv(path: Path, source: Samples) -> Numbers:
    named = [name for name in (*source.columns, source.key, source.time) if isinstance(name, str)]
    anchors = [name for name in named if not name.isdigit()] or [_first_heading(path)]
    rows = read_table(path, required=[column_name(anchors[-1])])
    headings = list(max((row.cells for row in rows), key=len, default={}))
    if not rows:
        raise Missing("The file holds no rows of this signal.")
    names, clock = _choose(headings, source)
    values = np.array([[_cell(row, name) for name in names] for row in rows])
    stamps = None if clock is None else np.array([_moment(row, clock) for row in rows])
    return Numbers(values, names, stamps)


def _first_heading(path: Path) -> str:
    line = read_text(path, limit_mb=LIMIT_MB).lstrip().partition("\n")[0]
    heading = next(filter(None, (cell.strip('" \r') for cell in re.split("[,;\t]", line))), "")
    if re.fullmatch(r"[-+.\d]+(e[-+]?\d+)?", heading, re.IGNORECASE):
        raise Unreadable("Its first row holds numbers, where the columns' names should be.")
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


def _parquet(path: Path, source: Samples) -> Numbers:
    with open_parquet(path) as file:
        names, clock = _choose(file.schema_arrow.names, source)
        table = file.read([*names, *filter(None, [clock])], use_threads=False)
    columns = {name: _arrow(table[name]) for name in table.column_names}
    return _joined(columns, names, clock)


def _arrow(column: pa.ChunkedArray) -> Floats:
    if pa.types.is_timestamp(column.type) or pa.types.is_duration(column.type):
        ticks = {"s": 1, "ms": 1e3, "us": 1e6, "ns": 1e9}[column.type.unit]
        return matrix(column.cast(pa.int64())) / ticks
    return matrix(column)


def _npy(path: Path, source: Samples) -> Numbers:
    # Mapping the file refuses pickles, and headers that claim more than is there.
    array = np.lib.format.open_memmap(path, mode="r")
    if array.dtype.names:
        names, clock = _choose(array.dtype.names, source)
        return _joined({name: _rows(array[name]) for name in array.dtype.names}, names, clock)
    return _by_position(_rows(array), source)


def _json(path: Path, source: Samples) -> Numbers:
    status = path.stat()
    whole = _document(path, status.st_mtime_ns, status.st_size)
    node = _find(whole, source.key) if source.key else whole
    sample = next((row for row in node if row is not None), None) if type(node) is list else node
    stamps = None
    headings = list(sample) if isinstance(sample, dict) else []
    if isinstance(source.time, str) and not source.time.isdigit() and source.time not in headings:
        stamps = _rows(_find(whole, source.time))[:, 0]
        source = source.model_copy(update={"time": None})
    if headings:
        names, clock = _choose(headings, source.model_copy(update={"key": None}))
        columns = {name: _rows(_find(node, name)) for name in filter(None, [*names, clock])}
        numbers = _joined(columns, names, clock)
    else:
        numbers = _by_position(_rows(node), source)
    return numbers if stamps is None else Numbers(numbers.values, numbers.names, stamps)


@lru_cache(maxsize=1)
def _document(path: Path, *_version: int) -> Any:
    """Kept, since the next signal is usually in the same file."""
    text = read_text(path, limit_mb=LIMIT_MB)
    if path.suffix.lower() == ".jsonl":
        return [json.loads(line) for line in text.split("\n") if line.strip()]
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        raise Unreadable(f"The file, line {error.lineno}: not valid JSON: {error.msg}.") from error


def _find(node: Any, key: str) -> Any:
    """Dots lead into nested objects, unless a name has them. Lists of records give a value each."""
    if isinstance(node, list) and any(isinstance(record, dict) for record in node):
        found = [_lookup(record, key) for record in node]
        if any(value is not None for value in found):
            return found
        node = next(record for record in node if isinstance(record, dict))
    elif (value := _lookup(node, key)) is not None:
        return value
    hint = suggestion(key, node) if isinstance(node, dict) else ""
    raise Missing(f"The file has no key {key!r}.{hint}")


def _lookup(node: Any, key: str) -> Any:
    if isinstance(node, list):
        found = [_lookup(record, key) for record in node if isinstance(record, dict)]
        return found if any(value is not None for value in found) else None
    if not isinstance(node, dict):
        return None
    if key in node:
        return node[key]
    inner = (_lookup(node[k], key[len(k) + 1 :]) for k in node if key.startswith(f"{k}."))
    return next((value for value in inner if value is not None), None)


def _rows(data: Any) -> Floats:
    """A row a sample, however deeply each is nested. A null or empty sample is a row of NaN."""
    try:
        if isinstance(data, list) and any(row is None or row == [] for row in data):
            blank = np.full(np.shape(next((row for row in data if row), 0)), np.nan)
            data = [blank if row is None or row == [] else row for row in data]
        if isinstance(data, np.ndarray) and data.dtype.kind not in "biuf":
            raise TypeError(data.dtype)
        if np.ndim(data) and np.size(data) > MOST_CHANNELS * len(data):
            raise Unreadable(f"It has more than the limit of {MOST_CHANNELS:,} channels.")
        values = np.array(data, dtype=np.float64)
        return values.reshape(len(values), -1) if len(values) else np.empty((0, 1))
    except (TypeError, ValueError, OverflowError) as error:
        raise Unreadable("It is not a list of numbers, or of rows of one length.") from error


def _by_position(values: Floats, source: Samples) -> Numbers:
    if not len(values):
        return Numbers(values, [], None)
    names, clock = _choose([str(index) for index in range(values.shape[1])], source, keyed=False)
    stamps = None if clock is None else values[:, int(clock)]
    return Numbers(values[:, list(map(int, names))], [], stamps)


def _choose(
    headings: Sequence[str], source: Samples, *, keyed: bool = True
) -> tuple[list[str], str | None]:
    """The headings of the signal's columns, and of its clock."""
    spellings = {column_name(name): name for name in headings} | {name: name for name in headings}

    def heading(wanted: str | int) -> str:
        name = str(wanted)
        if found := spellings.get(name) or spellings.get(column_name(name)):
            return found
        if name.isdecimal() and int(name) < len(headings):
            return headings[int(name)]
        raise Missing(f"The file has no column {wanted!r}.{suggestion(name, headings)}")

    clock = None if source.time is None else heading(source.time)
    wanted = source.columns or ([source.key] if keyed and source.key else [])
    rest = [name for name in headings if name != clock and column_name(name) not in BOOKKEEPING]
    return list(map(heading, wanted)) or rest, clock


def _joined(columns: Mapping[str, Floats], names: list[str], clock: str | None) -> Numbers:
    if not names:
        raise Missing("The file has no column but its clock.")
    if len({len(columns[name]) for name in names}) > 1:
        raise Unreadable("Its columns differ in length.")
    channels = [
        name if columns[name].shape[1] == 1 else f"{name}.{index}"
        for name in names
        for index in range(columns[name].shape[1])
    ]
    stamps = None if clock is None else columns[clock][:, 0]
    return Numbers(np.hstack([columns[name] for name in names]), channels, stamps)
