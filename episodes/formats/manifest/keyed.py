"""Numbers from files that hold arrays by name: HDF5 and npz. Nothing is ever unpickled."""

import math
import zipfile
import zlib
from collections.abc import Callable, Collection
from typing import IO, Any

import numpy as np
from numpy.lib import format as npy

from episodes.formats.errors import Missing, NotRead, Unreadable
from episodes.formats.manifest.columns import Numbers, as_rows, by_position
from episodes.formats.sources import Samples
from inputs.errors import suggestion
from inputs.locations import Location, opened

# An array can declare any size while storing nothing.
MOST_VALUES = 50_000_000


def read_npz(path: Location, source: Samples) -> Numbers:
    try:
        with opened(path) as handle, zipfile.ZipFile(handle) as archive:
            members = {one.filename.removesuffix(".npy"): one for one in archive.infolist()}

            def array(key: str) -> Any:
                if members[key].flag_bits & 1:
                    raise NotRead("It needs a password.")
                with archive.open(members[key]) as member:
                    return _array(member)

            return _numbers(source, members, array)
    except (zipfile.BadZipFile, zlib.error) as error:
        raise Unreadable("The file is not npz, or is damaged or cut short.") from error


def _array(member: IO[bytes]) -> Any:
    is_first = npy.read_magic(member) == (1, 0)
    shape, _, dtype = (npy.read_array_header_1_0 if is_first else npy.read_array_header_2_0)(member)
    if dtype.hasobject:
        raise NotRead("It holds pickled objects, which are not read.")
    _ensure_numbers(shape, dtype)
    member.seek(0)
    return npy.read_array(member, allow_pickle=False)


def read_hdf5(path: Location, source: Samples) -> Numbers:
    from episodes.formats.hdf5 import tree

    with tree.open_hdf5(path) as file:

        def array(key: str) -> Any:
            found = tree.find(file, key)
            if not hasattr(found, "dtype"):
                raise NotRead(f"{key!r} is a group. Name one of its arrays: {', '.join(found)}.")
            _ensure_numbers(found.shape, found.dtype)
            return found[()]

        try:
            return _numbers(source, None, array)
        except Missing:
            # Listing a large file is slow, so it is done only to explain.
            return _numbers(source, tree.arrays(file), array)


def _ensure_numbers(shape: tuple[int, ...] | None, dtype: np.dtype[Any]) -> None:
    if not shape or dtype.kind not in "biuf":
        raise Unreadable("It is not a list of numbers, or of rows of one length.")
    if math.prod(shape) > MOST_VALUES:
        raise NotRead(f"It holds more than the limit of {MOST_VALUES:,} values.")


def _numbers(source: Samples, keys: Collection[str] | None, array: Callable[[str], Any]) -> Numbers:
    def rows(key: str) -> Any:
        if keys is not None and key.strip("/") not in keys:
            raise Missing(f"The file has no key {key!r}.{suggestion(key, keys)}")
        return as_rows(array(key.strip("/")))

    values = rows(source.key or "")
    if not isinstance(source.time, str) or source.time.isdecimal():
        return by_position(values, source)
    numbers = by_position(values, source.model_copy(update={"time": None}))
    return Numbers(numbers.values, numbers.names, rows(source.time)[:, 0])
