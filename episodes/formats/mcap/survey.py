"""What an MCAP file holds, from its summary and the first messages of each topic."""

import math
from collections import Counter
from dataclasses import dataclass, field
from itertools import pairwise

from mcap.records import ChunkIndex

from episodes.formats.mcap.cameras import is_picture
from episodes.formats.mcap.decoding import Fields
from episodes.formats.mcap.file import NANOSECONDS, Delivery, McapFile
from episodes.formats.mcap.timetable import in_order, order_of
from inputs.locations import Location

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
    def __init__(self, mcap: McapFile, path: Location) -> None:
        summary = mcap.summary()
        statistics = summary.statistics if summary else None
        self.has_summary = summary is not None
        self.last_s = statistics.message_end_time / NANOSECONDS if statistics else 0
        counts: Counter[str] = Counter()
        for number, count in (statistics.channel_message_counts if statistics else {}).items():
            if number in mcap.channels:
                counts[mcap.channels[number].topic] += count
        self.topics: dict[str, Seen] = {}
        chunks = summary.chunk_indexes if summary and summary.channels and counts else []
        for topic in self._sample(mcap, +counts, chunks):
            self._sample_again(mcap, path, self.topics[topic])
        for channel in mcap.channels.values():
            seen = self.topics.setdefault(channel.topic, Seen(channel.topic, mcap.type_of(channel)))
            seen.count = max(seen.count, counts[channel.topic])

    def _sample(self, mcap: McapFile, counts: Counter[str], chunks: list[ChunkIndex]) -> set[str]:
        """Returns the topics that have an earlier message than their first in the file.

        Without an index, only the end of the file shows that no topic or earlier time is to come.
        """
        waiting, firsts, late = set(counts), dict[str, int](), set()
        last_offset: float = math.inf
        for channel, message in mcap.messages():
            if mcap.offset > last_offset:
                break
            if message.log_time < firsts.setdefault(channel.topic, message.log_time):
                late.add(channel.topic)
            if channel.topic not in self.topics:
                self.topics[channel.topic] = Seen(channel.topic, mcap.type_of(channel))
            seen = self.topics[channel.topic]
            seen.count += 1
            self.last_s = max(self.last_s, message.log_time / NANOSECONDS)
            if not seen.sampled:
                seen.samples.append(mcap.decode(channel, message))
            if seen.topic in waiting and (seen.sampled or seen.count >= counts[seen.topic]):
                waiting.discard(seen.topic)
                if chunks and not waiting:
                    begun = max(firsts.values())
                    early = (c.chunk_start_offset for c in chunks if c.message_start_time <= begun)
                    last_offset = max([mcap.offset, *early])
        return late

    def _sample_again(self, mcap: McapFile, path: Location, seen: Seen) -> None:
        if (order := order_of(mcap, path, seen.topic)) is not None:
            first = in_order(mcap, path, seen.topic, order[: len(seen.samples)])
            seen.samples = [mcap.decode(*each) for each in first]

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
