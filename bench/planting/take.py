"""A recording as something to edit. Edits to a video are only noted until it is written."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from planting.video import Picture, count_frames, decode

Floats = NDArray[np.float64]
Paint = Callable[[int, Picture], Picture]
Damage = Callable[[bytes], bytes | None]
"""From a file's bytes to what is left of them; None removes the file."""

LONGEST_STRIDE = 2.5


@dataclass(frozen=True)
class Reel:
    frames: list[tuple[Path, int]]
    fps: int
    fixed: bool
    paint: Paint | None = None

    @classmethod
    def of(cls, path: Path, fps: int, *, fixed: bool) -> Self:
        return cls([(path, index) for index in range(count_frames(path))], fps, fixed)

    def __getitem__(self, index: int) -> Picture:
        path, position = self.frames[index]
        return decode(path)[position]

    def pictures(self) -> Iterator[Picture]:
        for index in range(len(self.frames)):
            yield self.paint(index, self[index]) if self.paint else self[index]

    def pick(self, indices: NDArray[np.integer] | range) -> Self:
        return replace(self, frames=[self.frames[index] for index in indices])


@dataclass(frozen=True)
class Take:
    name: str
    task: str
    fps: int
    cameras: dict[str, Reel]
    signals: dict[str, Floats]
    rows_per_frame: int = 1
    stamps: Floats | None = None
    arm: list[int] = field(default_factory=list)
    """Channels of the state and the action. The state's are in radians."""
    gripper: list[int] = field(default_factory=list)
    commands_velocity: bool = False
    misdeclared: dict[str, Any] = field(default_factory=dict)
    damage: dict[str, Damage] = field(default_factory=dict)
    """By camera, or "log"."""
    rewrites: tuple[Callable[[Path], None], ...] = ()
    """Edits to the folder of its LeRobot copy, made in turn once that is written."""

    @property
    def length(self) -> int:
        return min(len(reel.frames) for reel in self.cameras.values())

    @property
    def rows(self) -> int:
        return len(next(iter(self.signals.values())))

    @property
    def rate(self) -> int:
        return self.fps * self.rows_per_frame

    def speed(self) -> Floats:
        """The fastest arm joint at each frame, in radians a second."""
        joints = self.signals["state"][:: self.rows_per_frame, self.arm]
        return np.abs(np.gradient(joints, axis=0)).max(axis=1) * self.fps

    def with_camera(self, name: str, reel: Reel) -> Self:
        return replace(self, cameras=self.cameras | {name: reel})

    def painted(self, camera: str, paint: Paint, span: range | None = None) -> Self:
        def within(index: int, picture: Picture) -> Picture:
            return paint(index, picture) if span is None or index in span else picture

        return self.with_camera(camera, replace(self.cameras[camera], paint=within))

    def with_signal(self, name: str, values: Floats) -> Self:
        return replace(self, signals=self.signals | {name: values})

    def retimed(self, moments: NDArray[np.number] | range) -> Self:
        """The take whose frames fall at these frames of this one, which may be fractional."""
        at = np.asarray(moments, dtype=np.float64)
        stride = np.diff(at, append=2 * at[-1] - at[-2])
        stride[np.abs(stride) > LONGEST_STRIDE] = 1  # A cut, with nothing in between.
        each = self.rows_per_frame
        rows = (at[:, None] * each + stride[:, None] * np.arange(each)).ravel()
        signals = {name: _sample(values, rows) for name, values in self.signals.items()}
        if self.commands_velocity:
            signals["action"][:, self.arm] *= np.repeat(stride, each)[:, None]
        stamps = self.stamps
        if stamps is not None:
            steps = np.resize(np.diff(stamps), len(rows) - 1)
            stamps = stamps[0] + np.concatenate([[0], np.cumsum(steps)])
        nearest = at.round().astype(int)
        cameras = {name: reel.pick(nearest) for name, reel in self.cameras.items()}
        return replace(self, cameras=cameras, signals=signals, stamps=stamps)

    def followed_by(self, other: Self) -> Self:
        stamps = None
        if self.stamps is not None and other.stamps is not None:
            resumed = other.stamps - other.stamps[0] + self.stamps[-1] + 1 / self.rate
            stamps = np.concatenate([self.stamps, resumed])
        cameras = {
            name: replace(reel, frames=reel.frames + other.cameras[name].frames)
            for name, reel in self.cameras.items()
        }
        signals = {
            name: np.concatenate([values, other.signals[name]])
            for name, values in self.signals.items()
        }
        return replace(self, cameras=cameras, signals=signals, stamps=stamps)


def _sample(values: Floats, rows: Floats) -> Floats:
    recorded = np.arange(len(values))
    return np.column_stack([np.interp(rows, recorded, channel) for channel in values.T])
