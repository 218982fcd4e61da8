"""An episode's rows, streamed from a parquet file that may hold many episodes."""

from bisect import bisect_right
from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager
from itertools import accumulate
from threading import Lock

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from episodes.formats.errors import Unreadable, reading
from episodes.formats.sources import Rows
from inputs.locations import Handle, Location, guarded, handle_of, opened, stamp_of

Floats = NDArray[np.float64]

BUFFER_BYTES = 1 << 20
PARKED_CURSORS = 6
DAMAGE = (pa.ArrowException, UnicodeError)
LISTS = (pa.ListType, pa.LargeListType, pa.FixedSizeListType)


@contextmanager
def open_parquet(path: Location) -> Iterator[pq.ParquetFile]:
    with (
        reading(path, *DAMAGE, kind="parquet"),
        opened(path) as handle,
        pq.ParquetFile(handle, buffer_size=BUFFER_BYTES, pre_buffer=False) as file,
    ):
        yield file


def present(file: pq.ParquetFile, columns: Sequence[str]) -> list[str]:
    names = file.schema_arrow.names
    return [name for name in dict.fromkeys(columns) if names.count(name) == 1]


def read_batches(
    root: Location, rows: Rows, columns: Sequence[str], *, size: int = 65_536
) -> Iterator[pa.RecordBatch]:
    """Those of the columns that the file has, for this episode alone."""
    path, wanted = root / rows.path, (*columns, "episode_index")
    if rows.within is None:
        with open_parquet(path) as file:
            yield from file.iter_batches(size, columns=present(file, wanted), use_threads=False)
        return
    with reading(path, *DAMAGE, kind="parquet"):
        key = (stamp_of(path), wanted, size)
        with _parking:
            cursor = _parked.pop(key, None)
        with guarded(cursor.handle if cursor else handle_of(path)) as handle:
            cursor = cursor or _Cursor(handle, wanted, size)
            for batch in cursor.read(*rows.within):
                yield _own(batch, rows)
        with _parking:
            _parked[key] = cursor
            if len(_parked) > PARKED_CURSORS:
                del _parked[next(iter(_parked))]


class _Cursor:
    """A place in a shared file, kept for the next episode.

    Parquet can only be entered at a row group, and its footer grows with their number, so
    opening the file afresh for each episode would cost the square of the episodes.
    """

    def __init__(self, handle: Handle, columns: Sequence[str], size: int) -> None:
        self.handle = handle
        self.file = pq.ParquetFile(handle, buffer_size=BUFFER_BYTES, pre_buffer=False)
        self.columns, self.size = present(self.file, columns), size
        metadata = self.file.metadata
        counts = (metadata.row_group(i).num_rows for i in range(metadata.num_row_groups))
        self.edges = list(accumulate(counts, initial=0))
        self.group, self.position = -1, 0
        self.batches: Iterator[pa.RecordBatch] = iter(())
        self.batch: pa.RecordBatch | None = None

    def read(self, start: int, stop: int) -> Iterator[pa.RecordBatch]:
        while start < min(stop, self.edges[-1]):
            piece = self._batch_at(start).slice(start - self.position, stop - start)
            start += len(piece)
            yield piece

    def _batch_at(self, row: int) -> pa.RecordBatch:
        group = bisect_right(self.edges, row) - 1
        if group != self.group or row < self.position:
            self.group, self.position, self.batch = group, self.edges[group], None
            self.batches = self.file.iter_batches(
                self.size, [group], self.columns, use_threads=False
            )
        while self.batch is None or row >= self.position + len(self.batch):
            self.position += 0 if self.batch is None else len(self.batch)
            if (batch := next(self.batches, None)) is None:
                raise Unreadable("The file holds fewer rows than it declares.")
            self.batch = batch
        return self.batch


_parked: dict[Hashable, _Cursor] = {}
_parking = Lock()


def _own(batch: pa.RecordBatch, rows: Rows) -> pa.RecordBatch:
    if "episode_index" not in batch.schema.names:
        return batch
    own = scalars(batch["episode_index"]) == rows.episode_index
    return batch if own.all() else batch.filter(own)


def matrix(column: pa.Array | pa.ChunkedArray) -> Floats:
    """Scalars or nested lists, a row each. NaN stands for what is null, short or no number."""
    values = column.combine_chunks() if isinstance(column, pa.ChunkedArray) else column
    count = len(values)
    if isinstance(values, pa.ExtensionArray):
        values = values.storage
    owners = np.arange(count)
    while isinstance(values.type, LISTS):
        owners = np.repeat(owners, np.nan_to_num(_floats(values.value_lengths())).astype(int))
        values = values.flatten()
    try:
        flat = _floats(values)
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError, pa.ArrowTypeError):
        return np.full((count, 1), np.nan)
    places = np.arange(len(owners)) - np.searchsorted(owners, owners)
    result = np.full((count, places.max(initial=0) + 1), np.nan)
    result[owners, places] = flat
    return result


def scalars(column: pa.Array | pa.ChunkedArray) -> Floats:
    return matrix(column)[:, 0]


def _floats(values: pa.Array) -> Floats:
    """By DLPack, since `to_numpy` imports pandas, which takes as long as decoding 200 frames."""
    numbers = values.cast(pa.float64(), safe=False)
    result = np.full(len(numbers), np.nan)
    if numbers.null_count < len(numbers):
        known = np.from_dlpack(numbers.is_valid().cast(pa.uint8())).astype(bool)
        result[known] = np.from_dlpack(numbers.drop_null())
    return result
