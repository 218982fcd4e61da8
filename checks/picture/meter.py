"""Turns a stream of frames into series, a block at a time, in bounded memory."""

from collections import defaultdict
from typing import Any

import numpy as np
from numpy.typing import NDArray

from checks.picture import series
from checks.picture.maps import ChangeMaps
from checks.picture.sampling import HEIGHT, WIDTH, Pixels, Sample, Sampler
from episodes.formats.frames import Frame
from episodes.formats.sources import Window

BLOCK = 64
OVERLAP = series.STRAY_REACH
STILL_EVERY_S = 0.5
MOST_STILLS = 256


class Meter:
    def __init__(self, *, with_maps: bool = False) -> None:
        self.maps = ChangeMaps() if with_maps else None
        self.opening: _Opening | None = None
        self.times_s: list[float] = []
        self.waiting: list[Sample] = []
        self.measured = 0
        """How many of the waiting samples are there only as neighbours of the rest."""
        self.series: defaultdict[str, _Growing] = defaultdict(_Growing)
        self.stills: dict[int, tuple[Pixels, Pixels]] = {}
        """By frame: the picture in grey, and its colours."""
        self.last: Frame | None = None
        self.still_every_s, self.next_still_s = STILL_EVERY_S, 0.0

    def add(self, frame: Frame) -> None:
        self.opening = self.opening or _Opening(frame)
        sample = self.opening.sampler(frame.picture)
        if frame.time_s >= self.next_still_s - 1e-3:
            self._keep_still((sample.small, self.opening.sampler.colours(frame.picture)), frame)
        self.last = frame
        self.times_s.append(round(frame.time_s, 4))
        self.waiting.append(sample)
        if len(self.waiting) == BLOCK:
            self._measure(self.opening.small, stop=BLOCK - OVERLAP)
            self.waiting, self.measured = self.waiting[-2 * OVERLAP :], OVERLAP

    def readings(self, window: Window | None) -> dict[str, object]:
        """Fields of `Footage`. No frame may be added afterwards."""
        if self.opening is None or self.last is None:
            return {}
        frame, first, last = self.opening.frame, self.opening.small, self.waiting[-1].small
        self._measure(first, stop=len(self.waiting))
        self.stills[len(self.times_s) - 1] = last, self.opening.sampler.colours(self.last.picture)
        whole = {key: grown.values() for key, grown in self.series.items()}
        greys, colours = map(np.stack, zip(*self.stills.values(), strict=True))
        stills = series.pooled(greys, HEIGHT // 2, WIDTH // 2)
        return {
            **whole,
            **(self.maps.readings() if self.maps else {}),
            "times_s": self.times_s,
            "change": whole["change"].astype(float).round(2).tolist(),
            "peak_change": whole["peak_change"].tolist(),
            "stills": stills.round().astype(np.uint8),
            "still_frames": list(self.stills),
            "warmth": series.warmth(colours),
            "codec": frame.codec,
            "width": frame.picture.width,
            "height": frame.picture.height,
            "turns": round(frame.picture.rotation / 90) % 4,
            "start_error_s": round(frame.file_time_s - window.start_s, 6) if window else 0.0,
            "brightness": round(float(whole["region_light"].mean()), 2),
            "first_to_last": round(float(np.abs(last.astype(np.int16) - first).mean()), 2),
        }

    def _measure(self, first: Pixels, stop: int) -> None:
        small, rows, columns = map(np.array, zip(*self.waiting, strict=True))
        block = series.light(small) | series.motion(small, first) | series.detail(rows, columns)
        for key, values in block.items():
            self.series[key].add(values[self.measured : stop])
        if self.maps:
            self.maps.add(series.change_maps(small)[self.measured : stop])

    def _keep_still(self, still: tuple[Pixels, Pixels], frame: Frame) -> None:
        if len(self.stills) == MOST_STILLS:
            self.stills = dict(list(self.stills.items())[::2])
            self.still_every_s *= 2
        self.stills[len(self.times_s)] = still
        self.next_still_s = frame.time_s + self.still_every_s


class _Growing:
    """An array that grows in place, since joining blocks at the end would hold it twice."""

    def __init__(self) -> None:
        self.data = bytearray()

    def add(self, rows: NDArray[Any]) -> None:
        self.data += rows.tobytes()
        self.dtype, self.shape = rows.dtype, rows.shape[1:]

    def values(self) -> NDArray[Any]:
        return np.frombuffer(self.data, self.dtype).reshape(-1, *self.shape)


class _Opening:
    def __init__(self, frame: Frame) -> None:
        self.frame = frame
        self.sampler = Sampler(frame.picture)
        self.small = self.sampler(frame.picture).small
