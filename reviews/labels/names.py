"""Which episode of a dataset a row names."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import PurePosixPath
from unicodedata import normalize

from episodes import formats
from episodes.formats.files import is_recording
from inputs.errors import suggestion
from inputs.tables import Row
from reviews.labels.marks import VIDEO


class Names:
    def __init__(self, episodes: Sequence[formats.Episode]) -> None:
        self.exact = {episode.name: episode for episode in episodes}
        self.loose: dict[str, set[str]] = defaultdict(set)
        for episode in episodes:
            for alias in (episode.name, *episode.aliases):
                self.loose[loosely(alias)].add(episode.name)

    def find(self, row: Row) -> formats.Episode | None:
        given = row["episode"]
        if given in self.exact:
            return self.exact[given]
        found = self.loose.get(loosely(given), set())
        if not found and row[VIDEO]:
            found = self._by_path.get(without_extension(given), set())
        if len(names := sorted(found)) > 1:
            raise row.error(f"{given!r} could be {names[0]} or {names[1]}. Say which.")
        return self.exact[names[0]] if names else None

    def about_unknown(self, row: Row, *, suggest: bool) -> str:
        hint = suggestion(row["episode"], self.exact) if suggest else ""
        return str(row.error(f"no episode is named {row['episode']!r}.{hint}"))

    @cached_property
    def _by_path(self) -> dict[str, set[str]]:
        """An annotation tool knows a video by the end of its path."""
        found = defaultdict(set)
        for name, episode in self.exact.items():
            for path in {name, *(part.path for part in episode.parts())}:
                for end in path_ends(f"{episode.root}/{path}"):
                    found[end].add(name)
        return found


def path_ends(path: str) -> Iterator[str]:
    parts = without_extension(path).split("/")
    return ("/".join(parts[index:]) for index in range(len(parts)))


def without_extension(name: str) -> str:
    return loosely(name.rpartition(".")[0] if is_recording(PurePosixPath(name)) else name)


def loosely(name: str) -> str:
    """Spreadsheets turn the index 007 into 7 or 7.0, and Windows turns slashes around.

    People leave the zeros out of `episode_000007`, and macOS writes accents as marks of their own.
    """
    digits = normalize("NFKC", name)
    if number := re.fullmatch(r"0*(\d+)(?:[.,]0+)?", digits):
        return number[1]
    # A longer number has lost digits by the time that it is written with an exponent.
    if re.fullmatch(r"\d(\.\d+)?[eE]\+0[0-4]", digits) and float(digits).is_integer():
        return str(int(float(digits)))
    plain = normalize("NFC", name.casefold()).replace("\\", "/")
    return re.sub(r"(?<![^/])episode[ _-]?0*(\d+)$", r"episode_\1", plain)
