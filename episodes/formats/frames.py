"""Exactly an episode's frames, decoded one at a time."""

import math
import re
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import av

# PyAV would load this on opening its first file, and fail with an ImportError if memory is short.
import av.subtitles.stream
from av.container import InputContainer
from av.video.stream import VideoStream

from episodes.formats import sequences
from episodes.formats.episode import Camera, Episode
from episodes.formats.errors import Missing, NotRead, Unreadable, ensure_memory, reading
from episodes.formats.parquet import read_batches
from episodes.formats.pictures import (
    DECODER_BYTES_A_PIXEL,
    MOST_PIXELS,
    RAW,
    UNSUPPORTED,
    Still,
    decoded,
    ensure_room_to_decode,
)
from episodes.formats.sources import (
    Chunks,
    Images,
    Nowhere,
    Numbered,
    Record,
    Stack,
    Topic,
    Video,
    Window,
)
from inputs.locations import Location, opened

# FFmpeg goes by content, and would follow a playlist named like a video to other files or hosts.
VIDEO_ONLY = {"format_whitelist": "mov,matroska,avi", "protocol_whitelist": "file"}
# PyAV 18, the last for Python 3.11, fails on a tag that is not UTF-8 unless told to ignore it.
# Later releases read any tag, and refuse the option.
ANY_TAGS: dict[str, Any] = {"metadata_errors": "ignore"} if av.__version__[:3] == "18." else {}
# How other kinds of video file begin. They are sound, whatever their names end in.
OTHER_CONTAINERS = {
    rb"(....)?\x47.{187}(....)?\x47": "an MPEG transport stream",
    rb"\x00\x00\x01\xba": "an MPEG program stream",
    rb"\x00?\x00\x00\x01[\x09\x27\x40\x46\x67](?!ftyp)": "a bare H.264 or H.265 stream",
    rb"\x30\x26\xb2\x75": "ASF",
    rb"FLV\x01": "FLV",
    rb"OggS": "Ogg",
    rb"GIF8": "GIF",
    rb"DKIF": "IVF",
}
IMAGES_AT_ONCE = 16
USUAL_FPS = 30
DURATION_SLACK_S = 0.5


class Frame(NamedTuple):
    time_s: float
    """Seconds from the episode's first frame."""
    file_time_s: float
    """Seconds from the start of a video that may hold other episodes too."""
    picture: av.VideoFrame
    codec: str


def read_frames(episode: Episode, camera: Camera) -> Generator[Frame]:
    """Yield every frame that decodes, then raise `Unreadable` if any did not, or if none did.

    Raises `NotRead` where the recording may be sound.
    """
    match camera.source:
        case Video() as video:
            yield from _video_frames(episode.root / video.path, video.window, camera.start_s)
        case Images() as images:
            cells = enumerate(_cells(episode.root, images))
            yield from _still_frames(decoded(index / images.fps, cell) for index, cell in cells)
        case Numbered() as numbered:
            yield from _still_frames(sequences.read_stills(episode.root, numbered))
        case Topic() as topic:
            from episodes.formats import topics

            yield from _still_frames(topics.read_stills(episode.root, topic))
        case Stack() as stack:
            from episodes.formats import hdf5

            yield from _still_frames(
                hdf5.read_stills(episode.root, stack, is_depth=camera.is_depth)
            )
        case Record() as record:
            from episodes.formats import rlds

            stills = rlds.read_stills(episode.root, record, is_depth=camera.is_depth)
            yield from _still_frames(stills)
        case Chunks() as chunks:
            from episodes.formats import replay

            stills = replay.read_stills(episode.root, chunks, is_depth=camera.is_depth)
            yield from _still_frames(stills)
        case Nowhere(why=why, may_exist=may_exist):
            raise NotRead(why) if may_exist else Missing(why)


@contextmanager
def open_video(path: Location) -> Iterator[InputContainer]:
    """Open a video that a user gave us, whatever its tags hold."""
    with (
        opened(path) as handle,
        av.open(handle, "r", container_options=VIDEO_ONLY, **ANY_TAGS) as container,
    ):
        yield container


def _video_frames(path: Location, window: Window | None, start_s: float) -> Iterator[Frame]:
    with playing(path) as (container, stream):
        yield from _Playback(container, stream, window).frames(start_s)


@contextmanager
def playing(path: Location) -> Iterator[tuple[InputContainer, VideoStream]]:
    """A video and the stream that it shows. What goes wrong becomes `Unreadable` or `NotRead`."""
    with reading(path, av.FFmpegError, kind="a video") as head:
        try:
            with open_video(path) as container:
                yield container, _stream_of(container)
        except av.error.MemoryError as error:
            # A damaged header can ask for any amount, which no sound video would need.
            ensure_memory(DECODER_BYTES_A_PIXEL * MOST_PIXELS)
            raise Unreadable("The file's header is damaged.") from error
        except av.ArgumentError as error:
            for start, kind in OTHER_CONTAINERS.items():
                if re.match(start, head, re.DOTALL):
                    raise NotRead(f"The file is {kind}, which is not supported.") from error
            raise


def _stream_of(container: InputContainer) -> VideoStream:
    if not container.streams.video:
        raise Unreadable("The file holds no video that can be decoded.")
    stream = container.streams.best("video")
    if not isinstance(stream, VideoStream) or stream.codec_context is None:
        if "mov" in container.format.name and not len(container.streams.video[0].index_entries):
            raise Unreadable("The file's header is damaged.")
        raise NotRead("The video is in a codec for which there is no decoder.")
    # Episodes run side by side, which costs less than threads inside one decoder.
    stream.codec_context.thread_count = 1
    return stream


class _Playback:
    """One pass over a video, or over a window of it, that carries on past damage."""

    def __init__(self, container: InputContainer, stream: VideoStream, window: Window | None):
        self.container, self.stream = container, stream
        self.tick_s = float(stream.time_base or 1)
        self.origin = stream.start_time or 0
        self.period_s = 1 / float(stream.guessed_rate or USUAL_FPS)
        self.start, self.stop = -math.inf, math.inf
        if window:
            # Declared times are sums of floats, so each bound sits midway between two frames.
            self.start, self.stop = (
                self.origin + math.ceil((time_s - 0.5 / window.fps) / self.tick_s)
                for time_s in (window.start_s, window.end_s)
            )
        self.damaged = self.unsupported = False
        self.reached_s = 0.0

    def frames(self, start_s: float) -> Iterator[Frame]:
        codec = self.stream.codec_context.codec.canonical_name
        first_s = damage_s = None
        time_s = next_s = 0.0
        for picture in self._pictures():
            pts = picture.pts
            if pts is not None and pts < self.start:
                continue
            if pts is not None and pts >= self.stop:
                break
            file_s = (first_s or 0) + next_s if pts is None else (pts - self.origin) * self.tick_s
            first_s = file_s if first_s is None else first_s
            self.damaged |= picture.is_corrupt
            if self.damaged and damage_s is None:
                damage_s = next_s
            time_s = file_s - first_s
            next_s = time_s + self.period_s
            yield Frame(start_s + time_s, file_s, picture, codec)
        else:
            if self._cut_short():
                raise Unreadable("The file is cut short.", at_s=next_s or None)
        if self.unsupported and first_s is None:
            raise NotRead(f"The video uses a feature of {codec} that the decoder lacks.")
        if self.damaged:
            at_s = next_s if damage_s is None else damage_s
            raise Unreadable("Some frames fail to decode.", at_s=at_s or None)
        if first_s is None:
            raise Missing("The file holds no frames of this episode.")

    def _pictures(self) -> Iterator[av.VideoFrame]:
        if self.start > self.origin:
            self.container.seek(int(self.start), stream=self.stream)
        ticks_s = [float(stream.time_base or 0) for stream in self.container.streams]
        for packet in self.container.demux():
            index = packet.stream.index
            if packet.pts is not None and index < len(ticks_s):
                end_s = (packet.pts + (packet.duration or 0)) * ticks_s[index]
                self.reached_s = max(self.reached_s, end_s)
            if index != self.stream.index:
                continue
            try:
                yield from self.stream.decode(packet)
            except av.FFmpegError as error:
                ensure_room_to_decode(self.stream.codec_context)
                self.unsupported |= isinstance(error, UNSUPPORTED)
                self.damaged |= packet.pts is None or self.start <= packet.pts < self.stop

    def _cut_short(self) -> bool:
        """Whether the file ends before its header says. Only meaningful once it has ended."""
        if self.reached_s + self.period_s / 2 >= self.stop * self.tick_s:
            return False
        kind, index = self.container.format.name, self.stream.index_entries
        if "mov" in kind:
            # An edit list can hide frames that the header counts, so compare bytes instead.
            needed = index[-1].pos + index[-1].size if len(index) else 0
            return needed > (self.container.size or needed)
        if "avi" in kind:
            declared_s = self.stream.frames * self.tick_s
        else:
            declared_s = (self.container.duration or 0) / av.time_base
        return declared_s - self.reached_s > max(DURATION_SLACK_S, 2 * self.period_s)


def _still_frames(stills: Iterator[Still]) -> Iterator[Frame]:
    sound, unknown, failed_s = 0, 0, []
    for still in stills:
        if still.picture is None:
            failed_s.append(still.time_s)
            unknown += still.codec is None
        else:
            sound += 1
            yield Frame(still.time_s, still.time_s, still.picture, still.codec or RAW)
    if unknown and not sound:
        raise NotRead("Its pictures are in an encoding that is not supported.")
    if failed_s:
        at_s = failed_s[0] if sound else None
        raise Unreadable(f"{len(failed_s)} of its pictures are absent or damaged.", at_s=at_s)
    if not sound:
        raise Missing("The file holds no pictures of this episode.")


def _cells(root: Location, images: Images) -> Iterator[object]:
    for batch in read_batches(root, images.rows, [images.column], size=IMAGES_AT_ONCE):
        if images.column in batch.schema.names:
            for cell in batch[images.column].to_pylist():
                if isinstance(cell, dict) and cell.get("bytes") is None and cell.get("path"):
                    raise NotRead("Its pictures are files of their own, which is not supported.")
                if isinstance(cell, list | str):
                    raise NotRead("Its pictures are stored as lists or text, not as encoded bytes.")
                yield cell.get("bytes") if isinstance(cell, dict) else cell
