"""Whether episodes and rows are numbered as LeRobot takes them to be: by their positions."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise

from episodes.formats.episode import Defect
from episodes.formats.lerobot.catalogue import Entry
from episodes.formats.lerobot.census import Holding
from episodes.formats.lerobot.layout import Layout

NAMED_GAPS = 3


def gaps(layout: Layout, indices: Sequence[int]) -> Iterator[Defect]:
    """`indices` are sorted. No episode is to blame for those that are absent."""
    absent = [(a + 1, b - 1) for a, b in pairwise([-1, *indices]) if b > a + 1]
    if absent:
        named = [str(a) if a == b else f"{a} to {b}" for a, b in absent[:NAMED_GAPS]]
        more = f" and has {len(absent) - NAMED_GAPS:,} more gaps" if absent[NAMED_GAPS:] else ""
        yield Defect(
            message=f"The numbering of the episodes skips {', '.join(named)}{more}.",
            expected="Episodes numbered from 0 with no gap, since LeRobot finds them by position.",
            remedy="Number the episodes again, in the rows, the metadata and the files' names.",
            file=_list_of_episodes(layout),
        )


def disorder(layout: Layout, listed: Sequence[int]) -> Iterator[Defect]:
    """LeRobot sorts the list of a v2 dataset, and takes that of a v3.0 dataset as it lies."""
    misplaced = sum(a != b for a, b in zip(listed, sorted(listed), strict=True))
    if misplaced and layout.info.shares_files:
        yield Defect(
            message=f"{misplaced:,} entries in the list of episodes are out of order, "
            "so LeRobot gives those episodes one another's frames.",
            expected="Entries in the order of their episode_index.",
            remedy="Sort the list of episodes by episode_index.",
            file=_list_of_episodes(layout),
        )


def row_positions(
    layout: Layout, entries: Mapping[int, Entry], held: Mapping[int, Sequence[Holding]]
) -> Iterator[Defect]:
    """Row ranges that agree with the rows' own `index`, but not with where those rows lie.

    It takes every data file of a v3.0 dataset, since LeRobot reads them as one table.
    """
    holdings = [holding for own in held.values() for holding in own]
    sizes = {holding.rows.path: holding.file_rows for holding in holdings}
    starts, total = {}, 0
    for path in sorted(sizes):
        starts[path], total = total, total + sizes[path]
    astray = 0
    for holding in holdings:
        rows = holding.rows
        start = entries.get(rows.episode_index, Entry()).integer("dataset_from_index")
        if start is not None and rows.within and holding.first_index in (None, start):
            astray += start != starts[rows.path] + rows.within[0]
    if astray:
        yield Defect(
            message=f"The rows of {astray:,} of {len(entries):,} episodes do not lie where "
            "dataset_from_index says, so LeRobot takes their actions from other rows.",
            expected="Row ranges that count through the data files, in the order of their names.",
            remedy="Put the rows in order, and write index and the row ranges again.",
            file=_list_of_episodes(layout),
        )


def _list_of_episodes(layout: Layout) -> str:
    return layout.relative("meta/episodes" if layout.info.shares_files else "meta/episodes.jsonl")
