"""Pictures as Y, U and V planes, so that planting never converts colour."""

from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path

import av
import numpy as np
from numpy.typing import NDArray

Plane = NDArray[np.uint8]
Picture = tuple[Plane, ...]

X264 = {"preset": "superfast", "crf": "23", "threads": "1"}
BLACK, GREY, WHITE = 16, 128, 235


def count_frames(path: Path) -> int:
    with av.open(path) as container:
        return container.streams.video[0].frames


@lru_cache(maxsize=3)
def decode(path: Path) -> list[Picture]:
    with av.open(path) as container:
        container.streams.video[0].codec_context.thread_count = 1
        return [_planes(frame) for frame in container.decode(video=0)]


def encode(path: Path, pictures: Iterable[Picture], fps: int) -> None:
    with av.open(path, "w") as container:
        stream = container.add_stream("libx264", rate=fps, options=X264)
        for index, picture in enumerate(pictures):
            if index == 0:
                stream.height, stream.width = picture[0].shape
            packed = np.concatenate([plane.ravel() for plane in picture]).reshape(-1, stream.width)
            container.mux(stream.encode(av.VideoFrame.from_ndarray(packed, format="yuv420p")))
        container.mux(stream.encode())


def levels(values: NDArray[np.number]) -> Plane:
    return np.clip(values, BLACK, WHITE).astype(np.uint8)


def difference(one: Plane, other: Plane) -> NDArray[np.int16]:
    return np.abs(one[::4, ::4].astype(np.int16) - other[::4, ::4])


def visibly_differ(one: Picture, other: Picture) -> bool:
    """Whether a hundredth of the view has changed by more than noise or a codec would change it."""
    return bool((difference(one[0], other[0]) > 20).mean() > 0.01)


def _planes(frame: av.VideoFrame) -> Picture:
    packed = frame.to_ndarray(format="yuv420p")
    return packed[: frame.height], *packed[frame.height :].reshape(2, frame.height // 2, -1)
