"""The pictures and signals in an episode's arrays."""

from collections.abc import Iterator
from functools import cache, partial
from typing import Any

import h5py
import numpy as np

from episodes.formats.clocks import per_second
from episodes.formats.episode import Column, Gathered, Log
from episodes.formats.errors import Missing, NotRead, Unreadable, ensure_damage, ensure_memory
from episodes.formats.hdf5.tree import find, open_hdf5
from episodes.formats.parquet import Floats
from episodes.formats.pictures import MOST_PIXELS, Still, decoded, from_pixels, righted
from episodes.formats.recording import Recording, Signal, signals_of
from episodes.formats.sources import Arrays, Stack
from inputs.locations import Location

# An array can declare any size while storing nothing.
MOST_VALUES = 50_000_000
MOST_ROWS = 5_000_000
BLOCK_BYTES = 128 << 20


def read_stills(root: Location, stack: Stack, *, is_depth: bool) -> Iterator[Still]:
    with open_hdf5(root / stack.arrays.path) as file:
        array = find(file, f"{stack.arrays.group}/{stack.key}")
        if len(array) > MOST_ROWS or array.size > 4 * MOST_PIXELS * len(array):
            raise NotRead("It declares more pictures, or larger ones, than can be read.")
        for index, row in enumerate(_rows(array)):
            time_s = index / stack.fps
            if row is None or array.ndim <= 2:
                still = decoded(time_s, as_bytes(row))
            else:
                still = Still(time_s, from_pixels(row, is_depth=is_depth))
            yield righted(still, upside_down=stack.upside_down, bgr=stack.bgr and not is_depth)


def _rows(array: h5py.Dataset) -> Iterator[Any]:
    """Read a chunk's rows together, or the chunk is unpacked again for each of them."""
    row_bytes = max(array.nbytes // max(len(array), 1), 1)
    step = max(min(array.chunks[0] if array.chunks else 1, BLOCK_BYTES // row_bytes), 1)
    for start in range(0, len(array), step):
        try:
            yield from array[start : start + step]
        except OSError as error:
            ensure_damage(error)
            ensure_memory(4 * row_bytes * (array.chunks[0] if array.chunks else 1))
            yield from [None] * min(step, len(array) - start)


def as_bytes(row: Any) -> bytes:
    # Strings of a fixed length lose their trailing zeros, with which a picture may end.
    return row.tobytes() if isinstance(row, np.ndarray | np.void) else bytes(row or b"")


def read_arrays(root: Location, log: Log, source: Arrays) -> Recording:
    with open_hdf5(root / source.path) as file:
        values = [_values(file, source.group, column) for column in log.columns]
        clock = find(file, f"{source.group}/{source.clock}") if source.clock else None
        stamps = None if clock is None else seconds(clock)
    if not values or not len(values[0]):
        raise Missing("The file holds no rows of this episode.")
    if len(set(map(len, values))) > 1:
        raise Unreadable("Its arrays differ in length.")
    times = np.arange(len(values[0]), dtype=np.float64) / (log.fps or 1)
    signals: dict[str, Signal] = {}
    for column, rows in zip(log.columns, values, strict=True):
        signals.update(signals_of(column, times, rows))
    return Recording(times, signals, stamps)


def _values(file: h5py.File, group: str, column: Column) -> Floats:
    gathered = column.gathered or Gathered(keys=[column.name])
    parts: list[Floats] = []
    parent_of = cache(partial(find, file))
    for key in gathered.keys:
        parent, _, name = f"{group}/{key}".rpartition("/")
        rows = numbers(find(parent_of(parent), name))
        if rows.shape[1] <= max(gathered.cells, default=0) or len(rows) != len((*parts, rows)[0]):
            raise Unreadable(f"The array {key} has another shape than those beside it.")
        parts.append(rows[:, gathered.cells] if gathered.cells else rows)
    return np.hstack(parts)


def numbers(array: h5py.Dataset) -> Floats:
    if array.size > MOST_VALUES:
        raise NotRead(f"It holds more than the limit of {MOST_VALUES:,} values.")
    values = np.asarray(array[()], dtype=np.float64)
    return values.reshape(len(values), -1) if values.size else np.empty((0, 1))


def seconds(clock: h5py.Dataset) -> Floats:
    """The clock from its first reading on."""
    ticks = numbers(clock)[:, 0]
    first = next(iter(ticks[np.isfinite(ticks)]), 0)
    return np.asarray((ticks - first) / per_second(ticks, clock.name), dtype=np.float64)
