"""Some of a camera's frames as a file of their own: copied where that is exact, else encoded."""

import os
from collections.abc import Iterable
from contextlib import suppress
from fractions import Fraction
from itertools import chain, islice
from pathlib import Path
from typing import Any

import av
import numpy as np

from episodes.formats import Unreadable
from episodes.formats.clips import REPEATABLE
from episodes.formats.episode import Video
from episodes.formats.frames import VIDEO_ONLY
from inputs.locations import Location, opened

TICKS_PER_S = 90_000
TICK = Fraction(1, TICKS_PER_S)
# Next to lossless, with LeRobot's keyframe on every second frame.
ENCODERS = {
    "av1": ("libsvtav1", {"crf": "8", "g": "2", "preset": "8"}),
    "h264": ("libx264", {"crf": "10", "g": "2", "bf": "0", "preset": "veryfast"} | REPEATABLE),
    "ffv1": ("ffv1", {}),
}
AV1_LEAST_PX = 64

# The encoder would print twenty lines for each file.
os.environ.setdefault("SVT_LOG", "1")


def encode(
    frames: Iterable[tuple[float, av.VideoFrame]], path: Path, *, fps: float, codec: str
) -> int:
    """Write each picture at its time, upright, and return their number."""
    timed = iter(frames)
    if (opening := next(timed, None)) is None:
        raise Unreadable("A camera has no frame in the stretch that is kept.")
    first = _upright(opening[1])
    odd = first.width % 2 or first.height % 2
    if codec not in ENCODERS or (codec == "av1" and (odd or _shortest(first) < AV1_LEAST_PX)):
        codec = "h264"
    name, options = ENCODERS[codec]
    count, last = 0, -1
    with av.open(path, "w") as file:
        stream = file.add_stream(name, _rate(fps), options=dict(options))
        assert isinstance(stream, av.VideoStream)
        stream.width, stream.height = first.width, first.height
        stream.pix_fmt = first.format.name if codec == "ffv1" else "yuv444p" if odd else "yuv420p"
        stream.time_base = stream.codec_context.time_base = TICK
        for time_s, source in chain([opening], timed):
            picture = _upright(source).reformat(first.width, first.height, stream.pix_fmt)
            last = max(round(time_s * TICKS_PER_S), last + 1)
            picture.pts, picture.time_base = last, TICK
            picture.pict_type = av.video.frame.PictureType.NONE
            _mux(file, stream.encode(picture), fps)
            count += 1
        _mux(file, stream.encode(), fps)
    return count


def remux(root: Location, video: Video, first: int, count: int, path: Path, *, fps: float) -> bool:
    """Copy these frames' packets to an even clock. False unless they can stand alone."""
    with (
        suppress(av.FFmpegError),
        opened(root / video.path) as handle,
        av.open(handle, "r", container_options=VIDEO_ONLY, metadata_errors="ignore") as file,
    ):
        source = file.streams.video[0]
        tick_s, start = float(source.time_base or 1), source.start_time or 0
        if window := video.window:
            start += round((window.start_s - 0.5 / window.fps) / tick_s)
            file.seek(max(start, 0), stream=source)
        inside = (p for p in file.demux(source) if p.pts is not None and p.pts >= start)
        packets = list(islice(inside, first + count + 1))
        stamps = [packet.pts or 0 for packet in packets]
        packets = packets[first : first + count]
        # With frames out of order, one that is kept may depend on one that is not.
        if len(packets) < count or stamps != sorted(stamps) or not packets[0].is_keyframe:
            return False
        with av.open(path, "w") as copy:
            stream = copy.add_stream_from_template(source, opaque=True)
            stream.time_base = TICK
            for number, packet in enumerate(packets):
                packet.pts = packet.dts = round(number * TICKS_PER_S / fps)
                packet.time_base, packet.stream = TICK, stream
            _mux(copy, packets, fps)
        return True
    return False


def _mux(
    file: av.container.OutputContainer, packets: Iterable["av.Packet[Any]"], fps: float
) -> None:
    for packet in packets:
        packet.duration = round(TICKS_PER_S / fps)
        file.mux(packet)


def _upright(picture: av.VideoFrame) -> av.VideoFrame:
    if not (turns := round(picture.rotation / 90) % 4):
        return picture
    pixels = np.rot90(picture.to_ndarray(format="rgb24"), turns)
    return av.VideoFrame.from_ndarray(np.ascontiguousarray(pixels, np.uint8))


def _shortest(picture: av.VideoFrame) -> int:
    return min(picture.width, picture.height)


def _rate(fps: float) -> Fraction:
    return Fraction(fps).limit_denominator(1001)
