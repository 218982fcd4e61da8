"""The signals of a topic."""

from array import array
from collections import defaultdict
from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np

from episodes.formats.clocks import forwards
from episodes.formats.episode import Episode, Log
from episodes.formats.errors import Missing, Unreadable
from episodes.formats.recording import Recording, Signal, signals_of
from episodes.formats.sources import Topic
from episodes.formats.topics.bag import Files, open_bag
from episodes.formats.topics.messages import Delivery
from episodes.formats.topics.numbers import parts_of
from episodes.formats.topics.order import time_order


@dataclass
class _Series:
    log: Log
    source: Topic
    log_times: "array[int]" = field(default_factory=lambda: array("Q"))
    stamps: "array[float]" = field(default_factory=lambda: array("d"))
    values: "array[float]" = field(default_factory=lambda: array("d"))

    def add(self, log_time: int, delivery: Delivery) -> None:
        parts = parts_of(delivery.fields or {})
        if self.source.joint and not any(self.source.joint in part for part in parts.values()):
            return
        self.log_times.append(log_time)
        self.stamps.append(delivery.time_s(self.source))
        for column in self.log.columns:
            part = parts.get(column.name[len(self.log.name) + 1 :], {})
            self.values.extend(part.get(channel, np.nan) for channel in column.channels)


def read_topic(episode: Episode, log: Log, source: Topic) -> Recording:
    logs = tuple(each.model_dump_json() for each in episode.logs)
    series = _read_all(Files.of(episode.root, source), logs).get(log.name)
    if not series or not series.stamps:
        raise Missing("The file holds no messages of this signal.")
    stamps = np.array(series.stamps)
    rows = np.array(series.values).reshape(len(stamps), -1)
    # The sender's own stamps may show the file's order to be right, whatever the recorder's say.
    if (np.diff(stamps) < 0).any() and (order := time_order(series.log_times)) is not None:
        stamps, rows = stamps[order], rows[order]
    times = forwards(stamps)
    edges = np.cumsum([len(column.channels) for column in log.columns])[:-1]
    signals: dict[str, Signal] = {}
    for column, values in zip(log.columns, np.hsplit(rows, edges), strict=True):
        signals.update(signals_of(column, times, values))
    return Recording(times, signals, stamps)


@lru_cache(maxsize=1)
def _read_all(files: Files, logs: tuple[str, ...]) -> dict[str, _Series]:
    """All of an episode's signals in one pass, since each pass unpacks the pictures too."""
    by_topic: defaultdict[str, list[_Series]] = defaultdict(list)
    for log in map(Log.model_validate_json, logs):
        if isinstance(log.source, Topic):
            by_topic[log.source.topic].append(_Series(log, log.source))
    with open_bag(files) as bag:
        for message in bag.messages(by_topic):
            for series in by_topic[message.topic]:
                series.add(message.log_time, message.decode())
        if bag.damaged:
            raise Unreadable("Part of the file is damaged.")
    return {series.log.name: series for members in by_topic.values() for series in members}
