"""Which episodes the data files really hold, whatever the metadata says."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from episodes.formats.lerobot.catalogue import LARGEST
from episodes.formats.parquet import open_parquet, present, scalars
from episodes.formats.sources import Rows
from inputs.locations import Location

COLUMNS = ("episode_index", "task_index", "index")


@dataclass(frozen=True)
class Holding:
    rows: Rows
    count: int
    task_indices: list[int]
    file_rows: int
    first_index: float | None
    """The `index` of its first row, if the file has that column."""
    index_breaks: int
    """How often `index` does not go up by one."""


def holdings(root: Location, path: str) -> Iterator[Holding]:
    with open_parquet(root / path) as file:
        table = file.read(present(file, COLUMNS), use_threads=False)
    if "episode_index" not in table.column_names or not len(table):
        return
    owners = scalars(table["episode_index"])
    tasks, numbers = (
        scalars(table[name]) if name in table.column_names else None for name in COLUMNS[1:]
    )
    order = np.argsort(owners, kind="stable")
    indices, starts = np.unique(owners[order], return_index=True)
    for index, places in zip(indices, np.split(order, starts[1:]), strict=True):
        if 0 <= index < LARGEST:
            within = (int(places[0]), int(places[-1]) + 1)
            used = [] if tasks is None else tasks[places][np.isfinite(tasks[places])].tolist()
            yield Holding(
                rows=Rows(path=path, episode_index=int(index), within=within),
                count=len(places),
                task_indices=[int(task) for task in dict.fromkeys(used)],
                file_rows=len(table),
                first_index=None if numbers is None else float(numbers[places[0]]),
                index_breaks=0 if numbers is None else int((np.diff(numbers[places]) != 1).sum()),
            )
