"""An episode's rows, streamed from a parquet file that may hold many episodes."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from episodes.formats.episode import Range, Rows
from episodes.formats.errors import reading

Floats = NDArray[np.float64]

BUFFER_BYTES = 1 << 20
LISTS = (pa.ListType, pa.LargeListType, pa.FixedSizeListType)


@contextmanager
def open_parquet(path: Path) -> Iterator[pq.ParquetFile]:
    with (
        reading(path, pa.ArrowException, UnicodeError, kind="parquet"),
        pq.ParquetFile(path, buffer_size=BUFFER_BYTES, pre_buffer=False) as file,
    ):
        yield file


def present(file: pq.ParquetFile, columns: Sequence[str]) -> list[str]:
    names = file.schema_arrow.names
    return [name for name in dict.fromkeys(columns) if names.count(name) == 1]


def read_batches(
    root: Path, rows: Rows, columns: Sequence[str], *, size: int = 65_536
) -> Iterator[pa.RecordBatch]:
    """Those of the columns that the file has, for this episode alone."""
    with open_parquet(root / rows.path) as file:
        start, stop = rows.within or (0, file.metadata.num_rows)
        groups, position = _row_groups(file, (start, stop))
        wanted = present(file, [*columns, "episode_index"])
        for batch in file.iter_batches(size, groups, wanted, use_threads=False) if groups else ():
            first, last = max(start - position, 0), min(stop - position, len(batch))
            position += len(batch)
            if first < last:
                yield _own(batch.slice(first, last - first), rows)
            if position >= stop:
                return


def _row_groups(file: pq.ParquetFile, within: Range) -> tuple[list[int], int]:
    """The row groups that overlap the range, and the row at which the first one starts."""
    metadata = file.metadata
    edges = np.cumsum([0, *(metadata.row_group(i).num_rows for i in range(file.num_row_groups))])
    groups = np.flatnonzero((edges[:-1] < within[1]) & (edges[1:] > within[0])).tolist()
    return groups, int(edges[groups[0]]) if groups else 0


def _own(batch: pa.RecordBatch, rows: Rows) -> pa.RecordBatch:
    if rows.within is None or "episode_index" not in batch.schema.names:
        return batch
    return batch.filter(scalars(batch["episode_index"]) == rows.episode_index)


def matrix(column: pa.Array | pa.ChunkedArray) -> Floats:
    """Scalars or nested lists, a row each. NaN stands for what is null, short or no number."""
    values = column.combine_chunks() if isinstance(column, pa.ChunkedArray) else column
    count = len(values)
    if isinstance(values, pa.ExtensionArray):
        values = values.storage
    owners = np.arange(count)
    while isinstance(values.type, LISTS):
        owners = np.repeat(owners, values.value_lengths().fill_null(0).to_numpy())
        values = values.flatten()
    try:
        flat = values.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)
    except pa.ArrowException:
        return np.full((count, 1), np.nan)
    places = np.arange(len(owners)) - np.searchsorted(owners, owners)
    result = np.full((count, places.max(initial=0) + 1), np.nan)
    result[owners, places] = flat
    return result


def scalars(column: pa.Array | pa.ChunkedArray) -> Floats:
    return matrix(column)[:, 0]
