"""A manifest's signal, placed on the episode's timeline."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress

import numpy as np

from episodes.formats.clocks import forwards, per_second
from episodes.formats.episode import Column, Episode, Log
from episodes.formats.errors import NotDownloaded, Unreadable
from episodes.formats.manifest.files import read_numbers
from episodes.formats.manifest.spatial import converted, ensure_one_a_point
from episodes.formats.parquet import Floats
from episodes.formats.recording import Recording, signals_of
from episodes.formats.sources import Range, Samples
from inputs.locations import Location

# A clock that starts this near to 0 counts from the first frame, and two that start this near to
# each other are one clock.
SAME_CLOCK_S = 10


def read_samples(episode: Episode, log: Log, source: Samples) -> Recording:
    numbers = read_numbers(episode.root, source)
    (column,) = log.columns
    width = numbers.values.shape[1]
    if source.columns == [] and column.channels and len(column.channels) != width:
        raise Unreadable(f"It has {width} channels, but {len(column.channels)} are named.")
    values = converted(column, numbers.values, column.channels or numbers.names)
    if column.role == "confidence" and width > 1:
        _ensure_fits_its_track(episode, column, width)
    stamps = None
    if numbers.stamps is None:
        times = np.arange(len(numbers.values)) / (log.fps or 1) + (source.start_s or 0)
    else:
        stamps = _from_first_frame(episode, source, numbers.stamps)
        times = forwards(stamps)
    return Recording(times, dict(signals_of(column, times, values, numbers.names)), stamps)


def _ensure_fits_its_track(episode: Episode, confidence: Column, width: int) -> None:
    for log in episode.logs:
        for column in log.columns:
            if column.name == confidence.of and column.track and isinstance(log.source, Samples):
                # Reading the track itself tells what is wrong with it.
                with suppress(Unreadable):
                    channels = read_numbers(episode.root, log.source).values.shape[1]
                    ensure_one_a_point(width, column.track, channels)


def _from_first_frame(episode: Episode, source: Samples, ticks: Floats) -> Floats:
    rate = per_second(ticks, str(source.time), source.time_unit)
    if source.origin is not None:
        return (ticks - source.origin) / rate
    stamps = ticks / rate
    first_s = float(forwards(stamps)[0])
    if source.start_s is not None:
        return stamps - first_s + source.start_s
    if abs(first_s) <= SAME_CLOCK_S and not (source.rows and source.rows[0]):
        return stamps
    starts = [start for start in _starts_s(episode, source) if abs(start - first_s) <= SAME_CLOCK_S]
    return stamps - min([first_s, *starts])


def _starts_s(episode: Episode, own: Samples) -> list[float]:
    """The first reading of each of the episode's other clocks."""
    sources = [log.source for log in episode.logs if isinstance(log.source, Samples)]
    timed = [source for source in sources if source.time is not None]
    clocks = {(source.path, source.time, source.rows): source for source in timed}
    clocks.pop((own.path, own.time, own.rows), None)
    starts = []
    for source in clocks.values():
        with suppress(Unreadable):
            if (ticks := read_numbers(episode.root, source).stamps) is not None:
                rate = per_second(ticks, str(source.time), source.time_unit)
                starts.append(float(forwards(ticks / rate)[0]))
    return starts


def told_apart(episodes: Sequence[Episode]) -> Iterator[Episode]:
    """Episodes that differ only in their keys or columns get a range each, for their digests."""
    uses = Counter(tuple(episode.parts()) for episode in episodes)
    reached: Counter[str] = Counter()
    ranges: dict[str, Range] = {}

    def counted(root: Location, log: Log) -> Log:
        if not isinstance(source := log.source, Samples):
            return log
        if (selection := source.model_dump_json()) not in ranges:
            start, count = reached[source.path], 1
            with suppress(Unreadable, NotDownloaded):
                count = len(read_numbers(root, source).values)
            ranges[selection], reached[source.path] = (start, start + count), start + count
        placed = source.model_copy(update={"within": ranges[selection]})
        return log.model_copy(update={"source": placed})

    for episode in episodes:
        if uses[tuple(episode.parts())] == 1:
            yield episode
        else:
            logs = [counted(episode.root, log) for log in episode.logs]
            yield episode.model_copy(update={"logs": logs})
