"""Measures a camera, looking at every frame once."""

import numpy as np
from av import FFmpegError
from av.video.reformatter import VideoReformatter
from numpy.typing import NDArray

from checks.measurements import Failure, Footage
from episodes.formats.episode import Camera, Episode, Video
from episodes.formats.errors import Unreadable
from episodes.formats.frames import Frame, read_frames

# Averaging down to this size removes sensor and codec noise, but keeps a moving finger.
WIDTH, HEIGHT = 64, 48

Grey = NDArray[np.int16]


def measure_camera(episode: Episode, camera: Camera) -> Footage:
    part = camera.source.part()
    meter, failure = _Meter(), None
    try:
        for frame in read_frames(episode, camera):
            meter.add(frame)
    except Unreadable as error:
        failure = Failure.of(error)
    footage = Footage(
        name=camera.name,
        file=part.path if part else None,
        failure=failure,
        is_depth=camera.is_depth,
        mount=camera.mount,
        side=camera.side,
        declared_codec=camera.declared_codec,
    )
    return footage.model_copy(update=meter.readings(camera))


class _Meter:
    def __init__(self) -> None:
        self.reformatter = VideoReformatter()
        self.opening: Frame | None = None
        self.first: Grey = np.zeros((HEIGHT, WIDTH), np.int16)
        self.last = self.first
        self.light = 0
        self.regions: list[NDArray[np.float32]] = []
        self.samples: list[tuple[float, int, int, float, int]] = []

    def add(self, frame: Frame) -> None:
        try:
            small = self.reformatter.reformat(
                frame.picture, WIDTH, HEIGHT, "gray", interpolation="AREA", threads=1
            )
        except (FFmpegError, ValueError) as error:
            raise Unreadable("Its pictures are in a form that cannot be converted.") from error
        grey = small.to_ndarray().astype(np.int16)
        if self.opening is None:
            self.opening, self.first, self.last = frame, grey, grey
        change = np.abs(grey - self.last)
        self.last = grey
        self.regions.append(change.reshape(3, 16, 4, 16).mean((1, 3), np.float32).ravel())
        self.light += int(grey.sum())
        self.samples.append(
            (
                round(frame.time_s, 4),
                int(grey.min()),
                int(grey.max()),
                round(int(change.sum()) / change.size, 2),
                int(change.max()),
            )
        )

    def readings(self, camera: Camera) -> dict[str, object]:
        if self.opening is None:
            return {}
        window = camera.source.window if isinstance(camera.source, Video) else None
        series = ("times_s", "darkest", "brightest", "change", "peak_change")
        return {
            **dict(zip(series, map(list, zip(*self.samples, strict=True)), strict=True)),
            "region_change": np.array(self.regions),
            "codec": self.opening.codec,
            "width": self.opening.picture.width,
            "height": self.opening.picture.height,
            "start_error_s": round(self.opening.file_time_s - window.start_s, 4) if window else 0.0,
            "brightness": round(self.light / (len(self.samples) * self.last.size), 2),
            "first_to_last": round(float(np.abs(self.last - self.first).mean()), 2),
        }
