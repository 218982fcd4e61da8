"""An episode's numeric streams."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from episodes.formats.episode import Column, Episode, Log, Nowhere, Role, Side, Track
from episodes.formats.errors import Missing, Unreadable
from episodes.formats.parquet import Floats, matrix, read_batches, scalars
from episodes.formats.roles import is_outcome

BOOKKEEPING = ("timestamp", "frame_index", "episode_index")


@dataclass(frozen=True)
class Signal:
    times: Floats
    """Seconds from the episode's first frame: when the picture that goes with each row plays."""
    values: Floats
    """A row a sample and a column a channel, as recorded, so NaN and infinity may occur."""
    names: list[str]
    role: Role
    grippers: list[int] | None = None
    """Positions in `names`; None if neither a name nor an override says."""
    side: Side | None = None
    track: Track | None = None


@dataclass(frozen=True)
class Recording:
    """A log's signals, and its own account of when, and for which episode, each row was taken."""

    times: Floats
    signals: dict[str, Signal]
    stamps: Floats | None
    frame_index: Floats | None
    foreign_rows: int


def read_signals(episode: Episode) -> dict[str, Signal]:
    """Every signal that can be read. The checks report the logs that cannot."""
    signals: dict[str, Signal] = {}
    for log in episode.logs:
        with suppress(Unreadable):
            signals |= read_log(episode, log).signals
    return signals


def read_log(episode: Episode, log: Log) -> Recording:
    if isinstance(log.source, Nowhere):
        raise Missing(log.source.why)
    wanted = [*(column.name for column in log.columns), *BOOKKEEPING]
    batches = list(read_batches(episode.root, log.source, wanted))
    if not sum(map(len, batches)):
        raise Missing("The file holds no rows of this episode.")
    table = pa.Table.from_batches(batches)
    times = np.arange(len(table), dtype=np.float64) / log.fps
    stamps, frame_index, owners = (
        scalars(table[name]) if name in table.column_names else None for name in BOOKKEEPING
    )
    return Recording(
        times=times,
        signals={
            column.name: _signal(column, times, matrix(table[column.name]))
            for column in log.columns
            if column.name in table.column_names
        },
        stamps=stamps,
        frame_index=frame_index,
        foreign_rows=0 if owners is None else int((owners != log.source.episode_index).sum()),
    )


def _signal(column: Column, times: Floats, values: Floats) -> Signal:
    names = column.channels
    if len(names) != values.shape[1]:
        names = [str(index) for index in range(values.shape[1])]
    shown = [index for index, name in enumerate(names) if not is_outcome(name)]
    grippers = column.grippers and [shown.index(i) for i in column.grippers if i in shown]
    names = [names[index] for index in shown]
    return Signal(times, values[:, shown], names, column.role, grippers, column.side, column.track)
