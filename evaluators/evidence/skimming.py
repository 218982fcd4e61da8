"""A few frames of a sound MP4, decoding only the groups of pictures that hold them."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import av
from av.container import InputContainer

from episodes.formats.frames import open_video
from episodes.formats.sources import Window
from inputs.locations import Location


class Unskimmable(Exception):
    """Only playing the video from its start can tell what it shows."""


@contextmanager
def skim(path: Location, window: Window | None) -> Iterator["Skim"]:
    try:
        with open_video(path) as container:
            yield Skim(container, window)
    except av.FFmpegError as error:
        raise Unskimmable from error


class Skim:
    """Lists the frames that `read_frames` would give, from the packets alone."""

    def __init__(self, container: InputContainer, window: Window | None) -> None:
        if "mov" not in container.format.name or len(container.streams.video) != 1:
            raise Unskimmable
        self._container, self._stream = container, container.streams.video[0]
        index = self._stream.index_entries
        if self._stream.codec_context is None or not len(index):
            raise Unskimmable
        if index[-1].pos + index[-1].size > (container.size or 0):
            raise Unskimmable
        self._stream.codec_context.thread_count = 1
        tick_s, origin = float(self._stream.time_base or 1), self._stream.start_time or 0
        start, stop = -math.inf, math.inf
        if window:
            start, stop = (
                origin + math.ceil((time_s - 0.5 / window.fps) / tick_s)
                for time_s in (window.start_s, window.end_s)
            )
            container.seek(max(int(start), origin), stream=self._stream)
        self._stamps, self._keys = self._listed(start, stop)
        self.file_times_s = [(stamp - origin) * tick_s for stamp in self._stamps]

    def pictures(self, numbers: Sequence[int]) -> Iterator[tuple[int, av.VideoFrame]]:
        """The frames at these places in the list, which must rise."""
        playing: Iterator[av.VideoFrame] = iter(())
        reached = -math.inf
        for number in numbers:
            stamp = self._stamps[number]
            key = self._keys[max(bisect_right(self._keys, stamp) - 1, 0)]
            if bisect_left(self._stamps, key) > reached + 1:
                self._container.seek(key, stream=self._stream)
                playing = self._container.decode(self._stream)
            picture = next((one for one in playing if one.is_corrupt or one.pts == stamp), None)
            if picture is None or picture.is_corrupt:
                raise Unskimmable
            reached = number
            yield number, picture

    def _listed(self, start: float, stop: float) -> tuple[list[int], list[int]]:
        stamps, keys = [], []
        for packet in self._container.demux(self._stream):
            if not packet.size:
                continue
            if packet.pts is None or packet.dts is None or packet.is_corrupt:
                raise Unskimmable
            if packet.dts >= stop:
                break
            if packet.is_keyframe:
                keys.append(packet.pts)
            if start <= packet.pts < stop and not packet.is_discard:
                stamps.append(packet.pts)
        if not (stamps and keys) or len(set(stamps)) < len(stamps):
            raise Unskimmable
        return sorted(stamps), sorted(keys)
