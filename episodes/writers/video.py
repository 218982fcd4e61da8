"""Some of a camera's frames as a file of their own: copied where that is exact, else encoded."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from fractions import Fraction
from itertools import chain, islice
from pathlib import Path
from typing import Any

import av
from av.video.codeccontext import VideoCodecContext

from episodes.formats.episode import Camera, Episode
from episodes.formats.errors import reading
from episodes.formats.frames import Frame, open_video, read_frames
from episodes.formats.sources import Video
from episodes.writers.encoders import FULL_RANGE, Encoder, encoder_for, range_of
from episodes.writers.packets import Packets, packets_of

FINE_TICK = Fraction(1, 90_000)
LOSSY_CODECS = {"mjpeg", "mpeg4", "mpeg2video", "vp8"}
LOSSY_H264_PROFILES = {"Baseline", "Constrained Baseline", "Main", "High"}


@dataclass(frozen=True)
class Clock:
    """When each frame of a new video is shown, in ticks."""

    ticks: Sequence[int]
    tick: Fraction
    rate: Fraction
    # Each frame is decoded at least this many frames before it is shown.
    delay: int = 0

    @classmethod
    def even(cls, count: int, fps: float, delay: int) -> "Clock":
        """In frames, as LeRobot's are. Its merge copies packets, and converts no time base."""
        rate = _rate(fps)
        return cls(range(count), 1 / rate, rate, delay)

    @classmethod
    def of(cls, times_s: Iterable[float], fps: float) -> "Clock":
        ticks: list[int] = []
        for time_s in times_s:
            ticks.append(max(round(time_s / FINE_TICK), ticks[-1] + 1 if ticks else 0))
        return cls(ticks, FINE_TICK, _rate(fps))

    @property
    def period(self) -> int:
        return max(round(1 / self.rate / self.tick), 1)

    def decoded_at(self, number: int, delay: int) -> int:
        """When the packet in this place of the file is decoded."""
        shown = number - max(delay, self.delay)
        return self.ticks[shown] if shown >= 0 else shown * self.period


def write_video(source: Episode, camera: Camera, first: int, clock: Clock, path: Path) -> None:
    """Write a frame for each of the clock's ticks, from the camera's frame `first`, as MP4."""
    count, video = len(clock.ticks), camera.source
    with closing(read_frames(source, camera)) as played:
        opening = next(islice(played, first, None))
        frames = chain([opening], islice(played, count - 1))
        if not isinstance(video, Video):
            is_lossy = opening.codec in LOSSY_CODECS
            _encode(frames, opening, _encoder(opening, camera, clock, is_lossy), clock, path)
            return
        file = source.root / video.path
        with open_video(file) as container:
            stream = container.streams.best("video")
            assert isinstance(stream, av.VideoStream)
            with reading(file, av.FFmpegError, kind="a video"):
                packets = packets_of(stream, video.window, first, count)
            encoder = _encoder(opening, camera, clock, _is_lossy(stream.codec_context))
            # Every AV1 keyframe carries its own header, so new frames can lead copied ones.
            if packets and (not packets.first or encoder.name == "libsvtav1"):
                head = _head(islice(frames, packets.first), opening, encoder, clock)
                _copy(stream, head if packets.first else (), packets, clock, path)
            else:
                _encode(frames, opening, encoder, clock, path)


def _is_lossy(context: VideoCodecContext) -> bool:
    """Whether the stream's header shows that it is. Most codecs have a lossless mode."""
    match codec := context.codec.canonical_name:
        case "h264":
            return context.profile in LOSSY_H264_PROFILES
        case "hevc":
            # x265 lists its settings there.
            return b" no-lossless" in (context.extradata or b"")
    return codec in LOSSY_CODECS


def _encoder(opening: Frame, camera: Camera, clock: Clock, is_lossy: bool) -> Encoder:
    return encoder_for(
        opening.picture,
        codec=opening.codec,
        is_lossy=is_lossy and not camera.is_depth,
        reorders=clock.delay > 1,
    )


def _encode(
    frames: Iterable[Frame], opening: Frame, encoder: Encoder, clock: Clock, path: Path
) -> None:
    with _new_file(path, range_of(opening.picture)) as file:
        stream = file.add_stream(encoder.name, clock.rate)
        assert isinstance(stream, av.VideoStream)
        stream.time_base = clock.tick
        if opening.picture.rotation:
            stream.set_display_rotation(opening.picture.rotation)
        packets = _encoded(stream.codec_context, frames, opening, encoder, clock)
        for number, packet in enumerate(packets):
            packet.dts = min(packet.dts or 0, clock.decoded_at(number, 0))
            _mux(stream, packet, clock)


def _head(
    frames: Iterable[Frame], opening: Frame, encoder: Encoder, clock: Clock
) -> Iterator["av.Packet[Any]"]:
    context = av.CodecContext.create(encoder.name, "w")
    assert isinstance(context, VideoCodecContext)
    context.framerate = clock.rate
    yield from _encoded(context, frames, opening, encoder, clock)


def _encoded(
    context: VideoCodecContext,
    frames: Iterable[Frame],
    opening: Frame,
    encoder: Encoder,
    clock: Clock,
) -> Iterator["av.Packet[Any]"]:
    encoder.configure(context, opening.picture)
    context.time_base = clock.tick
    for tick, frame in zip(clock.ticks, frames, strict=False):
        picture = encoder.converted(frame.picture, opening.picture)
        picture.pts, picture.time_base = tick, clock.tick
        picture.pict_type = av.video.frame.PictureType.NONE
        yield from context.encode(picture)
    yield from context.encode(None)


def _copy(
    source: av.VideoStream,
    head: Iterable["av.Packet[Any]"],
    packets: Packets,
    clock: Clock,
    path: Path,
) -> None:
    delay = packets.delay
    with _new_file(path, source.codec_context.color_range) as file:
        stream = file.add_stream_from_template(source, opaque=True)
        stream.time_base = clock.tick
        for number, (shown, packet) in enumerate(chain(enumerate(head), packets.in_file_order)):
            packet.pts, packet.dts = clock.ticks[shown], clock.decoded_at(number, delay)
            _mux(stream, packet, clock)


def _new_file(path: Path, color_range: int) -> av.container.OutputContainer:
    # Some codecs do not store the range, and MP4 does by default only beside all other colour tags.
    options = {"movflags": "+write_colr"} if color_range == FULL_RANGE else {}
    return av.open(path, "w", format="mp4", container_options=options)


def _mux(stream: av.VideoStream, packet: "av.Packet[Any]", clock: Clock) -> None:
    packet.stream, packet.time_base, packet.duration = stream, clock.tick, clock.period
    assert isinstance(stream.container, av.container.OutputContainer)
    stream.container.mux(packet)


def _rate(fps: float) -> Fraction:
    return Fraction(fps).limit_denominator(1001)
