"""What is asked of a file of messages, whatever its kind."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field

import numpy as np
from mcap.records import Channel, Message, Schema
from numpy.typing import NDArray

from episodes.formats.errors import ensure_damage, ensure_memory

LARGEST_CHUNK = 1 << 30
OFFSET_BITS = 44

Times = NDArray[np.uint64]


@dataclass
class Contents:
    """What has been learnt of a file so far. It outlasts the file's being open."""

    schemas: dict[int, Schema] = field(default_factory=dict)
    channels: dict[int, Channel] = field(default_factory=dict)
    metadata: dict[str, dict[str, str]] = field(default_factory=dict)
    cut_short: bool = False
    damaged: bool = False

    def declare(
        self, number: int, topic: str, encoding: str, *, name: str, language: str, text: bytes
    ) -> None:
        """Add a channel with a schema of its own."""
        self.schemas[number] = Schema(id=number, name=name, encoding=language, data=text)
        self.channels[number] = Channel(
            id=number, topic=topic, message_encoding=encoding, metadata={}, schema_id=number
        )

    def by_topic(self, counts: dict[int, int]) -> Counter[str]:
        topics: Counter[str] = Counter()
        for number, count in counts.items():
            if number in self.channels:
                topics[self.channels[number].topic] += count
        return topics

    def numbers_of(self, topics: Collection[str]) -> set[int]:
        return {number for number, channel in self.channels.items() if channel.topic in topics}


@dataclass(frozen=True)
class Index:
    """What a file tells of its messages without their being read."""

    counts: Counter[str]
    end_time: int
    chunks: list[tuple[int, int]]
    """The offset and the earliest log time of each stretch of messages. Empty if unknown."""


class Container(ABC):
    def __init__(self, contents: Contents) -> None:
        self.contents = contents
        self.offset = 0
        """Where to find the latest message again, with `messages_at`. It never falls."""

    @abstractmethod
    def index(self) -> Index | None: ...

    @abstractmethod
    def indexed_times(self, topic: str) -> Times | None:
        """The log times of a topic's messages in the file's order, if an index gives them all."""

    @abstractmethod
    def messages(self, topics: Collection[str] | None) -> Iterator[Message]:
        """In the order of the file. Those of other `topics` may be left out, to save time."""

    @abstractmethod
    def messages_at(self, offset: int) -> Iterator[Message]: ...


def message_of(channel: int, log_time: int, data: bytes) -> Message:
    return Message(
        channel_id=channel, log_time=log_time, publish_time=log_time, sequence=0, data=data
    )


def ensure_file_at_fault(error: Exception, size: int) -> None:
    """A damaged length can ask for any amount of memory, and sound records for a few copies."""
    ensure_memory(4 * min(size, LARGEST_CHUNK))
    if not isinstance(error, MemoryError):
        ensure_damage(error)
