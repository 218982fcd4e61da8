"""Which of a video's packets can be copied, without decoding, to give some of its frames."""

from dataclasses import dataclass
from itertools import islice
from typing import Any

import av
from av.container import InputContainer

from episodes.formats.errors import reading
from episodes.formats.frames import open_video
from episodes.formats.sources import Video, Window
from inputs.locations import Location

MP4_CODECS = {"av1", "ffv1", "h264", "hevc", "mjpeg", "mpeg4", "vp9"}
# No codec stores a frame further than this from where it is shown.
MOST_REORDERED = 16


@dataclass(frozen=True)
class Packets:
    """They begin with a keyframe, and give exactly the wanted frames from that one on."""

    # Each with its frame's number among those that are wanted.
    in_file_order: list[tuple[int, "av.Packet[Any]"]]

    @property
    def first(self) -> int:
        return self.in_file_order[0][0]

    @property
    def delay(self) -> int:
        """The most places by which a packet is stored after its frame is shown."""
        return max(at - shown for at, (shown, _) in enumerate(self.in_file_order, self.first))


def packets_of(
    stream: av.VideoStream, window: Window | None, first: int, count: int
) -> Packets | None:
    """The packets of `count` frames from the window's frame `first`, unless they need others."""
    container = stream.container
    assert isinstance(container, InputContainer)
    if stream.codec_context.codec.canonical_name not in MP4_CODECS:
        return None
    start = stream.start_time or 0
    if window:
        start += round((window.start_s - 0.5 / window.fps) / float(stream.time_base or 1))
        container.seek(max(start, 0), stream=stream)
    inside = (p for p in container.demux(stream) if p.pts is not None and p.pts >= start)
    stored = list(islice(inside, first + count + MOST_REORDERED))
    by_time = sorted(range(len(stored)), key=lambda at: stored[at].pts or 0)
    places = by_time[first : first + count]
    key = next((shown for shown, at in enumerate(places) if stored[at].is_keyframe), None)
    if key is None or len(places) < count:
        return None
    # A packet that is stored among these, and is not wanted, may be one that they refer to.
    run = range(places[key], places[key] + count - key)
    if sorted(places[key:]) != list(run):
        return None
    shown_as = {at: shown for shown, at in enumerate(places)}
    return Packets([(shown_as[at], stored[at]) for at in run])


def delay_of(root: Location, video: Video) -> int:
    """How many frames before it is shown the file's first frame is decoded."""
    path = root / video.path
    with reading(path, av.FFmpegError, kind="a video"), open_video(path) as container:
        stream = container.streams.best("video")
        packet = next(container.demux(stream), None)
        if packet is None or packet.pts is None or packet.dts is None or not packet.duration:
            return 0
        return round((packet.pts - packet.dts) / packet.duration)
