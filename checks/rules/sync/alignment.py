"""The offset at which a picture's motion best matches the robot's, and how it changes in time."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from checks.latest import cache_latest
from checks.measurements import Footage, Measurements
from checks.rules.sync.activity import STEP_S, Activity, grid_of, picture_activity, robot_activity
from checks.series import Floats
from episodes.formats.episode import Side

REACH = round(2.2 / STEP_S)
OFFSETS_S = np.arange(-REACH, REACH + 1) * STEP_S
# A sound camera delivers its picture up to a tenth of a second late.
IN_STEP = slice(REACH, REACH + round(0.1 / STEP_S) + 1)
BLOCKS = 10
SHORTEST_S = 3.0
# Offsets that lie this close are one answer.
SAME_S = 0.3

Shifts = NDArray[np.intp]


def _schedules() -> Shifts:
    """Each way that an offset may change, steadily or in one step, as a shift for each block."""
    ends = np.arange(0, len(OFFSETS_S), 2)
    first, last = (each.reshape(-1, 1) for each in np.meshgrid(ends, ends))
    blocks = np.arange(BLOCKS)
    steady = np.rint(first + (last - first) * (blocks + 0.5) / BLOCKS).astype(np.intp)
    # A step is sought only from being in step, as when a camera stalls and never catches up.
    near = np.abs(first[:, 0] - REACH) * STEP_S < SAME_S / 2
    steps = [np.where(blocks < at, first[near], last[near]) for at in range(2, BLOCKS - 1)]
    return np.concatenate([steady, *steps])


SCHEDULES = _schedules()


@dataclass(frozen=True)
class Match:
    """The sums behind the correlation of two activities, for each offset and block of time."""

    sums: Floats
    """Products, each side's squares, and samples; by offsets; by blocks."""
    eventful_share: float

    @cached_property
    def curve(self) -> Floats:
        return _correlation(self.sums.sum(axis=2))

    @cached_property
    def best(self) -> int:
        return int(self.curve.argmax())

    @property
    def correlation(self) -> float:
        return float(self.curve[self.best])

    @property
    def offset_s(self) -> float:
        """Positive when the picture runs behind the log."""
        if not 0 < self.best < 2 * REACH:
            return float(OFFSETS_S[self.best])
        before, peak, after = self.curve[self.best - 1 : self.best + 2]
        between = (after - before) / (2 * (2 * peak - before - after) + 1e-12)
        return round(float(OFFSETS_S[self.best] + between * STEP_S), 3)

    @property
    def seconds(self) -> float:
        """How much time the match rests on."""
        return float(self.sums[3, REACH].sum() * STEP_S * self.eventful_share)

    def lead(self, better: float, worse: float) -> float:
        """The evidence for one correlation over another: Fisher's z, by the root of the length."""
        high, low = np.arctanh(np.clip([better, worse], 0, 0.98))
        return float((high - low) * np.sqrt(self.seconds))

    @property
    def lead_over_others(self) -> float:
        others = np.abs(OFFSETS_S - OFFSETS_S[self.best]) >= SAME_S
        return self.lead(self.correlation, self.curve[others].max())

    @property
    def evidence(self) -> float:
        """High when the best offset both fits well and is the only one that does."""
        return self.lead(self.correlation, 0) + self.lead_over_others

    @property
    def lead_over_in_step(self) -> float:
        return self.lead(self.correlation, self.curve[IN_STEP].max())

    @cached_property
    def drift(self) -> tuple[float, Floats]:
        """The best correlation if the offset may change, and the offset in each block."""
        totals = sum(self.sums[:, SCHEDULES[:, block], block] for block in range(BLOCKS))
        fits = _correlation(np.asarray(totals))
        return float(fits.max()), OFFSETS_S[SCHEDULES[fits.argmax()]]


def _correlation(sums: Floats) -> Floats:
    products, ours, theirs, samples = sums
    # A short overlap matches easily by chance, so it counts for less.
    overlap = np.sqrt(samples / max(samples.max(), 1))
    correlation: Floats = overlap * products / np.sqrt(ours * theirs + 1e-18)
    return correlation


def match(picture: Activity, robot: Activity) -> Match:
    size = -(-len(picture.wave) // BLOCKS)
    spare = size * BLOCKS - len(picture.wave)

    def shifted_products(of_picture: Floats, of_robot: Floats) -> Floats:
        blocks = np.pad(of_picture, (0, spare)).reshape(BLOCKS, size)
        earlier = sliding_window_view(np.pad(of_robot, (REACH, REACH + spare)), size * BLOCKS)[::-1]
        products: Floats = np.einsum("bt,obt->ob", blocks, earlier.reshape(-1, BLOCKS, size))
        return products

    seen, logged = picture.known.astype(float), robot.known.astype(float)
    pairs = (picture.wave, robot.wave), (picture.wave**2, logged), (seen, robot.wave**2)
    sums = np.array([shifted_products(*pair) for pair in (*pairs, (seen, logged))])
    return Match(sums, picture.eventful_share)


@dataclass(frozen=True)
class View:
    camera: Footage
    activity: Activity | None
    matches: dict[Side | None, Match]
    """With the whole robot, under None, and with each side that moves."""

    @property
    def best(self) -> Match | None:
        return max(self.matches.values(), key=lambda each: each.correlation, default=None)


@cache_latest
def views(episode: Measurements) -> list[View]:
    grid = grid_of(episode)
    robot = robot_activity(episode, grid) if any(each.count for each in episode.cameras) else {}
    found = []
    for camera in episode.cameras:
        picture = picture_activity(camera, grid) if robot else None
        matches = {side: match(picture, arm) for side, arm in robot.items() if picture}
        usable = {side: each for side, each in matches.items() if each.seconds >= SHORTEST_S}
        found.append(View(camera, picture, usable))
    return found
