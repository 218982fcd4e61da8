"""A topic's messages in the order of their log times, without holding them all."""

from array import array
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np

from episodes.formats.topics.bag import Bag, Files, open_bag
from episodes.formats.topics.messages import Logged
from episodes.formats.topics.order import Places, time_order

HELD_BYTES = 64 << 20
# What Python adds to each message that is held.
OVERHEAD_BYTES = 300


@dataclass
class Timetable:
    """When each message of a topic was logged, and where it lies, in the order of the file."""

    log_times: "array[int]" = field(default_factory=lambda: array("Q"))
    offsets: "array[int]" = field(default_factory=lambda: array("Q"))
    """Of its chunk, or of the message itself if it is in none."""
    sizes: "array[int]" = field(default_factory=lambda: array("Q"))


def order_of(bag: Bag, topic: str) -> Places | None:
    """As `time_order`. A file with an index that shows no disorder is not read for it."""
    indexed = bag.indexed_times(topic)
    if indexed is not None and time_order(indexed) is None:
        return None
    return time_order(_scanned(bag.files).timetables[topic].log_times)


def in_order(bag: Bag, topic: str, order: Places | None) -> Iterator[Logged]:
    if order is None:
        yield from bag.messages([topic])
        return
    scanned = _scanned(bag.files)
    bag.adopt(scanned.bag)
    table = scanned.timetables[topic]
    offsets = np.array(table.offsets)
    turns = np.cumsum(np.array(table.sizes)[order] + OVERHEAD_BYTES) // HELD_BYTES
    for places in np.split(order, np.flatnonzero(np.diff(turns)) + 1):
        wanted = set(places.tolist())
        held: dict[int, Logged] = {}
        for offset in np.unique(offsets[places]):
            own = bag.messages_at(int(offset), topic)
            numbered = enumerate(own, start=int(offsets.searchsorted(offset)))
            held.update((place, each) for place, each in numbered if place in wanted)
        yield from (held.pop(place) for place in places.tolist() if place in held)


@dataclass(frozen=True)
class _Scanned:
    bag: Bag
    timetables: defaultdict[str, Timetable]


@lru_cache(maxsize=1)
def _scanned(files: Files) -> _Scanned:
    """All topics in one pass, since each pass unpacks the whole file."""
    timetables: defaultdict[str, Timetable] = defaultdict(Timetable)
    with open_bag(files) as bag:
        for message in bag.messages():
            table = timetables[message.topic]
            table.log_times.append(message.log_time)
            table.offsets.append(bag.offset)
            table.sizes.append(len(message.data))
    return _Scanned(bag, timetables)
