"""Checksums of an episode's own frames and rows, whichever file holds them and wherever in it.

They are stored and compared with later ones, so what goes into one must not change.
"""

import hashlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, suppress
from fractions import Fraction
from functools import cache, partial
from itertools import chain, islice, takewhile
from typing import Any

import av
import numpy as np
import pyarrow as pa
from av.bitstream import BitStreamFilterContext
from av.container import InputContainer

from episodes.formats.bags import COMPRESSED, storage_of
from episodes.formats.episode import Camera, Episode, Log
from episodes.formats.errors import NO_MEMORY, NotRead, Shortage, Unreadable
from episodes.formats.frames import playing, read_frames
from episodes.formats.manifest.files import read_numbers
from episodes.formats.parquet import matrix, read_batches
from episodes.formats.sources import Arrays, Chunks, Images, Record, Rows, Samples, Stack, Video
from inputs.locations import Location

# Joining H.264 files repeats their headers in each key frame, so only the slices count.
H264_SLICES = "filter_units=pass_types=1-5"
IMAGES_AT_ONCE = 16
# These nearly always hold the first picture, which spares opening the video again.
OPENING_PACKETS = 8

FileDigests = Callable[[Location], str | None]


def checksums(episode: Episode, sha256_of: FileDigests) -> list[list[str]]:
    """The name and checksum of each camera and log whose file is there, in their order."""
    found = []
    streams: list[Camera | Log] = [*episode.cameras, *episode.logs]
    digest_of = cache(lambda path: _plain_digest(episode.root / path, sha256_of))
    for stream in streams:
        files = [(part, digest_of(part.path)) for part in stream.source.parts()]
        if any(file for _, file in files):
            try:
                checksum = _sha256(_contents(episode, stream))
            except Shortage:
                raise
            except (Unreadable, NotRead):
                checksum = None
            # What is not read out of its file is known by the file, and its place there.
            place = " ".join([*(f"{file} {p.frames} {p.rows}" for p, file in files), stream.name])
            found.append([stream.name, checksum or hashlib.sha256(place.encode()).hexdigest()])
    return found


def checksums_given(digests: Mapping[str, str | None], episode: Episode) -> list[list[str]]:
    """As `checksums`, from its files' digests by path. Empty if memory or disk is short."""
    located = {episode.root / path: digest for path, digest in digests.items()}
    try:
        return checksums(episode, located.__getitem__)
    except Shortage:
        return []


def _plain_digest(path: Location, sha256_of: FileDigests) -> str | None:
    """A compressed bag is the same recording as the copy that playing it leaves."""
    digest = sha256_of(path)
    if not (digest and storage_of(path.name) and path.suffix.lower() in COMPRESSED):
        return digest
    from episodes.formats.topics.containers.zstd import plain_sha256

    try:
        return plain_sha256(path) or digest
    except Shortage:
        raise
    except NotRead:
        return digest


def _sha256(pieces: Iterator[Any]) -> str | None:
    """None if there are no pieces."""
    hashed, count = hashlib.sha256(), 0
    for piece in pieces:
        hashed.update(piece)
        count += 1
    return hashed.hexdigest() if count else None


def _contents(episode: Episode, stream: Camera | Log) -> Iterator[Any]:
    match stream.source, stream:
        case Video() as video, Camera() as camera:
            yield from _video(episode, camera, video)
        case Record() as record, _:
            from episodes.formats import rlds

            yield from rlds.contents(episode.root, record)
        case Chunks() as chunks, _:
            from episodes.formats import replay

            yield from replay.contents(episode.root, chunks, is_pictures=isinstance(stream, Camera))
        case Images() as images, _:
            yield from _pictures(episode.root, images)
        case Rows() as rows, Log(columns=columns):
            yield from _rows(episode.root, rows, [column.name for column in columns])
        case Samples() as samples, _ if samples.part().rows:
            numbers = read_numbers(episode.root, samples)
            yield from (_numbers(one) for one in (numbers.values, numbers.stamps))
        case Arrays(within=tuple()) as arrays, Log(columns=columns):
            keys = [*(column.name for column in columns), *filter(None, [arrays.clock])]
            yield from _arrays(episode.root, arrays, keys)
        case Stack(arrays=Arrays(within=tuple()) as arrays, key=key), _:
            yield from _arrays(episode.root, arrays, [key])


def _video(episode: Episode, camera: Camera, video: Video) -> Iterator[Any]:
    with playing(episode.root / video.path) as (container, stream):
        try:
            yield from _encoded(container, stream, video, partial(_first_played, episode, camera))
        except av.error.MemoryError as error:
            # Damage is to blame only if the episode does not begin to play, which this raises.
            _first_played(episode, camera)
            raise Shortage(NO_MEMORY) from error


def _encoded(
    container: InputContainer,
    stream: av.VideoStream,
    video: Video,
    first_played: Callable[[], av.VideoFrame],
) -> Iterator[Any]:
    """What the header adds, and each frame as it was encoded, after its time in milliseconds."""
    tick, origin = stream.time_base or Fraction(1), stream.start_time or 0
    start, stop = -np.inf, np.inf
    if window := video.window:
        start, stop = (
            origin + (time_s - 0.5 / window.fps) / tick for time_s in (window.start_s, window.end_s)
        )
        container.seek(max(int(start), origin), stream=stream)
    is_h264 = stream.codec_context.codec.canonical_name == "h264"
    slices = BitStreamFilterContext(H264_SLICES if is_h264 else "null", stream)
    # What follows is another episode's, and so is any damage there.
    packets = takewhile(lambda one: one.dts is None or one.dts < stop, container.demux(stream))
    opening = list(islice(packets, OPENING_PACKETS))
    picture = _picture_in(opening, start, stop) or first_played()
    yield f"{picture.width} {picture.height} {picture.format.name} {picture.rotation}".encode()
    first, tick_ms = None, tick * 1000
    for packet in chain(opening, packets):
        at = packet.pts or 0
        if packet.size and not packet.is_discard and start <= at < stop:
            first = at if first is None else first
            yield f"{round((at - first) * tick_ms)} {packet.is_corrupt}".encode()
            yield from slices.filter(packet)


def _picture_in(packets: list[Any], start: float, stop: float) -> av.VideoFrame | None:
    """The episode's first, unless it comes later or follows damage."""
    pictures: Iterator[av.VideoFrame] = (one for packet in packets for one in packet.decode())
    with suppress(av.FFmpegError):
        for picture in pictures:
            if picture.pts is None:
                return picture
            if picture.pts >= start:
                return picture if picture.pts < stop else None
    return None


def _first_played(episode: Episode, camera: Camera) -> av.VideoFrame:
    with closing(read_frames(episode, camera)) as frames:
        return next(frames).picture


def _pictures(root: Location, images: Images) -> Iterator[bytes]:
    for batch in read_batches(root, images.rows, [images.column], size=IMAGES_AT_ONCE):
        if images.column in batch.schema.names:
            for cell in batch[images.column].to_pylist():
                picture = cell.get("bytes") if isinstance(cell, dict) else cell
                yield picture if isinstance(picture, bytes) else repr(cell).encode()


def _rows(root: Location, rows: Rows, columns: list[str]) -> Iterator[bytes]:
    """Without `index`, `episode_index` and `task_index`, which renumbering rewrites."""
    wanted = sorted({*columns, "timestamp", "frame_index"})
    if batches := [batch for batch in read_batches(root, rows, wanted) if len(batch)]:
        table = pa.Table.from_batches(batches)
        for name in wanted:
            if name in table.column_names:
                yield name.encode() + _numbers(matrix(table[name]))


def _arrays(root: Location, arrays: Arrays, keys: list[str]) -> Iterator[bytes]:
    from episodes.formats.hdf5.arrays import BLOCK_BYTES, MOST_ROWS
    from episodes.formats.hdf5.tree import find, open_hdf5

    with open_hdf5(root / arrays.path) as file:
        for key in keys:
            array = find(file, f"{arrays.group}/{key}")
            row_bytes = max(array.nbytes // max(len(array), 1), 1)
            # An array can declare any size while storing nothing.
            if len(array) > MOST_ROWS or row_bytes > BLOCK_BYTES or not array.id.get_storage_size():
                raise Unreadable("It declares more than it stores.")
            yield f"{key} {array.shape} {array.dtype.str}".encode()
            for start in range(0, len(array), step := BLOCK_BYTES // row_bytes):
                block = array[start : start + step]
                yield from map(bytes, block) if block.dtype.hasobject else [block.tobytes()]


def _numbers(values: Any) -> bytes:
    array = np.asarray([] if values is None else values, "<f8")
    return repr(array.shape).encode() + array.tobytes()
