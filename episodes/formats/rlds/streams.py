"""The pictures and signals in an episode's record."""

import math
import zlib
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from episodes.formats.episode import Log
from episodes.formats.errors import NotRead, Unreadable
from episodes.formats.hdf5.arrays import MOST_VALUES
from episodes.formats.pictures import MOST_PIXELS, Still, decoded, from_pixels
from episodes.formats.recording import Recording
from episodes.formats.rlds.description import STEPS
from episodes.formats.rlds.records import Example, open_shard, values_of
from episodes.formats.sources import Record, Tensor
from episodes.formats.steps import recording
from inputs.locations import Location

MISSHAPEN = "Its values do not have the shape that the dataset declares."


def _example(root: Location, record: Record) -> Example:
    with open_shard(root / record.path) as shard:
        if record.offset is None:
            raise NotRead("It cannot be found, because an earlier record of its file is damaged.")
        return shard.example(record.offset)


def count_steps(values: Sequence[Any], tensor: Tensor) -> int:
    return len(values) // (math.prod(tensor.shape) if tensor.encoding == "none" else 1)


def _rows(values: Sequence[Any], tensor: Tensor) -> Iterator[NDArray[Any]]:
    size = math.prod(tensor.shape)
    if size > 4 * MOST_PIXELS:
        raise NotRead("It declares larger pictures than can be read.")
    if tensor.encoding != "none":
        yield from (_unpacked(cell, tensor, size) for cell in values)
        return
    if len(values) % size or (values and isinstance(values[0], bytes)):
        raise Unreadable(MISSHAPEN)
    for start in range(0, len(values), size):
        yield np.array(values[start : start + size]).astype(tensor.dtype).reshape(tensor.shape)


def _unpacked(cell: object, tensor: Tensor, size: int) -> NDArray[Any]:
    dtype = np.dtype(tensor.dtype).newbyteorder("<")
    if tensor.encoding == "zlib" and isinstance(cell, bytes):
        try:
            cell = zlib.decompressobj().decompress(cell, size * dtype.itemsize + 1)
        except zlib.error as error:
            raise Unreadable("Its compressed values are damaged.") from error
    if not isinstance(cell, bytes) or len(cell) != size * dtype.itemsize:
        raise Unreadable(MISSHAPEN)
    return np.frombuffer(cell, dtype).reshape(tensor.shape)


def read_steps(root: Location, log: Log, record: Record) -> Recording:
    example, found = _example(root, record), {}
    for key, tensor in record.tensors.items():
        values, width = values_of(example, STEPS + key), math.prod(tensor.shape)
        if count_steps(values, tensor) * width > MOST_VALUES:
            raise NotRead(f"It holds more than the limit of {MOST_VALUES:,} values.")
        found[key] = np.array(list(_rows(values, tensor)), np.float64).reshape(-1, width)
    return recording(log, found)


def read_stills(root: Location, record: Record, *, is_depth: bool) -> Iterator[Still]:
    ((key, tensor),) = record.tensors.items()
    values = values_of(_example(root, record), STEPS + key)
    if tensor.encoding != "image":
        for index, pixels in enumerate(_rows(values, tensor)):
            yield Still(index / record.fps, from_pixels(pixels, is_depth=is_depth))
        return
    for index, cell in enumerate(values):
        still = decoded(index / record.fps, cell)
        if still.picture and tensor.dtype == "float32":
            # TFDS stores the four bytes of each float as the four channels of a PNG.
            floats = np.ascontiguousarray(still.picture.to_ndarray(format="rgba")).view("<f4")
            still = Still(still.time_s, from_pixels(floats, is_depth=is_depth), still.codec)
        yield still


def contents(root: Location, record: Record) -> Iterator[bytes]:
    """What a stream's checksum is made of."""
    example = _example(root, record)
    for key, tensor in record.tensors.items():
        values = values_of(example, STEPS + key)
        yield f"{key} {tensor.dtype} {tensor.shape} {len(values)}".encode()
        if values and isinstance(values[0], bytes):
            yield from values
        else:
            yield np.array(values, "<f8").tobytes()
