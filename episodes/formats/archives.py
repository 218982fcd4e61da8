"""Zip and tar files, unpacked once. Only plain files are ever written, and only after vetting."""

import hashlib
import lzma
import os
import posixpath
import shutil
import stat
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import IO

from inputs.errors import BadInput
from inputs.folders import is_whole, writing
from inputs.locations import Location, size_of

SUFFIXES = (".zip", ".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tar.xz")
MEGABYTE = 1 << 20
LIMIT_BYTES = 500 << 30
LIMIT_ENTRIES = 500_000
# Raw pictures pack well, but not this well. Small archives are harmless at any ratio.
LIMIT_RATIO = 100
HARMLESS_BYTES = 256 * MEGABYTE
LONGEST_LINK = 4096
EXTENDED_HEADERS = (b"x", b"g", b"X", b"L", b"K")
MAC_LITTER = "__MACOSX"
DAMAGE = (
    *(zipfile.BadZipFile, tarfile.TarError, zlib.error, lzma.LZMAError),
    *(EOFError, ValueError, NotImplementedError, RecursionError, MemoryError),
)


@dataclass(frozen=True)
class Entry:
    name: str
    size: int = 0
    open: Callable[[], IO[bytes] | None] | None = None
    """None for all but a plain file."""
    target: str | None = None
    """Where a link leads, from the top of the archive."""


def is_archive(path: Location) -> bool:
    return path.name.lower().endswith(SUFFIXES)


def unpack(archive: Location, into: Location) -> Location:
    """The folder that holds the archive's files, named by its SHA-256."""
    try:
        with _entries(archive) as entries:
            # A zip lists its entries at once, which is quicker than its digest. A tar does not.
            vetted = _vet(archive, entries) if _is_zip(archive) else None
            with archive.open("rb") as file:
                folder = into / hashlib.file_digest(file, "sha256").hexdigest()
            if not is_whole(folder):
                with writing(folder) as draft:
                    _place(archive, _vet(archive, entries) if vetted is None else vetted, draft)
    except DAMAGE as error:
        cause = "is not a zip or tar file that can be read, or is damaged or cut short"
        raise BadInput(f"{archive} {cause}.") from error
    except OSError as error:
        raise BadInput(f"Cannot unpack {archive}: {error.strerror or error}.") from error
    return folder


def _is_zip(archive: Location) -> bool:
    return archive.suffix.lower() == ".zip"


@contextmanager
def _entries(archive: Location) -> Iterator[Iterator[Entry]]:
    if _is_zip(archive):
        with archive.open("rb") as file, zipfile.ZipFile(file) as zipped:
            yield (_zip_entry(zipped, member) for member in zipped.infolist())
    else:
        with archive.open("rb") as file, tarfile.open(fileobj=file, tarinfo=_TarHeader) as tar:
            yield (_tar_entry(tar, member) for member in tar)


class _TarHeader(tarfile.TarInfo):
    """tarfile reads an extended header whole, before anything can vet its size."""

    def _proc_member(self, archive: tarfile.TarFile) -> tarfile.TarInfo:
        """tarfile's source names this as the method for a subclass to override."""
        if self.type in EXTENDED_HEADERS and self.size > MEGABYTE:
            raise ValueError("An extended header is too large")
        return super()._proc_member(archive)  # type: ignore[misc, no-any-return]


def _zip_entry(zipped: zipfile.ZipFile, member: zipfile.ZipInfo) -> Entry:
    name = member.filename.replace("\\", "/")
    if member.flag_bits & 1:
        raise BadInput(f"{zipped.filename} needs a password. Unpack it, and give the folder.")
    if stat.S_ISLNK(member.external_attr >> 16):
        with zipped.open(member) as link:
            return _link(name, os.fsdecode(link.read(LONGEST_LINK)))
    if name.endswith("/"):
        return Entry(name)
    return Entry(name, member.file_size, partial(zipped.open, member))


def _tar_entry(tar: tarfile.TarFile, member: tarfile.TarInfo) -> Entry:
    name = member.name.replace("\\", "/")
    if member.issym():
        return _link(name, member.linkname)
    if member.islnk():
        return Entry(name, target=member.linkname.replace("\\", "/"))
    return Entry(name, member.size, partial(tar.extractfile, member) if member.isfile() else None)


def _link(name: str, target: str) -> Entry:
    return Entry(name, target=posixpath.join(posixpath.dirname(name), target.replace("\\", "/")))


def _vet(archive: Location, entries: Iterator[Entry]) -> list[Entry]:
    """Stops at the first offence: a tar states each size before the bytes that would follow."""
    limit = min(max(LIMIT_RATIO * size_of(archive), HARMLESS_BYTES), LIMIT_BYTES)
    vetted, total = [], 0
    for count, entry in enumerate(entries, start=1):
        total += max(entry.size, 0)
        if _escapes(entry.name) or (entry.target and _escapes(posixpath.normpath(entry.target))):
            raise BadInput(f"{archive} is refused: {entry.name!r} leads outside its folder.")
        if count > LIMIT_ENTRIES:
            raise BadInput(f"{archive} holds more than the limit of {LIMIT_ENTRIES:,} entries.")
        if total > limit:
            raise BadInput(
                f"{archive} unpacks to more than its limit of {limit // MEGABYTE:,} MB "
                f"({LIMIT_RATIO} times its size, from {HARMLESS_BYTES // MEGABYTE} MB up to "
                f"{LIMIT_BYTES >> 30} GB). If you trust it, unpack it and give the folder."
            )
        if MAC_LITTER not in entry.name.split("/"):
            vetted.append(entry)
    return vetted


def _escapes(name: str) -> bool:
    parts = PurePosixPath(name).parts
    # Windows starts afresh at any part that names a drive.
    drive = any(part[1:2] == ":" and part[0].isalpha() for part in parts)
    return name.startswith("/") or ".." in parts or drive


def _place(archive: Location, entries: list[Entry], folder: Path) -> None:
    needed = sum(entry.size for entry in entries)
    if needed > shutil.disk_usage(next(p for p in folder.absolute().parents if p.exists())).free:
        raise BadInput(f"{archive} needs {needed // MEGABYTE:,} MB free in {folder.parent}.")
    folder.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=folder.parent, prefix=".") as scratch:
        draft = Path(scratch, "draft")
        draft.mkdir()
        _write(entries, draft)
        try:
            draft.rename(folder)
        except OSError:
            # Another process may have unpacked the same archive meanwhile.
            if not folder.is_dir():
                raise


def _write(entries: list[Entry], folder: Path) -> None:
    for entry in entries:
        if entry.open and (source := entry.open()):
            (folder / entry.name).parent.mkdir(parents=True, exist_ok=True)
            with source, (folder / entry.name).open("wb") as file:
                shutil.copyfileobj(source, file, MEGABYTE)
    # A link to a file becomes a second name for it. Links to folders are never followed anyway.
    for entry in entries:
        path, target = folder / entry.name, folder / posixpath.normpath(entry.target or ".")
        if target.is_file() and not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.hardlink_to(target)
