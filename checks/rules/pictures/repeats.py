"""Are frames shown twice or more while the scene moves?"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from checks.findings import Outcome
from checks.measurements import Footage, Measurements
from checks.rules.cameras import MOVING, robot_speed
from checks.rules.views import Fault, blank, frames_in, joined, seconds, views, windows
from checks.series import Floats, Mask, Span, runs

REPEATS = Fault(
    "repeated_frames",
    expected="A new picture in every frame while the scene moves.",
    remedy="Look for load on the recorder, or record at the camera's true rate.",
)

CODEC_NOISE = 14
"""The most that a cell of a repeated picture changes by, once it is compressed."""
CLEAR_MOTION = 12
DIP = 0.3
LONGEST_HOLD_S = 1.0
LONE_HOLD_S = 0.25
LEAP = 1.4
FEWEST_HOLDS = 3
FEWEST_MOVING = 10
DOUBLED_SHARE = 0.2
LONG_DIP, CREEP = 4, 2
SURPRISE = 7.0
"""The log odds against chance, which gathers some of a slow camera's repeats in one place."""

Lengths = NDArray[np.intp]


@dataclass(frozen=True)
class Holds:
    """Each picture that the camera took during motion, and for how many frames it is shown."""

    starts: NDArray[np.intp]
    lengths: Lengths

    @classmethod
    def of(cls, camera: Footage) -> Self:
        """Nothing is held in a view that advances in leaps, and is live between them."""
        peaks = np.array(camera.peak_change)
        reach = frames_in(camera, LONGEST_HOLD_S / 2, fewest=2)
        envelope = windows(windows(peaks, reach).max(1), reach).min(1)
        dips = peaks <= DIP * envelope
        is_fresh = ~dips | (peaks > CODEC_NOISE)
        fresh = np.flatnonzero(is_fresh)
        if len(fresh) < 2 or _creeps(peaks, dips):
            return cls(fresh[:0], fresh[:0])
        starts, lengths = fresh[:-1], np.diff(fresh)
        # A real pause is approached and left gently, and a repeat is not.
        edges = np.minimum(peaks[starts], peaks[fresh[1:]])
        within = np.maximum.reduceat(np.where(is_fresh, 0, peaks), fresh)
        moving = (edges >= CLEAR_MOTION) & (within[:-1] <= DIP * edges)
        moving &= ~blank(camera)[starts] & (lengths <= 2 * reach + 1)
        return cls(starts[moving], lengths[moving])

    @property
    def repeated_share(self) -> float | None:
        if self.lengths.sum() < FEWEST_MOVING:
            return None
        return 1 - len(self.lengths) / int(self.lengths.sum())


def _creeps(peaks: NDArray[np.intp], dips: Mask) -> bool:
    """Whether change grows between leaps. A codec that is shown one picture settles on it."""
    growth = [
        peaks[stop - 1] - peaks[start] for start, stop in runs(dips) if stop - start >= LONG_DIP
    ]
    return len(growth) >= FEWEST_MOVING and bool(np.median(growth) >= CREEP)


def repeated_frames(episode: Measurements) -> Iterator[Outcome]:
    yield from REPEATS.unseen(episode)
    for camera in views(episode, fewest=FEWEST_MOVING):
        holds = Holds.of(camera)
        if (share := holds.repeated_share) is None:
            continue
        stutters = list(_stutters(camera, holds, robot_speed(episode, camera)))
        for span, repeats in stutters:
            message = (
                f"{repeats} frames in {seconds(camera, span):.1f} s repeat the one before, "
                "while the scene moves."
            )
            yield REPEATS.found(camera, span, "flag", message, repeats / (span[1] - span[0]))
        if share >= DOUBLED_SHARE and not stutters:
            rate = (1 - share) / (camera.period_s or 1)
            message = (
                f"{share:.0%} of the frames in motion repeat the one before, "
                f"so the camera gives about {rate:.0f} pictures a second."
            )
            yield REPEATS.found(camera, None, "note", message, share)


def _stutters(camera: Footage, holds: Holds, speed: Floats | None) -> Iterator[tuple[Span, int]]:
    """The stretches that repeat far more than is this camera's habit."""
    if holds.lengths.min() == holds.lengths.max():
        return
    habit = int(np.percentile(holds.lengths, 30, method="lower"))
    long = holds.lengths > habit
    starts, lengths = holds.starts[long], holds.lengths[long]
    spans = list(zip(starts.tolist(), (starts + lengths).tolist(), strict=True))
    for start, stop in joined(spans, frames_in(camera, 0.2, fewest=3 * habit)):
        inside = (holds.starts >= start) & (holds.starts < stop)
        here, elsewhere = holds.lengths[inside], holds.lengths[~inside]
        many = (here > habit).sum() >= FEWEST_HOLDS and _surprise(here, elsewhere) >= SURPRISE
        driven = speed is None or np.median(speed[start:stop]) >= MOVING
        if many or (driven and _stalls(camera, holds, inside, habit)):
            yield (start, stop), int(here.sum()) - len(here)


def _surprise(here: Lengths, elsewhere: Lengths) -> float:
    """How much better two rates of repeating explain these holds than one, if it is higher here."""
    if len(elsewhere) < FEWEST_MOVING or here.mean() <= elsewhere.mean():
        return 0
    return _fit(here) + _fit(elsewhere) - _fit(np.concatenate([here, elsewhere]))


def _fit(lengths: Lengths) -> float:
    """The log likelihood of holds in which each frame repeats by the same chance."""
    counts = np.array([len(lengths), lengths.sum() - len(lengths)])
    return float(counts @ np.log(np.maximum(counts, 1) / counts.sum()))


def _stalls(camera: Footage, holds: Holds, inside: Mask, habit: int) -> bool:
    """Whether one hold is long enough to see, and ends with the leap that catches up."""
    longest = int((holds.lengths * inside).argmax())
    start, length = int(holds.starts[longest]), int(holds.lengths[longest])
    if _surprise(holds.lengths[[longest]], np.delete(holds.lengths, longest)) < SURPRISE:
        return False
    thaw = start + length
    if length < max(habit + 2, 2 * habit) or length * camera.period_s < LONE_HOLD_S:
        return False
    if (length - 1) * camera.period_s >= LONGEST_HOLD_S:
        return False
    around = camera.change[max(start - habit, 0) : thaw + 1 + 2 * habit]
    return camera.change[thaw] >= LEAP * sorted(around)[-2]
