"""Naming source files by their SHA-256, and noticing when one has changed."""

import hashlib
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from django.db.models import QuerySet

from episodes import formats
from episodes.formats.checksums import checksums
from episodes.formats.errors import refusal
from episodes.models import Episode, FileDigest
from inputs.locations import Location, locate, stamp_of
from jobs.prepared import prepared


class SourceChanged(Exception):
    """An episode's files are no longer those that were imported."""


def sha256(path: Location, learnt: list[FileDigest] | None = None) -> str | None:
    """A file's SHA-256, or None if it cannot be opened. It is read again only once it changes.

    A bucket that does not answer, or a disk that fails, raises, and never makes a file seem gone.
    Given `learnt`, it adds a new digest there, for the caller to `remember` with others.
    """
    try:
        if isinstance(path, Path) and not path.is_file():
            return None
        stamp = _stamp(path)
        with suppress(IndexError):
            return _remembered(stamp)
        with path.open("rb") as file:
            found = FileDigest(stamp, hashlib.file_digest(file, "sha256").hexdigest())
    except (FileNotFoundError, NotADirectoryError, PermissionError):
        return None
    except OSError as error:
        raise refusal(error) from error
    if learnt is None:
        remember([found])
    else:
        learnt.append(found)
    return found.sha256


def _stamp(path: Location) -> str:
    return hashlib.sha256(repr(stamp_of(path)).encode()).hexdigest()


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
    """Raise `SourceChanged` if its own frames or rows differ. A shared file may have grown."""
    ensure_not_erased(episode)
    root = locate(episode.root)
    now = tuple(sha256(root / file["path"]) for file in episode.files)
    for file, found in zip(episode.files, now, strict=True):
        is_shared = found and (file["frames"] or file["rows"])
        if found != file["sha256"] and not (
            is_shared and _checksums(episode.source.model_dump_json(), now) == episode.streams
        ):
            raise SourceChanged(f"{root / file['path']} has changed or gone since it was imported.")


@lru_cache(maxsize=4096)
def _checksums(source_json: str, _file_digests: tuple[str | None, ...]) -> list[list[str]]:
    return checksums(formats.Episode.model_validate_json(source_json), sha256)


def is_unchanged(episode: Episode) -> bool:
    try:
        ensure_unchanged(episode)
    except SourceChanged:
        return False
    return True


def is_known_unchanged(episode: Episode) -> bool:
    """Whether that shows without reading a file or asking a bucket."""
    root = locate(episode.root)
    if episode.erasure_id or not isinstance(root, Path):
        return False
    try:
        return all(_remembered(_stamp(root / f["path"])) == f["sha256"] for f in episode.files)
    except (IndexError, OSError):
        return False
