from collections.abc import Iterator
from contextlib import contextmanager

from inputs.locations import Location

LFS_POINTER = b"version https://git-lfs"


class Unreadable(Exception):
    """A stream cannot be read, or not all of it.

    Judges may see the message, so it names no file: a library's own error is only the cause.
    """

    def __init__(self, why: str, *, at_s: float | None = None) -> None:
        super().__init__(why)
        self.at_s = at_s


class Missing(Unreadable):
    """Nothing of the stream is there."""


class NoEpisode(Exception):
    """A sound file holds something else than an episode. The message says what."""


@contextmanager
def reading(path: Location, *errors: type[Exception], kind: str) -> Iterator[None]:
    """Refuse what is plainly no data, and turn a library's `errors` into `Unreadable`."""
    try:
        if not path.is_file():
            raise Missing("The file is absent.")
        with path.open("rb") as file:
            head = file.read(len(LFS_POINTER))
    except OSError as error:
        raise Unreadable(f"The file cannot be opened: {error.strerror}.") from error
    if not head:
        raise Missing("The file is empty.")
    if head == LFS_POINTER:
        raise Missing("The file is a Git LFS pointer: its content was never downloaded.")
    caught: tuple[type[Exception], ...] = (OSError, *errors)
    try:
        yield
    except caught as error:
        raise Unreadable(f"The file is not {kind}, or is damaged or cut short.") from error
