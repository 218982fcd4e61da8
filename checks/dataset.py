"""What is wrong with a dataset as a whole.

None of it is stored with an episode. So metadata that is wrong, or written again, changes no
episode and reaches no gate.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import pairwise

from checks.stale_stats import ByColumn, stale_stats
from episodes.formats.episode import Dataset, Defect, Episode
from episodes.formats.errors import NotRead, Unreadable
from episodes.formats.lerobot.layout import Layout, is_lerobot
from episodes.formats.lerobot.statistics import declared_statistics
from episodes.formats.signals import read_log
from episodes.formats.sources import Rows

NAMED_FILES = 10


def dataset_defects(
    dataset: Dataset, measured: Mapping[str, ByColumn] | None = None
) -> list[Defect]:
    """The reader's defects, and those that only the rows show.

    A caller that has `measured` the episodes gives their moments by name, and no row is read again.
    """
    moments_of = _read if measured is None else lambda episode: measured[episode.name]
    return [*_gathered(dataset.defects), *_against_rows(dataset, moments_of)]


def _gathered(defects: Sequence[Defect]) -> list[Defect]:
    """With one note for all the files that are no episode."""
    others = [one for one in defects if (one.check, one.level) != ("missing_stream", "note")]
    notes = [one for one in defects if (one.check, one.level) == ("missing_stream", "note")]
    if len(notes) < 2:
        return list(defects)
    named = ", ".join(str(note.file) for note in notes[:NAMED_FILES])
    more = f" and {len(notes) - NAMED_FILES:,} more" if notes[NAMED_FILES:] else ""
    message = (
        f"{len(notes):,} files hold no episode: {named}{more}. "
        "Check one by itself to see what it does hold."
    )
    return [*others, notes[0].model_copy(update={"message": message, "file": None})]


def _read(episode: Episode) -> ByColumn:
    with suppress(Unreadable, NotRead):
        return read_log(episode, episode.logs[0]).moments()
    return {}


def _against_rows(dataset: Dataset, moments_of: Callable[[Episode], ByColumn]) -> Iterator[Defect]:
    by_name = {episode.name: episode for episode in dataset.episodes}
    for folder, names in dataset.members.items():
        place = dataset.root if folder == "." else dataset.root / folder
        found = {
            log.source.episode_index: moments_of(episode)
            for episode in map(by_name.__getitem__, names)
            for log in episode.logs
            if isinstance(log.source, Rows)
        }
        if not (found and is_lerobot(place)):
            continue
        layout = Layout(dataset.root, place)
        for declared in declared_statistics(layout):
            yield from stale_stats(declared, layout.info, found)
        if not layout.info.shares_files:
            yield from _broken_index(found, layout.relative("data"))


def _broken_index(found: Mapping[int, ByColumn], file: str) -> Iterator[Defect]:
    """In v2. The reader compares the `index` of v3.0, whose rows it has to look through anyway."""
    broken = 0
    for before, columns in pairwise([None, *found.values()]):
        if not columns or not (own := columns.get("index")):
            continue
        follows = before is None or "index" in before
        start = before["index"].max[0] + 1 if before and follows else 0
        is_astray = follows and own.min[0] != start
        broken += bool(is_astray or own.max[0] - own.min[0] + 1 != own.rows)
    if broken:
        yield Defect(
            message=f"The index column does not count on in {broken:,} of {len(found):,} episodes.",
            expected="Rows numbered from 0 through the whole dataset. Once it is converted to "
            "v3.0, LeRobot finds each row's next actions by that number.",
            remedy="Write the index column again.",
            file=file,
        )
