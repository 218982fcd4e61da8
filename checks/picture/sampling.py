"""The few pixels of a frame that are kept for measuring."""

from typing import NamedTuple

import numpy as np
from av import FFmpegError, VideoFrame
from av.video.reformatter import Interpolation, VideoReformatter
from numpy.typing import NDArray

from episodes.formats.errors import NotRead, ensure_damage

# Averaging down to this size removes sensor and codec noise, but keeps a moving finger.
WIDTH, HEIGHT = 64, 48
LINES = 24
LONGEST_LINE = 960
PLAIN_LUMA = {"gray", "nv12", "yuv420p", "yuv422p", "yuv444p", "yuvj420p", "yuvj422p", "yuvj444p"}
AREA, POINT = Interpolation.AREA.value, Interpolation.POINT.value
UNCONVERTED = "Its pictures are in a form that cannot be converted."

Pixels = NDArray[np.uint8]


class Sample(NamedTuple):
    small: Pixels
    """The whole picture, averaged down."""
    rows: Pixels
    """Evenly spaced lines in full detail, for edges and seams. Each runs down axis 0."""
    columns: Pixels


class Sampler:
    """Gives samples of one shape, even if the stream changes its size."""

    def __init__(self, first: VideoFrame) -> None:
        self.shrinker, self.converter, self.colourer = (VideoReformatter() for _ in range(3))
        self.size = width, height = max(first.width, WIDTH), max(first.height, HEIGHT)
        self.step = -(-max(width, height) // LONGEST_LINE)
        self.rows, self.columns = _spaced(height), _spaced(width)

    def __call__(self, picture: VideoFrame) -> Sample:
        small = _grey(self.shrinker, picture, (WIDTH, HEIGHT))
        if picture.format.name in PLAIN_LUMA and (picture.width, picture.height) == self.size:
            luma = _luma(picture)
        else:
            luma = _grey(self.converter, picture, self.size)
        return Sample(
            small.copy(),
            luma[self.rows, :: self.step].T.copy(),
            luma[:: self.step, self.columns].copy(),
        )

    def colours(self, picture: VideoFrame) -> Pixels:
        """Red, green and blue at evenly spaced points."""
        points = _converted(self.colourer, picture, (WIDTH // 2, HEIGHT // 2), "rgb24", POINT)
        return np.array(points.to_ndarray(), np.uint8)


def _converted(
    reformatter: VideoReformatter, picture: VideoFrame, size: tuple[int, int], to: str, by: int
) -> VideoFrame:
    try:
        return reformatter.reformat(picture, *size, to, interpolation=by, threads=1)
    except (FFmpegError, ValueError) as error:
        ensure_damage(error)
        raise NotRead(UNCONVERTED) from error


def _spaced(length: int) -> slice:
    gap = length // LINES
    start = (length - gap * (LINES - 1)) // 2
    return slice(start, start + gap * LINES, gap)


def _grey(reformatter: VideoReformatter, picture: VideoFrame, size: tuple[int, int]) -> Pixels:
    return _luma(_converted(reformatter, picture, size, "gray", AREA))


def _luma(picture: VideoFrame) -> Pixels:
    plane = picture.planes[0]
    if plane.line_size < 0:
        # Its rows are stored bottom up, which no array over its buffer can follow.
        raise NotRead(UNCONVERTED)
    shape, strides = (picture.height, picture.width), (plane.line_size, 1)
    return np.ndarray(shape, np.uint8, memoryview(plane), strides=strides)
