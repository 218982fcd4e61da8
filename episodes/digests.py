"""Naming source files by their SHA-256, and noticing when one has changed."""

import hashlib
from functools import lru_cache
from pathlib import Path

from episodes.models import Episode, FileDigest


class SourceChanged(Exception):
    """An episode's files are no longer those that were imported."""


def sha256(path: Path) -> str | None:
    """None if the file cannot be read. A file is read again only after it was written to."""
    try:
        if not path.is_file():
            return None
        return _sha256(path, _stamp(path))
    except OSError:
        return None


@lru_cache(maxsize=4096)
def _sha256(path: Path, stamp: str) -> str:
    for known in FileDigest.objects.filter(stamp=stamp).values_list("sha256", flat=True):
        return known
    with path.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    FileDigest.objects.bulk_create([FileDigest(stamp, digest)], ignore_conflicts=True)
    return digest


def ensure_unchanged(episode: Episode) -> None:
    for file in episode.files:
        path = Path(episode.root) / file["path"]
        if sha256(path) != file["sha256"]:
            raise SourceChanged(f"{path} has changed or gone since it was imported.")


def is_unchanged(episode: Episode) -> bool:
    try:
        ensure_unchanged(episode)
    except SourceChanged:
        return False
    return True


def _stamp(path: Path) -> str:
    # Programs can set a file's modification time back, but not its change time.
    status = path.stat()
    facts = (str(path), status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
    return hashlib.sha256(repr(facts).encode()).hexdigest()
