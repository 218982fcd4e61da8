"""An evaluator's folder, and the digest that names its version."""

import hashlib
import json
import os
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from threading import Lock

from evaluators.runner import settings
from inputs.errors import BadInput
from inputs.text import printable

STATE = ".keepset"
IGNORED = (
    *(STATE, ".env", "nohup.out"),
    *(".git", ".hg", ".svn"),
    *(".venv", "venv", "node_modules"),
    *("__pycache__", ".mypy_cache", ".pytest_cache", ".ruff_cache", ".ipynb_checkpoints"),
    *(".idea", ".vscode", ".DS_Store", "Thumbs.db", ".*.sw?", "*~"),
)
MOST_FILES = 10_000


class Folder:
    """The folder as it stood when the runner started, with the command that runs in it."""

    def __init__(self, path: Path, command: Sequence[str]) -> None:
        self.path, self.command = path.resolve(), list(command)
        self.settings = settings.read(self.path)
        self._hashes: dict[tuple[Path, int, int, int], str] = {}
        self._hashing = Lock()
        self.files = self._contents()
        named = json.dumps({"files": self.files, "command": self.command}, sort_keys=True)
        self.digest = hashlib.sha256(named.encode()).hexdigest()

    def ensure_unchanged(self) -> None:
        if changed := self.files.items() ^ self._contents().items():
            raise BadInput(
                f"{printable(min(changed)[0])} has changed, so {self.path} holds a new version. "
                "Undo the change and start again to carry on as the old one. Files that your "
                f"evaluator writes belong elsewhere, or under `ignore` in {settings.FILE}."
            )

    def _contents(self) -> dict[str, str]:
        found: dict[str, str] = {}
        try:
            for name, file in self._walk(self.path, "", {self.path}):
                if len(found) == MOST_FILES:
                    raise BadInput(
                        f"{self.path} holds over {MOST_FILES:,} files. "
                        f"List what is not code under `ignore` in {settings.FILE}."
                    )
                found[name] = self._hash(file)
        except OSError as error:
            raise BadInput(f"Cannot read {error.filename}: {error.strerror}.") from error
        return found

    def _walk(self, folder: Path, prefix: str, above: set[Path]) -> Iterator[tuple[str, Path]]:
        for entry in list(os.scandir(folder)):
            name, path = prefix + entry.name, Path(entry)
            if self._ignores(name, entry.name):
                continue
            if entry.is_file():
                yield name, path
            elif entry.is_dir() and (real := path.resolve()) not in above:
                yield from self._walk(path, f"{name}/", above | {real})

    def _ignores(self, path: str, name: str) -> bool:
        return path != settings.FILE and any(
            fnmatchcase(path if "/" in pattern.rstrip("/") else name, _bare(pattern))
            for pattern in (*IGNORED, *self.settings.ignore)
        )

    def _hash(self, file: Path) -> str:
        """Weights can be large, so a file is read again only once it has been touched."""
        stat = file.stat()
        key = (file, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns)
        with self._hashing:
            if key not in self._hashes:
                with file.open("rb") as opened:
                    self._hashes[key] = hashlib.file_digest(opened, "sha256").hexdigest()
            return self._hashes[key]


def _bare(pattern: str) -> str:
    return pattern.removeprefix("./").strip("/")
