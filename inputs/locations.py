"""A file or folder, on this machine or in a bucket."""

import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import astuple
from pathlib import Path
from tempfile import TemporaryDirectory

from inputs.buckets import SCHEME, BucketPath, RangeFile

Location = Path | BucketPath
# What PyAV, pyarrow and h5py accept. Given a path, they read it without going through Python.
Handle = Path | RangeFile


def locate(where: str | Location) -> Location:
    if isinstance(where, str) and where[: len(SCHEME)].lower() == SCHEME:
        return BucketPath.parse(where)
    return where if isinstance(where, Location) else Path(where)


def relative(path: Location, root: Location) -> str:
    return "/".join(path.parts[len(root.parts) :]) or "."


def is_under(path: Location, root: Location) -> bool:
    return type(path) is type(root) and path.parts[: len(root.parts)] == root.parts


def size_of(path: Location) -> int:
    return path.stat().st_size if isinstance(path, Path) else path.version().size


def stamp_of(path: Location) -> tuple[object, ...]:
    """Facts that differ once a file has been written to."""
    if isinstance(path, BucketPath):
        return (str(path), *astuple(path.version()))
    # Programs can set a file's modification time back, but not its change time.
    status = path.stat()
    return (str(path), status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)


def walk(
    top: Location, onerror: Callable[[OSError], None]
) -> Iterator[tuple[Location, list[str], list[str]]]:
    """As `os.walk`: what the caller takes out of the list of folders is not entered."""
    if isinstance(top, Path):
        for parent, folders, files in os.walk(top, onerror=onerror):
            yield Path(parent), folders, files
        return
    folders, files = top.listing()
    yield top, folders, files
    for name in folders:
        yield from walk(top / name, onerror)


def handle_of(path: Location) -> Handle:
    return path if isinstance(path, Path) else path.open("rb")


@contextmanager
def guarded(handle: Handle) -> Iterator[Handle]:
    """A library may call a failed read damage, or the file's end. This raises the true cause."""
    try:
        yield handle
    finally:
        if isinstance(handle, RangeFile) and handle.failure:
            raise handle.failure


def opened(path: Location) -> AbstractContextManager[Handle]:
    return guarded(handle_of(path))


def copy(source: Location, destination: Path) -> None:
    if isinstance(source, Path):
        shutil.copyfile(source, destination)
        return
    with source.open("rb") as file, destination.open("wb") as copied:
        shutil.copyfileobj(file, copied)


def move(file: Path, destination: Location) -> None:
    """Moves the file, so that the destination appears whole or not at all."""
    if isinstance(destination, Path):
        file.replace(destination)
    else:
        destination.upload(file)
        file.unlink()


@contextmanager
def on_disk(path: Location) -> Iterator[Path]:
    """The file itself, or a copy of an object for as long as it is needed."""
    if isinstance(path, Path):
        yield path
        return
    with TemporaryDirectory(prefix="keepset-") as folder:
        copy(path, Path(folder, path.name))
        yield Path(folder, path.name)
