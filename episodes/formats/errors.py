"""Why a stream gave no data: a fault of the recording, or a failure of ours to read it.

Judges may see these messages, so none names a file: a library's own error is only the cause.
"""

import errno
import mmap
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from inputs.errors import BadInput
from inputs.locations import Location

LFS_POINTER = b"version https://git-lfs"
NO_MEMORY = "There is not enough memory to read it."
SPARE_BYTES = 64 << 20
BLOCK_BYTES = 1 << 20
SHORTAGES = {errno.ENOMEM, errno.EMFILE, errno.ENFILE, errno.ENOSPC, errno.EDQUOT, errno.EAGAIN}
# Libraries also give these for content that makes no sense to them.
ALSO_DAMAGE = {None, errno.EINVAL, errno.EPERM, errno.EIO, errno.ERANGE, errno.EOVERFLOW}


class Unreadable(Exception):
    """A fault of the recording: a stream is damaged, in whole or in part."""

    def __init__(self, why: str, *, at_s: float | None = None) -> None:
        super().__init__(why)
        self.at_s = at_s


class Missing(Unreadable):
    """Nothing of the stream is there."""


class NotRead(BadInput):
    """A failure of the run, such as an encoding that we do not read. The recording may be sound."""


class NotDownloaded(NotRead):
    """The file only stands in for its content."""


class Shortage(NotRead):
    """The machine lacks memory, disk or file handles, perhaps only for the moment."""


class NoEpisode(Exception):
    """A sound file holds something else than an episode. The message says what."""


def ensure_memory(size: int) -> None:
    """Raise `Shortage` unless this many bytes could be had now. It uses none of them."""
    try:
        mmap.mmap(-1, size + SPARE_BYTES).close()
    except (OSError, MemoryError) as error:
        raise Shortage(NO_MEMORY) from error


def refusal(error: OSError) -> NotRead:
    """What to raise when the system would not let us read a file."""
    kind = Shortage if error.errno in SHORTAGES else NotRead
    return kind(f"The file cannot be read: {error.strerror or error}.")


def ensure_damage(error: BaseException) -> None:
    """Raise `NotRead` if the cause of a library's error may lie with this machine."""
    if isinstance(error, MemoryError):
        raise Shortage(NO_MEMORY) from error
    if isinstance(error, OSError) and error.errno not in ALSO_DAMAGE:
        raise refusal(error) from error
    # A library that cannot get memory often says only that the data is invalid.
    ensure_memory(0)


@contextmanager
def reading(path: Location, *errors: type[Exception], kind: str) -> Iterator[bytes]:
    """Give the file's first bytes, and turn a library's `errors` into `Unreadable` or `NotRead`."""
    head = _head(path)
    if not head:
        raise Missing("The file is empty.")
    if head.startswith(LFS_POINTER):
        raise NotDownloaded("The file is a Git LFS pointer: its content was never downloaded.")
    caught: tuple[type[Exception], ...] = (OSError, MemoryError, *errors)
    try:
        yield head
    except caught as error:
        ensure_damage(error)
        if isinstance(error, OSError) and isinstance(path, Path):
            _read_through(path)
        if isinstance(error, NotImplementedError):
            raise NotRead(f"The file is {kind} in an encoding that is not supported.") from error
        raise Unreadable(f"The file is not {kind}, or is damaged or cut short.") from error


def _head(path: Location) -> bytes:
    try:
        # Path.is_file is also false when the system will not say.
        if not (stat.S_ISREG(path.stat().st_mode) if isinstance(path, Path) else path.is_file()):
            raise Missing("The file is absent.")
        with path.open("rb") as file:
            return file.read(256)
    except (FileNotFoundError, NotADirectoryError) as error:
        if isinstance(path, Path) and any(_dangles(each) for each in (path, *path.parents)):
            raise NotDownloaded("The file is a link to something that is not here.") from error
        raise Missing("The file is absent.") from error
    except OSError as error:
        raise refusal(error) from error


def _dangles(path: Path) -> bool:
    return path.is_symlink() and not path.exists()


def _read_through(path: Path) -> None:
    """A disk that fails gives the same error as a file that is cut short. This tells which."""
    try:
        with path.open("rb") as file:
            while file.read(BLOCK_BYTES):
                pass
    except OSError as error:
        raise refusal(error) from error
