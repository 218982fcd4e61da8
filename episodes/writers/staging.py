"""A folder that appears whole or not at all."""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from episodes.formats.episode import Camera, Log
from episodes.formats.errors import NotRead, Unreadable
from episodes.writers.pieces import Piece
from inputs.errors import BadInput
from inputs.locations import is_under


@contextmanager
def whole(destination: Path, pieces: Sequence[Piece]) -> Iterator[Path]:
    """Gives a hidden folder beside the destination. The next try clears one that a kill left."""
    destination = destination.resolve()
    _ensure_free(destination, pieces)
    draft = destination.with_name(f".{destination.name}.draft")
    lock = draft.with_suffix(".lock")
    try:
        destination.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(lock, blocking=False):
            shutil.rmtree(draft, ignore_errors=True)
            try:
                draft.mkdir()
                yield draft
                draft.replace(destination)
            finally:
                shutil.rmtree(draft, ignore_errors=True)
                lock.unlink(missing_ok=True)
    except Timeout as error:
        raise BadInput(f"Another process is writing {destination}.") from error
    except OSError as error:
        raise BadInput(f"Cannot write {destination}: {error.strerror or error}.") from error


@contextmanager
def naming(piece: Piece, stream: Camera | Log | None = None) -> Iterator[None]:
    """Names the episode, and the stream's file, in any failure to read them."""
    try:
        yield
    except (Unreadable, NotRead) as error:
        part = stream.source.part() if stream else None
        file = f"{piece.source.root / part.path}: " if part else ""
        raise BadInput(f"{piece.source.name} cannot be written: {file}{error}") from error


def placed(path: Path) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


def _ensure_free(destination: Path, pieces: Sequence[Piece]) -> None:
    if not pieces:
        raise BadInput("There is no episode to write.")
    if destination.exists() and (destination.is_file() or any(destination.iterdir())):
        raise BadInput(f"{destination} is not empty. Name a new folder.")
    for root in {piece.source.root for piece in pieces}:
        if is_under(destination, root):
            raise BadInput(f"{destination} is inside the source {root}. Name a folder outside it.")
