"""Files that are in the dataset, but not where its path templates say."""

from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath

from episodes.formats.episode import Episode
from episodes.formats.lerobot.layout import Layout
from inputs.locations import relative, walk


def with_misplaced(layout: Layout, episodes: Sequence[Episode]) -> Iterator[Episode]:
    """Mark as not read each episode that lacks a file, if one of that name is spare."""
    listed = set(_files(layout))
    declared = [[part.path for part in episode.parts()] for episode in episodes]
    spare = sorted(listed.difference(*declared), reverse=True)
    by_name = {PurePosixPath(path).name: path for path in spare}
    for episode, paths in zip(episodes, declared, strict=True):
        causes = (
            f"{path} is absent, but {other} is there. Correct the folder, or meta/info.json."
            for path in paths
            if path not in listed
            and (other := by_name.get(PurePosixPath(path).name))
            and not (layout.root / path).exists()
        )
        yield episode.model_copy(update={"not_read": episode.not_read or next(causes, "")})


def _files(layout: Layout) -> Iterator[str]:
    """Those that can be listed. Reading a file in any other folder tells why it cannot."""
    for parent, folders, files in walk(layout.folder, onerror=lambda _: None):
        # The lists of episodes have the same names as the data files.
        folders[:] = [name for name in folders if name != "meta" and name[0] != "."]
        yield from (relative(parent / name, layout.root) for name in files)
