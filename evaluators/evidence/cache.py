"""Files that are whole or absent, in a folder that threads and processes share."""

import hashlib
import json
from collections.abc import Callable, Mapping
from functools import cache
from pathlib import Path

import av
import PIL
from filelock import FileLock

from episodes import formats


def digest(*values: object) -> str:
    return hashlib.sha256(json.dumps(values).encode()).hexdigest()[:32]


@cache
def code_digest() -> str:
    """Of all that turns a recording into pictures."""
    folders = (Path(__file__).parent, Path(formats.__file__).parent)
    files = (file for folder in folders for file in sorted(folder.rglob("*.py")))
    return digest(av.__version__, PIL.__version__, *(f.read_text(encoding="utf-8") for f in files))


class Cache:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def lock(self) -> FileLock:
        """Whoever writes holds this. The system frees it when its holder dies."""
        self.folder.mkdir(parents=True, exist_ok=True)
        return FileLock(self.folder / "lock")

    def has(self, name: str) -> bool:
        # A power cut can leave a renamed file empty.
        try:
            return (self.folder / name).stat().st_size > 0
        except FileNotFoundError:
            return False

    def read(self, name: str) -> bytes:
        return (self.folder / name).read_bytes()

    def write(self, name: str, content: bytes) -> None:
        draft = self.folder / "draft"
        draft.write_bytes(content)
        draft.replace(self.folder / name)

    def get(self, name: str, make: Callable[[], bytes]) -> bytes:
        self.fill({name: make})
        return self.read(name)

    def fill(self, makers: Mapping[str, Callable[[], bytes]]) -> None:
        """Each is made once, however many ask at the same time."""
        if all(map(self.has, makers)):
            return
        with self.lock():
            for name, make in makers.items():
                if not self.has(name):
                    self.write(name, make())
