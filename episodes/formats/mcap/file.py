"""An MCAP file read from its start, so that it needs neither its summary nor its end."""

import os
import struct
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import chain
from typing import BinaryIO, cast

import numpy as np
from mcap.exceptions import McapError
from mcap.reader import SeekingReader
from mcap.records import Channel, Chunk, DataEnd, McapRecord, Message, Metadata, Schema
from mcap.stream_reader import StreamReader, breakup_chunk
from mcap.summary import Summary
from numpy.typing import NDArray
from zstandard import ZstdError

from episodes.formats.episode import Topic
from episodes.formats.errors import NotRead, Unreadable, ensure_damage, ensure_memory, reading
from episodes.formats.mcap.decoding import Decoder, Fields, decoder_for
from inputs.locations import Location

MAGIC = b"\x89MCAP0\r\n"
# The opcode, length, channel and length of the entries.
INDEX_HEAD = struct.Struct("<BQHI")
LARGEST_CHUNK = 1 << 30
MOST_COMPRESSION = 100
# LZ4 reports damage as a RuntimeError.
DAMAGE = (
    *(McapError, ZstdError, struct.error, OSError),
    *(ValueError, RuntimeError, OverflowError, MemoryError),
)
COMPRESSIONS = ("", "zstd", "lz4")
ZSTD = b"\x28\xb5\x2f\xfd"
WILD_STAMP_S = 60
NANOSECONDS = 1e9


@dataclass(frozen=True)
class Delivery:
    arrived_s: float
    fields: Fields | None
    """None if the message cannot be decoded."""
    encoding: str
    """What to call its encoding, should that be the cause."""

    @property
    def stamp_s(self) -> float | None:
        """When the sender says that it was taken."""
        fields = self.fields or {}
        header = fields.get("header")
        stamp = header.get("stamp") if isinstance(header, dict) else fields.get("timestamp")
        if isinstance(stamp, dict):
            parts = (("sec", "secs", "seconds"), ("nanosec", "nsec", "nsecs", "nanos"))
            with suppress(TypeError, ValueError, OverflowError):
                whole, nanos = (sum(float(stamp.get(key, 0)) for key in keys) for keys in parts)
                return whole + nanos / NANOSECONDS
        return stamp if isinstance(stamp, float) else None

    def time_s(self, source: Topic) -> float:
        stamp_s = self.stamp_s if source.stamped else None
        if stamp_s is not None and abs(stamp_s - self.arrived_s) < WILD_STAMP_S:
            return stamp_s - source.origin_s
        return self.arrived_s - source.origin_s


class McapFile:
    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        if file.read(len(MAGIC)) != MAGIC:
            raise Unreadable("The file is not an MCAP log.")
        self._size = file.seek(-len(MAGIC), os.SEEK_END) + len(MAGIC)
        self.cut_short = file.read() != MAGIC or self._size == len(MAGIC)
        self.damaged = False
        self.offset = 0
        """Where to find the latest message again, with `messages_at`."""
        self.schemas: dict[int, Schema] = {}
        self.channels: dict[int, Channel] = {}
        self.metadata: dict[str, dict[str, str]] = {}
        self._decoders: dict[tuple[str, int], Decoder] = {}

    def summary(self) -> Summary | None:
        """Read the file's summary, and note the channels and the metadata that it lists."""
        with suppress(*DAMAGE):
            self._file.seek(0)
            reader = SeekingReader(self._file, record_size_limit=self._size)
            if not self.cut_short and (summary := reader.get_summary()):
                self.schemas |= summary.schemas
                self.channels |= summary.channels
                self.metadata |= {each.name: each.metadata for each in reader.iter_metadata()}
                return summary
        return None

    def indexed_times(self, topic: str) -> NDArray[np.uint64] | None:
        """The log times of a topic's messages in the file's order, if an index gives them all."""
        summary = self.summary()
        if not (summary and summary.statistics):
            return None
        own = {number for number, channel in summary.channels.items() if channel.topic == topic}
        times = []
        with suppress(*DAMAGE):
            for chunk in sorted(summary.chunk_indexes, key=lambda each: each.chunk_start_offset):
                offsets = (
                    at for number, at in chunk.message_index_offsets.items() if number in own
                )
                entries = np.frombuffer(b"".join(map(self._index_at, offsets)), "<u8").reshape(
                    -1, 2
                )
                times.append(entries[entries[:, 1].argsort(), 0])
            counts = summary.statistics.channel_message_counts
            if 0 < sum(map(len, times)) == sum(counts.get(number, 0) for number in own):
                return np.concatenate(times)
        return None

    def _index_at(self, offset: int) -> bytes:
        """A message index's pairs of a log time and an offset into the chunk."""
        self._file.seek(offset)
        *_, size = INDEX_HEAD.unpack(self._file.read(INDEX_HEAD.size))
        return self._file.read(min(size, self._size))

    def adopt(self, other: "McapFile") -> None:
        """Take over what another reading has learnt of the whole file."""
        self.schemas |= other.schemas
        self.channels |= other.channels
        self.damaged |= other.damaged

    def messages(self) -> Iterator[tuple[Channel, Message]]:
        """In the order of the file."""
        return self._messages(chain.from_iterable(self._records(len(MAGIC))))

    def messages_at(self, offset: int) -> Iterator[tuple[Channel, Message]]:
        return self._messages(next(self._records(offset), []))

    def _messages(self, records: Iterable[McapRecord]) -> Iterator[tuple[Channel, Message]]:
        for record in records:
            match record:
                case Message() if record.channel_id in self.channels:
                    yield self.channels[record.channel_id], record
                case Schema():
                    self.schemas[record.id] = record
                case Channel():
                    self.channels[record.id] = record
                case Metadata():
                    self.metadata[record.name] = record.metadata

    def decode(self, channel: Channel, message: Message) -> Delivery:
        key = (channel.message_encoding, channel.schema_id)
        if key not in self._decoders:
            self._decoders[key] = decoder_for(key[0], self.schemas.get(channel.schema_id))
        encoding = f"zstd-compressed {key[0]}" if message.data.startswith(ZSTD) else key[0]
        return Delivery(message.log_time / NANOSECONDS, self._decoders[key](message.data), encoding)

    def type_of(self, channel: Channel) -> str:
        schema = self.schemas.get(channel.schema_id)
        return (schema.name if schema else "") or channel.message_encoding

    def _records(self, offset: int) -> Iterator[list[McapRecord]]:
        """Each record from the one at this offset, or all that it holds if it is a chunk."""
        self._file.seek(offset)
        reader = StreamReader(
            self._file, skip_magic=True, emit_chunks=True, record_size_limit=self._size
        )
        try:
            for record in reader.records:
                if isinstance(record, DataEnd):
                    return
                self.offset, offset = offset, self._file.tell()
                yield self._unpacked(record) if isinstance(record, Chunk) else [record]
        except DAMAGE as error:
            _ensure_damage(error, self._size)
            self.damaged |= not self.cut_short

    def _unpacked(self, chunk: Chunk) -> list[McapRecord]:
        if chunk.compression not in COMPRESSIONS and chunk.compression.isalnum():
            raise NotRead(f"It is compressed by {chunk.compression[:40]}, which is not supported.")
        if chunk.uncompressed_size <= LARGEST_CHUNK:
            try:
                return breakup_chunk(chunk, validate_crc=True)
            except DAMAGE as error:
                _ensure_damage(error, chunk.uncompressed_size)
        elif chunk.uncompressed_size <= MOST_COMPRESSION * len(chunk.data):
            raise NotRead(f"It has a chunk above the limit of {LARGEST_CHUNK >> 30} GB.")
        self.damaged = True
        return []


def _ensure_damage(error: Exception, size: int) -> None:
    """A damaged length can ask for any amount of memory, and sound records for a few copies."""
    ensure_memory(4 * min(size, LARGEST_CHUNK))
    if not isinstance(error, MemoryError):
        ensure_damage(error)


@contextmanager
def open_mcap(path: Location) -> Iterator[McapFile]:
    with reading(path, kind="an MCAP log"), path.open("rb") as file:
        yield McapFile(cast(BinaryIO, file))
