"""Naming source files by their SHA-256, and noticing when one has changed."""

import hashlib
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from django.db.models import QuerySet

from episodes.models import Episode, FileDigest
from inputs.locations import Location, locate, stamp_of
from jobs.prepared import prepared


class SourceChanged(Exception):
    """An episode's files are no longer those that were imported."""


def sha256(path: Location, learnt: list[FileDigest] | None = None) -> str | None:
    """None if the file cannot be read. A file is read again only after it was written to.

    A bucket that does not answer raises `Unavailable`, and so never makes a file seem gone.
    Given `learnt`, it adds a new digest there, for the caller to `remember` with others.
    """
    try:
        if isinstance(path, Path) and not path.is_file():
            return None
        stamp = hashlib.sha256(repr(stamp_of(path)).encode()).hexdigest()
        with suppress(IndexError):
            return _remembered(stamp)
        with path.open("rb") as file:
            found = FileDigest(stamp, hashlib.file_digest(file, "sha256").hexdigest())
    except OSError:
        return None
    if learnt is None:
        remember([found])
    else:
        learnt.append(found)
    return found.sha256


def remember(digests: list[FileDigest]) -> None:
    FileDigest.objects.bulk_create(digests, ignore_conflicts=True)


@lru_cache(maxsize=4096)
def _remembered(stamp: str) -> str:
    return _known(stamp)[0]


@prepared
def _known(stamp: str) -> QuerySet[FileDigest, str]:
    return FileDigest.objects.filter(stamp=stamp).values_list("sha256", flat=True)


def ensure_not_erased(episode: Episode) -> None:
    if episode.erasure_id:
        raise SourceChanged(f"{episode.name} has been erased.")


def ensure_unchanged(episode: Episode) -> None:
    ensure_not_erased(episode)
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
