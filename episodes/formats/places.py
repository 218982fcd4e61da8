"""A dataset's folder. What its metadata names is untrusted, and must not lead out of it."""

import os
from pathlib import Path

from episodes.formats.episode import Nowhere

OUTSIDE = Nowhere(why="The file is a link that leads outside the dataset.")


class Place:
    """One dataset in `folder`. The paths that it gives are relative to `root`, at or above it."""

    def __init__(self, root: Path, folder: Path) -> None:
        self.root, self.folder = root, folder
        real = folder.resolve()
        # The files of a snapshot in the Hugging Face cache are links to its blobs.
        self._own = [real, *(up.parent / "blobs" for up in real.parents if up.name == "snapshots")]

    def relative(self, path: str) -> str:
        return (self.folder / path).relative_to(self.root).as_posix()

    def holds(self, path: str) -> bool:
        """False for a link that leads out of the dataset."""
        real = Path(os.path.realpath(self.root / path))
        return any(real.is_relative_to(place) for place in self._own)
