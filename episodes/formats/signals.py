"""An episode's numeric streams."""

from contextlib import suppress

import numpy as np
import pyarrow as pa

from episodes.formats.episode import Episode, Log
from episodes.formats.errors import Missing, NotRead, Unreadable
from episodes.formats.manifest.samples import read_samples
from episodes.formats.parquet import matrix, read_batches, scalars
from episodes.formats.recording import Recording, Signal, signals_of
from episodes.formats.sources import Arrays, Chunks, Nowhere, Record, Rows, Samples, Topic

__all__ = ["Recording", "Signal", "read_log", "read_signals"]

BOOKKEEPING = ("timestamp", "frame_index", "episode_index")


def read_signals(episode: Episode) -> dict[str, Signal]:
    """Every signal that can be read. The checks report the logs that cannot."""
    signals: dict[str, Signal] = {}
    for log in episode.logs:
        with suppress(Unreadable):
            signals |= read_log(episode, log).signals
    return signals


def read_log(episode: Episode, log: Log) -> Recording:
    match log.source:
        case Rows() as rows:
            return _read_rows(episode, log, rows)
        case Samples() as samples:
            return read_samples(episode, log, samples)
        case Topic() as topic:
            from episodes.formats.topics import read_topic

            return read_topic(episode, log, topic)
        case Arrays() as arrays:
            from episodes.formats.hdf5 import read_arrays

            return read_arrays(episode.root, log, arrays)
        case Record() as record:
            from episodes.formats.rlds import read_steps

            return read_steps(episode.root, log, record)
        case Chunks() as chunks:
            from episodes.formats.replay import read_chunks

            return read_chunks(episode.root, log, chunks)
        case Nowhere(why=why, may_exist=may_exist):
            raise NotRead(why) if may_exist else Missing(why)


def _read_rows(episode: Episode, log: Log, rows: Rows) -> Recording:
    wanted = [*(column.name for column in log.columns), *BOOKKEEPING, "index"]
    batches = list(read_batches(episode.root, rows, wanted))
    if not sum(map(len, batches)):
        raise Missing("The file holds no rows of this episode.")
    table = pa.Table.from_batches(batches)
    times = np.arange(len(table), dtype=np.float64) / (log.fps or 1)
    stamps, frame_index, owners = (
        scalars(table[name]) if name in table.column_names else None for name in BOOKKEEPING
    )
    signals: dict[str, Signal] = {}
    columns = {"index": matrix(table["index"])} if "index" in table.column_names else {}
    for column in log.columns:
        if column.name in table.column_names:
            columns[column.name] = values = matrix(table[column.name])
            signals.update(signals_of(column, times, values))
    return Recording(
        times=times,
        signals=signals,
        stamps=stamps,
        frame_index=frame_index,
        foreign_rows=0 if owners is None else int((owners != rows.episode_index).sum()),
        columns=columns,
    )
