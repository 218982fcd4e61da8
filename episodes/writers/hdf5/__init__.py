"""Episodes of HDF5 files as new files in the same layout: robomimic's, ALOHA's or EgoDex's."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path, PurePosixPath

import h5py

from episodes.formats.episode import Arrays, Stack, Video
from episodes.formats.hdf5.egodex import is_egodex
from episodes.formats.hdf5.tree import open_hdf5
from episodes.writers.hdf5.copying import copy_group, mark
from episodes.writers.hdf5.demos import write_demos
from episodes.writers.pieces import Piece, Written
from episodes.writers.staging import naming, placed, whole
from inputs.errors import BadInput
from inputs.locations import Location, copy

__all__ = ["write_hdf5"]

# ALOHA's loader counts these from 0, with no gap.
NUMBERED = re.compile(r"episode_(\d{1,9})")
# The oldest version of the format that holds an attribute of any size.
VERSIONS = ("v108", "latest")
File = tuple[Location, str]


def write_hdf5(pieces: Sequence[Piece], destination: Path) -> list[Written]:
    """Write a file for each source file that holds any of the pieces."""
    by_file: dict[File, dict[str, Piece]] = defaultdict(dict)
    places = [_place(piece) for piece in pieces]
    for piece, (file, group) in zip(pieces, places, strict=True):
        if by_file[file].setdefault(group, piece) is not piece:
            raise _no_layout(piece)
    written: dict[File, dict[str, Written]] = {}
    with whole(destination, pieces) as root:
        for file, name in _new_names(by_file).items():
            written[file] = _write(file, by_file[file], placed(root / name), name)
    return [written[file][group] for file, group in places]


def _place(piece: Piece) -> tuple[File, str]:
    """The file and the group that hold all of its arrays."""
    source = piece.source
    if piece != Piece(source, metadata=piece.metadata):
        raise BadInput(f"{source.name} cannot be changed as it is copied. Export it as clips.")
    held = [log.source for log in source.logs]
    filmed = [camera.source for camera in source.cameras if not isinstance(camera.source, Video)]
    sources = [*held, *(one.arrays if isinstance(one, Stack) else one for one in filmed)]
    places = {(one.path, one.group) if isinstance(one, Arrays) else None for one in sources}
    if len(places) != 1 or (place := places.pop()) is None:
        raise _no_layout(piece)
    return (source.root, place[0]), place[1]


def _no_layout(piece: Piece) -> BadInput:
    return BadInput(
        f"{piece.source.name} is not in an HDF5 layout that can be copied: robomimic's, ALOHA's "
        "or EgoDex's. Export one batch at a time, or as clips."
    )


def _new_names(files: Iterable[File]) -> dict[File, PurePosixPath]:
    """Each keeps its path, under a folder for its source if there are several."""
    ordered = sorted(files, key=lambda file: (str(file[0]), len(file[1]), file[1]))
    roots = {root: n for n, root in enumerate(dict.fromkeys(root for root, _ in ordered))}
    names, counts = {}, Counter[PurePosixPath]()
    for root, path in ordered:
        name = PurePosixPath(f"source_{roots[root]}" if len(roots) > 1 else "", path)
        if NUMBERED.fullmatch(name.stem):
            name = name.with_stem(f"episode_{counts[name.parent]}")
            counts[name.parent] += 1
        names[root, path] = name
    return names


def _write(
    file: File, groups: dict[str, Piece], path: Path, name: PurePosixPath
) -> dict[str, Written]:
    (root, source_path), first = file, next(iter(groups.values()))
    videos = [one.source for one in first.source.cameras if isinstance(one.source, Video)]
    stem = name.with_suffix("").as_posix()
    with (
        h5py.File(path, "w-", libver=VERSIONS, locking=False) as new,
        naming(first),
        open_hdf5(root / source_path) as old,
    ):
        if len(videos) != is_egodex(old):
            raise _no_layout(first)
        if "/" not in groups:
            return write_demos(old, new, groups, stem)
        left_out = copy_group(old["/"], new["/"])
        mark(new, first)
    for video in videos:
        copy(root / video.path, path.with_suffix(PurePosixPath(video.path).suffix))
    return {"/": Written(stem, None, first.source.length or 0, tuple(left_out))}
