"""Naming source files by their SHA-256, and noticing when one has changed."""

import hashlib
from functools import lru_cache
from pathlib import Path

from episodes.models import Episode, FileDigest
from inputs.locations import Location, locate, stamp_of


class SourceChanged(Exception):
    """An episode's files are no longer those that were imported."""


def sha256(path: Location) -> str | None:
    """None if the file cannot be read. A file is read again only after it was written to.

    A bucket that does not answer raises `Unavailable`, and so never makes a file seem gone.
    """
    try:
        if isinstance(path, Path) and not path.is_file():
            return None
        return _sha256(path, hashlib.sha256(repr(stamp_of(path)).encode()).hexdigest())
    except OSError:
        return None


@lru_cache(maxsize=4096)
def _sha256(path: Location, stamp: str) -> str:
    for known in FileDigest.objects.filter(stamp=stamp).values_list("sha256", flat=True):
        return known
    with path.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    FileDigest.objects.bulk_create([FileDigest(stamp, digest)], ignore_conflicts=True)
    return digest


def ensure_unchanged(episode: Episode) -> None:
    for file in episode.files:
        path = locate(episode.root) / file["path"]
        if sha256(path) != file["sha256"]:
            raise SourceChanged(f"{path} has changed or gone since it was imported.")


def is_unchanged(episode: Episode) -> bool:
    try:
        ensure_unchanged(episode)
    except SourceChanged:
        return False
    return True
