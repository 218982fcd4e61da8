"""What a bag holds, from its index and the first messages of each topic."""

import math
from collections import Counter
from dataclasses import dataclass, field
from itertools import pairwise

from episodes.formats.topics.bag import Bag
from episodes.formats.topics.cameras import is_picture
from episodes.formats.topics.decoding import Fields
from episodes.formats.topics.messages import NANOSECONDS, Delivery
from episodes.formats.topics.timetable import in_order, order_of

SAMPLES = 40
PICTURE_SAMPLES = 3
# Beyond this, a sender's stamps are on another clock than the recorder's.
SAME_CLOCK_S = 5
NAMED_TYPES = 5


@dataclass
class Seen:
    topic: str
    type: str
    count: int = 0
    samples: list[Delivery] = field(default_factory=list)

    @property
    def fields(self) -> Fields:
        return next((sample.fields for sample in self.samples if sample.fields), {})

    @property
    def is_camera(self) -> bool:
        return is_picture(self.type, self.fields)

    @property
    def sampled(self) -> bool:
        taken = len(self.samples)
        return taken >= SAMPLES or (taken >= PICTURE_SAMPLES and self.is_camera)

    @property
    def stamped(self) -> bool:
        stamps = [
            stamp_s
            for sample in self.samples
            if (stamp_s := sample.stamp_s) is not None
            and abs(stamp_s - sample.arrived_s) <= SAME_CLOCK_S
        ]
        return len(stamps) == len(self.samples) and any(a < b for a, b in pairwise(stamps))

    @property
    def first_s(self) -> float:
        first = self.samples[0]
        return (first.stamp_s or 0) if self.stamped else first.arrived_s


class Survey:
    def __init__(self, bag: Bag) -> None:
        index = bag.index()
        self.last_s = index.end_time / NANOSECONDS
        self.topics: dict[str, Seen] = {}
        for topic in self._sample(bag, index.counts, index.chunks):
            self._sample_again(bag, self.topics[topic])
        for topic, kind in bag.channels():
            seen = self.topics.setdefault(topic, Seen(topic, kind))
            seen.count = max(seen.count, index.counts[topic])

    def _sample(self, bag: Bag, counts: Counter[str], chunks: list[tuple[int, int]]) -> set[str]:
        """Returns the topics that have an earlier message than their first in the file.

        Without an index, only the end of the file shows that no topic or earlier time is to come.
        """
        waiting, firsts, late = set(counts), dict[str, int](), set()
        last_offset: float = math.inf
        for message in bag.messages():
            if bag.offset > last_offset:
                break
            if message.log_time < firsts.setdefault(message.topic, message.log_time):
                late.add(message.topic)
            if message.topic not in self.topics:
                self.topics[message.topic] = Seen(message.topic, message.kind.name)
            seen = self.topics[message.topic]
            seen.count += 1
            self.last_s = max(self.last_s, message.log_time / NANOSECONDS)
            if not seen.sampled:
                seen.samples.append(message.decode())
            if seen.topic in waiting and (seen.sampled or seen.count >= counts[seen.topic]):
                waiting.discard(seen.topic)
                if chunks and not waiting:
                    begun = max(firsts.values())
                    early = (offset for offset, start_time in chunks if start_time <= begun)
                    last_offset = max([bag.offset, *early])
        return late

    def _sample_again(self, bag: Bag, seen: Seen) -> None:
        if (order := order_of(bag, seen.topic)) is not None:
            first = in_order(bag, seen.topic, order[: len(seen.samples)])
            seen.samples = [each.decode() for each in first]

    def describe(self) -> str:
        """Its contents by type of message, the most numerous first."""
        types: dict[str, list[Seen]] = {}
        for seen in self.topics.values():
            if seen.count:
                types.setdefault(seen.type, []).append(seen)
        ranked = sorted(types.values(), key=lambda topics: -sum(seen.count for seen in topics))
        phrases = list(map(_phrase, ranked[:NAMED_TYPES]))
        if more := len(ranked) - len(phrases):
            phrases.append(f"{more} more types")
        return f"It holds {'; '.join(phrases) or 'no messages'}."


def _phrase(topics: list[Seen]) -> str:
    first, count = topics[0], sum(seen.count for seen in topics)
    where = first.topic if len(topics) == 1 else f"{len(topics):,} topics, such as {first.topic}"
    legible = any(sample.fields is not None for sample in first.samples)
    caveat = "" if legible else ", which cannot be decoded"
    return f"{count:,} {first.type} message{'s' * (count != 1)} on {where}{caveat}"
