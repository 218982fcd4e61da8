"""A new HDF5 file that fails cleanly when the disk is full."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import h5py

# The oldest version of the format that holds an attribute of any size.
VERSIONS = ("v108", "latest")


class Output(io.FileIO):
    """Keeps a failure to write from HDF5, which may pass over one, or crash on it."""

    failure: OSError | None = None

    def write(self, data: Any) -> int:
        rest = whole = memoryview(data).cast("B")
        try:
            while rest and not self.failure:
                rest = rest[super().write(rest) :]
        except OSError as error:
            self.failure = error.with_traceback(None)
        return len(whole)

    def truncate(self, size: int | None = None) -> int:
        try:
            return super().truncate(size)
        except OSError as error:
            self.failure = self.failure or error
            return 0


@contextmanager
def new_file(path: Path) -> Iterator[h5py.File]:
    with Output(path, "x+") as output:
        try:
            with h5py.File(output, "w", libver=VERSIONS) as file:
                yield file
        finally:
            if output.failure:
                raise output.failure
