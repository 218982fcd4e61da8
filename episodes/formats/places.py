"""A dataset's folder. What its metadata names is untrusted, and must not lead out of it."""

import os
import unicodedata
from pathlib import Path, PurePosixPath

from episodes.formats.sources import Nowhere
from inputs.locations import Location, is_under, relative

OUTSIDE = Nowhere(why="The file is a link that leads outside the dataset.", may_exist=True)


class Place:
    """One dataset in `folder`. The paths that it gives are relative to `root`, at or above it."""

    def __init__(self, root: Location, folder: Location) -> None:
        self.root, self.folder = root, folder
        real = folder.resolve()
        above = real.parents if isinstance(real, Path) else ()
        # The files of a snapshot in the Hugging Face cache are links to its blobs.
        self._own = [real, *(up.parent / "blobs" for up in above if up.name == "snapshots")]

    def relative(self, path: str) -> str:
        return relative(self.folder / path, self.root)

    def file(self, path: str) -> str:
        """As `relative`, in the Unicode form that each name has on disk. macOS changes it."""
        place = self.folder
        for name in PurePosixPath(path).parts:
            forms = (name, unicodedata.normalize("NFC", name), unicodedata.normalize("NFD", name))
            found = (form for form in forms if name.isascii() or (place / form).exists())
            place /= next(found, name)
        return relative(place, self.root)

    def holds(self, path: str) -> bool:
        """Whether the path stays inside the dataset, once links are followed."""
        file = self.root / path
        real = Path(os.path.realpath(file)) if isinstance(file, Path) else file
        return any(is_under(real, place) for place in self._own)
