"""A ROS 1 bag read from its start, so that it needs neither its index nor its end.

The reader of `rosbags` refuses a bag without an index, so only its parsing of headers is used.
"""

import bz2
import os
import struct
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import suppress
from io import BytesIO
from typing import BinaryIO

import numpy as np
from lz4.frame import LZ4FrameDecompressor  # type: ignore[import-untyped]
from mcap.records import Message
from rosbags.rosbag1.reader import Header, ReaderError, RecordType, read_bytes, read_uint32

from episodes.formats.errors import NotRead, Unreadable
from episodes.formats.topics.containers.base import (
    LARGEST_CHUNK,
    Container,
    Contents,
    Index,
    Times,
    ensure_file_at_fault,
    message_of,
)

MAGIC = b"#ROSBAG V2.0\n"
DECOMPRESSORS = {"bz2": bz2.BZ2Decompressor, "lz4": LZ4FrameDecompressor}
# LZ4 reports damage as a RuntimeError, and bzip2 as an OSError.
DAMAGE = (ReaderError, struct.error, OSError, ValueError, RuntimeError, MemoryError)


class Ros1File(Container):
    def __init__(self, file: BinaryIO, contents: Contents) -> None:
        super().__init__(contents)
        self._file = file
        self._size = file.seek(0, os.SEEK_END)
        file.seek(0)
        if (magic := file.read(len(MAGIC))) != MAGIC:
            if magic.startswith((b"#ROSRECORD V1", b"#ROSLOG V1")):
                raise NotRead("It is a ROS bag of version 1, which is not supported.")
            raise Unreadable("The file is not a ROS bag.")
        try:
            header = Header.read(file, RecordType.BAGHEADER)
            self._start = read_uint32(file) + file.tell()
            index_at = header.get_uint64("index_pos")
            records = header.get_uint32("conn_count") + header.get_uint32("chunk_count")
        except DAMAGE as error:
            ensure_file_at_fault(error, self._size)
            raise Unreadable("The file is not a ROS bag, or is damaged or cut short.") from error
        if header.get("encryptor", b"") not in (b"", b"rosbag/NoEncryptor"):
            raise NotRead("It is encrypted, which is not supported.")
        # The recorder writes the index, and its place, only as it closes the bag.
        closed = self._start <= index_at <= self._size
        self._end = index_at if closed else self._size
        self._index = self._read_index(records) if closed else None
        contents.cut_short |= self._index is None

    def _read_index(self, records: int) -> Index | None:
        counts, chunks, end_time = Counter[int](), [], 0
        self._file.seek(self._end)
        try:
            for _ in range(records):
                header = Header.read(self._file)
                data = read_bytes(self._file, min(read_uint32(self._file), self._size))
                if header.get_uint8("op") == RecordType.CONNECTION:
                    self._declare(header, data)
                else:
                    counts.update(dict(struct.iter_unpack("<II", data)))
                    chunks.append((header.get_uint64("chunk_pos"), header.get_time("start_time")))
                    end_time = max(end_time, header.get_time("end_time"))
        except DAMAGE as error:
            ensure_file_at_fault(error, self._size)
            return None
        return Index(self.contents.by_topic(dict(counts)), end_time, chunks)

    def index(self) -> Index | None:
        return self._index

    def indexed_times(self, topic: str) -> Times | None:
        if not self._index:
            return None
        own, entries, chunk = self.contents.numbers_of([topic]), [np.empty((0, 4), np.uint64)], 0
        with suppress(*DAMAGE):
            for header, size in _records(self._file, self._start, self._end):
                kind = header.get_uint8("op")
                chunk += kind == RecordType.CHUNK
                if kind == RecordType.IDXDATA and header.get_uint32("conn") in own:
                    rows = np.frombuffer(self._file.read(size), "<u4").reshape(-1, 3)
                    entries.append(np.insert(rows.astype(np.uint64), 0, chunk, axis=1))
            chunks, seconds, nanoseconds, offsets = np.concatenate(entries).T
            if len(chunks) == self._index.counts[topic]:
                times: Times = seconds * np.uint64(10**9) + nanoseconds
                return times[np.lexsort((offsets, chunks))]
        return None

    def messages(self, topics: Collection[str] | None) -> Iterator[Message]:
        return self._from(self._start, self._end)

    def messages_at(self, offset: int) -> Iterator[Message]:
        return self._from(offset, offset + 1)

    def _from(self, start: int, end: int) -> Iterator[Message]:
        try:
            for header, size in _records(self._file, start, end):
                self.offset, start = start, self._file.tell() + size
                if header.get_uint8("op") == RecordType.CHUNK:
                    yield from self._chunk(header, self._file.read(min(size, self._size)))
                else:
                    # An interrupted recorder leaves its last chunk's length at zero.
                    yield from self._record(self._file, header, min(size, self._size))
            if start > self._end:
                raise ReaderError("A record runs past the end of the messages.")
        except DAMAGE as error:
            self._note_damage(error, self._size)

    def _chunk(self, header: Header, data: bytes) -> Iterator[Message]:
        compression, size = header.get_string("compression"), header.get_uint32("size")
        if compression not in ("none", *DECOMPRESSORS) and compression.isalnum():
            raise NotRead(f"It is compressed by {compression[:40]}, which is not supported.")
        if size > LARGEST_CHUNK:
            raise NotRead(f"It has a chunk above the limit of {LARGEST_CHUNK >> 30} GB.")
        try:
            if compression in DECOMPRESSORS:
                data = DECOMPRESSORS[compression]().decompress(data, max_length=size + 1)
            chunk = BytesIO(data)
            for inner, length in _records(chunk, 0, len(data)):
                yield from self._record(chunk, inner, length)
            if len(data) != size:
                raise ReaderError("The chunk is not of the size that it declares.")
        except DAMAGE as error:
            self._note_damage(error, size)

    def _record(self, file: BinaryIO, header: Header, size: int) -> Iterator[Message]:
        kind = RecordType(header.get_uint8("op"))
        if kind == RecordType.CONNECTION:
            self._declare(header, read_bytes(file, size))
        elif kind == RecordType.MSGDATA:
            if (channel := header.get_uint32("conn")) not in self.contents.channels:
                raise ReaderError("A message is on no known connection.")
            yield message_of(channel, header.get_time("time"), read_bytes(file, size))

    def _declare(self, header: Header, data: bytes) -> None:
        details = Header.read(BytesIO(struct.pack("<I", len(data)) + data))
        self.contents.declare(
            header.get_uint32("conn"),
            header.get_string("topic"),
            "ros1",
            name=details.get_string("type"),
            language="ros1msg",
            text=details.get("message_definition", b""),
        )

    def _note_damage(self, error: Exception, size: int) -> None:
        ensure_file_at_fault(error, size)
        self.contents.damaged |= not self.contents.cut_short


def _records(file: BinaryIO, start: int, end: int) -> Iterator[tuple[Header, int]]:
    """The header and length of each record that starts in a range, with the file at its data."""
    while start < end:
        file.seek(start)
        header, size = Header.read(file), read_uint32(file)
        start = file.tell() + size
        yield header, size
