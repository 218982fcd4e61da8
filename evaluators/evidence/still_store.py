"""A camera's cached stills. One file for each would cost as much to make as its JPEG does.

Each pass over the camera leaves one file: its JPEGs, a JSON table of where they lie, and the
table's length.
"""

import json
import os
import struct
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress

from evaluators.evidence.cache import Cache, digest

SUFFIX = ".stills"
LENGTH = struct.Struct("<I")
# Takes a frame's number and its JPEG.
AddStill = Callable[[int, bytes], None]


class StillStore:
    def __init__(self, cache: Cache) -> None:
        self._cache = cache
        # By the frame's number: its file, and its offset and length there.
        self._places: dict[int, tuple[str, int, int]] = {}

    def lacking(self, numbers: Collection[int]) -> list[int]:
        if not self._places.keys() >= set(numbers):
            known = {name for name, *_ in list(self._places.values())}
            for file in self._cache.folder.glob(f"*{SUFFIX}"):
                if file.name not in known:
                    self._read_table(file.name)
        return sorted(set(numbers) - self._places.keys())

    def read(self, number: int) -> bytes:
        """A still that `lacking` has found."""
        name, offset, length = self._places[number]
        with self._cache.open(name) as file:
            file.seek(offset)
            return file.read(length)

    @contextmanager
    def adding(self) -> Iterator[AddStill]:
        """Stores all the stills of a pass, or none if it raises. It needs the cache's lock."""
        table: list[tuple[int, int, int]] = []

        def add(number: int, jpeg: bytes) -> None:
            table.append((number, file.tell(), len(jpeg)))
            file.write(jpeg)

        with self._cache.draft() as file:
            yield add
            written = file.write(json.dumps(table).encode())
            file.write(LENGTH.pack(written))
        self._cache.publish(name := digest(table) + SUFFIX)
        self._note(name, table)

    def _read_table(self, name: str) -> None:
        # A power cut can leave a file empty or short, and its stills are then made again.
        with suppress(ValueError), self._cache.open(name) as file:
            end = file.seek(0, os.SEEK_END) - LENGTH.size
            file.seek(max(end, 0))
            if end > 0 and (length := LENGTH.unpack(file.read())[0]) <= end:
                file.seek(end - length)
                self._note(name, json.loads(file.read(length)))

    def _note(self, name: str, table: list[tuple[int, int, int]]) -> None:
        self._places |= {number: (name, offset, length) for number, offset, length in table}
