"""Which videos and HDF5 files are the two halves of an EgoDex recording."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from pathlib import PurePosixPath

from inputs.locations import Location

VIDEO, LOG = ".mp4", ".hdf5"


def find_pairs(root: Location, paths: Sequence[str], beside: Iterable[str] = ()) -> dict[str, str]:
    """The HDF5 file and the video of each recording among `paths`, though one be lost.

    `beside` holds files that lie near them, and are not to be read for their own sake.
    """
    known = [PurePosixPath(path) for path in sorted({*paths, *beside})]
    videos, logs = (
        {file.with_suffix(""): str(file) for file in known if file.suffix.lower() == suffix}
        for suffix in (VIDEO, LOG)
    )
    if not logs or not videos:
        return {}
    from episodes.formats.hdf5 import holds_hands

    has_hands = cache(lambda stem: holds_hands(root / logs[stem]) if stem in logs else None)
    is_recording = _by_its_neighbours(list(logs), has_hands)
    given = set(paths)
    return {
        logs.get(stem, f"{stem}{LOG}"): video
        for stem, video in videos.items()
        if (video in given or logs.get(stem) in given) and (has_hands(stem) or is_recording(stem))
    }


def _by_its_neighbours(
    logs: Sequence[PurePosixPath], has_hands: Callable[[PurePosixPath], bool | None]
) -> Callable[[PurePosixPath], bool]:
    """A test of whether a video has lost its tracks, or else would pass as a plain video."""
    listed, by_folder = set(logs), defaultdict(list)
    for stem in logs:
        by_folder[stem.parent].append(stem)

    @cache
    def holds(folder: PurePosixPath, hands: bool) -> bool:
        return any(has_hands(stem) is hands for stem in by_folder.get(folder, ()))

    @cache
    def has_tasks(parent: PurePosixPath) -> bool:
        return any(holds(one, True) for one in by_folder if one.name and one.parent == parent)

    def is_recording(stem: PurePosixPath) -> bool:
        folder = stem.parent
        if holds(folder, True):
            return True
        # EgoDex numbers the recordings in each task's folder.
        if not stem.name.isdecimal() or holds(folder, False):
            return False
        return stem in listed or (bool(folder.name) and has_tasks(folder.parent))

    return is_recording
