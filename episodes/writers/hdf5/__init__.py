"""Episodes of HDF5 files as new files in the same layout: robomimic's, ALOHA's or EgoDex's."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath

from episodes.formats.hdf5.egodex import is_egodex
from episodes.formats.hdf5.tree import open_hdf5
from episodes.formats.sources import Arrays, Stack, Video
from episodes.writers.hdf5.copying import copy_episode
from episodes.writers.hdf5.demos import write_demos
from episodes.writers.hdf5.output import new_file
from episodes.writers.pieces import Piece, Written
from episodes.writers.staging import naming, placed, whole
from inputs.errors import BadInput
from inputs.locations import Location, copy

__all__ = ["can_write", "write_hdf5"]

# ALOHA's loader counts these from 0, with no gap.
NUMBERED = re.compile(r"episode_(\d{1,9})")


@dataclass(frozen=True)
class Place:
    """The file and the group that hold all of a piece's arrays."""

    piece: Piece
    root: Location
    path: str
    group: str

    @property
    def start_s(self) -> float:
        return self.piece.span[0] if self.piece.span else 0

    @property
    def order(self) -> tuple[object, ...]:
        """Shorter names first, so that 2 comes before 10."""
        return str(self.root), len(self.path), self.path, len(self.group), self.group, self.start_s


def write_hdf5(pieces: Sequence[Piece], destination: Path) -> list[Written]:
    """Demos of one file stay in one file. Any other piece gets its own."""
    places = list(map(_place, pieces))
    files: dict[object, list[int]] = defaultdict(list)
    for number, place in sorted(enumerate(places), key=lambda pair: pair[1].order):
        files[number if place.group == "/" else (place.root, place.path)].append(number)
    names = _new_names([places[numbers[0]] for numbers in files.values()])
    written: dict[int, Written] = {}
    with whole(destination, pieces) as root:
        for numbers, name in zip(files.values(), names, strict=True):
            some = _write([places[number] for number in numbers], placed(root / name), name)
            written.update(zip(numbers, some, strict=True))
    return [written[number] for number in range(len(pieces))]


def can_write(piece: Piece) -> bool:
    try:
        _place(piece)
    except BadInput:
        return False
    return True


def _place(piece: Piece) -> Place:
    source = piece.source
    filmed = [camera.source for camera in source.cameras if not isinstance(camera.source, Video)]
    sources = [log.source for log in source.logs] + [
        one.arrays if isinstance(one, Stack) else one for one in filmed
    ]
    places = {(one.path, one.group) if isinstance(one, Arrays) else None for one in sources}
    if len(places) != 1 or (place := places.pop()) is None:
        raise _no_layout(piece)
    span = piece.span if len(filmed) == len(source.cameras) else None
    if piece != Piece(source, span=span, metadata=piece.metadata):
        raise BadInput(f"{source.name} cannot be changed so as it is copied. Export it as clips.")
    return Place(piece, source.root, *place)


def _no_layout(piece: Piece) -> BadInput:
    return BadInput(
        f"{piece.source.name} is not in an HDF5 layout that can be copied: robomimic's, ALOHA's "
        "or EgoDex's. Export one batch at a time, or as clips."
    )


def _new_names(files: Sequence[Place]) -> list[PurePosixPath]:
    """Each keeps its path, under a folder for its source if there are several."""
    roots = {root: n for n, root in enumerate(dict.fromkeys(file.root for file in files))}
    names, counts = [], Counter[PurePosixPath]()
    for file in files:
        name = PurePosixPath(f"source_{roots[file.root]}" if len(roots) > 1 else "", file.path)
        series = name.parent if NUMBERED.fullmatch(name.stem) else name
        if series != name:
            name = name.with_stem(f"episode_{counts[series]}")
        elif counts[series]:
            name = name.with_stem(f"{name.stem}-part{counts[series] + 1}")
        counts[series] += 1
        names.append(name)
    return names


def _write(places: Sequence[Place], path: Path, name: PurePosixPath) -> list[Written]:
    first, stem = places[0], name.with_suffix("").as_posix()
    videos = [one.source for one in first.piece.source.cameras if isinstance(one.source, Video)]
    with (
        new_file(path) as new,
        naming(first.piece),
        open_hdf5(first.root / first.path) as old,
    ):
        if len(videos) != is_egodex(old):
            raise _no_layout(first.piece)
        if first.group != "/":
            return write_demos(old, new, [(one.group, one.piece) for one in places], stem)
        written = copy_episode(first.piece, old["/"], new["/"])
    for video in videos:
        copy(first.root / video.path, path.with_suffix(PurePosixPath(video.path).suffix))
    return [replace(written, name=stem)]
