"""Files that are whole or absent, in a folder that threads and processes share."""

# Joining paths with pathlib takes as long as reading a still does.
# ruff: noqa: PTH105, PTH116, PTH123

import hashlib
import json
import os
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from pathlib import Path
from typing import BinaryIO

import av
import locket
import PIL

from checks import measure
from evaluators import evidence

DRAFT = "draft"


def digest(*values: object) -> str:
    return hashlib.sha256(json.dumps(values).encode()).hexdigest()[:32]


def code_digest() -> str:
    """A digest of the versions of all that turns a recording into pictures."""
    # The readers have the checks' version.
    return digest(evidence.VERSION, measure.VERSION, av.__version__, PIL.__version__)


class Cache:
    def __init__(self, folder: Path) -> None:
        self.folder, self._prefix = folder, f"{folder}{os.sep}"

    def lock(self) -> AbstractContextManager[object]:
        """The lock that every writer needs. The system frees it when its holder dies."""
        self.folder.mkdir(parents=True, exist_ok=True)
        # `filelock` would poll, and takes ten times as long even when the lock is free.
        lock: AbstractContextManager[object] = locket.lock_file(self._prefix + "lock")
        return lock

    def has(self, name: str) -> bool:
        # A power cut can leave a renamed file empty.
        try:
            return os.stat(self._prefix + name).st_size > 0
        except FileNotFoundError:
            return False

    def open(self, name: str) -> BinaryIO:
        return open(self._prefix + name, "rb")

    def read(self, name: str) -> bytes:
        with open(self._prefix + name, "rb", buffering=0) as file:
            return file.readall()

    def draft(self) -> BinaryIO:
        """The one file that a writer fills. No reader sees it until it is published."""
        return open(self._prefix + DRAFT, "wb")

    def publish(self, name: str) -> None:
        os.replace(self._prefix + DRAFT, self._prefix + name)

    def write(self, name: str, content: bytes) -> None:
        with self.draft() as file:
            file.write(content)
        self.publish(name)

    def get(self, name: str, make: Callable[[], bytes]) -> bytes:
        self.fill({name: make})
        return self.read(name)

    def fill(self, makers: Mapping[str, Callable[[], bytes]]) -> None:
        """Make the files that are lacking, each once, however many ask at the same time."""
        if all(map(self.has, makers)):
            return
        with self.lock():
            for name, make in makers.items():
                if not self.has(name):
                    self.write(name, make())
