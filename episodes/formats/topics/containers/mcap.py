"""An MCAP file read from its start, so that it needs neither its summary nor its end."""

import os
import struct
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from itertools import chain
from typing import BinaryIO

import numpy as np
from mcap.exceptions import McapError
from mcap.reader import SeekingReader
from mcap.records import Channel, Chunk, DataEnd, McapRecord, Message, Metadata, Schema
from mcap.stream_reader import StreamReader, breakup_chunk
from mcap.summary import Summary
from zstandard import ZstdError

from episodes.formats.errors import NotRead, Unreadable
from episodes.formats.topics.containers.base import (
    LARGEST_CHUNK,
    Container,
    Contents,
    Index,
    Times,
    ensure_file_at_fault,
)

MAGIC = b"\x89MCAP0\r\n"
# The opcode, length, channel and length of the entries.
INDEX_HEAD = struct.Struct("<BQHI")
MOST_COMPRESSION = 100
# LZ4 reports damage as a RuntimeError.
DAMAGE = (
    *(McapError, ZstdError, struct.error, OSError),
    *(ValueError, RuntimeError, OverflowError, MemoryError),
)
COMPRESSIONS = ("", "zstd", "lz4")


class McapFile(Container):
    def __init__(self, file: BinaryIO, contents: Contents) -> None:
        super().__init__(contents)
        self._file = file
        if file.read(len(MAGIC)) != MAGIC:
            raise Unreadable("The file is not an MCAP log.")
        self._size = file.seek(-len(MAGIC), os.SEEK_END) + len(MAGIC)
        contents.cut_short |= file.read() != MAGIC or self._size == len(MAGIC)

    def index(self) -> Index | None:
        if not (summary := self._summary()):
            return None
        statistics = summary.statistics
        counts = self.contents.by_topic(statistics.channel_message_counts if statistics else {})
        chunks = summary.chunk_indexes if summary.channels and counts else []
        return Index(
            counts,
            statistics.message_end_time if statistics else 0,
            [(chunk.chunk_start_offset, chunk.message_start_time) for chunk in chunks],
        )

    def _summary(self) -> Summary | None:
        """Read the file's summary, and note the channels and the metadata that it lists."""
        with suppress(*DAMAGE):
            self._file.seek(0)
            reader = SeekingReader(self._file, record_size_limit=self._size)
            if not self.contents.cut_short and (summary := reader.get_summary()):
                self.contents.schemas |= summary.schemas
                self.contents.channels |= summary.channels
                self.contents.metadata |= {
                    each.name: each.metadata for each in reader.iter_metadata()
                }
                return summary
        return None

    def indexed_times(self, topic: str) -> Times | None:
        summary = self._summary()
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

    def messages(self, topics: Collection[str] | None) -> Iterator[Message]:
        return self._messages(chain.from_iterable(self._records(len(MAGIC))))

    def messages_at(self, offset: int) -> Iterator[Message]:
        return self._messages(next(self._records(offset), []))

    def _messages(self, records: Iterable[McapRecord]) -> Iterator[Message]:
        for record in records:
            match record:
                case Message() if record.channel_id in self.contents.channels:
                    yield record
                case Schema():
                    self.contents.schemas[record.id] = record
                case Channel():
                    self.contents.channels[record.id] = record
                case Metadata():
                    self.contents.metadata[record.name] = record.metadata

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
            ensure_file_at_fault(error, self._size)
            self.contents.damaged |= not self.contents.cut_short

    def _unpacked(self, chunk: Chunk) -> list[McapRecord]:
        if chunk.compression not in COMPRESSIONS and chunk.compression.isalnum():
            raise NotRead(f"It is compressed by {chunk.compression[:40]}, which is not supported.")
        if chunk.uncompressed_size <= LARGEST_CHUNK:
            try:
                return breakup_chunk(chunk, validate_crc=True)
            except DAMAGE as error:
                ensure_file_at_fault(error, chunk.uncompressed_size)
        elif chunk.uncompressed_size <= MOST_COMPRESSION * len(chunk.data):
            raise NotRead(f"It has a chunk above the limit of {LARGEST_CHUNK >> 30} GB.")
        self.contents.damaged = True
        return []
